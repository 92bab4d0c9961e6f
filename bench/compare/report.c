#include "bench/compare/report.h"

#include "base/cli.h"
#include "report/document.h"
#include "report/table.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

const char *const statistic_names[] = {
    [STATISTIC_MEDIAN] = "median", [STATISTIC_MEAN] = "mean", [STATISTIC_P99] = "p99", NULL};

static const char *const settings[] = {"host", "clock", "gc", "tool"};

static const struct {
    const char *key, *words;
    Style style;
} verdicts[] = {[VERDICT_SAME] = {"same", "no significant difference", STYLE_PLAIN},
                [VERDICT_NEGLIGIBLE] = {"negligible", "no significant difference*", STYLE_PLAIN},
                [VERDICT_TOO_FEW] = {"too few", "too few values to tell", STYLE_YELLOW},
                [VERDICT_BETTER] = {"better", "better", STYLE_GREEN},
                [VERDICT_WORSE] = {"worse", "worse", STYLE_RED}};

void compare_add_estimate(Table *table, SideEstimate estimate, const char *unit)
{
    double reach =
        fmax(estimate.interval.high - estimate.value, estimate.value - estimate.interval.low);
    if (estimate.value == 0 && estimate.whole && units_ns_per(unit) > 0) {
        table_printf(table, "<%s", units_in(1, unit).text);
        table_text(table, "");
        return;
    }
    table_text(table, units_in(estimate.value, unit).text);
    if (estimate.interval.confidence < 0.95)
        table_text(table, "?");
    else if (reach > 0 && reach >= fabs(estimate.value))
        table_text(table, units_in(reach, unit).text);
    else
        table_printf(table, "%.0f%%", reach > 0 ? ceil(100 * reach / fabs(estimate.value)) : 0);
}

static bool needs_more_runs(const Difference *row)
{
    return row->tentative && row->basis == BASIS_ONE_RUN;
}

/* Of bare numbers, nobody has said which way is better. */
static const char *verdict_words(const Difference *row)
{
    bool rose = row->change > 0, differs = verdict_differs(row->test.verdict);
    if (needs_more_runs(row))
        return "too few runs to tell";
    if (differs && units_ns_per(row->unit) > 0)
        return rose ? "slower" : "faster";
    if (differs && !*row->unit)
        return rose ? "higher" : "lower";
    return verdicts[row->test.verdict].words;
}

static Figure change_of(const Difference *row)
{
    Figure figure = {"from 0"};
    if (isfinite(row->change))
        snprintf(figure.text, sizeof figure.text, fabs(row->change) < 1e9 ? "%+.1f%%" : "%+.2g%%",
                 100 * row->change);
    return figure;
}

static size_t rows_with_p(const ResultComparison *comparison)
{
    size_t count = 0;
    VEC_EACH (row, &comparison->differences)
        count += row->basis != BASIS_ONE_RUN;
    return count;
}

