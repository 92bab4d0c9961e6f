/* Comparing two results, series by series. */
#pragma once

#include "base/stats_verdict.h"
#include "bench/compare/estimate.h"
#include "bench/compare/result.h"

#define COMPARE_LEVEL 0.05
#define COMPARE_THRESHOLD 0.02

/* What the figures of a test stand for, and so what its p is worth. */
typedef enum Basis {
    BASIS_RUNS,    /* separate runs */
    BASIS_PAIRS,   /* runs of the old and the new, next to each other in time */
    BASIS_VALUES,  /* bare numbers, which may be runs or not */
    BASIS_ONE_RUN, /* parts of too few runs: p ignores how runs differ, and is not shown */
} Basis;

typedef struct Difference {
    const char *name, *unit;
    SideEstimate older, newer;
    Basis basis;
    double change;              /* (new - old) / |old|; not finite if old is 0 and new is not */
    double instructions_change; /* likewise, where both files have exact counts; else 0 */
    Contrast test;
    bool uncorrected; /* p is not corrected: with so few values, none could then have passed */
    bool tentative;   /* the test finds a difference, but chance or another run could give it */
} Difference;

typedef struct ResultComparison {
    Statistic statistic; /* set these two */
    double threshold;    /* a fraction */

    VEC(Difference) differences;
    VEC(const char *) only_old, only_new;
} ResultComparison;

/* Converts the new values to the old ones' units. The comparison points into both results. */
bool compare_results(ResultComparison *comparison, SavedResult *older, SavedResult *newer,
                     Error *error);
/*
 * Adds a row for two series of as many runs, whose values are positive and better when lower.
 * Returns the interval of its change, at that confidence. Call compare_judge after the last row.
 */
Interval compare_pairs(ResultComparison *comparison, const Series *older, const Series *newer,
                       double confidence);
/* The median of a series that has one value for each run. */
SideEstimate compare_estimate_runs(const Series *series);
void compare_judge(ResultComparison *comparison, double level);
void comparison_free(ResultComparison *comparison);

/* Of one run against one, a tentative difference is none that can be claimed. */
static inline bool difference_is_significant(const Difference *row)
{
    return verdict_differs(row->test.verdict) && !(row->tentative && row->basis == BASIS_ONE_RUN);
}
