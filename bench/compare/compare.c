#include "bench/compare/compare.h"

#include <math.h>
#include <string.h>

typedef VEC(double) Values;
typedef VEC(Series *) Runs;

/* Sorts the values if it needs to. */
static double statistic_of(Statistic statistic, double *values, size_t count)
{
    if (statistic == STATISTIC_MEAN)
        return stats_of(values, count).mean;
    stats_sort(values, count);
    return stats_quantile(values, count, statistic == STATISTIC_P99 ? 0.99 : 0.5);
}

static Values figures_of_parts(Statistic statistic, Values *all)
{
    Values figures = {0};
    size_t parts = all->count > COMPARE_SHORT ? COMPARE_PARTS : all->count;
    for (size_t i = 0; i < parts; i++) {
        size_t first = i * all->count / parts, end = (i + 1) * all->count / parts;
        VEC_PUSH(&figures, statistic_of(statistic, all->at + first, end - first));
    }
    return figures;
}

/* Returns the figures for the test, sorted. */
static Values estimate(Statistic statistic, const Runs *runs, bool by_runs, Estimate *estimate)
{
    Values all = {0}, figures = {0};
    for (size_t i = 0; i < runs->count; i++) {
        size_t first = all.count;
        VEC_EACH (value, &runs->at[i]->values)
            VEC_PUSH(&all, *value);
        if (by_runs)
            VEC_PUSH(&figures, statistic_of(statistic, all.at + first, all.count - first));
    }
    if (!by_runs)
        figures = figures_of_parts(statistic, &all);
    stats_sort(figures.at, figures.count);
    *estimate = (Estimate){.value = stats_median(figures.at, figures.count),
                           .interval = stats_median_interval(figures.at, figures.count, 0.95),
                           .count = all.count,
                           .figures = figures.count};
    if (statistic == STATISTIC_MEDIAN && !by_runs)
        estimate->value = statistic_of(statistic, all.at, all.count);
    estimate->whole = true;
    VEC_EACH (value, &all)
        estimate->whole = estimate->whole && *value == floor(*value);
    estimate->interval.low = fmin(estimate->interval.low, estimate->value);
    estimate->interval.high = fmax(estimate->interval.high, estimate->value);
    VEC_FREE(&all);
    return figures;
}

static bool convert_runs(const Runs *runs, const char *unit, double *resolution, Error *error)
{
    for (size_t i = 0; i < runs->count; i++) {
        Series *series = runs->at[i];
        if (*series->unit && *unit && !series_convert(series, unit))
            return error_set(error, "'%s' is in %s in one place, and in %s in another",
                             series->name, unit, series->unit);
        *resolution = fmax(*resolution, series->resolution);
    }
    return true;
}

/* The verdict is that if the test is significant; judge() has the last word. */
static bool add_difference(Comparison *comparison, const Runs *older, const Runs *newer,
                           Error *error)
{
    const Series *first = older->at[0];
    Difference row = {.name = first->name,
                      .unit = *first->unit ? first->unit : newer->at[0]->unit,
                      .by_runs = older->count >= COMPARE_FEWEST_RUNS &&
                                 newer->count >= COMPARE_FEWEST_RUNS};
    double resolution = 0;
    if (!convert_runs(older, row.unit, &resolution, error) ||
        !convert_runs(newer, row.unit, &resolution, error))
        return false;
    Values before = estimate(comparison->statistic, older, row.by_runs, &row.older);
    Values after = estimate(comparison->statistic, newer, row.by_runs, &row.newer);
    row.p = stats_rank_test(before.at, before.count, after.at, after.count);
    VEC_FREE(&before);
    VEC_FREE(&after);
    if (comparison->statistic == STATISTIC_MEAN && row.older.figures < row.older.count)
        resolution = 0; /* A mean of many values resolves more than any one of them. */
    double rise = row.newer.value - row.older.value;
    row.change = rise == 0 ? 0 : rise / fabs(row.older.value);
    row.verdict = (rise > 0) == first->higher_is_better ? VERDICT_BETTER : VERDICT_WORSE;
    if (rise == 0 || fabs(rise) < resolution || fabs(row.change) < comparison->threshold)
        row.verdict = VERDICT_NEGLIGIBLE;
    VEC_PUSH(&comparison->differences, row);
    return true;
}

