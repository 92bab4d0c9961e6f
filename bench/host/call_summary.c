#include "bench/host/call.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum CallColumn { COLUMN_REAL, COLUMN_OWN, COLUMN_EMPTY } CallColumn;

static double value_of(const CallTiming *timing, CallColumn column)
{
    if (column == COLUMN_EMPTY)
        return timing->empty_ns;
    return timing->real_ns - (column == COLUMN_OWN ? timing->away_ns : 0);
}

static double *sorted_column(const CallTiming *timings, size_t count, CallColumn column)
{
    double *values = NEW_ARRAY(double, count + 1);
    for (size_t i = 0; i < count; i++)
        values[i] = value_of(&timings[i], column);
    stats_sort(values, count);
    return values;
}

/* The mean of the values that are not far above the median. */
static double typical(const CallTiming *timings, size_t count, CallColumn column,
                      double resolution_ns)
{
    double *sorted = sorted_column(timings, count, column);
    double spread = fmax(MAD_TO_STDDEV * stats_mad(sorted, count), resolution_ns);
    double bound = stats_median(sorted, count) + 3.5 * spread;
    while (count > 0 && sorted[count - 1] > bound)
        count--;
    double mean = stats_of(sorted, count).mean;
    free(sorted);
    return mean;
}

static double net(const CallSummary *summary, double ns)
{
    return fmax(ns - summary->empty_ns, 0);
}

double call_net_ns(const CallSummary *summary, const CallTiming *timing, bool own)
{
    return net(summary, value_of(timing, own ? COLUMN_OWN : COLUMN_REAL));
}

static CallFigures figures_of(const CallSummary *summary, const CallTiming *timings,
                              CallColumn column)
{
    double *sorted = sorted_column(timings + 1, summary->warm, column);
    Stats stats = stats_of(sorted, summary->warm);
    CallFigures figures = {.cold = net(summary, value_of(timings, column)),
                           .min = net(summary, stats.min),
                           .median = net(summary, stats_median(sorted, summary->warm)),
                           .mean = net(summary, stats.mean),
                           .p99 = net(summary, stats_quantile(sorted, summary->warm, 0.99)),
                           .max = net(summary, stats.max)};
    free(sorted);
    return figures;
}

static void summarise_rounds(CallSummary *summary, const CallTiming *warm, double resolution_ns)
{
    size_t rounds = summary->round_count =
        summary->warm < CALL_ROUNDS ? summary->warm : CALL_ROUNDS;
    for (size_t i = 0; i < rounds; i++) {
        size_t first = i * summary->warm / rounds, count = (i + 1) * summary->warm / rounds - first;
        summary->rounds[i] = typical(warm + first, count, COLUMN_REAL, resolution_ns) -
                             typical(warm + first, count, COLUMN_EMPTY, resolution_ns);
    }
    double sorted[CALL_ROUNDS];
    memcpy(sorted, summary->rounds, sizeof sorted);
    stats_sort(sorted, rounds);
    summary->typical_ns = fmax(stats_median(sorted, rounds), 0);
    summary->typical = stats_median_interval(sorted, rounds, 0.95);
    summary->typical.low = fmax(summary->typical.low, 0);
    summary->typical.high = fmax(summary->typical.high, 0);
}

CallSummary call_summarise(const CallTiming *timings, size_t count, double resolution_ns)
{
    CallSummary summary = {.warm = count - 1,
                           .empty_ns = typical(timings, count, COLUMN_EMPTY, resolution_ns)};
    summary.real = figures_of(&summary, timings, COLUMN_REAL);
    summary.own = figures_of(&summary, timings, COLUMN_OWN);
    summarise_rounds(&summary, timings + 1, resolution_ns);
    for (size_t i = 0; i < count; i++) {
        summary.switched += timings[i].switched;
        summary.away_ns += timings[i].away_ns;
    }
    return summary;
}
