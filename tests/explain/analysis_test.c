/* Outliers, their split, their periodicity and their summary, on fixed numbers. */
#include "bench/explain/report.h"

#include "base/file.h"
#include "heap/gc.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

/* A usual observation runs 1,000 instructions in 1,000 ns; the clock moves in steps of 10 ns. */
enum { USUAL_NS = 1000, USUAL_INSTRUCTIONS = 1000, RESOLUTION_NS = 10 };

typedef struct Run {
    ObservationStore store;
    Analysis analysis;
    Account account;
    double now_ns;
} Run;

static Run *run_new(StoreLimits limits)
{
    Run *run = NEW(Run);
    store_init(&run->store, limits, RESOLUTION_NS);
    return run;
}

static void run_free(Run *run)
{
    analysis_free(&run->analysis);
    store_free(&run->store);
    free(run);
}

/* A usual observation, and the culprit's time on top. */
static void add(Run *run, Culprit extra)
{
    Observation *observation = &run->account.observation;
    *observation = (Observation){.index = run->store.all.count,
                                 .start_ns = run->now_ns,
                                 .ns = USUAL_NS + extra.ns,
                                 .parts[CAUSE_WORK] = USUAL_NS,
                                 .instructions = USUAL_INSTRUCTIONS,
                                 .culprit_count = extra.ns > 0 && extra.cause != CAUSE_UNEXPLAINED,
                                 .culprits = {extra}};
    observation->parts[extra.cause == CAUSE_UNEXPLAINED ? CAUSE_WORK : extra.cause] += extra.ns;
    if (extra.cause == CAUSE_WORK)
        observation->instructions += (uint64_t)extra.ns;
    run->now_ns += observation->ns;
    Ticket ticket = store_count(&run->store, observation->index, observation->ns);
    if (ticket.wanted)
        store_keep(&run->store, &ticket, &run->account);
}

/* Of 1,000 observations, every hundredth has the culprit. */
static Run *run_with(Culprit culprit)
{
    Run *run = run_new(STORE_LIMITS);
    for (int i = 0; i < 1000; i++)
        add(run, i % 100 == 7 ? culprit : (Culprit){0});
    analysis_make(&run->analysis, &run->store);
    return run;
}

static void expect_in_report(const Findings *findings, const char *expected)
{
    OutputFile file;
    setenv("COLUMNS", "1000", 1);
    report_text(findings, output_begin(&file));
    fflush(file.stream);
    if (!strstr(file.bytes, expected))
        fail_msg("no \"%s\" in\n%s", expected, file.bytes);
    output_discard(&file);
}

static Findings findings_of(const Run *run)
{
    return (Findings){.analysis = &run->analysis,
                      .command = "test",
                      .program = "test",
                      .trial_words = "--function step test",
                      .function = "step",
                      .clock = "script",
                      .gc = gc_default_settings()};
}

TEST(the_mad_is_floored_at_the_resolution)
{
    Run *run = run_new(STORE_LIMITS);
    for (int i = 0; i < 100; i++)
        add(run, (Culprit){.cause = CAUSE_UNEXPLAINED, .ns = i == 3 ? 51.0F : i == 4 ? 52.0F : 0});
    analysis_make(&run->analysis, &run->store);
    assert_float_equal(run->analysis.threshold_ns, 1051.891, 0.001); /* 1000 + 3.5 x 1.4826 x 10 */
    assert_int_equal(run->analysis.outliers.count, 1);
    assert_int_equal(run->analysis.outliers.at[0].index, 4);
    assert_int_equal(run->analysis.outliers.at[0].cause, CAUSE_UNEXPLAINED);
    run_free(run);
}

TEST(the_parts_always_add_up)
{
    Random random = {1};
    for (int i = 0; i < 10000; i++) {
        Observation slow = {.instructions = random_below(&random, 100)};
        Usual usual = {.median.instructions = 50, .most_instructions = 70};
        for (Cause cause = 0; cause <= CAUSE_WORK; cause++) {
            slow.parts[cause] = random_below(&random, 2) * random_below(&random, 100000) / 7.0;
            usual.median.parts[cause] = random_below(&random, 1000);
        }
        double parts[CAUSE_COUNT], sum = 0, excess = 1 + random_below(&random, 50000);
        analysis_split(&slow, &usual, excess, parts);
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
            assert_true(parts[cause] >= 0 && parts[cause] == round(parts[cause]));
            assert_true(cause >= CAUSE_WORK || slow.parts[cause] > 0 || parts[cause] == 0);
            sum += parts[cause];
        }
        assert_true(sum == excess);
    }
}

