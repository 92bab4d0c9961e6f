#include "base/random.h"
#include "bench/compare/compare.h"
#include "report_fixture.h"

static Difference compare_texts(const char *older, const char *newer, Statistic statistic)
{
    Result before, after;
    Comparison comparison = {.statistic = statistic, .threshold = 0.02};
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
    return compare_texts(older, newer, STATISTIC_MEDIAN).verdict;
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
    assert_near(row.p, 2.0 / 924);
    assert_int_equal(row.verdict, VERDICT_WORSE);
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
    assert_int_equal(compare_texts(calm.bytes, spiky.bytes, STATISTIC_P99).verdict, VERDICT_WORSE);
    assert_int_equal(compare_texts(calm.bytes, spiky.bytes, STATISTIC_MEAN).verdict, VERDICT_WORSE);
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
        assert_true(row.by_runs && row.older.figures == 6 && row.older.count == 6000);
        alarms += row.verdict >= VERDICT_BETTER;
        buffer_free(&texts[0]);
        buffer_free(&texts[1]);
    }
    assert_in_range(alarms, 0, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_series_are_tested_as_they_are),
        cmocka_unit_test(saved_series_bring_direction_and_resolution),
        cmocka_unit_test(a_tail_shows_in_p99_and_mean_but_not_the_median),
        cmocka_unit_test(runs_of_one_population_seldom_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