static void judge(Comparison *comparison, bool values_are_runs)
{
    size_t count = comparison->differences.count;
    double *p = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        p[i] = comparison->differences.at[i].p;
    stats_holm(p, count);
    for (size_t i = 0; i < count; i++) {
        Difference *row = &comparison->differences.at[i];
        double least = stats_rank_test_least_p(row->older.figures, row->newer.figures);
        row->uncorrected = least < COMPARE_LEVEL && least * (double)count >= COMPARE_LEVEL;
        row->p = row->uncorrected ? row->p : p[i];
        if (row->p >= COMPARE_LEVEL)
            row->verdict = least >= COMPARE_LEVEL ? VERDICT_TOO_FEW : VERDICT_SAME;
        bool of_one_run = !row->by_runs && !values_are_runs && *row->unit;
        row->tentative =
            row->verdict >= VERDICT_BETTER &&
            (row->uncorrected || (of_one_run && fabs(row->change) < COMPARE_RUN_TO_RUN));
    }
    free(p);
}

static Runs runs_named(Result *result, const char *name)
{
    Runs runs = {0};
    VEC_EACH (series, &result->observations.series)
        if (strcmp(series->name, name) == 0)
            VEC_PUSH(&runs, series);
    return runs;
}

static const Series *first_named(const Result *result, const char *name)
{
    VEC_EACH (series, &result->observations.series)
        if (strcmp(series->name, name) == 0)
            return series;
    return NULL;
}

static bool has_one_name(const Result *result)
{
    VEC_EACH (series, &result->observations.series)
        if (strcmp(series->name, result->observations.series.at[0].name) != 0)
            return false;
    return true;
}

static bool compare_named(Comparison *comparison, Result *older, Result *newer,
                          const char *old_name, const char *new_name, Error *error)
{
    Runs before = runs_named(older, old_name), after = runs_named(newer, new_name);
    bool paired = before.count > 0 && after.count > 0;
    bool compared = !paired || add_difference(comparison, &before, &after, error);
    if (!paired)
        VEC_PUSH(&comparison->only_old, old_name);
    VEC_FREE(&before);
    VEC_FREE(&after);
    return compared;
}

/* Two files of one series each are compared whatever those are called. */
static bool compare_single(Comparison *comparison, Result *older, Result *newer, Error *error)
{
    const char *before = older->observations.series.at[0].name;
    const char *after = newer->observations.series.at[0].name;
    if (!compare_named(comparison, older, newer, before, after, error))
        return false;
    if (strcmp(before, after) != 0 || !*before) {
        char *name =
            xsprintf("%s -> %s", *before ? before : older->name, *after ? after : newer->name);
        VEC_LAST(&comparison->differences).name = arena_strdup(&older->observations.arena, name);
        free(name);
    }
    return true;
}

static const char *label_of(const Result *result)
{
    const char *name = result->observations.series.at[0].name;
    return name[0] ? name : "(no name)";
}

static bool compare_by_name(Comparison *comparison, Result *older, Result *newer, Error *error)
{
    VEC_EACH (series, &older->observations.series)
        if (first_named(older, series->name) == series &&
            !compare_named(comparison, older, newer, series->name, series->name, error))
            return false;
    VEC_EACH (series, &newer->observations.series)
        if (first_named(newer, series->name) == series && !first_named(older, series->name))
            VEC_PUSH(&comparison->only_new, series->name);
    return comparison->differences.count > 0 ||
           error_set(error, "%s and %s have no series in common: one has '%s', the other '%s'",
                     older->name, newer->name, label_of(older), label_of(newer));
}

bool compare_results(Comparison *comparison, Result *older, Result *newer, Error *error)
{
    const char *before = result_setting(older, "format"), *after = result_setting(newer, "format");
    if (before && after && strcmp(before, after) != 0)
        return error_set(error, "%s is a %s result, but %s is a %s result", older->name, before,
                         newer->name, after);
    bool single = has_one_name(older) && has_one_name(newer);
    if (!(single ? compare_single : compare_by_name)(comparison, older, newer, error))
        return false;
    judge(comparison, before && strcmp(before, "devbench-sweep") == 0);
    return true;
}

void comparison_free(Comparison *comparison)
{
    VEC_FREE(&comparison->differences);
    VEC_FREE(&comparison->only_old);
    VEC_FREE(&comparison->only_new);
}
