/* A sweep's tables, plot and saved result. */
#include "bench/sweep/sweep.h"

#include "bench/series.h"
#include "report/chart.h"
#include "report/document.h"
#include "report/html.h"
#include "report/table.h"
#include "report/units.h"

#include <math.h>

static const char *const verdict_names[] = {
    [VERDICT_SAME] = "same", [VERDICT_BETTER] = "better", [VERDICT_WORSE] = "worse"};

static Figure metric_figure(SweepMetric metric, double value)
{
    if (metric == METRIC_PEAK_HEAP)
        return units_bytes(value);
    if (metric != METRIC_THROUGHPUT)
        return units_time(value);
    Figure figure;
    double scale = value >= 1e6 ? 1e6 : value >= 1e3 ? 1e3 : 1;
    snprintf(figure.text, sizeof figure.text, "%.30s%s/s", units_number(value / scale, 3).text,
             scale == 1e6   ? "M"
             : scale == 1e3 ? "k"
                            : "");
    return figure;
}

static size_t number_of(const Sweep *sweep, const Setting *setting)
{
    return (size_t)(setting - sweep->settings.at) + 1;
}

static Table settings_table(const Sweep *sweep)
{
    Table table = {0};
    table_column(&table, "#", ALIGN_LEFT);
    table_column(&table, "setting", ALIGN_LEFT);
    table_column(&table, "rounds", ALIGN_RIGHT);
    table_column(&table, "outliers' excess by cause", ALIGN_LEFT_CUT);
    VEC_EACH (setting, &sweep->settings) {
        char *shares = sweep_describe_shares(setting);
        table_printf(&table, "%zu%s", number_of(sweep, setting), setting->unbeaten ? "*" : "");
        table_printf(&table, "%s%s", setting->label,
                     setting == sweep->baseline ? " (baseline)" : "");
        table_count(&table, setting->rounds.count);
        table_text(&table, setting->failure        ? "failed"
                           : setting->rounds.count ? shares
                                                   : "not run");
        free(shares);
    }
    return table;
}

static void add_reach(Table *table, const MetricEstimate *estimate)
{
    double reach =
        fmax(estimate->interval.high - estimate->median, estimate->median - estimate->interval.low);
    table_printf(table, "+-%.0f%%", estimate->median > 0 ? 100 * reach / estimate->median : 0);
    table_style(table, STYLE_DIM);
}

static void add_verdicts(Table *table, const Setting *setting)
{
    table_text(table, "");
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
        Verdict verdict = setting->estimates[metric].verdict;
        table_text(table, verdict_names[verdict]);
        table_style(table, verdict == VERDICT_SAME     ? STYLE_DIM
                           : verdict == VERDICT_BETTER ? STYLE_GREEN
                                                       : STYLE_RED);
    }
}

/* To fit a terminal: under each figure, how far its interval reaches, and the verdict. */
static Table narrow_table(const Sweep *sweep)
{
    Table table = {0};
    table_column(&table, "#", ALIGN_LEFT);
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        table_column(&table, metric_table[metric].name, ALIGN_RIGHT);
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0)
            continue;
        table_printf(&table, "%zu%s", number_of(sweep, setting), setting->unbeaten ? "*" : "");
        for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
            table_text(&table, metric_figure(metric, setting->estimates[metric].median).text);
        table_text(&table, "");
        for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
            add_reach(&table, &setting->estimates[metric]);
        if (setting != sweep->baseline && !sweep->powerless)
            add_verdicts(&table, setting);
    }
    return table;
}

static void add_estimate(Table *table, SweepMetric metric, const MetricEstimate *estimate)
{
    const double figures[] = {estimate->median, estimate->interval.low, estimate->interval.high};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        table_number(table, figures[i], metric_figure(metric, figures[i]).text);
    table_number(table, estimate->p, units_number(estimate->p, 2).text);
}

static Table metric_table_of(const Sweep *sweep, SweepMetric metric)
{
    static const char *const headings[] = {"low", "high", "p"};
    Table table = {0};
    table_column(&table, "setting", ALIGN_LEFT);
    table_column(&table, metric_table[metric].name, ALIGN_RIGHT);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], ALIGN_RIGHT);
    table_column(&table, "verdict", ALIGN_LEFT);
    VEC_EACH (setting, &sweep->settings)
        if (setting->rounds.count > 0) {
            table_text(&table, setting->label);
            add_estimate(&table, metric, &setting->estimates[metric]);
            table_text(&table, setting == sweep->baseline
                                   ? "baseline"
                                   : verdict_names[setting->estimates[metric].verdict]);
        }
    return table;
}

