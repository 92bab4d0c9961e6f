#include "bench/compare/estimate.h"

#include <math.h>
#include <string.h>

enum { PARTS = 20, MOST_FIGURES = 100 };

#define TAIL 0.99

/* A side's values in the order taken, and where each of its runs or parts ends. */
typedef struct Groups {
    Values values;
    VEC(size_t) ends;
} Groups;

static double fraction_of(Statistic statistic)
{
    return statistic == STATISTIC_P99 ? TAIL : 0.5;
}

static void append(Values *to, const double *values, size_t count)
{
    VEC_RESERVE(to, to->count + count);
    memcpy(to->at + to->count, values, count * sizeof *values);
    to->count += count;
}

static Values sorted_copy(const double *values, size_t count)
{
    Values copy = {0};
    append(&copy, values, count);
    stats_sort(copy.at, count);
    return copy;
}

static double statistic_of(Statistic statistic, const double *values, size_t count)
{
    if (statistic == STATISTIC_MEAN)
        return stats_of(values, count).mean;
    Values sorted = sorted_copy(values, count);
    double value = stats_quantile(sorted.at, count, fraction_of(statistic));
    VEC_FREE(&sorted);
    return value;
}

static Groups groups_of_runs(const Runs *runs)
{
    Groups groups = {0};
    VEC_EACH (run, runs) {
        append(&groups.values, (*run)->values.at, (*run)->values.count);
        VEC_PUSH(&groups.ends, groups.values.count);
    }
    return groups;
}

static void cut_into_parts(Groups *groups, size_t parts)
{
    groups->ends.count = 0;
    for (size_t i = 1; i <= parts; i++)
        VEC_PUSH(&groups->ends, i * groups->values.count / parts);
}

static size_t group_start(const Groups *groups, size_t i)
{
    return i > 0 ? groups->ends.at[i - 1] : 0;
}

static size_t usual_length(const Groups *groups)
{
    Values lengths = {0};
    for (size_t i = 0; i < groups->ends.count; i++)
        VEC_PUSH(&lengths, (double)(groups->ends.at[i] - group_start(groups, i)));
    double median = statistic_of(STATISTIC_MEDIAN, lengths.at, lengths.count);
    VEC_FREE(&lengths);
    return (size_t)median;
}

/* A value that equals `level` counts as half. */
static double share_above(double level, const double *values, size_t count)
{
    double above = 0;
    for (size_t i = 0; i < count; i++)
        above += values[i] > level ? 1 : values[i] == level ? 0.5 : 0;
    return above / (double)count;
}

static double joint_tail(const Groups groups[2])
{
    Values all = {0};
    for (size_t side = 0; side < 2; side++)
        append(&all, groups[side].values.at, groups[side].values.count);
    stats_sort(all.at, all.count);
    double level = stats_quantile(all.at, all.count, TAIL);
    VEC_FREE(&all);
    return level;
}

/*
 * The mean of ten values is not distributed as that of a thousand is, even if both come from one
 * source. So every figure is made of `length` values, from the middle of its group. A group may be
 * too short to have a p99 of its own, so its figure is its share above `tail`.
 */
static Values figures_of(Statistic statistic, const Groups *groups, size_t length, double tail)
{
    Values figures = {0};
    for (size_t i = 0; i < groups->ends.count; i++) {
        size_t start = group_start(groups, i), own = groups->ends.at[i] - start;
        size_t count = LEAST(own, length);
        const double *values = groups->values.at + start + (own - count) / 2;
        VEC_PUSH(&figures, statistic == STATISTIC_P99 ? share_above(tail, values, count)
                                                      : statistic_of(statistic, values, count));
    }
    stats_sort(figures.at, figures.count);
    return figures;
}

/* That of a mean or a median follows from how the groups differ. */
static Interval interval_of_groups(Statistic statistic, const Groups *groups)
{
    Values own = {0};
    for (size_t i = 0; i < groups->ends.count; i++) {
        size_t start = group_start(groups, i);
        VEC_PUSH(&own,
                 statistic_of(statistic, groups->values.at + start, groups->ends.at[i] - start));
    }
    stats_sort(own.at, own.count);
    Interval interval = statistic == STATISTIC_MEAN
                            ? stats_mean_interval(own.at, own.count)
                            : stats_median_interval(own.at, own.count, 0.95);
    VEC_FREE(&own);
    return interval;
}

/* Woodruff's method widens the order statistics' interval where slow values come in bunches. */
static Interval interval_of_tail(const Groups *groups)
{
    Values sorted = sorted_copy(groups->values.at, groups->values.count);
    Interval interval = stats_quantile_interval(sorted.at, sorted.count, TAIL, 0.95);
    Values shares =
        figures_of(STATISTIC_P99, groups, SIZE_MAX, stats_quantile(sorted.at, sorted.count, TAIL));
    Interval share = stats_mean_interval(shares.at, shares.count);
    double reach = (share.high - share.low) / 2;
    interval.low = fmin(interval.low, stats_quantile(sorted.at, sorted.count, TAIL - reach));
    interval.high = fmax(interval.high, stats_quantile(sorted.at, sorted.count, TAIL + reach));
    VEC_FREE(&sorted);
    VEC_FREE(&shares);
    return interval;
}

static double value_of(Statistic statistic, const Runs *runs, const Values *all)
{
    const Series *only = runs->at[0];
    if (runs->count > 1 || !only->is_thinned)
        return statistic_of(statistic, all->at, all->count);
    return statistic == STATISTIC_MEAN  ? only->mean
           : statistic == STATISTIC_P99 ? only->p99
                                        : only->median;
}

static SideEstimate estimate_of(Statistic statistic, const Runs *runs, const Groups *groups)
{
    SideEstimate estimate = {.value = value_of(statistic, runs, &groups->values),
                             .interval = statistic == STATISTIC_P99
                                             ? interval_of_tail(groups)
                                             : interval_of_groups(statistic, groups),
                             .whole = true,
                             .count = groups->values.count};
    VEC_EACH (value, &groups->values)
        estimate.whole = estimate.whole && *value == floor(*value);
    estimate.interval.low = fmin(estimate.interval.low, estimate.value);
    estimate.interval.high = fmax(estimate.interval.high, estimate.value);
    return estimate;
}

void estimate_sides(Statistic statistic, bool by_runs, RunSide sides[2])
{
    Groups groups[2];
    size_t length = SIZE_MAX;
    for (size_t i = 0; i < 2; i++) {
        groups[i] = groups_of_runs(&sides[i].runs);
        size_t count = groups[i].values.count;
        if (!by_runs)
            cut_into_parts(&groups[i], count > MOST_FIGURES ? PARTS : count);
        sides[i].estimate = estimate_of(statistic, &sides[i].runs, &groups[i]);
        size_t usual = usual_length(&groups[i]);
        length = LEAST(length, usual);
    }
    double tail = statistic == STATISTIC_P99 ? joint_tail(groups) : 0;
    for (size_t i = 0; i < 2; i++) {
        size_t count = groups[i].values.count;
        if (!by_runs && count / length >= 2 * groups[i].ends.count)
            cut_into_parts(&groups[i], LEAST(count / length, MOST_FIGURES));
        sides[i].figures = figures_of(statistic, &groups[i], length, tail);
        sides[i].estimate.figures = sides[i].figures.count;
        VEC_FREE(&groups[i].values);
        VEC_FREE(&groups[i].ends);
    }
}
