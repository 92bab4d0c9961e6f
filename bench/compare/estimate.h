/*
 * A statistic of one side of a comparison, and the figures that stand for that side in a test.
 *
 * Neighbouring observations are not independent: a disturbance lasts for many. A test on a million
 * of them would call any two runs different. So the test is made on a few figures that are nearer
 * to independent: one for each run, or one for each part of a long series.
 */
#pragma once

#include "base/stats.h"
#include "bench/plot/observations.h"

typedef enum Statistic { STATISTIC_MEDIAN, STATISTIC_MEAN, STATISTIC_P99 } Statistic;

typedef struct SideEstimate {
    double value; /* the statistic of all values */
    Interval interval;
    bool whole;     /* every value is an integer, so a median of 0 only means less than 1 */
    size_t count;   /* of values */
    size_t figures; /* that the test was made on */
} SideEstimate;

/* The series of one name in one file. */
typedef VEC(Series *) Runs;
typedef VEC(double) Values;

typedef struct RunSide {
    Runs runs;
    SideEstimate estimate;
    Values figures; /* sorted; the caller frees them */
} RunSide;

/* Fills in the estimates and the figures from the runs, which must have one unit. */
void estimate_sides(Statistic statistic, bool by_runs, RunSide sides[2]);
