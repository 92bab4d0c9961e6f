/*
 * Comparing two results, series by series.
 *
 * Neighbouring observations are not independent: a disturbance lasts for many. A test on a million
 * of them would call any two runs different. So the test is made on a few figures that are nearer
 * to independent: one for each run if both files hold several, else one for each part of a long
 * series. A short series is taken as it is.
 */
#pragma once

#include "base/stats.h"
#include "bench/compare/result.h"

enum { COMPARE_PARTS = 20, COMPARE_SHORT = 100, COMPARE_FEWEST_RUNS = 4 };

#define COMPARE_LEVEL 0.05
/* Two runs of one program on a shared machine often differ by less than this, and significantly. */
#define COMPARE_RUN_TO_RUN 0.2

typedef enum Statistic { STATISTIC_MEDIAN, STATISTIC_MEAN, STATISTIC_P99 } Statistic;

typedef enum Verdict {
    VERDICT_SAME,       /* the test finds no difference */
    VERDICT_NEGLIGIBLE, /* it finds one, but below the resolution or the threshold */
    VERDICT_TOO_FEW,    /* with so few values it could not find any */
    VERDICT_BETTER,
    VERDICT_WORSE,
} Verdict;

typedef struct Estimate {
    double value;
    Interval interval;
    bool whole;     /* every value is an integer, so a median of 0 only means less than 1 */
    size_t count;   /* of values */
    size_t figures; /* that the test was made on */
} Estimate;

typedef struct Difference {
    const char *name, *unit;
    Estimate older, newer;
    bool by_runs;
    double change; /* (new - old) / |old|; not finite if old is 0 and new is not */
    double p;      /* corrected for the number of series */
    Verdict verdict;
    bool uncorrected; /* p is not corrected: with so few values, none could then have passed */
    bool tentative;   /* significant, but uncorrected, or no more than single runs can differ */
} Difference;

typedef struct Comparison {
    Statistic statistic; /* set these two */
    double threshold;    /* a fraction */

    VEC(Difference) differences;
    VEC(const char *) only_old, only_new;
} Comparison;

/* Converts the new values to the old ones' units. The comparison points into both results. */
bool compare_results(Comparison *comparison, Result *older, Result *newer, Error *error);
void comparison_free(Comparison *comparison);
