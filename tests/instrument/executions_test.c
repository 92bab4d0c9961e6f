/* How often things ran, and how long single executions took. */
#include "tests/instrument/script.h"

#include "profile/times.h"

#include <math.h>
#include <string.h>

static const InstrumentOptions sampled = {0};
static const InstrumentOptions exact = {.recorder.exact = true};

TEST(the_first_executions_are_timed_and_exact_times_all)
{
    const char *source = "main() { for(i := 0; i < 2000; i++)\n"
                         "t->work(2);\n"
                         "x := 0; for(i = 0; i < 100000; i++)\n"
                         "x += i; }";
    Profile *profile = script_profile(source, sampled);
    const Times *times = &instruction_at(profile, 2, OP_MCALL)->times;
    assert_in_range(times->timed, 250, 1999);
    assert_within(times->mean_ns, 2000, 100);
    assert_within(times_percentile(times, 0.5), 2000, 100);
    assert_within(profile->method.floor_ns, READ_NS, 0);
    assert_in_range(instruction_at(profile, 4, OP_ADDW)->times.timed, 256, 5000);
    script_end();

    profile = script_profile(source, exact);
    VEC_EACH (instruction, &profile->instructions)
        assert_int_equal(instruction->times.timed, instruction->count);
    assert_within(instruction_at(profile, 4, OP_ADDW)->times.max_ns, 0, 0.5);
    script_end();

    profile = script_profile(source, (InstrumentOptions){.recorder = {.exact = true, .raw = true}});
    assert_within(instruction_at(profile, 4, OP_ADDW)->times.mean_ns, READ_NS, 1e-6);
    script_end();
}

TEST(the_first_few_are_timed_when_the_budget_is_spent)
{
    Buffer source = {0};
    buffer_add_text(&source, "main() { x := 0; for(i := 0; i < 2000; i++) {");
    for (int i = 0; i < 400; i++)
        buffer_add_text(&source, "x += i;");
    buffer_add_text(&source, "} for(i = 0; i < 2000; i++)\nx ^= i; }");
    Profile *profile = script_profile(buffer_text(&source), sampled);
    assert_in_range(instruction_at(profile, 2, OP_XORW)->times.timed, 2, 100);
    assert_true(profile->elapsed_ns < 1.5 * MS);
    script_end();
    buffer_free(&source);
}

TEST(the_mean_describes_the_whole_run)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 1000000; i++)\n"
                                      "t->spin(500 + 4500*(i >= 800000)); }",
                                      sampled);
    const Times *found[] = {&instruction_at(profile, 2, OP_MCALL)->times,
                            &line_at(profile, 2)->times};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        assert_true(found[i]->timed < 200000);
        assert_within(found[i]->mean_ns, 1400, 10);
        assert_within(found[i]->mean_error_ns, 25, 15);
        assert_within(found[i]->stddev_ns, 1800, 150);
        assert_within(times_percentile(found[i], 0.5), 500, 50);
        assert_within(times_percentile(found[i], 0.99), 5000, 400);
    }
    script_end();
}

TEST(one_slow_execution_reaches_max_at_any_rate)
{
    const InstrumentOptions rates[] = {sampled, {.recorder.hz = 10}};
    for (int at = 50000; at < 50020; at++) {
        char *source = xsprintf("main() { for(i := 0; i < 60000; i++) { t->spin(%d);\n"
                                "t->work((i == %d) * 12); } }",
                                at % 20 * 100 + 20, at);
        Profile *profile = script_profile(source, rates[at % 2]);
        const Times *times = &instruction_at(profile, 2, OP_MCALL)->times;
        assert_within(times->max_ns, 12e3, 100);
        assert_int_equal(times->max_cause, SLOW_BUILTIN);
        assert_within(times->stddev_ns, 12e3 / sqrt(60000), 2);
        assert_within(line_at(profile, 2)->times.max_ns, times->max_ns, 100);
        assert_true(line_at(profile, 1)->times.max_ns < 3e3);
        script_end();
        free(source);
    }
}

TEST(rare_slow_executions_reach_the_deviation_and_the_percentiles)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 100000; i++)\n"
                                      "t->work(1 + 499*(i%50 == 49)); }",
                                      sampled);
    const Times *found[] = {&instruction_at(profile, 2, OP_MCALL)->times,
                            &line_at(profile, 2)->times};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        assert_within(found[i]->mean_ns, 10980, 60);
        assert_within(found[i]->stddev_ns, 499e3 * sqrt(0.02 * 0.98), 200);
        assert_within(times_percentile(found[i], 0.5), 1000, 100);
        assert_within(times_percentile(found[i], 0.99), 500e3, 17e3);
    }
    script_end();
}

