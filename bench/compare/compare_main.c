#include "base/cli.h"
#include "base/overwrite.h"
#include "bench/commands.h"
#include "bench/compare/compare.h"
#include "bench/output.h"
#include "report/table.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

static const char help[] =
    "Usage: bench compare [OPTION...] OLD NEW\n"
    "Compares two saved results: the JSON of any bench command, observation lines or\n"
    "plain numbers. For each series it gives the medians, their 95% confidence\n"
    "intervals and a rank test, and says whether the difference is significant.\n"
    "\n"
    "      --statistic S        compare the median (the default), mean or p99\n"
    "      --threshold PERCENT  a smaller change is not significant (default: 2)\n"
    "  -o, --output FILE        also save the comparison as JSON\n"
    "  -h, --help               show this text\n"
    "      --version            show the version\n"
    "\n"
    "Examples:\n"
    "  bench -o >old; bench -o --gc inferno >new; bench compare old new\n"
    "  for i in 1 2 3 4 5 6 7 8; do       several runs in a file give a surer answer\n"
    "      bench -o ALLOC >>old; bench -o --gc inferno ALLOC >>new\n"
    "  done; bench compare --statistic p99 old new\n";

enum { OPTION_STATISTIC = CLI_LONG_ONLY, OPTION_THRESHOLD };

static const CliOption options[] = {{OPTION_STATISTIC, "statistic", "S"},
                                    {OPTION_THRESHOLD, "threshold", "PERCENT"},
                                    OUTPUT_OPTION,
                                    {0}};

static const char *const statistics[] = {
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

static void add_estimate(Table *table, Estimate estimate, const char *unit)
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

/* Of bare numbers, nobody has said which way is better. */
static const char *verdict_words(const Difference *row)
{
    bool rose = row->newer.value > row->older.value, differs = row->verdict >= VERDICT_BETTER;
    if (differs && units_ns_per(row->unit) > 0)
        return rose ? "slower" : "faster";
    if (differs && !*row->unit)
        return rose ? "higher" : "lower";
    return verdicts[row->verdict].words;
}

static void write_table(const Comparison *comparison, const Terminal *terminal)
{
    static const char *const headings[] = {"old", "+/-", "new", "+/-", "change", "p"};
    Table table = {0};
    table_column(&table, statistics[comparison->statistic], ALIGN_LEFT);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], ALIGN_RIGHT);
    table_column(&table, "", ALIGN_LEFT);
    VEC_EACH (row, &comparison->differences) {
        table_text(&table, row->name);
        add_estimate(&table, row->older, row->unit);
        add_estimate(&table, row->newer, row->unit);
        if (row->verdict < VERDICT_BETTER)
            table_text(&table, "~");
        else if (isfinite(row->change))
            table_printf(&table, "%+.1f%%", 100 * row->change);
        else
            table_text(&table, "from 0");
        table_printf(&table, "%s%.3f", row->p < 0.001 ? "<" : "", fmax(row->p, 0.001));
        table_printf(&table, "%s%s", row->tentative ? "perhaps " : "", verdict_words(row));
        table_style(&table, row->tentative ? STYLE_YELLOW : verdicts[row->verdict].style);
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

static void write_sides(const Result *older, const Result *newer, const Terminal *terminal)
{
    Table table = {0};
    table_column(&table, "", ALIGN_LEFT);
    table_column(&table, "", ALIGN_LEFT_CUT);
    for (int side = 0; side < 2; side++) {
        const Result *result = side ? newer : older;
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

static void write_unmatched(const char *const *names, size_t count, const Result *result,
                            const Terminal *terminal)
{
    Buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", names[i]);
    if (count > 0)
        terminal_printf(terminal, "Only in %s: %s.", result->name, buffer_text(&list));
    buffer_free(&list);
}

static void write_notes(const Comparison *comparison, const Terminal *terminal)
{
    size_t counts[COUNT_OF(verdicts)] = {0}, tentative = 0, uncorrected = 0;
    VEC_EACH (row, &comparison->differences) {
        counts[row->verdict]++;
        tentative += row->tentative && !row->uncorrected;
        uncorrected += row->uncorrected;
    }
    terminal_printf(terminal, "+/- covers the 95%% confidence interval; p is from a rank test%s.",
                    comparison->differences.count > 1 && uncorrected < comparison->differences.count
                        ? ", corrected for the number of rows"
                        : "");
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
    if (tentative > 0)
        terminal_printf(terminal, "\"Perhaps\": these two runs differ, but two runs of the same "
                                  "thing can differ as much. Repeat both, in turns.");
}

static json_t *estimate_json(Estimate estimate)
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

static void save(const Comparison *comparison, json_t *document)
{
    json_t *rows = json_array();
    document_set_text(document, "statistic", statistics[comparison->statistic]);
    document_set_number(document, "threshold", comparison->threshold);
    json_object_set_new(document, "differences", rows);
    VEC_EACH (row, &comparison->differences) {
        json_t *object = json_object();
        document_set_text(object, "name", row->name);
        document_set_text(object, "unit", row->unit);
        json_object_set_new(object, "old", estimate_json(row->older));
        json_object_set_new(object, "new", estimate_json(row->newer));
        document_set_number(object, "change", row->change);
        document_set_number(object, "p", row->p);
        document_set_flag(object, "significant", row->verdict >= VERDICT_BETTER);
        document_set_flag(object, "corrected", !row->uncorrected);
        document_set_flag(object, "tentative", row->tentative);
        document_set_text(object, "verdict", verdicts[row->verdict].key);
        json_array_append_new(rows, object);
    }
}

static int report(const Comparison *comparison, const Result *older, const Result *newer,
                  BenchOutput *output)
{
    if (bench_output_wants_report(output)) {
        Terminal terminal = terminal_of(stdout);
        write_sides(older, newer, &terminal);
        putchar('\n');
        write_table(comparison, &terminal);
        putchar('\n');
        write_unmatched(comparison->only_old.at, comparison->only_old.count, older, &terminal);
        write_unmatched(comparison->only_new.at, comparison->only_new.count, newer, &terminal);
        write_notes(comparison, &terminal);
    }
    json_t *document = bench_output_document(output, "devbench-compare", NULL, 0);
    document_set_text(document, "old", older->name);
    document_set_text(document, "new", newer->name);
    save(comparison, document);
    return bench_output_end(output, document);
}

int bench_compare_main(int argc, char **argv)
{
    BenchOutput output = bench_output_begin("bench compare", argc, argv);
    Comparison comparison = {.statistic = STATISTIC_MEDIAN, .threshold = 0.02};
    Cli cli = cli_begin(output.name, help, options, argc, argv);
    for (int id; (id = cli_next(&cli));)
        if (id == OPTION_STATISTIC)
            comparison.statistic = (Statistic)cli_choice(&cli, statistics);
        else if (id == OPTION_THRESHOLD)
            comparison.threshold = cli_real(&cli, 0, 1000) / 100;
        else
            output.path = cli.value;
    if (cli.operand_count != 2)
        cli_usage_error(output.name, "name two saved results, OLD and NEW");
    bench_output_check(&output);

    Result older = {0}, newer = {0};
    Error error;
    bool compared = result_read(&older, cli.operands[0], &error) &&
                    result_read(&newer, cli.operands[1], &error) && overwrite_check_plans(&error) &&
                    compare_results(&comparison, &older, &newer, &error);
    int status = compared ? report(&comparison, &older, &newer, &output)
                          : bench_output_fail(&output, &error);
    comparison_free(&comparison);
    result_free(&older);
    result_free(&newer);
    return status;
}
