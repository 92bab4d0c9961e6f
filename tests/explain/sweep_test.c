/* The judgement of a sweep, on seeded numbers. */
#include "bench/sweep/sweep.h"
#include "tests/unit.h"

#include <string.h>

typedef struct Made {
    const char *option;
    double times, heap; /* as multiples of the usual */
    const char *test;
} Made;

/* Each figure varies by `noise` of itself from round to round. */
static Sweep judge(const Made *made, size_t count, size_t rounds, double noise, Random *random)
{
    Sweep sweep = {.command = "test", .rounds = rounds};
    for (size_t i = 0; i < count; i++) {
        Setting setting = {.label = (char *)made[i].option,
                           .option = (char *)made[i].option,
                           .test = made[i].test};
        for (size_t r = 0; made[i].times > 0 && r < rounds; r++) {
            Round round = {.resolution_ns = 10, .excess_ns = {[CAUSE_GC] = 3, [CAUSE_FAULT] = 1}};
            for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
                double scale = metric == METRIC_PEAK_HEAP    ? made[i].heap
                               : metric == METRIC_THROUGHPUT ? 1 / made[i].times
                                                             : made[i].times;
                round.metrics[metric] =
                    10000 * scale * (1 + noise * random_below(random, 1000) / 1000);
            }
            VEC_PUSH(&setting.rounds, round);
        }
        setting.failure = made[i].times > 0 ? NULL : (char *)"out of memory";
        VEC_PUSH(&sweep.settings, setting);
    }
    sweep_judge(&sweep);
    return sweep;
}

static void release(Sweep *sweep)
{
    VEC_EACH (setting, &sweep->settings)
        VEC_FREE(&setting->rounds);
    VEC_FREE(&sweep->settings);
}

static bool concludes(const Sweep *sweep, const char *expected)
{
    Sentences sentences = sweep_conclusion(sweep);
    bool found = false;
    VEC_EACH (sentence, &sentences)
        found |= strstr(*sentence, expected) != NULL;
    sentences_free(sentences);
    return found;
}

TEST(equal_settings_seldom_differ)
{
    static const Made made[] = {{"a", 1, 1, NULL}, {"b", 1, 1, NULL}, {"c", 1, 1, NULL}};
    Random random = {3};
    int differing = 0;
    for (int i = 0; i < 300; i++) {
        Sweep sweep = judge(made, COUNT_OF(made), 10, 1, &random);
        differing += !concludes(&sweep, "No significant difference");
        release(&sweep);
    }
    assert_in_range(differing, 0, 8); /* 1% is 3; without Holm's correction it would be near 36 */
}

TEST(the_best_is_recommended_and_a_trade_is_shown)
{
    static const Made made[] = {{"base", 1, 1, NULL},    {"good", 0.5, 1, NULL},
                                {"best", 0.25, 1, NULL}, {"greedy", 0.1, 4, NULL},
                                {"bad", 2, 1, NULL},     {"broken", 0, 0, NULL}};
    Sweep sweep = judge(made, COUNT_OF(made), sweep_rounds_for(COUNT_OF(made)), 0.01, &(Random){1});
    const Setting *settings = sweep.settings.at;
    for (size_t i = 0; i < COUNT_OF(made); i++)
        assert_int_equal(settings[i].unbeaten, i == 2 || i == 3);
    assert_int_equal(settings[1].estimates[METRIC_THROUGHPUT].verdict, VERDICT_BETTER);
    assert_int_equal(settings[1].estimates[METRIC_PEAK_HEAP].verdict, VERDICT_SAME);
    assert_int_equal(settings[4].estimates[METRIC_P99].verdict, VERDICT_WORSE);
    assert_int_equal(sweep.comparisons, 4 * METRIC_COUNT);
    assert_true(concludes(&sweep, "Use --gc best"));
    assert_true(concludes(&sweep, "median -75%"));
    assert_true(concludes(&sweep, "but worse in peak heap +"));
    assert_true(concludes(&sweep, "\"broken\" failed, and is left out: out of memory"));
    char *shares = sweep_describe_shares(&settings[0]);
    assert_string_equal(shares, "gc 75%, fault 25%");
    free(shares);
    release(&sweep);
}

TEST(another_clock_is_no_setting_to_recommend)
{
    static const Made made[] = {{"base", 1, 1, NULL}, {"clock", 0.1, 1, "XSTAMP"}};
    Sweep sweep = judge(made, COUNT_OF(made), 10, 0.01, &(Random){1});
    assert_null(sweep.recommended);
    assert_true(concludes(&sweep, "keep --gc base"));
    release(&sweep);
}

TEST(a_sure_but_tiny_difference_is_none)
{
    static const Made made[] = {{"a", 1, 1, NULL}, {"b", 0.99, 1, NULL}};
    Sweep sweep = judge(made, COUNT_OF(made), 10, 0.001, &(Random){1});
    assert_true(sweep.settings.at[1].estimates[METRIC_MEDIAN].p < SWEEP_LEVEL);
    assert_true(concludes(&sweep, "No significant difference"));
    release(&sweep);
}

TEST(too_few_rounds_are_not_called_equality)
{
    static const Made made[] = {{"a", 1, 1, NULL}, {"b", 0.1, 1, NULL}};
    Sweep sweep = judge(made, COUNT_OF(made), 4, 0.01, &(Random){1});
    assert_true(concludes(&sweep, "Too few rounds"));
    assert_false(concludes(&sweep, "No significant difference"));
    release(&sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_settings_seldom_differ),
        cmocka_unit_test(the_best_is_recommended_and_a_trade_is_shown),
        cmocka_unit_test(another_clock_is_no_setting_to_recommend),
        cmocka_unit_test(a_sure_but_tiny_difference_is_none),
        cmocka_unit_test(too_few_rounds_are_not_called_equality),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
