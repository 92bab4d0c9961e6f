/* Sums, estimated stacks, percentiles and merging, on fixed numbers. */
#include "base/random.h"
#include "profile/estimate.h"
#include "profile/merge.h"
#include "profile/times.h"
#include "tests/cost/fixture.h"

#include <math.h>

static double total_ms(const Profile *profile, uint32_t function)
{
    return spent_ns(profile->functions.at[function].totals.total) / MS;
}

TEST(parts_add_up_to_the_whole)
{
    Profile *profile = fixture_demo();
    assert_near(profile->spent.running_ns, 700 * MS);
    assert_near(profile->spent.collector_ns, 100 * MS);
    assert_near(profile->spent.waiting_ns, 200 * MS);
    double functions = 0;
    double threads = 0;
    VEC_EACH (function, &profile->functions)
        functions += spent_ns(function->totals.self);
    VEC_EACH (thread, &profile->threads)
        threads += spent_ns(thread->spent);
    assert_near(functions, 930 * MS);
    assert_near(threads, 930 * MS);
    assert_int_equal(profile->executed, 3303);
    assert_int_equal(profile->unplaced_memory.bytes, 128);
    profile_free(profile);
}

TEST(recursion_counts_once)
{
    Profile *profile = fixture_demo();
    profile_derive(profile);
    assert_near(total_ms(profile, DEMO_FIB), 500);
    assert_near(total_ms(profile, DEMO_INIT), 700);
    assert_near(total_ms(profile, DEMO_WORKER), 230);
    assert_near(spent_ns(profile->modules.at[0].totals.total), 930 * MS);
    VEC_EACH (line, &profile->lines)
        if (line->number == 13)
            assert_near(spent_ns(line->totals.total), 500 * MS);
    profile_free(profile);
}

/* A function of one instruction, which takes the time and makes the calls. */
static void add_simple(Profile *profile, uint64_t calls, double ms)
{
    fixture_function(profile, "f", calls);
    uint32_t instruction = fixture_op(profile, 0, "call", calls);
    profile->instructions.at[instruction].self.running_ns = ms * MS;
}

TEST(a_short_run_shares_time_among_callers_by_calls)
{
    enum { MAIN, A, B, LEAF };
    Profile *profile = profile_new();
    fixture_module(profile, "M", "m.dis", NULL);
    add_simple(profile, 1, 1);
    add_simple(profile, 1, 2);
    add_simple(profile, 1, 3);
    add_simple(profile, 104, 40);
    fixture_call(profile, MAIN, A, 1);
    fixture_call(profile, MAIN, B, 1);
    fixture_call(profile, A, LEAF, 3);
    fixture_call(profile, B, LEAF, 1);
    fixture_call(profile, LEAF, LEAF, 100);
    profile_derive(profile);
    assert_true(profile->frames_estimated);
    assert_near(total_ms(profile, MAIN), 46);
    assert_near(total_ms(profile, A), 32);
    assert_near(total_ms(profile, B), 13);
    assert_near(total_ms(profile, LEAF), 40);

    double *below = estimate_call_amounts(profile, (double[]){0, 0, 0, 400});
    assert_near(below[profile_find_call(profile, A, LEAF)], 300);
    assert_near(below[profile_find_call(profile, MAIN, B)], 100);
    assert_near(below[profile_find_call(profile, LEAF, LEAF)], 0);
    free(below);
    profile_free(profile);
}

static Profile *random_graph(Random *random, uint32_t count)
{
    Profile *profile = profile_new();
    fixture_module(profile, "M", "m.dis", NULL);
    for (uint32_t i = 0; i < count; i++)
        add_simple(profile, i == 0, 1 + random_below(random, 9));
    for (uint32_t caller = 0; caller < count; caller++) {
        for (uint32_t callee = 0; callee < count; callee++) {
            if (random_below(random, 3) > 0)
                continue;
            uint64_t calls = 1 + random_below(random, 50);
            fixture_call(profile, caller, callee, calls);
            profile->functions.at[callee].calls += calls;
        }
    }
    profile_derive(profile);
    return profile;
}

/* The greater graphs have far more paths than there may be frames. */
TEST(estimated_stacks_lose_and_invent_no_time)
{
    Random random = {7};
    for (uint32_t count = 1; count < 70; count += 4) {
        Profile *profile = random_graph(&random, count);
        double framed = 0;
        VEC_EACH (frame, &profile->frames)
            framed += spent_ns(frame->self);
        assert_near(framed, spent_ns(profile->spent));
        assert_true(profile->frames.count < 21000);
        VEC_EACH (function, &profile->functions) {
            assert_true(spent_ns(function->totals.total) <= framed + 1);
            assert_true(spent_ns(function->totals.total) >= spent_ns(function->totals.self) - 1);
        }
        profile_free(profile);
    }
}

