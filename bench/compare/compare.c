#include "bench/compare/compare.h"

#include "report/units.h"

#include <math.h>
#include <string.h>

/* On a shared machine, two runs of one program can differ by nearly this factor. */
#define RUN_TO_RUN 2.0
/* And by this much, however small the time: each process puts the code somewhere else. */
#define PLACEMENT_NS 3.0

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

/* A sweep saves one value for each process. */
static bool values_are_runs(const SavedResult *result)
{
    const char *format = result_setting(result, "format");
    return format && strcmp(format, "devbench-sweep") == 0;
}

static bool has_enough_runs(const RunSide sides[2])
{
    return stats_rank_test_least_p(sides[0].runs.count, sides[1].runs.count) < COMPARE_LEVEL;
}

/* Positive if the second side's figures tend to be the higher. Both are sorted. */
static double leaning(const Values *a, const Values *b)
{
    double pairs = 0;
    size_t below = 0, not_above = 0;
    VEC_EACH (value, b) {
        while (below < a->count && a->at[below] < *value)
            below++;
        while (not_above < a->count && a->at[not_above] <= *value)
            not_above++;
        pairs += (double)below - (double)(a->count - not_above);
    }
    return pairs;
}

static void test_sides(const ResultComparison *comparison, RunSide sides[2], double resolution,
                       Difference *row)
{
    estimate_sides(comparison->statistic, has_enough_runs(sides), sides);
    const Values *before = &sides[0].figures, *after = &sides[1].figures;
    row->older = sides[0].estimate;
    row->newer = sides[1].estimate;
    double rise = row->newer.value - row->older.value;
    row->change = rise == 0 ? 0 : rise / fabs(row->older.value);
    row->test = contrast_of_ranks(before->at, before->count, after->at, after->count);
    /* Figures that lean one way are no evidence for a change the other way. */
    if (leaning(before, after) * rise < 0)
        row->test.p = 1;
    /* A mean of many values resolves more than any one of them. */
    if (comparison->statistic == STATISTIC_MEAN && row->older.figures < row->older.count)
        resolution = 0;
    row->test.gain = sides[0].runs.at[0]->higher_is_better ? rise : -rise;
    row->test.least_gain = fmax(resolution, comparison->threshold * fabs(row->older.value));
    VEC_FREE(&sides[0].figures);
    VEC_FREE(&sides[1].figures);
}

static bool add_difference(ResultComparison *comparison, RunSide sides[2], bool of_runs,
                           Error *error)
{
    const Series *first = sides[0].runs.at[0];
    Difference row = {.name = first->name,
                      .unit = *first->unit ? first->unit : sides[1].runs.at[0]->unit};
    bool is_bare = !*row.unit && sides[0].runs.count == 1 && sides[1].runs.count == 1;
    row.basis = has_enough_runs(sides) || of_runs ? BASIS_RUNS
                : is_bare                         ? BASIS_VALUES
                                                  : BASIS_ONE_RUN;
    double resolution = 0;
    if (!convert_runs(&sides[0].runs, row.unit, &resolution, error) ||
        !convert_runs(&sides[1].runs, row.unit, &resolution, error))
        return false;
    if (first->instructions > 0 && sides[1].runs.at[0]->instructions > 0)
        row.instructions_change = sides[1].runs.at[0]->instructions / first->instructions - 1;
    test_sides(comparison, sides, resolution, &row);
    VEC_PUSH(&comparison->differences, row);
    return true;
}

SideEstimate compare_estimate_runs(const Series *series)
{
    size_t count = series->values.count;
    double *sorted = NEW_ARRAY(double, count);
    memcpy(sorted, series->values.at, count * sizeof *sorted);
    stats_sort(sorted, count);
    SideEstimate estimate = {.value = stats_median(sorted, count),
                             .interval = stats_median_interval(sorted, count, 0.95),
                             .count = count,
                             .figures = count};
    free(sorted);
    return estimate;
}

Interval compare_pairs(ResultComparison *comparison, const Series *older, const Series *newer,
                       double confidence)
{
    size_t count = older->values.count;
    double *changes = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        changes[i] = newer->values.at[i] / older->values.at[i] - 1;
    stats_sort(changes, count);
    Difference row = {.name = older->name,
                      .unit = older->unit,
                      .older = compare_estimate_runs(older),
                      .newer = compare_estimate_runs(newer),
                      .basis = BASIS_PAIRS,
                      .change = stats_median(changes, count),
                      .test = contrast_of_pairs(changes, count)};
    row.test.gain = -row.change;
    row.test.least_gain = comparison->threshold;
    VEC_PUSH(&comparison->differences, row);
    Interval interval = stats_median_interval(changes, count, confidence);
    free(changes);
    return interval;
}

