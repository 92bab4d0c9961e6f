#include "base/random.h"
#include "bench/compare/compare.h"
#include "bench/series.h"
#include "report/document.h"
#include "report_fixture.h"

#include <math.h>

static Difference compare_texts(const char *older, const char *newer, Statistic statistic)
{
    SavedResult before, after;
    ResultComparison comparison = {.statistic = statistic, .threshold = 0.02};
    Error error;
    assert_true(result_parse(&before, "a", older, strlen(older), &error));
    assert_true(result_parse(&after, "b", newer, strlen(newer), &error));
    assert_true(compare_results(&comparison, &before, &after, &error));
    Difference first = comparison.differences.at[0];
    comparison_free(&comparison);
    result_free(&before);
    result_free(&after);
    return first;
}

static Verdict verdict_on(const char *older, const char *newer)
{
    return compare_texts(older, newer, STATISTIC_MEDIAN).test.verdict;
}

TEST(short_series_are_tested_as_they_are)
{
    Difference row =
        compare_texts("T:1l:O::T:us 1 2 3 4 5 6", "T:1l:O::T:ns 7000 8000 9000 10000 11000 12000",
                      STATISTIC_MEDIAN);
    assert_near(row.older.value, 3.5);
    assert_near(row.newer.value, 9.5);
    assert_true(row.newer.interval.low == 7 && row.newer.interval.high == 12);
    assert_near(row.change, 6 / 3.5);
    assert_near(row.test.p, 2.0 / 924);
    assert_int_equal(row.test.verdict, VERDICT_WORSE);
    assert_int_equal(verdict_on("7 8 9 10 11", "1 2 3 4 5"), VERDICT_BETTER);
    assert_int_equal(verdict_on("1 3 5 7 9", "2 4 6 8 10"), VERDICT_SAME);
    assert_int_equal(verdict_on("1 2 3", "70 80 90"), VERDICT_TOO_FEW);
    assert_int_equal(verdict_on("100 100 100 100 100", "101 101 101 101 101"), VERDICT_NEGLIGIBLE);
}

#define SAVED(fields, values)                                                                      \
    "{\"format\": \"f\", \"version\": 1, \"series\": [{\"name\": \"s\", \"unit\": \"\", " fields   \
    ", \"values\": [" values "]}]}"

TEST(saved_series_bring_direction_and_resolution)
{
    assert_int_equal(verdict_on(SAVED("\"better\": \"higher\"", "1,2,3,4,5"), "7 8 9 10 11"),
                     VERDICT_BETTER);
    assert_int_equal(verdict_on(SAVED("\"resolution\": 10", "1,2,3,4,5"), "7 8 9 10 11"),
                     VERDICT_NEGLIGIBLE);
}

/* A run of values near `level`, of which one in 25 is `spike` higher. */
static void add_run(Buffer *text, Random *random, unsigned level, unsigned spike)
{
    buffer_add_text(text, "T:1l:O::T:ns");
    for (int i = 0; i < 1000; i++)
        buffer_printf(text, " %u", level + random_below(random, 20) + (i % 25 ? 0 : spike));
    buffer_add_byte(text, '\n');
}

TEST(a_tail_shows_in_p99_and_mean_but_not_the_median)
{
    Random random = {5};
    Buffer calm = {0}, spiky = {0};
    add_run(&calm, &random, 100, 0);
    add_run(&spiky, &random, 100, 5000);
    assert_true(verdict_on(calm.bytes, spiky.bytes) <= VERDICT_NEGLIGIBLE);
    assert_int_equal(compare_texts(calm.bytes, spiky.bytes, STATISTIC_P99).test.verdict,
                     VERDICT_WORSE);
    assert_int_equal(compare_texts(calm.bytes, spiky.bytes, STATISTIC_MEAN).test.verdict,
                     VERDICT_WORSE);
    buffer_free(&calm);
    buffer_free(&spiky);
}

/* Each run has a level of its own, as on a real machine. Single values would differ every time. */
TEST(runs_of_one_population_seldom_differ)
{
    Random random = {6};
    int alarms = 0;
    for (int trial = 0; trial < 40; trial++) {
        Buffer texts[2] = {0};
        for (int run = 0; run < 12; run++)
            add_run(&texts[run % 2], &random, 100 + random_below(&random, 50), 0);
        Difference row = compare_texts(texts[0].bytes, texts[1].bytes, STATISTIC_MEDIAN);
        assert_true(row.basis == BASIS_RUNS && row.older.figures == 6 && row.older.count == 6000);
        alarms += row.test.verdict >= VERDICT_BETTER;
        buffer_free(&texts[0]);
        buffer_free(&texts[1]);
    }
    assert_in_range(alarms, 0, 4);
}

/* `count` numbers: `usual`, but `rare` at every `period`-th place. */
static char *numbers(unsigned count, unsigned usual, unsigned period, unsigned rare)
{
    Buffer text = {0};
    for (unsigned i = 0; i < count; i++)
        buffer_printf(&text, "%u\n", i % period == 3 ? rare : usual);
    return text.bytes;
}