TEST(percentiles_come_from_the_buckets)
{
    TimeBucket buckets[] = {{10, 20, 80}, {100, 200, 19}, {5000, 6000, 1}};
    Times times = {.timed = 100,
                   .mean_ns = 0,
                   .min_ns = 12,
                   .max_ns = 5200,
                   .stddev_ns = 0,
                   .buckets = buckets,
                   .bucket_count = COUNT_OF(buckets)};
    assert_near(times_percentile(&times, 0.4), 15);
    assert_near(times_percentile(&times, 0.99), 200);
    assert_near(times_percentile(&times, 0), 12);
    assert_near(times_percentile(&times, 1), 5200);
}

TEST(merged_times_are_weighted_by_executions)
{
    Arena arena = {0};
    TimeBucket low[] = {{8, 12, 300}};
    TimeBucket high[] = {{9, 13, 1}, {48, 52, 99}};
    Times sum = {.timed = 3,
                 .mean_ns = 10,
                 .min_ns = 10,
                 .max_ns = 10,
                 .stddev_ns = 0,
                 .buckets = low,
                 .bucket_count = COUNT_OF(low)};
    times_merge(&arena, &sum, 300,
                &(Times){.timed = 100,
                         .mean_ns = 50,
                         .min_ns = 9,
                         .max_ns = 51,
                         .stddev_ns = 0,
                         .buckets = high,
                         .bucket_count = COUNT_OF(high)},
                100);
    assert_int_equal(sum.timed, 103);
    assert_near(sum.mean_ns, 20);
    assert_near(sum.stddev_ns, sqrt(0.75 * 10 * 10 + 0.25 * 30 * 30));
    assert_near(sum.min_ns, 9);
    assert_near(sum.max_ns, 51);
    assert_int_equal(sum.bucket_count, 2);
    assert_near(sum.buckets[0].weight, 301);
    arena_free(&arena);
}

TEST(merging_adds_counts_and_keeps_the_size)
{
    Profile *sum = fixture_demo();
    Profile *other = fixture_demo();
    Error error;
    other->partial = "interrupted";
    other->method.gc = "policy=off";
    assert_true(profile_merge(sum, other, &error));
    assert_int_equal(sum->runs, 2);
    assert_int_equal(sum->executed, 2 * other->executed);
    assert_int_equal(sum->frames.count, other->frames.count);
    assert_int_equal(sum->calls.count, other->calls.count);
    assert_int_equal(sum->threads.count, other->threads.count);
    assert_int_equal(sum->functions.at[DEMO_FIB].calls, 2000);
    assert_near(total_ms(sum, DEMO_FIB), 1000);
    assert_near(spent_ns(sum->spent), 2000 * MS);
    assert_int_equal(sum->memory.bytes, 2 * other->memory.bytes);
    assert_int_equal(sum->memory.peak_bytes, other->memory.peak_bytes);
    profile_free(other);
    assert_string_equal(sum->partial, "interrupted");
    assert_contains(sum->notes.at[0], "collector settings");
    profile_free(sum);
}

TEST(merging_adopts_the_modules_of_another_program)
{
    Profile *sum = profile_new();
    sum->method.memory = true;
    fixture_module(sum, "Lib", "elsewhere/lib.dis", NULL);
    fixture_function(sum, "put", 5);
    fixture_op(sum, 0, "ret", 5);
    profile_derive(sum);
    Profile *demo = fixture_demo();
    Error error;
    assert_true(profile_merge(sum, demo, &error));
    profile_free(demo);
    assert_int_equal(sum->modules.count, 2);
    assert_int_equal(sum->functions.at[0].calls, 105);
    assert_string_equal(sum->functions.at[1 + DEMO_FIB].name, "fib");
    assert_near(total_ms(sum, 1 + DEMO_WORKER), 230);
    assert_contains(sum->files.at[0].text, "implement Demo;");
    assert_int_equal(sum->calls.count, 4);
    profile_free(sum);
}

static void assert_refused(Profile *other, const char *reason)
{
    Profile *sum = fixture_demo();
    Error error;
    assert_false(profile_merge(sum, other, &error));
    assert_contains(error.text, reason);
    assert_int_equal(sum->runs, 1);
    assert_int_equal(sum->functions.at[DEMO_FIB].calls, 1000);
    profile_free(other);
    profile_free(sum);
}

TEST(merging_is_refused_with_the_reason)
{
    Profile *other = fixture_demo();
    other->method.raw = true;
    assert_refused(other, "--raw");
    other = fixture_demo();
    other->method.memory = false;
    assert_refused(other, "--memory");
    other = fixture_demo();
    VEC_LAST(&other->instructions).op = profile_opcode(other, "exit");
    assert_refused(other, "module Lib");
    other = fixture_demo();
    other->lines.at[0].number--;
    assert_refused(other, "module Demo");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_add_up_to_the_whole),
        cmocka_unit_test(recursion_counts_once),
        cmocka_unit_test(a_short_run_shares_time_among_callers_by_calls),
        cmocka_unit_test(estimated_stacks_lose_and_invent_no_time),
        cmocka_unit_test(percentiles_come_from_the_buckets),
        cmocka_unit_test(merged_times_are_weighted_by_executions),
        cmocka_unit_test(merging_adds_counts_and_keeps_the_size),
        cmocka_unit_test(merging_adopts_the_modules_of_another_program),
        cmocka_unit_test(merging_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
