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

static double chance_of_heads(size_t tosses, size_t heads)
{
    return exp(log_choose(tosses, heads) - (double)tosses * M_LN2);
}

/* The number of values below the true median is binomial. Widen until enough of it is covered. */
Interval stats_median_interval(const double *sorted, size_t count, double confidence)
{
    if (count == 0)
        return (Interval){0};
    size_t low = (count - 1) / 2;
    double covered = count % 2 ? 0 : chance_of_heads(count, count / 2);
    for (; low > 0 && covered < confidence; low--)
        covered += 2 * chance_of_heads(count, low);
    return (Interval){sorted[low], sorted[count - 1 - low], covered};
}

enum { EXACT_LIMIT = 50 };

/* Ranks are doubled, so that the mean rank of a tie is whole. */
typedef struct Ranking {
    double a_sum;
    double ties;                 /* the sum of t^3 - t over ties of t values */
    unsigned ranks[EXACT_LIMIT]; /* of all values, if there are so few */
} Ranking;

static Ranking rank(const double *a, size_t a_count, const double *b, size_t b_count)
{
    Ranking ranking = {0};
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
static double exact_p(const Ranking *ranking, size_t chosen, size_t total)
{
    size_t sums = total * (total + 1) + 1;
    double *ways = NEW_ARRAY(double, (chosen + 1) * sums);
    ways[0] = 1;
    for (size_t i = 0; i < total; i++)
        for (size_t k = chosen; k > 0; k--)
            for (size_t sum = ranking->ranks[i]; sum < sums; sum++)
                ways[k * sums + sum] += ways[(k - 1) * sums + sum - ranking->ranks[i]];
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
    if (a_count == 0 || b_count == 0)
        return 1;
    Ranking ranking = rank(a, a_count, b, b_count);
    if (a_count + b_count <= EXACT_LIMIT)
        return exact_p(&ranking, a_count, a_count + b_count);
    double m = (double)a_count, n = (double)b_count, total = m + n;
    double variance = m * n / 12 * (total + 1 - ranking.ties / (total * (total - 1)));
    double distance = fabs(ranking.a_sum - m * (total + 1)) / 2 - 0.5;
    return variance > 0 && distance > 0 ? erfc(distance / sqrt(2 * variance)) : 1;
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
