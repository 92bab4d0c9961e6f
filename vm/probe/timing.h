/*
 * The times of single executions of one thing, in clock ticks. They are chosen in different ways,
 * so they are kept apart until the number of all executions is known, and weighted then.
 */
#pragma once

#include "base/stats.h"
#include "base/stats_histogram.h"

typedef enum Stratum {
    STRATUM_SINGULAR, /* stands for itself alone: a first execution, a stall, a collector step */
    STRATUM_EARLY,    /* timed while every execution was */
    STRATUM_RANDOM,   /* drawn from those that came later */
    STRATUM_COUNT
} Stratum;

enum { BRIEF_TICKS = 256 };

/* A zeroed one is empty. */
typedef struct Timing {
    /* Once there are many early ones, the short ones are only counted, by length, until needed. */
    uint16_t *brief;
    struct {
        Stats stats;
        Histogram histogram;
    } strata[STRATUM_COUNT];
} Timing;

void timing_add_slowly(Timing *timing, Stratum stratum, uint64_t ticks, double weight);

/* `weight` is 1, but in STRATUM_RANDOM, where it is inverse to the chance of being drawn. */
static inline void timing_add(Timing *timing, Stratum stratum, uint64_t ticks, double weight)
{
    if (timing->brief && stratum == STRATUM_EARLY && ticks < BRIEF_TICKS &&
        timing->brief[ticks] < UINT16_MAX)
        timing->brief[ticks]++;
    else
        timing_add_slowly(timing, stratum, ticks, weight);
}

/* Describes all of `executions`, of which these were some. `histogram` may be NULL. */
Stats timing_whole(Timing *timing, uint64_t executions, Histogram *histogram);
/* The mean that an execution which was not timed is taken to have. */
double timing_usual(Timing *timing);
void timing_free(Timing *timing);

/* What a probe reads round nothing. A zeroed one has no readings, and is 0. */
typedef struct Floor {
    double ticks;
    double sum, count;
    double limit; /* a reading above this met an interrupt */
} Floor;

/* The first call sets the limit, so give it a few dozen readings. It may sort them. */
void floor_add(Floor *floor, double *readings, size_t count);