TEST(ticks_measure_a_stall_that_nothing_announced)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 60000; i++)\n"
                                      "t->spin(5000 + (i == 44444) * 3000000); }",
                                      sampled);
    assert_within(instruction_at(profile, 2, OP_MCALL)->times.max_ns, 3 * MS, 0.625 * MS);
    assert_within(spent_ns(profile->spent), 303 * MS, 1 * MS);
    script_end();
}

TEST(each_large_max_says_why)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 2000; i++) {\n"
                                      "if(i == 1500) t->wait(7000);\n"
                                      "t->work(i % 100); } }",
                                      sampled);
    assert_int_equal(line_at(profile, 2)->times.max_cause, SLOW_BLOCKED);
    assert_int_equal(line_at(profile, 3)->times.max_cause, SLOW_BUILTIN);
    script_end();
}

TEST(the_hosts_time_leaves_every_figure_unless_raw)
{
    const char *source = "main() { for(i := 0; i < 20000; i++) { t->spin(2000);\n"
                         "t->away((i%1000 == 1) * 4000); } }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_within(profile->descheduled_ns, 80 * MS, 0.01 * MS);
        assert_within(spent_ns(profile->spent), 40 * MS, 1 * MS);
        assert_within(line_at(profile, 1)->times.mean_ns, 2000, 100);
        assert_true(line_at(profile, 2)->times.max_ns < 1e3);
        script_end();
    }
    Profile *profile = script_profile(source, (InstrumentOptions){.recorder.raw = true});
    assert_within(spent_ns(profile->spent), 120 * MS, 1 * MS);
    assert_within(line_at(profile, 2)->times.max_ns, 4 * MS, 0.01 * MS);
    assert_int_equal(line_at(profile, 2)->times.max_cause, SLOW_HOST);
    script_end();
}

TEST(a_statement_counts_once_however_it_is_laid_out)
{
    const char *source = "f(n: int): int { return n; } g(n: int): int { return n; }\n"
                         "main() { for(i := 0; i < 10; i++) {\n"
                         "t->wait(\n"
                         "f(5000) * 2);\n"
                         "a := array[1000] of { * => i }; a[0]++;\n"
                         "t->work(5000); t->wait(15000);\n"
                         "case i % 3 {\n"
                         "0 => g(1); 1 => g(2);\n"
                         "} } }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        for (uint32_t number = 3; number <= 7; number++)
            assert_int_equal(line_at(profile, number)->count, 10);
        assert_int_equal(line_at(profile, 8)->count, 7);
        assert_int_equal(line_at(profile, 1)->count, 17);
        assert_within(line_at(profile, 3)->times.mean_ns, 10 * MS, 1e3);
        assert_within(line_at(profile, 3)->times.stddev_ns, 0, 1e3);
        assert_within(line_at(profile, 6)->times.min_ns, 20 * MS, 2e3);
        assert_within(line_at(profile, 6)->times.max_ns, 20 * MS, 2e3);
        script_end();
    }
}

TEST(work_is_counted_exactly)
{
    Profile *profile = script_profile("P: adt { x, y, z: big; };\n"
                                      "main() { a := array[5000] of byte; b := a[0:7]; p: P;\n"
                                      "for(i := 0; i < 3000; i++) {\n"
                                      "a[0:] = b;\n"
                                      "r := ref p;\n"
                                      "r = nil; } }",
                                      sampled);
    assert_int_equal(line_at(profile, 4)->totals.work.moved_bytes, 7 * 3000);
    assert_int_equal(line_at(profile, 4)->totals.work.allocated_bytes, 0);
    assert_int_equal(line_at(profile, 5)->totals.work.allocated_bytes, 24 * 3000);
    assert_int_equal(line_at(profile, 5)->totals.work.moved_bytes, 24 * 3000);
    script_end();
}

TEST(operands_have_their_variables_names)
{
    Profile *profile = script_profile("P: adt { x, y: int; next: ref P; }; sum: int;\n"
                                      "f(p: P, r: ref P) { { gone := sum; sum += gone; }\n"
                                      "sum = p.y - r.y;\n"
                                      "sum = (p.x * p.x) ^ (p.y * p.y); }\n"
                                      "main() { p: P; f(p, ref p); }",
                                      sampled);
    assert_string_equal(instruction_at(profile, 2, OP_MOVW)->names, "sum, gone");
    assert_string_equal(instruction_at(profile, 3, OP_SUBW)->names, "r.y, p.y, sum");
    assert_null(strstr(instruction_at(profile, 4, OP_XORW)->names, "gone"));
    script_end();
}

