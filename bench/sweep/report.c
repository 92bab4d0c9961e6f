/* A sweep's reports for people: the same sentences, tables and charts, as text or as a page. */
#include "bench/sweep/sweep.h"

#include <math.h>

/* Medians that differ by more than this share are not called the same, though no test parts them.
 */
#define PLAINLY_APART 0.2
#define WIDEST_PERCENT 999

static void add_number(Table *table, const Sweep *sweep, const Setting *setting)
{
    table_printf(table, "%zu%s", sweep_number_of(sweep, setting), setting->unbeaten ? "*" : "");
}

static void add_objection(Table *table, const Setting *setting)
{
    table_text(table, setting->failure ? "failed" : objection_name(setting->objection));
    table_style(table, STYLE_RED);
}

static Table settings_table(const Sweep *sweep)
{
    Table table = {0};
    table_column(&table, "#", ALIGN_LEFT);
    table_column(&table, "setting", ALIGN_LEFT);
    table_column(&table, "rounds", ALIGN_RIGHT);
    table_column(&table, "objection", ALIGN_LEFT);
    table_column(&table, "outliers' excess by cause", ALIGN_LEFT_CUT);
    VEC_EACH (setting, &sweep->settings) {
        char *shares = sweep_describe_shares(setting);
        add_number(&table, sweep, setting);
        table_printf(&table, "%s%s", setting->label,
                     setting == sweep->baseline ? " (baseline)" : "");
        table_count(&table, setting->rounds.count);
        add_objection(&table, setting);
        table_text(&table, setting->rounds.count && !sweep->interrupted ? shares : "");
        free(shares);
    }
    return table;
}

static void add_figure(Table *table, const Setting *setting, SweepMetric metric)
{
    double median = setting->estimates[metric].median;
    table_number(table, median, metric_figure(metric, median).text);
}

static void add_reach(Table *table, const Setting *setting, SweepMetric metric)
{
    const MetricEstimate *estimate = &setting->estimates[metric];
    double reach =
        fmax(estimate->interval.high - estimate->median, estimate->median - estimate->interval.low);
    double percent = estimate->median > 0 ? 100 * reach / estimate->median : 0;
    table_printf(table, "%s%.0f%%", percent > WIDEST_PERCENT ? ">" : "+-",
                 fmin(percent, WIDEST_PERCENT));
    table_style(table, STYLE_DIM);
}

static void add_verdict(Table *table, const Setting *setting, SweepMetric metric)
{
    const MetricEstimate *estimate = &setting->estimates[metric];
    double other = setting->reference->estimates[metric].median;
    bool is_apart = fabs(estimate->median - other) > PLAINLY_APART * fmax(estimate->median, other);
    TableCell cell = {"same", STYLE_DIM, false, 0};
    if (estimate->verdict == VERDICT_BETTER)
        cell = (TableCell){.text = "better", .style = STYLE_GREEN};
    else if (estimate->verdict == VERDICT_WORSE)
        cell = (TableCell){.text = "worse", .style = STYLE_RED};
    else if (estimate->verdict == VERDICT_TOO_FEW ||
             (estimate->verdict == VERDICT_SAME && is_apart))
        cell = (TableCell){.text = "unclear", .style = STYLE_YELLOW};
    table_text(table, cell.text);
    table_style(table, cell.style);
}

static void add_metrics(Table *table, const Setting *setting,
                        void (*add)(Table *, const Setting *, SweepMetric))
{
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        add(table, setting, metric);
}

static Table begin_metrics_table(const char *first)
{
    Table table = {0};
    table_column(&table, first, ALIGN_LEFT);
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        table_column(&table, metric_table[metric].name, ALIGN_RIGHT);
    return table;
}

/* To fit a terminal: under each figure, how far its interval reaches, and the verdict. */
static Table narrow_table(const Sweep *sweep)
{
    Table table = begin_metrics_table("#");
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0)
            continue;
        add_number(&table, sweep, setting);
        add_metrics(&table, setting, add_figure);
        table_text(&table, "");
        add_metrics(&table, setting, add_reach);
        if (setting->reference) {
            table_text(&table, "");
            add_metrics(&table, setting, add_verdict);
        }
    }
    return table;
}