TEST(the_value_is_the_statistic_of_all_values)
{
    char *flat = numbers(100, 10, 5, 10), *tailed = numbers(100, 10, 5, 1000);
    char *stalls = numbers(100000, 100, 20000, 10000100);
    assert_near(compare_texts(flat, tailed, STATISTIC_MEAN).newer.value, 208);
    assert_near(compare_texts(flat, tailed, STATISTIC_P99).newer.value, 1000);
    assert_int_equal(compare_texts(flat, tailed, STATISTIC_P99).test.verdict, VERDICT_WORSE);
    assert_near(compare_texts(flat, stalls, STATISTIC_MEAN).newer.value, 600);
    const char *runs = "t 1 1 1\nt 1 1 1\nt 2 2 2\nt 1 2 103\n";
    assert_near(compare_texts(runs, runs, STATISTIC_MEAN).newer.value, 118.0 / 12);
    assert_near(compare_texts(runs, runs, STATISTIC_MEDIAN).newer.value, 1);
    free(flat);
    free(tailed);
    free(stalls);
}

TEST(a_thinned_series_keeps_its_statistics)
{
    enum { COUNT = 200000 };
    double *values = NEW_ARRAY(double, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = i % 50 == 1 ? 5100 : 100;
    json_t *document = json_pack("{sssi}", "format", "f", "version", 1);
    series_save(document, &(SavedSeries){"s", "ns", values, .count = COUNT});
    char *text = json_dumps(document, 0);
    assert_near(compare_texts("1", text, STATISTIC_MEAN).newer.value, 200);
    assert_near(compare_texts("1", text, STATISTIC_P99).newer.value, 5100);
    free(text);
    json_decref(document);
    free(values);
}

static char *exponential(Random *random, unsigned count)
{
    Buffer text = {0};
    while (count-- > 0)
        buffer_printf(&text, "%.3f\n", -100 * log((random_below(random, 1000000) + 1) / 1e6));
    return text.bytes;
}

TEST(samples_of_one_distribution_seldom_differ_whatever_their_sizes)
{
    static const unsigned sizes[] = {30, 200, 1000};
    const double truths[] = {[STATISTIC_MEDIAN] = 100 * log(2),
                             [STATISTIC_MEAN] = 100,
                             [STATISTIC_P99] = 100 * log(100)};
    Random random = {7};
    int alarms[COUNT_OF(truths)] = {0}, misses[COUNT_OF(truths)] = {0};
    for (int trial = 0; trial < 60; trial++) {
        char *few = exponential(&random, sizes[trial % 3]), *many = exponential(&random, 5000);
        for (Statistic statistic = 0; statistic < COUNT_OF(truths); statistic++) {
            Difference row = compare_texts(few, many, statistic);
            alarms[statistic] += difference_is_significant(&row);
            misses[statistic] += row.newer.interval.low > truths[statistic] ||
                                 row.newer.interval.high < truths[statistic];
        }
        free(few);
        free(many);
    }
    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        assert_in_range(alarms[i], 0, 7);
        assert_in_range(misses[i], 0, 7);
    }
}

TEST(a_change_needs_a_test_that_points_its_way)
{
    char *flat = numbers(100, 100, 5, 100), *mostly_lower = numbers(100, 90, 100, 5000);
    Difference row = compare_texts(flat, mostly_lower, STATISTIC_MEAN);
    assert_true(row.change > 0.3 && !difference_is_significant(&row));
    free(flat);
    free(mostly_lower);
}

TEST(one_run_against_one_shows_only_a_twofold_change)
{
    static const struct {
        unsigned level;
        bool significant;
    } cases[] = {{110, false}, {160, false}, {300, true}};
    Random random = {8};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer older = {0}, newer = {0};
        add_run(&older, &random, 100, 0);
        add_run(&newer, &random, cases[i].level, 0);
        Difference row = compare_texts(older.bytes, newer.bytes, STATISTIC_MEDIAN);
        assert_int_equal(row.basis, BASIS_ONE_RUN);
        assert_int_equal(difference_is_significant(&row), cases[i].significant);
        buffer_free(&older);
        buffer_free(&newer);
    }
    Difference tiny = compare_texts("T:1l:O::T:ns .5 .5 .5 .6 .6 .6",
                                    "T:1l:O::T:ns 1.3 1.3 1.3 1.4 1.4 1.4", STATISTIC_MEDIAN);
    assert_false(difference_is_significant(&tiny));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_series_are_tested_as_they_are),
        cmocka_unit_test(saved_series_bring_direction_and_resolution),
        cmocka_unit_test(a_tail_shows_in_p99_and_mean_but_not_the_median),
        cmocka_unit_test(runs_of_one_population_seldom_differ),
        cmocka_unit_test(the_value_is_the_statistic_of_all_values),
        cmocka_unit_test(a_thinned_series_keeps_its_statistics),
        cmocka_unit_test(samples_of_one_distribution_seldom_differ_whatever_their_sizes),
        cmocka_unit_test(a_change_needs_a_test_that_points_its_way),
        cmocka_unit_test(one_run_against_one_shows_only_a_twofold_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