/* The host's speed does not change exact counts. A whole number may stand for almost one more. */
static bool is_beyond_other_runs(const Difference *row)
{
    if (row->instructions_change / row->change >= 0.5)
        return true;
    bool rose = row->newer.value > row->older.value;
    const SideEstimate *low = rose ? &row->older : &row->newer,
                       *high = rose ? &row->newer : &row->older;
    double unit_ns = units_ns_per(row->unit);
    if (unit_ns > 0 && (high->value - low->value) * unit_ns < PLACEMENT_NS)
        return false;
    return low->value >= 0 && high->value >= RUN_TO_RUN * (low->value + low->whole) &&
           high->interval.low > low->interval.high;
}

void compare_judge(ResultComparison *comparison, double level)
{
    size_t count = comparison->differences.count;
    Contrast *family = NEW_ARRAY(Contrast, count + 1);
    for (size_t i = 0; i < count; i++)
        family[i] = comparison->differences.at[i].test;
    contrasts_judge(family, count, level);
    for (size_t i = 0; i < count; i++) {
        Difference *row = &comparison->differences.at[i];
        row->uncorrected = family[i].verdict == VERDICT_TOO_FEW && family[i].least_p < level &&
                           row->basis != BASIS_PAIRS;
        if (row->uncorrected)
            contrasts_judge(&row->test, 1, level);
        else
            row->test = family[i];
        row->tentative = verdict_differs(row->test.verdict) && !is_beyond_other_runs(row) &&
                         (row->uncorrected || row->basis == BASIS_ONE_RUN);
    }
    free(family);
}

static Runs runs_named(SavedResult *result, const char *name)
{
    Runs runs = {0};
    VEC_EACH (series, &result->observations.series)
        if (strcmp(series->name, name) == 0)
            VEC_PUSH(&runs, series);
    return runs;
}

static const Series *first_named(const SavedResult *result, const char *name)
{
    VEC_EACH (series, &result->observations.series)
        if (strcmp(series->name, name) == 0)
            return series;
    return NULL;
}

static bool has_one_name(const SavedResult *result)
{
    VEC_EACH (series, &result->observations.series)
        if (strcmp(series->name, result->observations.series.at[0].name) != 0)
            return false;
    return true;
}

static bool compare_named(ResultComparison *comparison, SavedResult *older, SavedResult *newer,
                          const char *old_name, const char *new_name, Error *error)
{
    RunSide sides[2] = {{.runs = runs_named(older, old_name)},
                        {.runs = runs_named(newer, new_name)}};
    bool paired = sides[0].runs.count > 0 && sides[1].runs.count > 0;
    bool of_runs = values_are_runs(older) && values_are_runs(newer);
    bool compared = !paired || add_difference(comparison, sides, of_runs, error);
    if (!paired)
        VEC_PUSH(&comparison->only_old, old_name);
    VEC_FREE(&sides[0].runs);
    VEC_FREE(&sides[1].runs);
    return compared;
}

/* Two files of one series each are compared whatever those are called. */
static bool compare_single(ResultComparison *comparison, SavedResult *older, SavedResult *newer,
                           Error *error)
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

static const char *label_of(const SavedResult *result)
{
    const char *name = result->observations.series.at[0].name;
    return name[0] ? name : "(no name)";
}

static bool compare_by_name(ResultComparison *comparison, SavedResult *older, SavedResult *newer,
                            Error *error)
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

bool compare_results(ResultComparison *comparison, SavedResult *older, SavedResult *newer,
                     Error *error)
{
    const char *before = result_setting(older, "format"), *after = result_setting(newer, "format");
    if (before && after && strcmp(before, after) != 0)
        return error_set(error, "%s is a %s result, but %s is a %s result", older->name, before,
                         newer->name, after);
    bool single = has_one_name(older) && has_one_name(newer);
    if (!(single ? compare_single : compare_by_name)(comparison, older, newer, error))
        return false;
    compare_judge(comparison, COMPARE_LEVEL);
    return true;
}

void comparison_free(ResultComparison *comparison)
{
    VEC_FREE(&comparison->differences);
    VEC_FREE(&comparison->only_old);
    VEC_FREE(&comparison->only_new);
}