TEST(a_long_wait_reaches_max)
{
    Profile *profile =
        script_profile("serve(c: chan of int) { for(i := 0; i < 30000; i++) { t->work(10);\n"
                       "if(i > 20000) t->wait((i == 22222) * 7000);\n"
                       "t->work((i == 25000) * 40000); c <-= i; } }\n"
                       "main() { c := chan of int; spawn serve(c); for(i := 0; i < 30000; i++)\n"
                       "<-c; }",
                       sampled);
    assert_within(instruction_at(profile, 2, OP_MCALL)->times.max_ns, 7 * MS, 0.01 * MS);
    assert_true(spent_ns(line_at(profile, 5)->totals.self) < 1 * MS);
    script_end();
}

TEST(the_time_of_other_threads_is_not_a_blocked_instructions)
{
    const char *source = "serve(c: chan of int) { for(i := 0; i < 50; i++) { t->work(100);\n"
                         "c <-= i; <-c; } }\n"
                         "main() { c := chan of int; spawn serve(c); for(i := 0; i < 50; i++) {\n"
                         "<-c;\n"
                         "c <-= i; } }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_true(line_at(profile, 4)->times.max_ns + line_at(profile, 5)->times.max_ns < 100);
        assert_int_equal(instruction_at(profile, 4, OP_RECV)->times.timed, 50);
        script_end();
    }
}

TEST(each_turn_of_a_loop_on_one_line_is_an_execution)
{
    const char *source = "main() {\n"
                         "for(i := 0; i < 50000; i++) t->work(20);\n"
                         "i = 0; do t->work(10); while(++i < 50000);\n"
                         "for(i = 0; i < 700; i++)\n"
                         "if(i%7 == 0 || i%5 == 0 && i > 100) t->work(1); else t->work(2);\n"
                         "}";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_in_range(line_at(profile, 2)->count, 50000, 50001);
        assert_int_equal(line_at(profile, 3)->count, 50000);
        assert_int_equal(line_at(profile, 4)->count, 701);
        assert_int_equal(line_at(profile, 5)->count, 700);
        assert_within(line_at(profile, 2)->times.mean_ns, 20e3, 100);
        assert_within(spent_ns(line_at(profile, 2)->totals.self), 1000 * MS, 5 * MS);
        script_end();
    }
}

TEST(a_table_neither_enters_its_line_again_nor_calls_its_function)
{
    static const char source[] =
        "left: int;\n"
        "spin() { for(;;) case left-- { 0 => return; 1 => ; * => ; } }\n"
        "catch() { for(;;) { if(left-- == 0) return; raise \"x\"; } exception { * => ; } }\n"
        "main() { c := chan[1] of int; f := spin; g := catch; for(i := 0; i < 3000; i++) {\n"
        "case i % 3 { 0 => t->work(10); 1 => t->work(10); * => t->work(10); }\n"
        "case string i { \"1\" => t->work(10); * => t->work(10); }\n"
        "alt { <-c => t->work(10); * => t->work(10); }\n"
        "left = 5; f(); left = 5; g(); } }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        for (uint32_t number = 5; number <= 7; number++) {
            assert_int_equal(line_at(profile, number)->count, 3000);
            assert_within(line_at(profile, number)->times.min_ns, 10e3, 200);
            if (mode)
                assert_int_equal(line_at(profile, number)->times.timed, 3000);
        }
        assert_int_equal(function_named(profile, "spin")->calls, 3000);
        assert_int_equal(function_named(profile, "catch")->calls, 3000);
        script_end();
    }
}

TEST(a_line_is_timed_without_its_callees_and_a_call_with_them)
{
    const char *source = "inner(n: int) { for(i := 0; i < n; i++) t->work(10); }\n"
                         "main() { for(i := 0; i < 3000; i++) {\n"
                         "t->work(5); inner(20 + 1980*(i%100 == 99)); t->work(7);\n"
                         "} }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_within(line_at(profile, 3)->times.min_ns, 12e3, 1e3);
        assert_within(line_at(profile, 3)->times.max_ns, 12e3, 1e3);
        const Times *calls = &function_named(profile, "inner")->times;
        assert_int_equal(calls->timed, 3000);
        assert_within(calls->min_ns, 200e3, 2e3);
        assert_within(calls->max_ns, 20 * MS, 0.2 * MS);
        script_end();
    }
}

TEST(an_exception_leaves_counts_and_stacks_right)
{
    const char *source = "risky(n: int): int { t->work(1);\n"
                         "return 10 / n; }\n"
                         "main() { for(i := 0; i < 9000; i++) { {\n"
                         "x := risky(i % 3); x++;\n"
                         "} exception { * =>\n"
                         "t->work(3); } } }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_int_equal(instruction_at(profile, 2, OP_RET)->count, 6000);
        assert_int_equal(line_at(profile, 4)->count, 9000);
        assert_int_equal(instruction_at(profile, 6, OP_MCALL)->count, 3000);
        assert_within(spent_ns(function_named(profile, "risky")->totals.total), 9 * MS, 0.8 * MS);
        script_end();
    }
}

