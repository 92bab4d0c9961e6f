#include "base/stats.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Stats stats_of(const double *values, size_t count)
{
    if (count == 0)
        return (Stats){0};
    Stats stats = {.count = count, .weight = (double)count, .min = values[0], .max = values[0]};
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i] - values[0];
        stats.min = values[i] < stats.min ? values[i] : stats.min;
        stats.max = values[i] > stats.max ? values[i] : stats.max;
    }
    stats.mean = values[0] + sum / stats.weight;
    for (size_t i = 0; i < count; i++)
        stats.squares += (values[i] - stats.mean) * (values[i] - stats.mean);
    return stats;
}

Stats stats_from_summary(uint64_t count, double weight, double mean, double min, double max,
                         double stddev)
{
    return (Stats){count, weight, mean, min, max, stddev * stddev * weight};
}

void stats_merge(Stats *into, const Stats *from)
{
    if (from->count == 0)
        return;
    if (into->count == 0) {
        *into = *from;
        return;
    }
    into->count += from->count;
    into->min = fmin(into->min, from->min);
    into->max = fmax(into->max, from->max);
    if (from->weight <= 0)
        return;
    double share = from->weight / (into->weight + from->weight);
    double distance = from->mean - into->mean;
    into->squares += from->squares + distance * distance * into->weight * share;
    into->mean += distance * share;
    into->weight += from->weight;
}

double stats_stddev(const Stats *stats)
{
    return stats->weight > 0 && stats->squares > 0 ? sqrt(stats->squares / stats->weight) : 0;
}

/* One byte of a key that orders as the value does. */
static uint8_t sort_digit(double value, unsigned shift)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint8_t)((bits >> 63 ? ~bits : bits | UINT64_C(1) << 63) >> shift);
}

static void insertion_sort(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

void stats_sort(double *values, size_t count)
{
    if (count < 64) {
        insertion_sort(values, count);
        return;
    }
    double *spare = NEW_ARRAY(double, count), *from = values, *to = spare;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[sort_digit(from[i], shift) + 1]++;
        if (starts[sort_digit(from[0], shift) + 1] == count)
            continue;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[sort_digit(from[i], shift)]++] = from[i];
        double *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != values)
        memcpy(values, from, count * sizeof *values);
    free(spare);
}

