/* The judgement of a sweep, on seeded numbers. */
#include "base/file.h"
#include "bench/sweep/sweep.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

typedef struct Made {
    const char *option;
    double times, heap; /* as multiples of the usual */
    const char *test;
    HeapTrend trend;
    GcPolicy policy;
} Made;

/* Each figure varies by `noise` of itself from round to round. */
static Round round_of(const Made *made, double noise, Random *random)
{
    Round round = {.resolution_ns = 10, .steady.trend = made->trend, .cycles = 0.5};
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double scale = metric == METRIC_PEAK_HEAP    ? made->heap
                       : metric == METRIC_THROUGHPUT ? 1 / made->times
                                                     : made->times;
        round.metrics[metric] = 10000 * scale * (1 + noise * random_below(random, 1000) / 1000);
    }
    return round;
}

static Sweep measure(const Made *made, size_t count, size_t rounds, double noise, Random *random)
{
    Sweep sweep = {.command = "test", .title = "test", .rounds = rounds, .rate = 1000};
    for (size_t i = 0; i < count; i++) {
        Setting setting = setting_make(made[i].option, "default", made[i].test);
        free(setting.option);
        setting.option = xstrdup(made[i].option);
        setting.gc.policy = made[i].policy;
        for (size_t r = 0; made[i].times > 0 && r < rounds; r++)
            VEC_PUSH(&setting.rounds, round_of(&made[i], noise, random));
        setting.failure = made[i].times > 0 ? NULL : xstrdup("out of memory");
        VEC_PUSH(&sweep.settings, setting);
    }
    return sweep;
}

static Sweep judge(const Made *made, size_t count, size_t rounds, double noise, Random *random)
{
    Sweep sweep = measure(made, count, rounds, noise, random);
    sweep_judge(&sweep);
    return sweep;
}

static void release(Sweep *sweep)
{
    settings_free(&sweep->settings);
    settings_free(&sweep->searched);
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
    static const Made made[] = {{"a", 1, .heap = 1}, {"b", 1, .heap = 1}, {"c", 1, .heap = 1}};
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
    static const Made made[] = {{"base", 1, .heap = 1},    {"good", 0.5, .heap = 1},
                                {"best", 0.25, .heap = 1}, {"greedy", 0.1, .heap = 4},
                                {"bad", 2, .heap = 1},     {"broken", 0, .heap = 0}};
    Sweep sweep = judge(made, COUNT_OF(made), sweep_rounds_for(COUNT_OF(made)), 0.01, &(Random){1});
    const Setting *settings = sweep.settings.at;
    for (size_t i = 0; i < COUNT_OF(made); i++)
        assert_int_equal(settings[i].unbeaten, i == 2 || i == 3);
    assert_int_equal(settings[1].estimates[METRIC_THROUGHPUT].verdict, VERDICT_BETTER);
    assert_int_equal(settings[1].estimates[METRIC_PEAK_HEAP].verdict, VERDICT_SAME);
    assert_int_equal(settings[4].estimates[METRIC_P99].verdict, VERDICT_WORSE);
    assert_int_equal(sweep.comparisons, 4 * METRIC_COUNT);
    assert_true(concludes(&sweep, "Use --gc best"));
    assert_true(concludes(&sweep, "better in median (10.0"));
    assert_true(concludes(&sweep, "but worse in peak heap ("));
    assert_true(concludes(&sweep, "\"broken\" failed, and is left out: out of memory"));
    char *shares =
        sweep_describe_shares(&(Setting){.shares = {[CAUSE_GC] = 0.75, [CAUSE_FAULT] = 0.25}});
    assert_string_equal(shares, "gc 75%, fault 25%");
    free(shares);
    release(&sweep);
}

TEST(another_clock_is_no_setting_to_recommend)
{
    static const Made made[] = {{"base", 1, .heap = 1}, {"clock", 0.1, 1, .test = "XSTAMP"}};
    Sweep sweep = judge(made, COUNT_OF(made), 10, 0.01, &(Random){1});
    assert_null(sweep.recommended);
    assert_true(concludes(&sweep, "keep --gc base"));
    assert_true(concludes(&sweep, "owes part of its gain to another clock"));
    assert_false(concludes(&sweep, "--gc clock"));
    release(&sweep);
}

TEST(a_sure_but_tiny_difference_is_none)
{
    static const Made made[] = {{"a", 1, .heap = 1}, {"b", 0.99, .heap = 1}};
    Sweep sweep = judge(made, COUNT_OF(made), 10, 0.001, &(Random){1});
    assert_true(sweep.settings.at[1].estimates[METRIC_MEDIAN].p < SWEEP_LEVEL);
    assert_true(concludes(&sweep, "No significant difference"));
    release(&sweep);
}

