/* What no compiler emits, and tables that none would make. */
#include "tests/exec/assembler.h"

#include "base/random.h"

enum { A = NUMBERS, B = A + 8, C = B + 8, D = C + 8, E = D + 8, TABLE = E + 8 };

static Ending finish(void **state, Module *module)
{
    Ending *ending = *state;
    emit(module, OP_RET, NONE, NONE, NONE);
    assembler_run(module, ending);
    return *ending;
}

static void add_words(Module *module, uint32_t offset, const int32_t *words, uint32_t count)
{
    module->data[module->data_count++] = (DataItem){DATA_WORDS, offset, count, .words = words};
}

static void narrow_numbers_and_unsigned_shifts(void **state)
{
    Module *module = assembler_begin();
    emit(module, OP_NOP, NONE, NONE, NONE);
    emit(module, OP_RUNT, NONE, NONE, NONE);
    emit(module, OP_ECLR, NONE, NONE, NONE);
    emit(module, OP_CVTWS, IMM(0x18000), NONE, FP(A));
    emit(module, OP_CVTSW, FP(A), NONE, MP(A));
    emit(module, OP_CVTWF, IMM((1 << 24) + 1), NONE, FP(B));
    emit(module, OP_CVTFR, FP(B), NONE, FP(A));
    emit(module, OP_CVTRF, FP(A), NONE, MP(B));
    emit(module, OP_LSRW, IMM(28), IMM(-1), MP(C));
    emit(module, OP_CVTWL, IMM(-1), NONE, FP(D));
    emit(module, OP_LSRL, IMM(31), FP(D), MP(D));
    emit(module, OP_MOVPC, IMM(3), NONE, MP(E));
    Ending ending = finish(state, module);
    assert_string_equal(ending.exception.text, "");
    assert_int_equal(WORD(ending.data + A), -0x8000);
    assert_true(REAL(ending.data + B) == 1 << 24);
    assert_int_equal(WORD(ending.data + C), 15);
    assert_int_equal(BIG(ending.data + D), 0x1FFFFFFFF);
    assert_int_equal(WORD(ending.data + E), 3);
    assert_int_equal(ending.executed, 13);
}

static void cleared_objects_and_type_checks(void **state)
{
    Module *module = assembler_begin();
    emit(module, OP_SELF, NONE, NONE, FP(POINTERS));
    emit(module, OP_MNEWZ, FP(POINTERS), IMM(NUMBERS_TYPE), FP(POINTERS + 4));
    emit(module, OP_NEWZ, IMM(NUMBERS_TYPE), NONE, FP(POINTERS + 8));
    emit(module, OP_TCMP, FP(POINTERS + 4), NONE, FP(POINTERS + 8));
    emit(module, OP_TCMP, FP(POINTERS + 16), NONE, FP(POINTERS + 8));
    emit(module, OP_NEWAZ, IMM(7), IMM(WORD_TYPE), FP(POINTERS + 12));
    emit(module, OP_LENA, FP(POINTERS + 12), NONE, MP(A));
    emit(module, OP_TCMP, FP(POINTERS + 4), NONE, FP(POINTERS + 12));
    Ending ending = finish(state, module);
    assert_int_equal(WORD(ending.data + A), 7);
    assert_string_equal(ending.exception.text, "type check");
}

static void a_module_has_only_its_own_functions(void **state)
{
    for (int32_t index = -1; index <= 0; index++) {
        Module *module = assembler_begin();
        emit(module, OP_SELF, NONE, NONE, FP(POINTERS));
        emit(module, OP_MOVW, IMM(index), NONE, FP(B));
        emit(module, OP_MFRAME, FP(POINTERS), FP(B), FP(A));
        assert_string_equal(finish(state, module).exception.text, "invalid module function");
    }
}

static void a_case_without_a_default_faults(void **state)
{
    static const int32_t dense[] = {1, 5, 6, 1, -1};
    static const int32_t sparse[] = {2, 5, 6, 1, 90000, 90001, 1, -1};
    for (int i = 0; i < 2; i++) {
        Module *module = assembler_begin();
        add_words(module, TABLE, i ? sparse : dense, i ? COUNT_OF(sparse) : COUNT_OF(dense));
        emit(module, OP_CASE, IMM(7), NONE, MP(TABLE));
        assert_string_equal(finish(state, module).exception.text, "invalid jump table");
    }
}

static void an_overwritten_table_faults(void **state)
{
    static const int32_t table[] = {0, 0, 3};
    Module *module = assembler_begin();
    add_words(module, TABLE, table, COUNT_OF(table));
    emit(module, OP_MOVW, IMM(9999), NONE, MP(TABLE + 8));
    emit(module, OP_CVTWL, IMM(1), NONE, FP(A));
    emit(module, OP_CASEL, FP(A), NONE, MP(TABLE));
    assert_string_equal(finish(state, module).exception.text, "invalid jump table");
}

static void division_by_a_constant_is_exact(void **state)
{
    Random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        int32_t divisor = 2 + (int32_t)random_below(&random, (1U << (1 + trial % 28)));
        int32_t dividend = trial % 5 == 0   ? INT32_MAX - trial % 2
                           : trial % 5 == 1 ? INT32_MAX / divisor * divisor - trial % 2
                                            : (int32_t)random_next(&random);
        Module *module = assembler_begin();
        add_words(module, A, &dividend, 1);
        emit(module, OP_DIVW, IMM(divisor), MP(A), MP(B));
        emit(module, OP_MODW, IMM(divisor), MP(A), MP(C));
        Ending ending = finish(state, module);
        assert_int_equal(WORD(ending.data + B), dividend / divisor);
        assert_int_equal(WORD(ending.data + C), dividend % divisor);
    }
}

static int open_machine(void **state)
{
    *state = NEW(Ending);
    assembler_open(*state, false);
    return 0;
}

static int close_machine(void **state)
{
    Ending *ending = *state;
    vm_close(ending->vm);
    free(ending);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_numbers_and_unsigned_shifts),
        cmocka_unit_test(cleared_objects_and_type_checks),
        cmocka_unit_test(a_module_has_only_its_own_functions),
        cmocka_unit_test(a_case_without_a_default_faults),
        cmocka_unit_test(an_overwritten_table_faults),
        cmocka_unit_test(division_by_a_constant_is_exact),
    };
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
