/* The reports for people: the same sentences, tables and plot, as text or as a page. */
#include "bench/explain/report.h"

#include "report/article.h"
#include "report/units.h"

#include <math.h>

enum { PLOTTED_USUAL = 100000 };

static void add_columns(Table *table, const char *const *headings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_column(table, headings[i], ALIGN_RIGHT);
}

static Table causes_table(const Findings *findings)
{
    Table table = {.indent = 2};
    const Analysis *analysis = findings->analysis;
    table_column(&table, "cause", ALIGN_LEFT);
    table_column(&table, analysis->enough ? "excess" : "time", ALIGN_RIGHT);
    table_column(&table, "share", ALIGN_RIGHT);
    if (analysis->enough)
        table_column(&table, "outliers", ALIGN_RIGHT);
    table_column(&table, "meaning", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < CAUSE_COUNT && analysis->causes[analysis->ranking[i]].ns > 0; i++) {
        Cause cause = analysis->ranking[i];
        table_text(&table, cause_name(cause));
        table_style(&table, i == 0 ? STYLE_BOLD : STYLE_PLAIN);
        table_time(&table, analysis->causes[cause].ns);
        table_percent(&table, analysis_share(analysis, analysis->causes[cause].ns));
        if (analysis->enough)
            table_count(&table, (uint64_t)llround(analysis->causes[cause].outliers));
        table_text(&table, analysis->enough || cause != CAUSE_WORK ? cause_meaning(cause)
                                                                   : "its own thread ran");
    }
    return table;
}

static void add_culprit_cell(Table *table, const Findings *findings, const Culprit *culprit)
{
    char *text = culprit ? describe_culprit(findings->vm, culprit) : NULL;
    table_text(table, text ? text : "");
    free(text);
}

static Table culprits_table(const Findings *findings, size_t most_of_a_cause)
{
    Table table = {.indent = 2};
    const Analysis *analysis = findings->analysis;
    size_t shown[CAUSE_COUNT] = {0};
    table_column(&table, "share", ALIGN_RIGHT);
    table_column(&table, "cause", ALIGN_LEFT);
    table_column(&table, "what (counts are means per outlier)", ALIGN_LEFT_CUT);
    VEC_EACH (blame, &analysis->blames) {
        double share = analysis_share(analysis, blame->ns);
        if (share < 0.001 || shown[blame->culprit.cause]++ >= most_of_a_cause)
            continue;
        table_percent(&table, share);
        table_text(&table, cause_name(blame->culprit.cause));
        add_culprit_cell(&table, findings, &blame->culprit);
    }
    return table;
}

static void add_spread(Table *table, const Analysis *analysis, unsigned without)
{
    Spread spread = analysis_spread(analysis, without);
    const double figures[] = {spread.median, spread.mean, spread.p99, spread.p999, spread.max};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        table_number(table, figures[i],
                     units_time_resolved(figures[i], analysis->store->resolution_ns).text);
    table_time(table, spread.stddev);
}

static Table spreads_table(const Findings *findings)
{
    Table table = {.indent = 2};
    static const char *const headings[] = {"median", "mean", "p99", "p99.9", "max", "stddev"};
    const Analysis *analysis = findings->analysis;
    table_column(&table, "", ALIGN_LEFT);
    add_columns(&table, headings, COUNT_OF(headings));
    table_text(&table, "as measured");
    add_spread(&table, analysis, 0);
    if (analysis->outliers.count == 0)
        return table;
    for (size_t i = 0; i < CAUSE_COUNT && analysis->causes[analysis->ranking[i]].ns > 0; i++) {
        table_printf(&table, "less %s", cause_name(analysis->ranking[i]));
        add_spread(&table, analysis, CAUSE_BIT(analysis->ranking[i]));
    }
    table_text(&table, "less all");
    add_spread(&table, analysis, ALL_CAUSES);
    return table;
}

static int by_time_descending(const void *a, const void *b)
{
    const Outlier *x = *(const Outlier *const *)a, *y = *(const Outlier *const *)b;
    return x->ns != y->ns ? COMPARE(y->ns, x->ns) : COMPARE(x, y);
}

static Table worst_table(const Findings *findings, size_t most)
{
    Table table = {.indent = 2};
    const Analysis *analysis = findings->analysis;
    size_t count = analysis->outliers.count;
    const Outlier **worst = NEW_ARRAY(const Outlier *, count + 1);
    for (size_t i = 0; i < count; i++)
        worst[i] = &analysis->outliers.at[i];
    qsort((void *)worst, count, sizeof(const Outlier *), by_time_descending);

    add_columns(&table, (const char *const[]){"index", "time"}, 2);
    table_column(&table, "cause", ALIGN_LEFT);
    table_column(&table, "share", ALIGN_RIGHT);
    table_column(&table, "what", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < count && i < most; i++) {
        table_count(&table, worst[i]->index);
        table_time(&table, worst[i]->ns);
        table_text(&table, cause_name(worst[i]->cause));
        table_percent(&table, worst[i]->parts[worst[i]->cause] / worst[i]->excess_ns);
        add_culprit_cell(&table, findings, worst[i]->culprit);
    }
    free((void *)worst);
    return table;
}

