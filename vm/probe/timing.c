#include "probe/timing.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

enum { MANY_EARLY = 200 };

static void add_to_stratum(Timing *timing, Stratum stratum, uint64_t ticks, double weight)
{
    stats_add_weighted(&timing->strata[stratum].stats, (double)ticks, weight);
    histogram_add(&timing->strata[stratum].histogram, ticks, weight);
}

static void move_brief(Timing *timing, uint64_t ticks)
{
    if (timing->brief[ticks] == 0)
        return;
    add_to_stratum(timing, STRATUM_EARLY, ticks, timing->brief[ticks]);
    timing->strata[STRATUM_EARLY].stats.count += timing->brief[ticks] - 1U;
    timing->brief[ticks] = 0;
}

void timing_add_slowly(Timing *timing, Stratum stratum, uint64_t ticks, double weight)
{
    add_to_stratum(timing, stratum, ticks, weight);
    if (timing->brief && ticks < BRIEF_TICKS)
        move_brief(timing, ticks);
    if (!timing->brief && timing->strata[STRATUM_EARLY].stats.count >= MANY_EARLY)
        timing->brief = NEW_ARRAY(uint16_t, BRIEF_TICKS);
}

static void add_brief(Timing *timing)
{
    for (uint64_t ticks = 0; timing->brief && ticks < BRIEF_TICKS; ticks++)
        move_brief(timing, ticks);
}

/*
 * How the executions that were not timed are shared among the strata. The early ones have the say
 * of one random draw: they steady a small sample, and vanish beside a large one.
 */
static void share_untimed(const Timing *timing, double shares[STRATUM_COUNT])
{
    double early = timing->strata[STRATUM_EARLY].stats.count > 0;
    double random = (double)timing->strata[STRATUM_RANDOM].stats.count;
    double say = early + random;
    shares[STRATUM_SINGULAR] = say > 0 ? 0 : 1;
    shares[STRATUM_EARLY] = say > 0 ? early / say : 0;
    shares[STRATUM_RANDOM] = say > 0 ? random / say : 0;
}

static void add_scaled(Histogram *into, const Histogram *from, double scale)
{
    for (unsigned i = 0; i < from->count; i++)
        if (from->weights[i] > 0)
            histogram_add(into, histogram_bucket_low(from->first + i), from->weights[i] * scale);
}

Stats timing_whole(Timing *timing, uint64_t executions, Histogram *histogram)
{
    double shares[STRATUM_COUNT];
    add_brief(timing);
    share_untimed(timing, shares);
    double untimed = (double)executions;
    for (Stratum s = 0; s < STRATUM_COUNT; s++)
        untimed -= (double)timing->strata[s].stats.count;

    Stats whole = {0};
    for (Stratum s = 0; s < STRATUM_COUNT; s++) {
        Stats part = timing->strata[s].stats;
        if (part.count == 0)
            continue;
        double scale = ((double)part.count + fmax(untimed, 0) * shares[s]) / part.weight;
        part.weight *= scale;
        part.squares *= scale;
        stats_merge(&whole, &part);
        if (histogram)
            add_scaled(histogram, &timing->strata[s].histogram, scale);
    }
    return whole;
}

double timing_usual(Timing *timing)
{
    double shares[STRATUM_COUNT];
    add_brief(timing);
    share_untimed(timing, shares);
    double mean = 0;
    for (Stratum s = 0; s < STRATUM_COUNT; s++)
        mean += shares[s] * timing->strata[s].stats.mean;
    return mean;
}

void timing_free(Timing *timing)
{
    for (Stratum s = 0; s < STRATUM_COUNT; s++)
        histogram_free(&timing->strata[s].histogram);
    free(timing->brief);
    *timing = (Timing){0};
}

/* A mean, since a clock that moves in steps gives a median that is off by up to half a step. */
void floor_add(Floor *floor, double *readings, size_t count)
{
    if (floor->count == 0) {
        stats_sort(readings, count);
        floor->limit = 3 * stats_quantile(readings, count, 0.9) + 1;
    }
    for (size_t i = 0; i < count; i++) {
        if (readings[i] <= floor->limit) {
            floor->sum += readings[i];
            floor->count++;
        }
    }
    if (floor->count > 0)
        floor->ticks = floor->sum / floor->count;
}
