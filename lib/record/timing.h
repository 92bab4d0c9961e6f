/*
 * The times of single executions of an instruction, a line or a function. Few executions are timed,
 * so these give only the shape of the distribution. Its mean comes from elsewhere.
 */
#pragma once

#include "base/stats_histogram.h"
#include "profile/profile.h"

typedef struct Stratum {
    uint64_t count;
    double weight, sum, squares, min, max;
    Histogram histogram; /* empty until there are two values, since most code runs once */
} Stratum;

/* A stretch of one execution that was timed with the clock. */
typedef struct Span {
    Spent spent;
    SlowCause cause;
    uint64_t size;
} Span;

/* A zeroed one is empty. */
typedef struct Timing {
    Stratum measured; /* executions that stand for themselves alone: the first, and slow ones */
    Stratum drawn;    /* those that stand for all the others */
    /* The last measured execution, which may yet get more spans. */
    uint64_t open_execution;
    double open_ns, longest_span_ns;
    SlowCause open_cause, max_cause;
    uint64_t open_size, max_size;
} Timing;

/* `weight` is inverse to the chance that this execution had of being timed. */
void timing_draw(Timing *timing, double ns, double weight);
/* Spans with one `execution`, one after another, are parts of one. True if this begins another. */
bool timing_add_span(Timing *timing, uint64_t execution, const Span *span);
/* Adds slow executions that a sample found: `weight` of them, of which one took `least_ns`. */
void timing_add_tail(Timing *timing, const Span *usual, double least_ns, double weight);

static inline double stratum_mean(const Stratum *stratum)
{
    return stratum->weight > 0 ? stratum->sum / stratum->weight : 0;
}

/* What is known of all the executions. */
typedef struct Executions {
    uint64_t count;
    double total_ns;
    double least_max_ns; /* one of them took this long at least */
    double noise;        /* the variance that the clock adds to a drawn time */
} Executions;

/* Gives figures that `count` times with that total can have. The buckets go in `arena`. */
Times timing_describe(Timing *timing, Executions all, Arena *arena);
void timing_free(Timing *timing);