TEST(running_time_is_work_only_with_evidence)
{
    double parts[CAUSE_COUNT];
    Usual usual = {{.parts[CAUSE_WORK] = 1000, .instructions = 1000}, .most_instructions = 1010};
    Observation slow = {.parts[CAUSE_WORK] = 101000, .instructions = 1000};
    analysis_split(&slow, &usual, 100000, parts);
    assert_int_equal(parts[CAUSE_UNEXPLAINED], 100000);
    slow.instructions = 1002;
    analysis_split(&slow, &usual, 100000, parts);
    assert_int_equal(parts[CAUSE_WORK], 8);
    slow.instructions = 1013; /* Cache misses all through are not these few instructions' doing. */
    analysis_split(&slow, &usual, 100000, parts);
    assert_int_equal(parts[CAUSE_WORK], 13 * CACHE_MISS_NS);
    slow.builtin_ns = 100000;
    analysis_split(&slow, &usual, 100000, parts);
    assert_int_equal(parts[CAUSE_WORK], 100000);
    slow.builtin_ns = 0;
    slow.instructions = 2000;
    analysis_split(&slow, &usual, 100000, parts);
    assert_int_equal(parts[CAUSE_WORK], 100000);
    slow.instructions = 1000;
    slow.bytes = 1 << 20;
    analysis_split(&slow, &usual, 100000, parts);
    assert_int_equal(parts[CAUSE_WORK], 100000);
}

TEST(the_distribution_loses_a_cause)
{
    Run *run = run_with((Culprit){.cause = CAUSE_GC, .ns = 100000});
    Spread with = analysis_spread(&run->analysis, 0);
    Spread without = analysis_spread(&run->analysis, CAUSE_BIT(CAUSE_GC));
    assert_int_equal(run->analysis.excess_ns, 1000000);
    assert_float_equal(with.mean, 2000, 1e-6);
    assert_float_equal(with.stddev, 9949.874, 0.001); /* 100000 x sqrt(.01 x .99) */
    assert_true(with.p99 == 1000 && with.p999 == 101000 && with.max == 101000);
    assert_true(without.p999 == 1000 && without.max == 1000 && without.stddev == 0);
    assert_true(analysis_spread(&run->analysis, CAUSE_BIT(CAUSE_WAIT)).max == 101000);
    run_free(run);
}

TEST(a_full_store_keeps_the_large_and_the_totals)
{
    Run *run = run_new((StoreLimits){.times = 5000, .slow = 1000});
    for (int i = 0; i < 200000; i++)
        add(run, i % 20000 == 9 ? (Culprit){.cause = CAUSE_DESCHEDULED, .ns = 1000000}
                 : i % 10 == 0  ? (Culprit){.cause = CAUSE_GC, .ns = 500}
                                : (Culprit){0});
    analysis_make(&run->analysis, &run->store);
    assert_true(run->analysis.sampled && run->analysis.outliers.count <= 1000);
    assert_int_equal(run->analysis.causes[CAUSE_DESCHEDULED].ns, 10000000);
    assert_in_range(run->analysis.causes[CAUSE_GC].ns, 9000000, 11000000);
    assert_in_range(run->analysis.outlier_count, 18000, 22000);
    Findings findings = findings_of(run);
    expect_in_report(&findings, "The store of outliers overflowed");
    expect_in_report(&findings, "from a sample of 5,000 times");
    run_free(run);
}

TEST(outliers_that_seemed_usual_are_not_lost)
{
    Run *run = run_new((StoreLimits){.times = 10000, .slow = 400});
    for (int i = 0; i < 5000; i++)
        add(run, (Culprit){.cause = CAUSE_GC, .ns = i < 1000 ? 500.0F : 0});
    analysis_make(&run->analysis, &run->store);
    assert_int_equal(run->analysis.outlier_count, 1000);
    assert_int_equal(run->analysis.unexamined_count, 1000 - 256);
    Findings findings = findings_of(run);
    expect_in_report(&findings, "744 outliers seemed usual");
    expect_in_report(&findings, "unexplained: neither the VM nor the kernel");
    expect_in_report(&findings, "Within the program, the main cause is gc");
    run_free(run);
}