static const SweepMetric plotted[] = {METRIC_MEDIAN, METRIC_P99, METRIC_P999, METRIC_MAX};

typedef struct Column {
    double x[SWEEP_SETTINGS_LIMIT], y[SWEEP_SETTINGS_LIMIT];
    double low[SWEEP_SETTINGS_LIMIT], high[SWEEP_SETTINGS_LIMIT];
} Column;

/* On the terminal if there is one, else as SVG. */
static void draw(const Sweep *sweep, const Terminal *terminal, FILE *out)
{
    Column columns[COUNT_OF(plotted)];
    ChartSeries series[COUNT_OF(plotted)];
    Figure numbers[SWEEP_SETTINGS_LIMIT];
    const char *names[SWEEP_SETTINGS_LIMIT];
    size_t count = 0;
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0)
            continue;
        numbers[count] = units_count(number_of(sweep, setting));
        names[count] = terminal ? numbers[count].text : setting->label;
        for (size_t i = 0; i < COUNT_OF(plotted); i++) {
            const MetricEstimate *estimate = &setting->estimates[plotted[i]];
            columns[i].x[count] = (double)count;
            columns[i].y[count] = estimate->median / 1e3;
            columns[i].low[count] = estimate->interval.low / 1e3;
            columns[i].high[count] = estimate->interval.high / 1e3;
        }
        count++;
    }
    for (size_t i = 0; i < COUNT_OF(plotted); i++)
        series[i] = (ChartSeries){metric_table[plotted[i]].name,
                                  columns[i].y,
                                  columns[i].x,
                                  count,
                                  COLOUR_AUTO,
                                  columns[i].low,
                                  columns[i].high};
    Chart chart = {.kind = CHART_DOTS,
                   .x_label = "Setting",
                   .value_label = "Time (us)",
                   .series = series,
                   .series_count = COUNT_OF(plotted),
                   .log_values = true,
                   .x_names = names,
                   .x_name_count = count};
    if (terminal)
        chart_write_text(&chart, terminal, 14);
    else
        chart_write_svg(&chart, out);
}

static void print_table(Table table, const Terminal *terminal)
{
    fputc('\n', terminal->out);
    table_write_text(&table, terminal);
    table_free(&table);
}

void sweep_write_text(const Sweep *sweep, FILE *out)
{
    Terminal terminal = terminal_of(out);
    sentences_print(sweep_conclusion(sweep), &terminal);
    print_table(settings_table(sweep), &terminal);
    print_table(narrow_table(sweep), &terminal);
    fputc('\n', out);
    draw(sweep, &terminal, out);
    fputc('\n', out);
    sentences_print(sweep_notes(sweep), &terminal);
}

void sweep_write_svg(const Sweep *sweep, FILE *out)
{
    draw(sweep, NULL, out);
}

static void write_table(const char *title, Table table, FILE *out)
{
    html_element(out, "h2", title);
    table_write_html(&table, out);
    table_free(&table);
}

void sweep_write_html(const Sweep *sweep, FILE *out)
{
    html_begin(out, "The collector's settings compared", "p{max-width:48rem}");
    html_element(out, "p class=muted", sweep->title);
    sentences_write_html(sweep_conclusion(sweep), "p", out);
    write_table("Settings", settings_table(sweep), out);
    sweep_write_svg(sweep, out);
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        write_table(metric_table[metric].name, metric_table_of(sweep, metric), out);
    html_element(out, "h2", "How it was measured");
    sentences_write_html(sweep_notes(sweep), "p class=muted", out);
    html_end(out, NULL);
}

static void add_csv_column(Table *table, const char *name, const char *suffix)
{
    char *heading = xsprintf("%s%s", name, suffix);
    table_column(table, heading, ALIGN_RIGHT);
    free(heading);
}

