/* bench run's planning, on benchmarks whose costs are scripted. */
#include "base/random.h"
#include "bench/compare/compare.h"
#include "bench/run/plan.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

/* The instructions of operations `first` up to `end`. */
typedef double Work(double first, double end);

/* An instruction takes a nanosecond, and up to 40% more at random. */
typedef struct Script {
    Caller caller;
    Work *work;
    double fixed, hidden_ns_until; /* up to that operation, each is slower by the clock alone */
    double done;
    Random random;
} Script;

static bool call(Caller *caller, CallCost *cost, Error *error)
{
    (void)error;
    Script *script = CONTAINER_OF(caller, Script, caller);
    double first = script->done, end = script->done += cost->n;
    double hidden = 1000 * fmax(0, fmin(end, script->hidden_ns_until) - first);
    cost->of[COST_INSTRUCTIONS] = script->fixed + script->work(first, end);
    cost->of[COST_NS] =
        (cost->of[COST_INSTRUCTIONS] + hidden) * (1 + random_below(&script->random, 400) / 1000.0);
    return true;
}

static Plan plan_for(Script script, double costs[COST_KINDS])
{
    script.caller.call = call;
    Script again = script;
    Plan plan;
    Error error;
    assert_true(plan_make(&script.caller, 1e9, &plan, &error));
    assert_true(plan_follow(&plan, &again.caller, costs, &error));
    return plan;
}

static double steady(double first, double end)
{
    return 100 * (end - first);
}

static double slow_at_first(double first, double end)
{
    return steady(first, end) + 10 * fmax(0, fmin(end, 3e6) - first);
}

static double slow_for_long(double first, double end)
{
    return steady(first, end) + 100 * fmax(0, fmin(end, 3.5e6) - first);
}

static double growing(double first, double end)
{
    return (end * end - first * first) / 20;
}

static double with_rare_work(double first, double end)
{
    return steady(first, end) + 5e7 * (floor(end / 1e6) - floor(first / 1e6));
}

static double quadratic(double first, double end)
{
    return (end - first) * (end - first);
}

static double nothing(double first, double end)
{
    return 0 * (end - first);
}

TEST(what_a_call_does_once_is_not_counted)
{
    double costs[COST_KINDS];
    Plan plan = plan_for((Script){.work = steady, .fixed = 100000}, costs);
    assert_true(plan.settled && plan.warm_up_operations == 0 && !plan.depends_on_n);
    assert_true(costs[COST_INSTRUCTIONS] == 100);
    assert_true(plan.n * 100.0 > 50 * 100000);
}

TEST(warm_up_is_found_by_counts_or_by_time_and_left_out)
{
    double costs[COST_KINDS];
    Plan plan = plan_for((Script){.work = slow_at_first, .fixed = 5}, costs);
    assert_in_range(plan.warm_up_operations, 2980000, 3020000);
    assert_true(plan.settled && costs[COST_INSTRUCTIONS] == 100);
    plan = plan_for((Script){.work = slow_for_long, .fixed = 5}, costs);
    assert_in_range(plan.warm_up_operations, 3480000, 3520000);
    assert_true(plan.settled && costs[COST_INSTRUCTIONS] == 100);
    plan = plan_for((Script){.work = steady, .fixed = 5, .hidden_ns_until = 100000}, costs);
    assert_in_range(plan.warm_up_operations, 95000, 120000);
    assert_true(plan.settled && costs[COST_NS] < 140);
}

TEST(a_cost_that_keeps_growing_never_settles)
{
    double costs[COST_KINDS];
    assert_false(plan_for((Script){.work = growing, .fixed = 5}, costs).settled);
}

TEST(rare_work_is_in_the_mean)
{
    double costs[COST_KINDS];
    Plan plan = plan_for((Script){.work = with_rare_work, .fixed = 5}, costs);
    assert_true(plan.settled && plan.warm_up_operations == 0);
    assert_true(fabs(costs[COST_INSTRUCTIONS] / 150 - 1) < 0.05);
}

TEST(work_that_is_not_in_proportion_to_n_is_noticed)
{
    double costs[COST_KINDS];
    assert_true(plan_for((Script){.work = quadratic, .fixed = 5}, costs).depends_on_n);
    static const double lengths[] = {100, 1e7, 1e9};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        Script script = {.caller.call = call, .work = nothing, .fixed = lengths[i]};
        Plan plan;
        Error error;
        assert_false(plan_make(&script.caller, 1e9, &plan, &error));
        assert_non_null(strstr(error.text, "no more work for a larger n"));
    }
}

/* The host's speed differs twofold from one pair to another, and by 4% within one. */
static Verdict verdict_on_pairs(Random *random, double factor)
{
    Series older = {.name = "", .unit = "ns"}, newer = older;
    for (int i = 0; i < 30; i++) {
        double level = 100 + random_below(random, 100);
        VEC_PUSH(&older.values, level * (1 + random_below(random, 40) / 1000.0));
        VEC_PUSH(&newer.values, factor * level * (1 + random_below(random, 40) / 1000.0));
    }
    ResultComparison comparison = {.threshold = 0.02};
    compare_pairs(&comparison, &older, &newer, 0.95);
    compare_judge(&comparison, 0.01);
    Verdict verdict = comparison.differences.at[0].test.verdict;
    comparison_free(&comparison);
    VEC_FREE(&older.values);
    VEC_FREE(&newer.values);
    return verdict;
}

TEST(pairs_show_a_small_change_on_a_wandering_host)
{
    Random random = {9};
    for (int trial = 0; trial < 20; trial++) {
        assert_false(verdict_differs(verdict_on_pairs(&random, 1)));
        assert_int_equal(verdict_on_pairs(&random, 1.05), VERDICT_WORSE);
        assert_int_equal(verdict_on_pairs(&random, 0.95), VERDICT_BETTER);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_call_does_once_is_not_counted),
        cmocka_unit_test(warm_up_is_found_by_counts_or_by_time_and_left_out),
        cmocka_unit_test(a_cost_that_keeps_growing_never_settles),
        cmocka_unit_test(rare_work_is_in_the_mean),
        cmocka_unit_test(work_that_is_not_in_proportion_to_n_is_noticed),
        cmocka_unit_test(pairs_show_a_small_change_on_a_wandering_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