TEST(a_beat_is_found_only_where_there_is_one)
{
    double indices[40], times[40];
    Random random = {5};
    for (int i = 0, beat = 0; i < 40; i++) {
        beat += 2 + (int)random_below(&random, 3);
        times[i] = beat * 1e7 + random_below(&random, 100000);
        indices[i] = (i > 0 ? indices[i - 1] : 0) + 1000 + random_below(&random, 50000);
    }
    Periodicity periodicity = periodicity_find(indices, times, 40);
    assert_true(periodicity.kind == PERIODICITY_TIME && periodicity.skips);
    assert_in_range(periodicity.period, 9950000, 10050000);
    assert_int_equal(periodicity_find(indices, times, 5).kind, PERIODICITY_UNKNOWN);

    for (int trial = 0; trial < 200; trial++) {
        for (int i = 0; i < 40; i++) {
            double gap = -200 * log((random_below(&random, 100000) + 1) / 100001.0);
            indices[i] = (i > 0 ? indices[i - 1] : 0) + ceil(gap);
            times[i] = indices[i] * 1000;
        }
        assert_int_equal(periodicity_find(indices, times, 40).kind, PERIODICITY_NONE);
    }
    for (int i = 0; i < 40; i++)
        indices[i] = i + (i > 20) * 500;
    assert_int_equal(periodicity_find(indices, times, 40).kind, PERIODICITY_RUNS);
}

TEST(the_summary_names_the_cause_and_a_cure)
{
    static const struct {
        Culprit culprit;
        const char *named, *cure;
    } cases[] = {
        {{.cause = CAUSE_DESCHEDULED, .kind = 1}, "with a move to another CPU", "taskset"},
        {{.cause = CAUSE_FAULT, .amount = 6144}, "6,144 page faults", "touching that memory"},
        {{.cause = CAUSE_GC, .kind = GC_BY_IDLENESS}, "excess: the idle collector.", "idle=none"},
        {{.cause = CAUSE_GC, .kind = GC_BY_QUANTUM},
         "steps after each quantum",
         "run: bench sweep --tune --function step test"},
        {{.cause = CAUSE_GC, .kind = GC_BY_ALLOCATION},
         "begun by allocation",
         "bench sweep --tune"},
        {{.cause = CAUSE_GC, .kind = GC_BY_REQUEST}, "asked for", "--heap"},
        {{.cause = CAUSE_FREE, .amount = 9}, "freeing 9 objects", "a piece at a time"},
        {{.cause = CAUSE_THREAD}, "several threads", "smaller pieces"},
        {{.cause = CAUSE_WAIT, .call = "sleep"}, "excess: sleep", "moving that wait"},
        {{.cause = CAUSE_WORK, .amount = 2048}, "moving 2.00 KB", "cost -s"},
        {{.cause = CAUSE_UNEXPLAINED}, "100.0%, is unexplained", "bench noise"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Culprit culprit = cases[i].culprit;
        culprit.ns = 100000;
        Run *run = run_with(culprit);
        Findings findings = findings_of(run);
        expect_in_report(
            &findings, "Very noisy: of 1,000 calls of step, the median took 1.00 us, but 10 (1.0%) "
                       "took over 1.05 us, and the worst 101.00 us. That excess is 1.00 ms, or "
                       "50.0% of all the time measured.");
        expect_in_report(&findings, "periodic: one every 100 calls.");
        expect_in_report(&findings, cases[i].named);
        expect_in_report(&findings, cases[i].cure);
        run_free(run);
    }
}

TEST(the_notes_say_what_limits_the_figures)
{
    Run *run = run_with((Culprit){0});
    Findings findings = findings_of(run);
    findings.lost_records = 12;
    findings.perf_refusal = 1;
    expect_in_report(&findings, "Steady: of 1,000 calls of step");
    expect_in_report(&findings, "log overflowed: at least 12 of its records");
    expect_in_report(&findings, "perf_event_open was not used (Operation not permitted)");
    run_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mad_is_floored_at_the_resolution),
        cmocka_unit_test(the_parts_always_add_up),
        cmocka_unit_test(running_time_is_work_only_with_evidence),
        cmocka_unit_test(the_distribution_loses_a_cause),
        cmocka_unit_test(a_full_store_keeps_the_large_and_the_totals),
        cmocka_unit_test(outliers_that_seemed_usual_are_not_lost),
        cmocka_unit_test(a_beat_is_found_only_where_there_is_one),
        cmocka_unit_test(the_summary_names_the_cause_and_a_cure),
        cmocka_unit_test(the_notes_say_what_limits_the_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