static void add_csv_row(Table *table, const Setting *setting)
{
    table_text(table, setting->label);
    table_text(table, setting->option);
    table_count(table, setting->rounds.count);
    table_count(table, setting->unbeaten);
    table_text(table, setting->failure ? setting->failure : "");
    for (SweepMetric metric = 0; setting->rounds.count > 0 && metric < METRIC_COUNT; metric++) {
        add_estimate(table, metric, &setting->estimates[metric]);
        table_text(table, verdict_names[setting->estimates[metric].verdict]);
    }
    for (Cause cause = 0; setting->rounds.count > 0 && cause < CAUSE_COUNT; cause++)
        table_percent(table, setting->shares[cause]);
    while (table->cells.count % table->columns.count != 0)
        table_text(table, "");
}

void sweep_write_csv(const Sweep *sweep, FILE *out)
{
    static const char *const first[] = {"setting", "gc", "rounds", "unbeaten", "failure"};
    static const char *const suffixes[] = {"", "_low", "_high", "_p", "_verdict"};
    Table table = {0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        add_csv_column(&table, first[i], "");
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            add_csv_column(&table, metric_table[metric].key, suffixes[i]);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        add_csv_column(&table, cause_name(cause), "_share");
    VEC_EACH (setting, &sweep->settings)
        add_csv_row(&table, setting);
    table_write_csv(&table, out);
    table_free(&table);
}

static json_t *estimate_json(const MetricEstimate *estimate)
{
    json_t *object = json_object();
    document_set_number(object, "value", estimate->median);
    document_set_number(object, "low", estimate->interval.low);
    document_set_number(object, "high", estimate->interval.high);
    document_set_number(object, "p", estimate->p);
    document_set_text(object, "verdict", verdict_names[estimate->verdict]);
    return object;
}

static void save_rounds(json_t *document, const Sweep *sweep, const Setting *setting,
                        SweepMetric metric)
{
    const MetricInfo *info = &metric_table[metric];
    char *name = xsprintf("%s: %s", setting->label, info->name);
    double *values = NEW_ARRAY(double, setting->rounds.count);
    for (size_t i = 0; i < setting->rounds.count; i++)
        values[i] = setting->rounds.at[i].metrics[metric];
    series_save(document, &(SavedSeries){name, info->unit, values, setting->rounds.count,
                                         metric <= METRIC_MAX ? sweep->resolution_ns : 0,
                                         info->higher_is_better});
    free(values);
    free(name);
}

static json_t *setting_json(const Sweep *sweep, const Setting *setting)
{
    json_t *object = json_object();
    document_set_text(object, "label", setting->label);
    document_set_text(object, "gc", setting->option);
    document_set_text(object, "test", setting->test);
    document_set_number(object, "rounds", (double)setting->rounds.count);
    document_set_text(object, "failure", setting->failure);
    document_set_flag(object, "baseline", setting == sweep->baseline);
    document_set_flag(object, "unbeaten", setting->unbeaten);
    if (setting->rounds.count == 0)
        return object;
    json_t *shares = json_object();
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(object, metric_table[metric].key,
                            estimate_json(&setting->estimates[metric]));
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        document_set_number(shares, cause_name(cause), setting->shares[cause]);
    json_object_set_new(object, "causes", shares);
    return object;
}

void sweep_write_json(const Sweep *sweep, FILE *out)
{
    Clock clock;
    clock_open(&clock);
    json_t *document = document_new(&(DocumentHeader){.format = "devbench-sweep",
                                                      .version = 1,
                                                      .command = sweep->command,
                                                      .clock = clock_name(&clock),
                                                      .resolution_ns = sweep->resolution_ns,
                                                      .gc = sweep->baseline->option});
    json_t *settings = json_array();
    document_set_flag(document, "partial", sweep->interrupted);
    json_object_set_new(document, "summary", sentences_json(sweep_conclusion(sweep)));
    json_object_set_new(document, "notes", sentences_json(sweep_notes(sweep)));
    document_set_text(document, "recommended",
                      sweep->recommended ? sweep->recommended->option : NULL);
    document_set_number(document, "level", SWEEP_LEVEL);
    document_set_number(document, "comparisons", (double)sweep->comparisons);
    json_object_set_new(document, "settings", settings);
    VEC_EACH (setting, &sweep->settings) {
        json_array_append_new(settings, setting_json(sweep, setting));
        for (SweepMetric metric = 0; setting->rounds.count > 0 && metric < METRIC_COUNT; metric++)
            save_rounds(document, sweep, setting, metric);
    }
    document_write(document, out);
    json_decref(document);
}
