/* Where the time goes: lines, stacks, threads and the parts of the whole. */
#include "tests/instrument/script.h"

#include "heap/statistics.h"

static const InstrumentOptions sampled = {0};
static const InstrumentOptions exact = {.recorder.exact = true};

static double line_share(const Profile *profile, uint32_t number)
{
    return 100 * spent_ns(line_at(profile, number)->totals.self) / spent_ns(profile->spent);
}

static double total_share(const Profile *profile, const char *name)
{
    return 100 * spent_ns(function_named(profile, name)->totals.total) / spent_ns(profile->spent);
}

/* A turn of the loop also takes just the sampler's mean period. */
TEST(time_is_not_charged_to_the_next_line)
{
    const char *source = "main() { x := 0; for(i := 0; i < 30000; i++) {\n"
                         "t->work(400);\n"
                         "x++;\n"
                         "t->work(100);\n"
                         "x++; } }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_int_equal(profile->method.shares, mode ? SHARES_TIMED : SHARES_SAMPLED);
        assert_within(line_share(profile, 2), 80, 1);
        assert_within(line_share(profile, 3), 0, 0.01);
        assert_within(line_share(profile, 4), 20, 1);
        assert_within(spent_ns(profile->spent), 15000 * MS, 15 * MS);
        assert_string_equal(instruction_at(profile, 2, OP_MCALL)->builtin, "work");
        script_end();
    }
}

/* A tick's own cost hides whether the work was just long enough to be measured. */
TEST(work_on_both_sides_of_the_measured_length_keeps_its_share)
{
    const char *sources[] = {
        "main() { for(i := 0; i < 200000; i++) {\n t->work(7 + 2 * (i % 4 == 0));\n t->spin(7500); "
        "} }",
        "main() { for(i := 0; i < 200000; i++) {\n t->work(9 - 2 * (i % 4 == 0));\n t->spin(8500); "
        "} }",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Scripted *scripted = script_open(sources[i], sampled, "default");
        script_set_tick_cost(scripted, 12000);
        Profile *profile = script_run(scripted);
        assert_within(line_share(profile, 2), 50, 1.5);
        assert_within(line_share(profile, 3), 50, 1.5);
        script_close(scripted);
    }
}

TEST(a_sample_that_outlasts_the_interval_keeps_its_length)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 5000; i++) {\n"
                                      "t->work(1000);\n"
                                      "t->deaf((i == 4321) * 5000000); } }",
                                      sampled);
    assert_within(instruction_at(profile, 3, OP_MCALL)->times.max_ns, 5000 * MS, 1 * MS);
    assert_true(line_share(profile, 3) >= 50);
    assert_within(spent_ns(profile->spent), 10000 * MS, 10 * MS);
    script_end();
}

TEST(callers_get_their_own_part_of_a_callee)
{
    Profile *profile = script_profile("leaf(us: int) { t->work(us); }\n"
                                      "often() { leaf(10); }\n"
                                      "seldom() { leaf(3000 - 700); }\n"
                                      "main() { for(i := 0; i < 230000; i++) {\n"
                                      "often(); if(i % 230 == 0) seldom(); } }",
                                      sampled);
    assert_within(total_share(profile, "often"), 50, 1);
    assert_within(total_share(profile, "seldom"), 50, 1);
    assert_within(total_share(profile, "leaf"), 100, 0.2);
    assert_int_equal(function_named(profile, "leaf")->calls, 231000);
    script_end();
}

TEST(deep_recursion_keeps_the_outer_totals)
{
    const char *source = "down(n, us: int) { if(n > 0) across(n-1, us); else\n"
                         "for(i := 0; i < 3000; i++) t->work(us); }\n"
                         "across(n, us: int) { down(n, us); }\n"
                         "first() { down(20000, 300); }\n"
                         "second() { down(9000, 100); }\n"
                         "main() { first(); second(); first(); second(); }";
    for (int mode = 0; mode < 2; mode++) {
        Profile *profile = script_profile(source, mode ? exact : sampled);
        assert_within(total_share(profile, "first"), 75, 1);
        assert_within(total_share(profile, "second"), 25, 1);
        assert_within(total_share(profile, "across"), 100, 0.1);
        assert_within(total_share(profile, "main"), 100, 0.1);
        assert_true(profile->frames.count < 200);
        script_end();
    }
}

