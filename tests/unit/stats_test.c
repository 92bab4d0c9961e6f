/* The expected figures come from NumPy and SciPy, or from listing every permutation. */
#include "base/random.h"
#include "base/stats.h"
#include "base/stats_histogram.h"
#include "report_fixture.h"

static const double values[] = {12, 7, 3, 4.2, 18, 2, 54, -21, 8, -5};

TEST(moments_match_numpy)
{
    Stats running = {0}, weighted = {0}, whole = stats_of(values, COUNT_OF(values));
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        stats_add(&running, values[i]);
        stats_add_weighted(&weighted, values[i], (double)(1 + i % 5));
    }
    assert_near(running.mean, 8.22);
    assert_near(whole.mean, 8.22);
    assert_near(stats_stddev(&running), 18.215257341031446);
    assert_near(stats_stddev(&whole), 18.215257341031446);
    assert_near(weighted.mean, 6.526666666666667);
    assert_near(stats_stddev(&weighted), 16.554595199588004);
    assert_true(running.min == -21 && whole.min == -21 && running.max == 54 && whole.max == 54);

    stats_add_weighted(&weighted, 1000, 0);
    assert_near(weighted.max, 1000);
    assert_near(weighted.mean, 6.526666666666667);
    assert_near(stats_stddev(&(Stats){0}), 0);
}

TEST(merging_is_like_adding)
{
    for (size_t cut = 0; cut <= COUNT_OF(values); cut++) {
        Stats left = stats_of(values, cut), right = stats_of(values + cut, COUNT_OF(values) - cut);
        right = stats_from_summary(right.count, right.weight, right.mean, right.min, right.max,
                                   stats_stddev(&right));
        stats_merge(&left, &right);
        assert_int_equal(left.count, 10);
        assert_near(left.mean, 8.22);
        assert_near(stats_stddev(&left), 18.215257341031446);
        assert_true(left.min == -21 && left.max == 54);
    }
}

TEST(a_large_offset_costs_no_precision)
{
    Stats stats = {0};
    for (int i = 0; i < 4; i++)
        stats_add(&stats, 1e12 + 2 * (i % 2));
    assert_true(fabs(stats_stddev(&stats) - 1) < 1e-4);
}

TEST(order_statistics_match_numpy)
{
    double sorted[COUNT_OF(values)];
    memcpy(sorted, values, sizeof sorted);
    stats_sort(sorted, 9);
    assert_near(stats_mad(sorted, 9), 5);
    stats_sort(sorted, 10);
    assert_near(stats_median(sorted, 10), 5.6);
    assert_near(stats_mad(sorted, 10), 5);
    assert_near(stats_quantile(sorted, 10, 0.1), -6.6);
    assert_near(stats_quantile(sorted, 10, 0.25), 2.25);
    assert_near(stats_quantile(sorted, 10, 0.99), 50.76);
    assert_near(stats_quantile(sorted, 10, 1), 54);
    assert_near(stats_median(sorted, 0) + stats_mad(sorted, 0) + stats_mad(sorted, 1), 0);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(sort_and_mad_match_their_definitions)
{
    Random random = {1};
    for (size_t count = 1; count < 300; count += 7) {
        double ours[300], theirs[300];
        for (size_t i = 0; i < count; i++)
            ours[i] = theirs[i] = (random_below(&random, 2000) - 700.0) / (count % 2 ? 7 : 1);
        stats_sort(ours, count);
        qsort(theirs, count, sizeof *theirs, ascending);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
        for (size_t i = 0; i < count; i++)
            theirs[i] = fabs(ours[i] - stats_median(ours, count));
        qsort(theirs, count, sizeof *theirs, ascending);
        assert_near(stats_mad(ours, count), stats_median(theirs, count));
    }
}

TEST(median_intervals_match_the_binomial)
{
    static const double cases[][4] = {{1, 1, 1, 0},
                                      {5, 1, 5, 0.9375},
                                      {6, 1, 6, 0.96875},
                                      {10, 2, 9, 0.978515625},
                                      {20, 6, 15, 0.9586105346679688},
                                      {100, 40, 61, 0.9647997997822951},
                                      {1001, 470, 532, 0.9500154764972456}};
    double ranks[1001];
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        ranks[i] = (double)i + 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Interval interval = stats_median_interval(ranks, (size_t)cases[i][0], 0.95);
        assert_near(interval.low, cases[i][1]);
        assert_near(interval.high, cases[i][2]);
        assert_near(interval.confidence, cases[i][3]);
    }
}