static uint64_t calls_to(const Profile *profile, uint32_t number, const char *name)
{
    const ProfileInstruction *site = instruction_at(profile, number, OP_MCALL);
    uint32_t call =
        profile_find_call(profile, (uint32_t)(site - profile->instructions.at),
                          (uint32_t)(function_named(profile, name) - profile->functions.at));
    return call == NO_INDEX ? 0 : profile->calls.at[call].count;
}

TEST(calls_through_a_reference_find_each_callee)
{
    Profile *profile =
        script_profile("a() { t->work(1); } b() { t->work(1); } rare() { t->work(1); }\n"
                       "main() { f: ref fn(); for(i := 0; i < 100000; i++) {\n"
                       "f = a; if(i > 70000) f = b; if(i == 55555) f = rare;\n"
                       "f(); } a(); }",
                       sampled);
    assert_int_equal(calls_to(profile, 4, "a"), 70000);
    assert_int_equal(calls_to(profile, 4, "b"), 29999);
    assert_int_equal(calls_to(profile, 4, "rare"), 1);
    assert_int_equal(profile->notes.count, 0);
    script_end();
}

TEST(a_stall_in_a_deep_recursion_stands_for_itself_alone)
{
    Profile *profile = script_profile("down(n: int): int { if(n == 0) return 0;\n"
                                      "t->work(10 + 5000*(n == 9000)); return down(n-1) + 1;\n"
                                      "} main() { down(50000); }",
                                      sampled);
    const ProfileLine *line = line_at(profile, 2);
    assert_int_equal(line->count, 50000);
    assert_within(line->times.max_ns, 5 * MS, 0.7 * MS);
    assert_within(line->times.mean_ns, 10100, 200);
    script_end();
}

TEST(a_thread_that_is_stopped_in_a_loop_keeps_its_call)
{
    Profile *profile = script_profile("spin() { for(;;) ; }\n"
                                      "turn(n: int) { for(;;) {\n"
                                      "if(n++ & 1) n += 2; } }\n"
                                      "main() { spawn spin(); spawn turn(0); spawn turn(1);\n"
                                      "for(i := 0; i < 200000; i++) ; }",
                                      sampled);
    assert_int_equal(function_named(profile, "spin")->calls, 1);
    assert_int_equal(function_named(profile, "turn")->calls, 2);
    assert_int_equal(function_named(profile, "main")->calls, 1);
    script_end();
}

TEST(a_jump_through_a_table_is_no_call)
{
    const char *source = "serve(c: chan of int) { for(;;) alt { <-c => ; } }\n"
                         "skip(n: int) { for(;;) case n-- { 0 => return; } }\n"
                         "main() { c := chan of int; spawn serve(c); skip(20); x := 0;\n"
                         "for(i := 0; i < 10; i++) { c <-= i; case i & 1 { 0 =>\n"
                         "do x++; while(x%4 != 0 && x < 99);\n"
                         "} x += 4; } }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_int_equal(function_named(profile, "serve")->calls, 1);
        assert_int_equal(function_named(profile, "skip")->calls, 1);
        assert_int_equal(line_at(profile, 5)->count, 20);
        script_end();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_executions_are_timed_and_exact_times_all),
        cmocka_unit_test(the_first_few_are_timed_when_the_budget_is_spent),
        cmocka_unit_test(the_mean_describes_the_whole_run),
        cmocka_unit_test(one_slow_execution_reaches_max_at_any_rate),
        cmocka_unit_test(rare_slow_executions_reach_the_deviation_and_the_percentiles),
        cmocka_unit_test(ticks_measure_a_stall_that_nothing_announced),
        cmocka_unit_test(each_large_max_says_why),
        cmocka_unit_test(the_hosts_time_leaves_every_figure_unless_raw),
        cmocka_unit_test(a_statement_counts_once_however_it_is_laid_out),
        cmocka_unit_test(work_is_counted_exactly),
        cmocka_unit_test(operands_have_their_variables_names),
        cmocka_unit_test(a_long_wait_reaches_max),
        cmocka_unit_test(the_time_of_other_threads_is_not_a_blocked_instructions),
        cmocka_unit_test(each_turn_of_a_loop_on_one_line_is_an_execution),
        cmocka_unit_test(a_table_neither_enters_its_line_again_nor_calls_its_function),
        cmocka_unit_test(a_line_is_timed_without_its_callees_and_a_call_with_them),
        cmocka_unit_test(an_exception_leaves_counts_and_stacks_right),
        cmocka_unit_test(calls_through_a_reference_find_each_callee),
        cmocka_unit_test(a_stall_in_a_deep_recursion_stands_for_itself_alone),
        cmocka_unit_test(a_thread_that_is_stopped_in_a_loop_keeps_its_call),
        cmocka_unit_test(a_jump_through_a_table_is_no_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