TEST(stacks_do_not_grow_with_the_run)
{
    const char *source =
        "seed := 1;"
        "f(n: int) { if(n == 0) { t->work(300); return; } seed = seed*1103515245 + 12345;"
        " case seed>>16 & 7 { 0 => f(n-1); 1 => f(n-1); 2 => f(n-1); 3 => f(n-1);"
        " 4 => f(n-1); 5 => f(n-1); 6 => f(n-1); * => f(n-1); } }"
        "a() { f(12); } b() { f(12); }"
        "main() { for(i := 0; i < %d; i++) { a(); a(); a(); b(); } }";
    size_t frames[2];
    for (int longer = 0; longer < 2; longer++) {
        char *text = xsprintf(source, longer ? 20000 : 2000);
        Profile *profile = script_profile(text, sampled);
        frames[longer] = profile->frames.count;
        assert_within(total_share(profile, "a"), 75, 2.5);
        script_end();
        free(text);
    }
    assert_in_range(frames[1], 1, frames[0] * 5 / 4);
}

TEST(threads_add_up_to_the_whole)
{
    Profile *profile = script_profile(
        "heavy(c: chan of int) { for(i := 0; i < 6000; i++) t->work(100); c <-= 0; }\n"
        "light(c: chan of int) { t->work(2000); c <-= 0; }\n"
        "main() { c := chan of int; spawn heavy(c); for(i := 0; i < 200; i++) spawn light(c);\n"
        "for(i = 0; i <= 200; i++) <-c; }",
        sampled);
    assert_within(total_share(profile, "heavy"), 60, 1);
    assert_within(total_share(profile, "light"), 40, 1);
    assert_within(total_share(profile, "main"), 0, 0.1);
    uint64_t threads = 0;
    VEC_EACH (row, &profile->threads)
        threads += row->threads;
    assert_int_equal(threads, 202);
    assert_int_equal(profile->threads.count, 33);
    assert_within(spent_ns(profile->threads.at[1].spent), 600 * MS, 10 * MS);
    assert_int_equal(function_named(profile, "light")->calls, 200);
    script_end();
}

TEST(waiting_is_a_part_of_its_own)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 3000; i++) {\n"
                                      "t->work(100);\n"
                                      "t->wait(900);\n"
                                      "t->work(300); } }",
                                      sampled);
    assert_within(profile->spent.waiting_ns, 2700 * MS, 1 * MS);
    assert_within(line_at(profile, 3)->totals.self.waiting_ns, 2700 * MS, 1 * MS);
    assert_within(line_at(profile, 3)->totals.self.running_ns, 0, 1 * MS);
    assert_within(line_at(profile, 2)->totals.self.running_ns, 300 * MS, 15 * MS);
    assert_within(instruction_at(profile, 3, OP_MCALL)->times.mean_ns, 900e3, 1e3);
    assert_within(line_at(profile, 3)->times.mean_ns, 900e3, 1e3);
    script_end();
}

TEST(a_short_run_is_sampled_densely)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 4000; i++)\n"
                                      "t->spin(1000); for(i = 0; i < 5000; i++)\n"
                                      "t->spin(3200); }",
                                      sampled);
    assert_true(profile->samples > 300);
    assert_within(line_share(profile, 2), 20, 1);
    assert_within(line_share(profile, 3), 80, 1);
    assert_within(spent_ns(profile->spent), 20 * MS, 0.3 * MS);
    script_end();
}

TEST(code_that_no_sample_met_has_the_time_of_its_timed_executions)
{
    Profile *profile = script_profile("main() { for(i := 0; i < 400; i++)\n"
                                      "t->spin(300);\n"
                                      "for(i = 0; i < 100000; i++)\n"
                                      "t->spin(5000); }",
                                      (InstrumentOptions){.recorder.hz = 100});
    const Times *times = &line_at(profile, 2)->times;
    assert_within(times->mean_ns, 300, 60);
    assert_true(times->mean_error_ns > 0.1 * times->mean_ns);
    script_end();
}

TEST(sampled_callers_get_their_own_part_of_a_callee)
{
    Profile *profile = script_profile("leaf(ns: int) { t->spin(ns); }\n"
                                      "early() { for(i := 0; i < 50000; i++) leaf(1000); }\n"
                                      "late() { for(i := 0; i < 50000; i++) leaf(3000); }\n"
                                      "main() { early(); late(); }",
                                      sampled);
    assert_within(total_share(profile, "early"), 25, 1);
    assert_within(total_share(profile, "late"), 75, 1);
    assert_within(function_named(profile, "leaf")->times.mean_ns, 2000, 20);
    script_end();
}

/* Under the script a step is as long as the reads of the clock in it. */
TEST(collector_steps_reach_their_instruction_or_their_own_row)
{
    const char *source = "Node: adt { next: cyclic ref Node; };\n"
                         "main() { for(i := 0; i < 400000; i++) {\n"
                         "n := ref Node;\n"
                         "n.next = n; } }";
    const char *const policies[] = {"policy=paced", "policy=quantum,quantum=2048"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        Scripted *scripted = script_open(source, sampled, policies[i]);
        Profile *profile = script_run(scripted);
        HeapStatistics heap = heap_statistics(&script_vm(scripted)->heap);
        assert_true(heap.steps > 0 && profile->spent.collector_ns >= heap.collector_ns);
        assert_within(line_at(profile, 3)->totals.self.collector_ns + profile->collector.ns,
                      profile->spent.collector_ns, 1);
        if (i == 0)
            assert_true(line_at(profile, 3)->times.max_ns >= heap.longest_ns);
        else
            assert_true(profile->collector.steps > 100);
        script_close(scripted);
    }
}