TEST(too_few_rounds_are_not_called_equality)
{
    static const Made made[] = {{"a", 1, .heap = 1}, {"b", 0.1, .heap = 1}};
    Sweep sweep = judge(made, COUNT_OF(made), 4, 0.01, &(Random){1});
    assert_true(concludes(&sweep, "Too few rounds"));
    assert_false(concludes(&sweep, "No significant difference"));
    OutputFile page;
    sweep_write_html(&sweep, output_begin(&page));
    fflush(page.stream);
    assert_non_null(strstr(page.bytes, ">unclear<"));
    assert_null(strstr(page.bytes, ">same<"));
    output_discard(&page);
    release(&sweep);
}

TEST(no_gain_excuses_a_heap_without_bound)
{
    static const Made made[] = {{"base", 1, .heap = 1},
                                {"growing", 0.1, 1, .trend = HEAP_GROWING},
                                {"unsettled", 0.1, 1, .trend = HEAP_UNSETTLED},
                                {"flat", 0.1, 1, .policy = GC_OFF}};
    Sweep sweep = judge(made, COUNT_OF(made), 10, 0.01, &(Random){1});
    assert_null(sweep.recommended);
    assert_true(concludes(&sweep, "(#2): the heap was still growing"));
    release(&sweep);

    static const Made from_off[] = {{"off", 1, 1, .policy = GC_OFF}, {"paced", 2, .heap = 1}};
    sweep = judge(from_off, 2, 10, 0.01, &(Random){1});
    assert_true(concludes(&sweep, "Use --gc paced") && concludes(&sweep, "is worse in median"));
    release(&sweep);
}

TEST(a_short_run_gets_no_advice)
{
    static const Made made[] = {{"base", 1, 1, .trend = HEAP_UNSETTLED}, {"b", 0.1, .heap = 1}};
    Sweep sweep = judge(made, COUNT_OF(made), 10, 0.01, &(Random){1});
    assert_null(sweep.recommended);
    assert_true(concludes(&sweep, "about 10 times as many observations"));
    release(&sweep);
}

TEST(a_limit_lets_the_heap_grow_up_to_it)
{
    static const Made made[] = {
        {"base", 1, .heap = 1}, {"fits", 0.5, .heap = 2}, {"over", 0.1, .heap = 4}};
    Sweep sweep = measure(made, COUNT_OF(made), 10, 0.01, &(Random){1});
    sweep.max_heap = 30000;
    sweep_judge(&sweep);
    assert_true(concludes(&sweep, "Use --gc fits"));
    assert_int_equal(sweep.settings.at[2].objection, OBJECTION_TOO_LARGE);
    release(&sweep);
}

/* Latency is least at pace 25 and budget 100, and falls as the heap grows. */
static void run_model(Measurer *measurer, Setting *const *settings, size_t count, size_t rounds)
{
    (void)measurer;
    for (size_t i = 0; i < count * rounds; i++) {
        Setting *setting = settings[i % count];
        const GcSettings *gc = &setting->gc;
        Made made = {.times = (1 + fabs(log(gc->pace / 25.0)) + fabs(log(gc->budget / 100.0))) *
                              50 / gc->growth,
                     .heap = 1 + gc->growth / 100.0};
        VEC_PUSH(&setting->rounds, round_of(&made, 0, &(Random){1}));
    }
}

TEST(the_search_finds_the_best_within_the_limit)
{
    static const struct {
        const char *baseline;
        double limit;
        const char *found;
    } cases[] = {{"default", 0, "default,pace=25,budget=100,growth=100"},
                 {"inferno", 31000, "default,pace=25,budget=100,growth=200"},
                 {"tick=1s", 11300, "tick=1s,pace=25,budget=100,growth=12"},
                 {"default", 100, NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sweep sweep = {
            .tunes = true, .max_heap = cases[i].limit, .has_own_limit = cases[i].limit > 0};
        VEC_PUSH(&sweep.settings, setting_make("base", cases[i].baseline, NULL));
        assert_true(sweep_search(&sweep, &(Measurer){run_model}));
        assert_int_equal(sweep.settings.count, cases[i].found ? 2 : 1);
        if (cases[i].found)
            assert_string_equal(sweep.settings.at[1].option, cases[i].found);
        /* The winner is judged only on runs that had no part in choosing it. */
        assert_int_equal(VEC_LAST(&sweep.settings).rounds.count, 0);
        release(&sweep);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_settings_seldom_differ),
        cmocka_unit_test(the_best_is_recommended_and_a_trade_is_shown),
        cmocka_unit_test(another_clock_is_no_setting_to_recommend),
        cmocka_unit_test(a_sure_but_tiny_difference_is_none),
        cmocka_unit_test(too_few_rounds_are_not_called_equality),
        cmocka_unit_test(no_gain_excuses_a_heap_without_bound),
        cmocka_unit_test(a_short_run_gets_no_advice),
        cmocka_unit_test(a_limit_lets_the_heap_grow_up_to_it),
        cmocka_unit_test(the_search_finds_the_best_within_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