typedef struct Points {
    VEC(double) x, y;
    VEC(char *) tips;
} Points;

/* The usual observations, then the outliers of each cause. */
typedef struct CausePlot {
    Points points[1 + CAUSE_COUNT];
    ChartSeries series[1 + CAUSE_COUNT];
    Chart chart;
} CausePlot;

static void add_point(Points *points, uint64_t index, double ns)
{
    VEC_PUSH(&points->x, (double)index);
    VEC_PUSH(&points->y, ns / 1e3);
}

static void add_series(CausePlot *plot, const Points *points, const char *name, ChartColour colour)
{
    if (points->y.count > 0)
        plot->series[plot->chart.series_count++] =
            (ChartSeries){.name = name,
                          .x = points->x.at,
                          .y = points->y.at,
                          .count = points->y.count,
                          .colour = colour,
                          .tips = (const char *const *)points->tips.at};
}

static char *tip_of(const Findings *findings, const Outlier *outlier)
{
    char *culprit = outlier->culprit ? describe_culprit(findings->vm, outlier->culprit) : NULL;
    char *tip = xsprintf("Observation %s took %s; %s of its excess is %s%s%s",
                         units_count(outlier->index).text, units_time(outlier->ns).text,
                         units_percent(outlier->parts[outlier->cause] / outlier->excess_ns).text,
                         cause_name(outlier->cause), culprit ? ": " : "", culprit ? culprit : "");
    free(culprit);
    return tip;
}

static void plot_make(CausePlot *plot, const Findings *findings)
{
#define CAUSE_COLOUR(cause, name, colour, meaning) [cause] = (colour),
    static const ChartColour colours[CAUSE_COUNT] = {CAUSES(CAUSE_COLOUR)};
    const Analysis *analysis = findings->analysis;
    const ObservationStore *store = analysis->store;
    *plot = (CausePlot){.chart = {.kind = CHART_DOTS,
                                  .title = "The observations, by cause",
                                  .x_label = "Observation",
                                  .value_label = "Time (us)",
                                  .series = plot->series,
                                  .log_values = store->all.max > 20 * analysis->median_ns}};
    Points *usual = &plot->points[CAUSE_COUNT];
    for (size_t i = 0; i < store->time_count; i += store->time_count / PLOTTED_USUAL + 1)
        if (store->times[i].ns <= analysis->threshold_ns)
            add_point(usual, store->times[i].index, store->times[i].ns);
    VEC_EACH (outlier, &analysis->outliers) {
        add_point(&plot->points[outlier->cause], outlier->index, outlier->ns);
        VEC_PUSH(&plot->points[outlier->cause].tips, tip_of(findings, outlier));
    }

    add_series(plot, usual, "usual", COLOUR_FAINT);
    add_series(plot, &plot->points[CAUSE_UNEXPLAINED], cause_name(CAUSE_UNEXPLAINED),
               colours[CAUSE_UNEXPLAINED]);
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        Cause cause = analysis->ranking[i];
        if (cause != CAUSE_UNEXPLAINED)
            add_series(plot, &plot->points[cause], cause_name(cause), colours[cause]);
    }
}

static void plot_free(CausePlot *plot)
{
    for (size_t i = 0; i < COUNT_OF(plot->points); i++) {
        VEC_FREE(&plot->points[i].x);
        VEC_FREE(&plot->points[i].y);
        VEC_EACH (tip, &plot->points[i].tips)
            free(*tip);
        VEC_FREE(&plot->points[i].tips);
    }
}

void report_svg(const Findings *findings, FILE *out)
{
    CausePlot plot;
    plot_make(&plot, findings);
    chart_write_svg(&plot.chart, out);
    plot_free(&plot);
}

static void write_plot(const Article *article, const Findings *findings)
{
    if (!findings->analysis->enough)
        return;
    CausePlot plot;
    plot_make(&plot, findings);
    article_chart(article, &plot.chart);
    plot_free(&plot);
}

/* A page leads with its plot, and has room for longer tables. */
static void write_article(Article article, const Findings *findings)
{
    if (article.is_html)
        write_plot(&article, findings);
    article_summary(&article, summary_opening(findings));
    article_table(&article, "Causes", causes_table(findings));
    article_table(&article, "Behind the causes", culprits_table(findings, article.is_html ? 8 : 3));
    article_table(&article, "The distribution, with and without each cause",
                  spreads_table(findings));
    article_table(&article, "The worst observations",
                  worst_table(findings, article.is_html ? 20 : 5));
    if (!article.is_html)
        write_plot(&article, findings);
    article_notes(&article, summary_notes(findings));
    article_end(&article);
}

void report_text(const Findings *findings, FILE *out)
{
    write_article(article_begin_text(out), findings);
}

void report_html(const Findings *findings, FILE *out)
{
    char *title =
        xsprintf("The outliers of %s", findings->function ? findings->function : findings->program);
    write_article(article_begin_html(out, title, findings->title), findings);
    free(title);
}
