/* Statistics: running moments, order statistics and tests. No value may be NaN. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Count, mean, extremes and spread of weighted values. A zeroed one is empty. */
typedef struct Stats {
    uint64_t count; /* values added */
    double weight;  /* values that they stand for */
    double mean, min, max;
    double squares; /* the weighted sum of squared distances from the mean */
} Stats;

/* A weight of zero touches only the count and the extremes. */
static inline void stats_add_weighted(Stats *stats, double value, double weight)
{
    if (stats->count == 0 || value < stats->min)
        stats->min = value;
    if (stats->count == 0 || value > stats->max)
        stats->max = value;
    stats->count++;
    if (weight <= 0)
        return;
    stats->weight += weight;
    double distance = value - stats->mean;
    stats->mean += distance * (weight / stats->weight);
    stats->squares += weight * distance * (value - stats->mean);
}

static inline void stats_add(Stats *stats, double value)
{
    stats_add_weighted(stats, value, 1);
}

Stats stats_of(const double *values, size_t count);
/* The Stats that has these figures, as when a saved result is read back. */
Stats stats_from_summary(uint64_t count, double weight, double mean, double min, double max,
                         double stddev);
void stats_merge(Stats *into, const Stats *from);
/* Of the values themselves: divides by the weight, not by one less. */
double stats_stddev(const Stats *stats);

typedef struct Interval {
    double low, high;
    double confidence; /* reached; below that asked for when there are too few values */
} Interval;

/* Ascending, in linear time. */
void stats_sort(double *values, size_t count);

/* These take sorted values, and give 0 for none. A quantile interpolates between neighbours. */
double stats_quantile(const double *sorted, size_t count, double fraction);
double stats_median(const double *sorted, size_t count);
/* The median distance from the median. Times MAD_TO_STDDEV it estimates a normal deviation. */
double stats_mad(const double *sorted, size_t count);
#define MAD_TO_STDDEV 1.4826
/* From order statistics, so for any distribution. A confidence of 0.95 needs six values. */
Interval stats_median_interval(const double *sorted, size_t count, double confidence);
/* Likewise, for a fraction above 0 and below 1. For 0.99, that confidence needs 299 values. */
Interval stats_quantile_interval(const double *sorted, size_t count, double fraction,
                                 double confidence);
/* Student's 95% interval, for values in any order. */
Interval stats_mean_interval(const double *values, size_t count);

/* The two-sided p of Student's t. The degrees of freedom are rounded down, to 1 at least. */
double stats_student_p(double t, double freedom);
/* The two-sided p of so many differences above zero, and so many below. */
double stats_sign_test(size_t above, size_t below);
/*
 * The two-sided p of the Mann-Whitney test on two sorted samples, or 1 if either is empty. It is
 * exact, ties included, up to about 38 values against 38, 20 against 130 or 1 against 3,000; beyond
 * that it is the normal approximation.
 */
double stats_rank_test(const double *a, size_t a_count, const double *b, size_t b_count);
/* The least p that stats_rank_test can give for samples of these sizes. */
double stats_rank_test_least_p(size_t a_count, size_t b_count);
/* Holm's correction, in place: each p can then be held against the level for the whole family. */
void stats_holm(double *p, size_t count);
