/* One axis of a chart: its range, and ticks at round values. */
#pragma once

#include "report/units.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { AXIS_MAX_TICKS = 48 };

typedef struct Tick {
    double value;
    Figure label;
} Tick;

typedef struct Axis {
    bool log;
    double low, high; /* on a log axis, their logarithms */
    Tick ticks[AXIS_MAX_TICKS];
    size_t tick_count;
} Axis;

/* The values that an axis must hold. */
typedef struct Range {
    double low, high;
    double least_positive;
    bool whole; /* all are integers */
} Range;

#define EMPTY_RANGE ((Range){INFINITY, -INFINITY, INFINITY, true})

void range_add(Range *range, const double *values, size_t count);
/* One that is empty, or a single value, gets some width. */
Range range_widened(Range range);
/* The least of 1, 2, 5, 10, 20, 50... and their tenths that is no less than `least`. */
double round_step(double least);

/* Each has at most `intervals` (3 to 16) between ticks. This one ends where the range does. */
Axis axis_exact(Range range, unsigned intervals);
/* Goes on to a tick that is close by. */
Axis axis_tight(Range range, unsigned intervals);
/* These begin and end on a tick. */
Axis axis_rounded(Range range, unsigned intervals);
Axis axis_log(Range range, unsigned intervals);

/* From 0 to 1. */
static inline double axis_position(const Axis *axis, double value)
{
    if (axis->log)
        value = value > 0 ? log10(value) : axis->low;
    double position = (value - axis->low) / (axis->high - axis->low);
    if (position > 1)
        return 1;
    return position > 0 ? position : 0;
}

static inline double axis_value(const Axis *axis, double position)
{
    double value = axis->low + position * (axis->high - axis->low);
    return axis->log ? pow(10, value) : value;
}

size_t axis_label_width(const Axis *axis);