static void write_table(const ResultComparison *comparison, const Terminal *terminal)
{
    static const char *const headings[] = {"old", "+/-", "new", "+/-", "change", "p"};
    bool has_p = rows_with_p(comparison) > 0;
    Table table = {0};
    table_column(&table, statistic_names[comparison->statistic], ALIGN_LEFT);
    for (size_t i = 0; i < COUNT_OF(headings) - !has_p; i++)
        table_column(&table, headings[i], ALIGN_RIGHT);
    table_column(&table, "", ALIGN_LEFT);
    VEC_EACH (row, &comparison->differences) {
        table_text(&table, row->name);
        compare_add_estimate(&table, row->older, row->unit);
        compare_add_estimate(&table, row->newer, row->unit);
        table_text(&table, verdict_differs(row->test.verdict) ? change_of(row).text : "~");
        if (row->basis != BASIS_ONE_RUN)
            table_printf(&table, "%s%.3f", row->test.p < 0.001 ? "<" : "",
                         fmax(row->test.p, 0.001));
        else if (has_p)
            table_text(&table, "");
        table_printf(&table, "%s%s", row->tentative && !needs_more_runs(row) ? "perhaps " : "",
                     verdict_words(row));
        table_style(&table, row->tentative ? STYLE_YELLOW : verdicts[row->test.verdict].style);
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

static void write_sides(const SavedResult *older, const SavedResult *newer,
                        const Terminal *terminal)
{
    Table table = {0};
    table_column(&table, "", ALIGN_LEFT);
    table_column(&table, "", ALIGN_LEFT_CUT);
    for (int side = 0; side < 2; side++) {
        const SavedResult *result = side ? newer : older;
        table_text(&table, side ? "new:" : "old:");
        table_text(&table, result->name);
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            const char *own = result_setting(result, settings[i]);
            const char *other = result_setting(side ? older : newer, settings[i]);
            if (own && other && strcmp(own, other) != 0) {
                table_text(&table, "");
                table_printf(&table, "%s: %s", settings[i], own);
            }
        }
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

static void write_unmatched(const char *const *names, size_t count, const SavedResult *result,
                            const Terminal *terminal)
{
    Buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", names[i]);
    if (count > 0)
        terminal_printf(terminal, "Only in %s: %s.", result->name, buffer_text(&list));
    buffer_free(&list);
}

static void write_notes(const ResultComparison *comparison, const Terminal *terminal)
{
    size_t counts[COUNT_OF(verdicts)] = {0}, bases[BASIS_ONE_RUN + 1] = {0}, uncorrected = 0;
    size_t with_p = rows_with_p(comparison), bare_changes = 0;
    VEC_EACH (row, &comparison->differences) {
        counts[row->test.verdict]++;
        bases[row->basis]++;
        uncorrected += row->uncorrected && row->basis != BASIS_ONE_RUN;
        bare_changes += row->basis == BASIS_VALUES && verdict_differs(row->test.verdict);
    }
    bool corrected = comparison->differences.count > 1 && uncorrected < with_p;
    terminal_printf(terminal, "+/- covers the 95%% confidence interval%s%s.",
                    !with_p              ? " within the run"
                    : bases[BASIS_PAIRS] ? "; the change is the median over pairs of runs, and p "
                                           "is from a sign test"
                                         : "; p is from a rank test",
                    corrected ? ", corrected for the number of rows" : "");
    if (counts[VERDICT_NEGLIGIBLE] > 0)
        terminal_printf(terminal, "* The change is below %s%% or the resolution.",
                        units_number(100 * comparison->threshold, 3).text);
    if (counts[VERDICT_TOO_FEW] > 0)
        terminal_printf(terminal, "Where values are too few, no significant difference could have "
                                  "been found, however large. Measure more.");
    if (uncorrected > 0)
        terminal_printf(
            terminal,
            "In %zu of the rows the values are too few to correct p for the number of rows, so one "
            "in twenty may say \"perhaps\" by chance. Measure more rounds.",
            uncorrected);
    if (bare_changes > 0)
        terminal_printf(terminal, "If all values in a file are from one run, p ignores how runs "
                                  "differ. Give one value for each run instead.");
    if (bases[BASIS_ONE_RUN] > 0)
        terminal_printf(terminal,
                        "So few runs do not show how much runs of the same thing differ, so they "
                        "give no p, and only a change of twofold or more counts, or one that exact "
                        "counts bear out. To settle a "
                        "smaller one, append 8 runs to each file (with >>), old and new in turns.");
}

void compare_write(const ResultComparison *comparison, const SavedResult *older,
                   const SavedResult *newer, const Terminal *terminal)
{
    write_sides(older, newer, terminal);
    fputc('\n', terminal->out);
    write_table(comparison, terminal);
    fputc('\n', terminal->out);
    write_unmatched(comparison->only_old.at, comparison->only_old.count, older, terminal);
    write_unmatched(comparison->only_new.at, comparison->only_new.count, newer, terminal);
    write_notes(comparison, terminal);
}

static json_t *estimate_json(SideEstimate estimate)
{
    json_t *object = json_object();
    document_set_number(object, "value", estimate.value);
    document_set_number(object, "low", estimate.interval.low);
    document_set_number(object, "high", estimate.interval.high);
    document_set_number(object, "confidence", estimate.interval.confidence);
    document_set_number(object, "count", (double)estimate.count);
    document_set_number(object, "figures", (double)estimate.figures);
    return object;
}

void compare_save(const ResultComparison *comparison, const SavedResult *older,
                  const SavedResult *newer, json_t *document)
{
    json_t *rows = json_array();
    document_set_text(document, "old", older->name);
    document_set_text(document, "new", newer->name);
    document_set_text(document, "statistic", statistic_names[comparison->statistic]);
    document_set_number(document, "threshold", comparison->threshold);
    json_object_set_new(document, "differences", rows);
    VEC_EACH (row, &comparison->differences) {
        json_t *object = json_object();
        document_set_text(object, "name", row->name);
        document_set_text(object, "unit", row->unit);
        json_object_set_new(object, "old", estimate_json(row->older));
        json_object_set_new(object, "new", estimate_json(row->newer));
        document_set_number(object, "change", row->change);
        document_set_number(object, "p", row->basis == BASIS_ONE_RUN ? NAN : row->test.p);
        document_set_flag(object, "significant", difference_is_significant(row));
        document_set_flag(object, "corrected", !row->uncorrected);
        document_set_flag(object, "tentative", row->tentative);
        document_set_text(object, "verdict",
                          verdicts[needs_more_runs(row) ? VERDICT_TOO_FEW : row->test.verdict].key);
        json_array_append_new(rows, object);
    }
}

ExitStatus compare_gate(const ResultComparison *comparison, const char *command, double most)
{
    ExitStatus status = STATUS_OK;
    fflush(stdout);
    VEC_EACH (row, &comparison->differences) {
        if (row->test.gain >= 0 || !(fabs(row->change) > most))
            continue;
        if (row->test.verdict == VERDICT_WORSE && !row->tentative)
            status =
                cli_fail(command, "%s is %s: %s is beyond --fail-over %s", row->name,
                         verdict_words(row), change_of(row).text, units_number(100 * most, 4).text);
        else if (row->tentative || row->test.verdict == VERDICT_TOO_FEW)
            cli_warn(command, "%s changed by %s, but --fail-over needs more runs to judge it",
                     row->name, change_of(row).text);
    }
    return status;
}
