#include "report/chart_axis.h"

#include <string.h>

/* Forgives rounding errors when a quotient is taken for a whole number. */
static const double slack = 1e-9;

void range_add(Range *range, const double *values, size_t count)
{
    Range grown = *range;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        grown.low = value < grown.low ? value : grown.low;
        grown.high = value > grown.high ? value : grown.high;
        if (value > 0 && value < grown.least_positive)
            grown.least_positive = value;
        grown.whole = grown.whole && value == floor(value);
    }
    *range = grown;
}

Range range_widened(Range range)
{
    if (range.low > range.high)
        return (Range){0, 1, 1, true};
    double size = fmax(fabs(range.low), fabs(range.high));
    if (range.high - range.low > fmax(size * 1e-12, 1e-200))
        return range;
    double margin = size > 1e-200 ? round_step(size / 10) : 1;
    margin = range.whole ? ceil(margin) : margin;
    range.low -= range.low == 0 ? 0 : margin;
    range.high += margin;
    return range;
}

double round_step(double least)
{
    double power = pow(10, floor(log10(least))), digits = least / power - slack;
    if (digits <= 2)
        return digits <= 1 ? power : 2 * power;
    return digits <= 5 ? 5 * power : 10 * power;
}

static void add_tick(Axis *axis, double value)
{
    if (axis->tick_count < AXIS_MAX_TICKS)
        axis->ticks[axis->tick_count++] = (Tick){value, units_number(value, 14)};
}

static Axis linear_axis(double low, double high, double step)
{
    Axis axis = {.low = low, .high = high};
    double first = ceil(low / step - slack), last = floor(high / step + slack);
    for (int i = 0; i <= (int)(last - first); i++)
        add_tick(&axis, (first + i) * step);
    return axis;
}

static double step_for(Range range, unsigned intervals)
{
    double step = round_step((range.high - range.low) / intervals);
    return range.whole ? fmax(step, 1) : step;
}

Axis axis_exact(Range range, unsigned intervals)
{
    range = range_widened(range);
    return linear_axis(range.low, range.high, step_for(range, intervals));
}

/* A thousand observations end at 999, but the axis reads better if it ends at 1000. */
Axis axis_tight(Range range, unsigned intervals)
{
    range = range_widened(range);
    double step = step_for(range, intervals), near = 0.02 * (range.high - range.low);
    double below = floor(range.low / step) * step, above = ceil(range.high / step) * step;
    return linear_axis(range.low - below <= near ? below : range.low,
                       above - range.high <= near ? above : range.high, step);
}

Axis axis_rounded(Range range, unsigned intervals)
{
    range = range_widened(range);
    double step = step_for(range, intervals);
    for (;;) {
        double first = floor(range.low / step + slack), last = ceil(range.high / step - slack);
        if (last - first <= intervals)
            return linear_axis(first * step, last * step, step);
        step = round_step(1.5 * step);
    }
}

Axis axis_log(Range range, unsigned intervals)
{
    if (!(range.high > 0))
        range.high = range.least_positive = 1;
    /* What has no logarithm lies on the axis, so all else must lie clear of it. */
    int low = (int)floor(log10(range.least_positive / (range.low > 0 ? 1 : 2)) + slack);
    int decades = (int)fmax(ceil(log10(range.high) - slack) - low, 1);
    int stride = (decades + (int)intervals - 1) / (int)intervals;
    decades = (decades + stride - 1) / stride * stride;
    Axis axis = {.log = true, .low = low, .high = low + decades};
    for (int decade = 0; decade <= decades; decade += stride) {
        double value = pow(10, low + decade);
        add_tick(&axis, value);
        if (decade < decades && 3 * decades <= (int)intervals) {
            add_tick(&axis, 2 * value);
            add_tick(&axis, 5 * value);
        }
    }
    return axis;
}

size_t axis_label_width(const Axis *axis)
{
    size_t widest = 1;
    for (size_t i = 0; i < axis->tick_count; i++) {
        size_t width = strlen(axis->ticks[i].label.text);
        widest = width > widest ? width : widest;
    }
    return widest;
}
