#include "profile/times.h"

#include "base/stats.h"

#include <math.h>

static double middle(const TimeBucket *bucket)
{
    return (bucket->low_ns + bucket->high_ns) / 2;
}

/*
 * Two runs have different floors, so their buckets need not line up. One whose middle lies in the
 * bucket before it joins that bucket, which keeps the number bounded over any number of merges.
 */
static void append(TimeBucket *buckets, uint32_t *count, const TimeBucket *next)
{
    TimeBucket *last = *count > 0 ? &buckets[*count - 1] : NULL;
    if (last && middle(next) <= last->high_ns)
        last->weight += next->weight;
    else
        buckets[(*count)++] = *next;
}

static void merge_buckets(Arena *arena, Times *into, const Times *from)
{
    TimeBucket *buckets = NEW_ARRAY(TimeBucket, into->bucket_count + from->bucket_count);
    uint32_t count = 0;
    uint32_t i = 0;
    uint32_t j = 0;
    while (i < into->bucket_count || j < from->bucket_count) {
        bool take_own =
            j == from->bucket_count ||
            (i < into->bucket_count && into->buckets[i].low_ns <= from->buckets[j].low_ns);
        append(buckets, &count, take_own ? &into->buckets[i++] : &from->buckets[j++]);
    }
    /* After the first few merges there is seldom a new bucket, and so no new memory. */
    if (count > into->bucket_count)
        into->buckets = ARENA_ARRAY(arena, TimeBucket, count);
    for (uint32_t k = 0; k < count; k++)
        into->buckets[k] = buckets[k];
    into->bucket_count = count;
    free(buckets);
}

static Stats as_stats(const Times *times, uint64_t count)
{
    bool known = times->timed > 0 || times->mean_ns > 0;
    return stats_from_summary(known ? count : 0, known ? (double)count : 0, times->mean_ns,
                              times->min_ns, times->max_ns, times->stddev_ns);
}

void times_merge(Arena *arena, Times *into, uint64_t into_count, const Times *from,
                 uint64_t from_count)
{
    if (from_count == 0 || (from->timed == 0 && from->mean_ns == 0))
        return;
    if (from->max_ns > into->max_ns) {
        into->max_cause = from->max_cause;
        into->max_size = from->max_size;
    }
    into->mean_error_ns =
        hypot(into->mean_error_ns * (double)into_count, from->mean_error_ns * (double)from_count) /
        (double)(into_count + from_count);
    Stats sum = as_stats(into, into_count);
    Stats more = as_stats(from, from_count);
    stats_merge(&sum, &more);
    into->timed += from->timed;
    into->mean_ns = sum.mean;
    into->min_ns = sum.min;
    into->max_ns = sum.max;
    into->stddev_ns = stats_stddev(&sum);
    if (arena)
        merge_buckets(arena, into, from);
}

double times_percentile(const Times *times, double fraction)
{
    double weight = 0;
    for (uint32_t i = 0; i < times->bucket_count; i++)
        weight += times->buckets[i].weight;
    if (weight <= 0)
        return times->mean_ns;
    double left = weight * fraction;
    for (uint32_t i = 0; i < times->bucket_count; i++) {
        const TimeBucket *bucket = &times->buckets[i];
        if (bucket->weight > 0 && left <= bucket->weight) {
            double ns = bucket->low_ns + (bucket->high_ns - bucket->low_ns) * left / bucket->weight;
            return fmin(fmax(ns, times->min_ns), times->max_ns);
        }
        left -= bucket->weight;
    }
    return times->max_ns;
}