double stats_quantile(const double *sorted, size_t count, double fraction)
{
    if (count == 0)
        return 0;
    double position = fmin(fmax(fraction, 0), 1) * (double)(count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

double stats_median(const double *sorted, size_t count)
{
    return stats_quantile(sorted, count, 0.5);
}

/* Walks outwards from the median, which meets the distances in rising order. */
double stats_mad(const double *sorted, size_t count)
{
    if (count == 0)
        return 0;
    double median = stats_median(sorted, count), previous = 0, distance = 0;
    size_t left = count / 2, right = left;
    for (size_t taken = 0; taken <= count / 2; taken++) {
        previous = distance;
        if (left > 0 && (right == count || median - sorted[left - 1] < sorted[right] - median))
            distance = median - sorted[--left];
        else
            distance = sorted[right++] - median;
    }
    return count % 2 ? distance : (previous + distance) / 2;
}

static double log_choose(size_t n, size_t k)
{
    int sign = 0;
    return lgamma_r((double)n + 1, &sign) - lgamma_r((double)k + 1, &sign) -
           lgamma_r((double)(n - k) + 1, &sign);
}

static double binomial_chance(size_t trials, size_t hits, double chance)
{
    return exp(log_choose(trials, hits) + (double)hits * log(chance) +
               (double)(trials - hits) * log1p(-chance));
}

/*
 * The number of values below the true quantile is binomial, so the quantile lies between sorted[k -
 * 1] and sorted[k] with the chance of k hits. The interval takes in the likeliest gaps on both
 * sides until it covers enough.
 */
Interval stats_quantile_interval(const double *sorted, size_t count, double fraction,
                                 double confidence)
{
    if (count == 0)
        return (Interval){0};
    double position = fraction * (double)(count - 1);
    size_t low = (size_t)position, high = (size_t)ceil(position);
    double covered = low < high ? binomial_chance(count, high, fraction) : 0;
    while (covered < confidence && (low > 0 || high + 1 < count)) {
        if (low > 0)
            covered += binomial_chance(count, low--, fraction);
        if (high + 1 < count)
            covered += binomial_chance(count, ++high, fraction);
    }
    return (Interval){sorted[low], sorted[high], covered};
}

Interval stats_median_interval(const double *sorted, size_t count, double confidence)
{
    return stats_quantile_interval(sorted, count, 0.5, confidence);
}

/* Student's t is a series in 1 / freedom around the normal quantile, but for its first values. */
Interval stats_mean_interval(const double *values, size_t count)
{
    static const double first_quantiles[] = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706};
    Stats stats = stats_of(values, count);
    if (count < 2)
        return (Interval){stats.mean, stats.mean, 0};
    double freedom = (double)(count - 1);
    double t = count - 2 < COUNT_OF(first_quantiles)
                   ? first_quantiles[count - 2]
                   : 1.959964 + (2.37227 + (2.8225 + 2.5558 / freedom) / freedom) / freedom;
    double reach = t * stats_stddev(&stats) / sqrt(freedom);
    return (Interval){stats.mean - reach, stats.mean + reach, 0.95};
}

/* For whole degrees of freedom, the distribution is a finite series in the cosine of an angle. */
double stats_student_p(double t, double freedom)
{
    unsigned degrees = (unsigned)fmin(fmax(freedom, 1), 1000);
    double angle = atan(fabs(t) / sqrt(degrees));
    double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;
    for (unsigned power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    double within = degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return fmax(1 - within, 0);
}

double stats_sign_test(size_t above, size_t below)
{
    double tail = 0;
    for (size_t hits = 0; hits <= LEAST(above, below); hits++)
        tail += binomial_chance(above + below, hits, 0.5);
    return fmin(1, 2 * tail);
}

/* Counting takes time by the square of this: the smaller sample's size, times that of both. */
enum { EXACT_LIMIT = 3000 };

/* Ranks are doubled, so that the mean rank of a tie is whole. */
typedef struct RankSums {
    double a_sum;
    double ties;                 /* the sum of t^3 - t over ties of t values */
    unsigned ranks[EXACT_LIMIT]; /* of all values, if there are so few */
} RankSums;

static RankSums rank(const double *a, size_t a_count, const double *b, size_t b_count)
{
    RankSums ranking = {0};
    for (size_t i = 0, j = 0; i < a_count || j < b_count;) {
        double value = j == b_count || (i < a_count && a[i] < b[j]) ? a[i] : b[j];
        size_t first = i + j, a_first = i;
        while (i < a_count && !(a[i] > value))
            i++;
        while (j < b_count && !(b[j] > value))
            j++;
        size_t doubled = first + 1 + i + j;
        double tied = (double)(i + j - first);
        ranking.a_sum += (double)doubled * (double)(i - a_first);
        ranking.ties += tied * tied * tied - tied;
        for (size_t k = first; k < i + j && k < EXACT_LIMIT; k++)
            ranking.ranks[k] = (unsigned)doubled;
    }
    return ranking;
}

/* Counts the ways to choose `chosen` of the ranks, by their sum. */
static double exact_p(const RankSums *ranking, size_t chosen, size_t total)
{
    size_t sums = 2 * chosen * total + 1;
    double *ways = NEW_ARRAY(double, (chosen + 1) * sums);
    ways[0] = 1;
    for (size_t i = 0; i < total; i++) {
        size_t rank = ranking->ranks[i];
        for (size_t k = LEAST(chosen, i + 1); k > 0; k--)
            for (size_t sum = rank; sum <= k * rank; sum++)
                ways[k * sums + sum] += ways[(k - 1) * sums + sum - rank];
    }
    double expected = (double)(chosen * (total + 1)), all = 0, as_far = 0;
    for (size_t sum = 0; sum < sums; sum++) {
        all += ways[chosen * sums + sum];
        if (fabs((double)sum - expected) >= fabs(ranking->a_sum - expected))
            as_far += ways[chosen * sums + sum];
    }
    free(ways);
    return as_far / all;
}

double stats_rank_test(const double *a, size_t a_count, const double *b, size_t b_count)
{
    if (a_count > b_count)
        return stats_rank_test(b, b_count, a, a_count);
    if (a_count == 0)
        return 1;
    RankSums ranking = rank(a, a_count, b, b_count);
    if (a_count * (a_count + b_count) <= EXACT_LIMIT)
        return exact_p(&ranking, a_count, a_count + b_count);
    double m = (double)a_count, n = (double)b_count, total = m + n;
    double variance = m * n / 12 * (total + 1 - ranking.ties / (total * (total - 1)));
    double distance = fabs(ranking.a_sum - m * (total + 1)) / 2 - 0.5;
    double p = variance > 0 && distance > 0 ? erfc(distance / sqrt(2 * variance)) : 1;
    return fmax(p, stats_rank_test_least_p(a_count, b_count));
}

double stats_rank_test_least_p(size_t a_count, size_t b_count)
{
    return fmin(1, 2 * exp(-log_choose(a_count + b_count, a_count)));
}

void stats_holm(double *p, size_t count)
{
    if (count == 0)
        return;
    double *sorted = NEW_ARRAY(double, count);
    memcpy(sorted, p, count * sizeof *p);
    stats_sort(sorted, count);
    for (size_t i = 0; i < count; i++) {
        double adjusted = 0;
        for (size_t k = 0; k < count && sorted[k] <= p[i]; k++)
            adjusted = fmax(adjusted, sorted[k] * (double)(count - k));
        p[i] = fmin(1, adjusted);
    }
    free(sorted);
}