static Table metric_table_of(const Sweep *sweep, SweepMetric metric)
{
    static const char *const headings[] = {"low", "high", "p"};
    Table table = {0};
    table_column(&table, "setting", ALIGN_LEFT);
    table_column(&table, metric_table[metric].name, ALIGN_RIGHT);
    table_column(&table, "verdict", ALIGN_LEFT);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], ALIGN_RIGHT);
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0)
            continue;
        const MetricEstimate *estimate = &setting->estimates[metric];
        table_printf(&table, "#%zu %s", sweep_number_of(sweep, setting), setting->label);
        add_figure(&table, setting, metric);
        if (setting->reference)
            add_verdict(&table, setting, metric);
        else
            table_text(&table, "baseline");
        table_number(&table, estimate->interval.low,
                     metric_figure(metric, estimate->interval.low).text);
        table_number(&table, estimate->interval.high,
                     metric_figure(metric, estimate->interval.high).text);
        table_number(&table, estimate->p,
                     setting->reference ? units_number(estimate->p, 2).text : "");
    }
    return table;
}

/* The curves' figures, at each power of ten, for those who cannot point at them. */
static Table utilisation_table(const Sweep *sweep)
{
    enum { WINDOWS_PER_DECADE = 3 };
    Table table = {0};
    table_column(&table, "setting", ALIGN_LEFT);
    for (size_t i = 0; i < UTILISATION_WINDOWS; i += WINDOWS_PER_DECADE)
        table_column(&table, units_time(utilisation_window_ns(i)).text, ALIGN_RIGHT);
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0)
            continue;
        table_printf(&table, "#%zu %s", sweep_number_of(sweep, setting), setting->label);
        for (size_t i = 0; i < UTILISATION_WINDOWS; i += WINDOWS_PER_DECADE)
            if (isnan(setting->utilisation[i]))
                table_text(&table, "");
            else
                table_percent(&table, setting->utilisation[i]);
    }
    return table;
}

static Table searched_table(const Sweep *sweep)
{
    Table table = begin_metrics_table("setting");
    table_column(&table, "objection", ALIGN_LEFT);
    VEC_EACH (setting, &sweep->searched)
        if (setting->rounds.count > 0) {
            table_text(&table, setting->label);
            add_metrics(&table, setting, add_figure);
            add_objection(&table, setting);
        }
    return table;
}

static void write_chart(const Article *article, const Sweep *sweep, SweepPlot plot)
{
    Arena arena = {0};
    Chart chart = sweep_chart(sweep, plot, &arena);
    if (plot == PLOT_TRADE_OFF && !article->is_html)
        chart.note = NULL; /* A terminal has no discs. */
    article_chart(article, &chart);
    arena_free(&arena);
}

void sweep_write_text(const Sweep *sweep, FILE *out)
{
    Article article = article_begin_text(out);
    article_summary(&article, sweep_conclusion(sweep));
    article_table(&article, "Settings", settings_table(sweep));
    article_table(&article, "In the steady state", narrow_table(sweep));
    for (SweepPlot plot = 0; plot < PLOT_COUNT; plot++)
        write_chart(&article, sweep, plot);
    article_notes(&article, sweep_notes(sweep));
}

void sweep_write_html(const Sweep *sweep, FILE *out)
{
    Article article = article_begin_html(out, "The collector's settings compared", sweep->title);
    write_chart(&article, sweep, PLOT_TRADE_OFF);
    article_summary(&article, sweep_conclusion(sweep));
    article_table(&article, "Settings", settings_table(sweep));
    write_chart(&article, sweep, PLOT_HEAP);
    write_chart(&article, sweep, PLOT_UTILISATION);
    article_table(&article, "The least share of a window that the program got",
                  utilisation_table(sweep));
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        article_table(&article, metric_table[metric].name, metric_table_of(sweep, metric));
    article_table(&article, "The search, on a few runs of each", searched_table(sweep));
    article_notes(&article, sweep_notes(sweep));
    article_end(&article);
}

void sweep_write_svg(const Sweep *sweep, FILE *out)
{
    Arena arena = {0};
    Chart charts[PLOT_COUNT];
    for (SweepPlot plot = 0; plot < PLOT_COUNT; plot++)
        charts[plot] = sweep_chart(sweep, plot, &arena);
    charts_write_svg(charts, PLOT_COUNT, out);
    arena_free(&arena);
}
