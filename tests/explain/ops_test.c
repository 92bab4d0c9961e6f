/* Every loop of bench ops can be built, and runs the instructions that it claims to. */
#include "bench/ops/measure.h"
#include "tests/unit.h"

#include <string.h>

TEST(every_case_runs_as_meant)
{
    enum { COPIES = 8, PASSES = 3 };
    Error error;
    OpCases cases = cases_make();
    Vm *vm = loop_open_machine(false, &error);
    assert_non_null(vm);
    VEC_EACH (each, &cases) {
        UnrolledLoop loop;
        LoopRun once = {0}, more = {0};
        if (!loop_build(&loop, vm, each, COPIES, &error) || !loop_run(&loop, 1, &once, &error) ||
            !loop_run(&loop, 1 + PASSES, &more, &error))
            fail_msg("%s %s: %s", each->name, case_mode_name(each->mode), error.text);
        assert_int_equal(more.executed - once.executed, PASSES * (COPIES * each->executed + 2));
    }
    vm_close(vm);
    VEC_FREE(&cases);
}

TEST(few_opcodes_are_left_out)
{
    OpCases cases = cases_make();
    Buffer missing = {0};
    for (Opcode op = 0; op < OPCODE_COUNT; op++) {
        bool measured = false;
        VEC_EACH (each, &cases)
            measured |= case_measures(each, opcode_table[op].name);
        if (!measured)
            buffer_printf(&missing, "%s ", opcode_table[op].name);
    }
    assert_string_equal(buffer_text(&missing), "alt nbalt spawn mspawn exit casec mnewz raise ");
    buffer_free(&missing);
    VEC_FREE(&cases);
}

static OpTiming timing_of(double ns, double spread)
{
    OpTiming timing = {.round_count = 7};
    for (int i = 0; i < 7; i++)
        timing.rounds[i] = ns + spread * (i * 3 % 7 - 3) / 3;
    return timing;
}

TEST(fusion_matters_only_beyond_the_intervals)
{
    OpRow row = {.fused = timing_of(1, 0.1), .unfused = timing_of(2, 0.1)};
    OpCost cost = ops_cost(&row.fused);
    assert_float_equal(cost.ns, 1, 1e-6);
    assert_float_equal(cost.interval.low, 0.9, 1e-6);
    assert_true(ops_fusion_matters(&row));
    row.unfused = timing_of(2, 1);
    assert_false(ops_fusion_matters(&row));
    row.fused = timing_of(-0.1, 0.01);
    assert_true(ops_cost(&row.fused).ns == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_runs_as_meant),
        cmocka_unit_test(few_opcodes_are_left_out),
        cmocka_unit_test(fusion_matters_only_beyond_the_intervals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