TEST(memory_has_live_and_peak_bytes_by_line)
{
    Scripted *scripted = script_open("kept: list of int;\n"
                                     "main() { for(i := 0; i < 1000; i++) {\n"
                                     "kept = i :: kept;\n"
                                     "once := i :: nil;\n"
                                     "once = nil; } t->stop(); }",
                                     (InstrumentOptions){.memory = true}, "default");
    heap_track_peak(&script_vm(scripted)->heap);
    Profile *profile = script_run(scripted);
    Memory kept = line_at(profile, 3)->totals.memory;
    Memory once = line_at(profile, 4)->totals.memory;
    assert_int_equal(kept.allocations, 1000);
    assert_int_equal(kept.live_bytes, kept.bytes);
    assert_int_equal(once.bytes, kept.bytes);
    assert_int_equal(once.live_bytes, 0);
    assert_int_equal(once.peak_bytes, once.bytes / 1000);
    assert_int_equal(function_named(profile, "main")->totals.memory.peak_bytes,
                     kept.bytes + once.peak_bytes);
    HeapStatistics heap = heap_statistics(&script_vm(scripted)->heap);
    assert_int_equal(profile->memory.allocations, heap.allocations);
    assert_int_equal(profile->memory.bytes, heap.allocated_bytes);
    assert_int_equal(profile->memory.live_bytes, heap.live_bytes);

    profile = script_run(scripted);
    assert_int_equal(line_at(profile, 3)->totals.memory.live_bytes, kept.bytes);
    script_close(scripted);
}

TEST(a_snapshot_changes_nothing)
{
    Scripted *scripted = script_open("main() { for(i := 0; i < 9000; i++) {\n"
                                     "t->work(100);\n"
                                     "if(i == 2999) t->stop(); } }",
                                     sampled, "default");
    for (uint64_t turns = 3000; turns <= 9000; turns += 6000) {
        Profile *profile = script_run(scripted);
        assert_int_equal(line_at(profile, 2)->count, turns);
        assert_within(spent_ns(profile->spent), (double)turns * 0.1 * MS, 2 * MS);
    }
    script_close(scripted);
}

TEST(dis_timer_bounds_the_profile)
{
    const char *source = "run(n: int) { for(i := 0; i < n; i++)\n"
                         "t->work(100); }\n"
                         "main() { run(5); t->timer(%d); run(70); t->timer(2); run(600);\n"
                         "t->timer(%d); run(3000); t->timer(2); run(9); }";
    const struct {
        TimerCommand first, second;
        uint64_t turns;
    } cases[] = {{TIMER_START, TIMER_START, 3070},
                 {TIMER_START, TIMER_START_CLEAR, 3000},
                 {TIMER_STOP, TIMER_START, 3005}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = xsprintf(source, cases[i].first, cases[i].second);
        Profile *profile = script_profile(text, (InstrumentOptions){.memory = true});
        assert_int_equal(instruction_at(profile, 2, OP_MCALL)->count, cases[i].turns);
        assert_within(spent_ns(profile->spent), (double)cases[i].turns * 0.1 * MS, 1 * MS);
        script_end();
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_is_not_charged_to_the_next_line),
        cmocka_unit_test(work_on_both_sides_of_the_measured_length_keeps_its_share),
        cmocka_unit_test(a_sample_that_outlasts_the_interval_keeps_its_length),
        cmocka_unit_test(callers_get_their_own_part_of_a_callee),
        cmocka_unit_test(deep_recursion_keeps_the_outer_totals),
        cmocka_unit_test(stacks_do_not_grow_with_the_run),
        cmocka_unit_test(threads_add_up_to_the_whole),
        cmocka_unit_test(waiting_is_a_part_of_its_own),
        cmocka_unit_test(a_short_run_is_sampled_densely),
        cmocka_unit_test(code_that_no_sample_met_has_the_time_of_its_timed_executions),
        cmocka_unit_test(sampled_callers_get_their_own_part_of_a_callee),
        cmocka_unit_test(collector_steps_reach_their_instruction_or_their_own_row),
        cmocka_unit_test(memory_has_live_and_peak_bytes_by_line),
        cmocka_unit_test(a_snapshot_changes_nothing),
        cmocka_unit_test(dis_timer_bounds_the_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