TEST(rank_tests_match_scipy)
{
    const double a[] = {1, 4, 6, 9, 12, 15}, b[] = {7, 10, 13, 14, 16, 17, 20};
    assert_near(stats_rank_test(a, 6, b, 7), 0.05128205128205128);
    assert_near(stats_rank_test(b, 7, a, 6), 0.05128205128205128);
    const double tied_a[] = {1, 2, 2, 3, 5}, tied_b[] = {2, 3, 3, 5, 6, 7};
    assert_near(stats_rank_test(tied_a, 5, tied_b, 6), 75.0 / 462);
    assert_near(stats_rank_test(a, 3, b, 3), 0.1);
    assert_near(stats_rank_test_least_p(3, 3), 0.1);
    assert_near(stats_rank_test(a, 0, b, 3), 1);

    double many_a[60], many_b[45], equal[60] = {0};
    for (size_t i = 0; i < 60; i++)
        many_a[i] = (double)(i * 7 % 31);
    for (size_t i = 0; i < 45; i++)
        many_b[i] = (double)(i * 11 % 37 + 2);
    stats_sort(many_a, 60);
    stats_sort(many_b, 45);
    assert_near(stats_rank_test(many_a, 60, many_b, 45), 0.0295171683058124);
    assert_near(stats_rank_test(equal, 60, equal, 60), 1);
    assert_near(stats_rank_test(equal, 5, equal, 5), 1);
}

TEST(the_rank_test_is_exact_for_a_few_values_against_many)
{
    double many[500];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = (double)i;
    assert_near(stats_rank_test((double[]){1000}, 1, many, 100), 2.0 / 101);
    assert_near(stats_rank_test(many, 100, (double[]){1.5}, 1), 6.0 / 101);
    assert_near(stats_rank_test((double[]){-2, -1}, 2, many, 500), 2.0 / (502.0 * 501 / 2));
}

TEST(sign_tests_and_intervals_match_their_tables)
{
    assert_near(stats_sign_test(8, 0), 2.0 / 256);
    assert_near(stats_sign_test(2, 8), 112.0 / 1024);
    assert_near(stats_sign_test(0, 0), 1);
    /* The standard errors are 1 and 0.5; Student's quantiles are 12.706 and 2.262. */
    assert_float_equal(stats_mean_interval((double[]){1, 3}, 2).high, 2 + 12.706, 0.001);
    const double ten[] = {0, 0, 0, 0, 0, 3, 3, 3, 3, 3};
    assert_float_equal(stats_mean_interval(ten, 10).low, 1.5 - 0.5 * 2.262, 0.001);
    double zeros[299] = {0};
    assert_true(stats_quantile_interval(zeros, 298, 0.99, 0.95).confidence < 0.95);
    assert_true(stats_quantile_interval(zeros, 299, 0.99, 0.95).confidence >= 0.95);
}

TEST(holm_steps_down)
{
    double p[] = {0.01, 0.04, 0.03, 0.005, 0.6, 0.6};
    const double expected[] = {0.05, 0.12, 0.12, 0.03, 1, 1};
    stats_holm(p, COUNT_OF(p));
    for (size_t i = 0; i < COUNT_OF(p); i++)
        assert_near(p[i], expected[i]);
}

TEST(histogram_buckets_tile_the_integers)
{
    uint64_t next = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        assert_true(histogram_bucket_low(bucket) == next);
        assert_int_equal(histogram_bucket(next), bucket);
        assert_int_equal(histogram_bucket(histogram_bucket_high(bucket)), bucket);
        next = histogram_bucket_high(bucket) + 1;
    }
    assert_true(next == 0);
}

TEST(histogram_percentiles_are_close)
{
    Histogram all = {0};
    assert_near(histogram_quantile(&all, 0.5), 0);
    for (uint64_t i = 0; i < 50000; i++) {
        histogram_add(&all, 2 * i + 1, 2);
        histogram_add(&all, 100000 - 2 * i, 2);
    }
    assert_near(histogram_weight(&all), 200000);
    assert_near(histogram_quantile(&all, 0), 1);
    for (int percent = 1; percent <= 100; percent++)
        assert_true(fabs(histogram_quantile(&all, percent / 100.0) / (1000 * percent) - 1) < 0.032);
    histogram_free(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moments_match_numpy),
        cmocka_unit_test(merging_is_like_adding),
        cmocka_unit_test(a_large_offset_costs_no_precision),
        cmocka_unit_test(order_statistics_match_numpy),
        cmocka_unit_test(sort_and_mad_match_their_definitions),
        cmocka_unit_test(median_intervals_match_the_binomial),
        cmocka_unit_test(rank_tests_match_scipy),
        cmocka_unit_test(the_rank_test_is_exact_for_a_few_values_against_many),
        cmocka_unit_test(sign_tests_and_intervals_match_their_tables),
        cmocka_unit_test(holm_steps_down),
        cmocka_unit_test(histogram_buckets_tile_the_integers),
        cmocka_unit_test(histogram_percentiles_are_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
