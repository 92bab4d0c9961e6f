/* The reports for people: the same sentences, tables and plot, as text or as a page. */
#include "bench/explain/report.h"

#include "report/chart.h"
#include "report/html.h"
#include "report/table.h"
#include "report/units.h"

#include <math.h>

enum { PLOT_ROWS = 14, PLOTTED_USUAL = 100000 };

/* How much of each table a report has room for. */
typedef struct Room {
    size_t culprits; /* of each cause */
    size_t worst;
} Room;

typedef struct ExplainSection {
    const char *title;
    void (*fill)(Table *table, const Findings *findings, Room room);
    bool needs_outliers;
} ExplainSection;

static void add_columns(Table *table, const char *const *headings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_column(table, headings[i], ALIGN_RIGHT);
}

static void fill_causes(Table *table, const Findings *findings, Room room)
{
    const Analysis *analysis = findings->analysis;
    (void)room;
    table_column(table, "cause", ALIGN_LEFT);
    table_column(table, analysis->enough ? "excess" : "time", ALIGN_RIGHT);
    table_column(table, "share", ALIGN_RIGHT);
    if (analysis->enough)
        table_column(table, "outliers", ALIGN_RIGHT);
    table_column(table, "meaning", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < CAUSE_COUNT && analysis->causes[analysis->ranking[i]].ns > 0; i++) {
        Cause cause = analysis->ranking[i];
        table_text(table, cause_name(cause));
        table_style(table, i == 0 ? STYLE_BOLD : STYLE_PLAIN);
        table_time(table, analysis->causes[cause].ns);
        table_percent(table, analysis_share(analysis, analysis->causes[cause].ns));
        if (analysis->enough)
            table_count(table, (uint64_t)llround(analysis->causes[cause].outliers));
        table_text(table, analysis->enough || cause != CAUSE_WORK ? cause_meaning(cause)
                                                                  : "its own thread ran");
    }
}

static void add_culprit_cell(Table *table, const Findings *findings, const Culprit *culprit)
{
    char *text = culprit ? describe_culprit(findings->vm, culprit) : NULL;
    table_text(table, text ? text : "");
    free(text);
}

static void fill_culprits(Table *table, const Findings *findings, Room room)
{
    const Analysis *analysis = findings->analysis;
    size_t shown[CAUSE_COUNT] = {0};
    table_column(table, "share", ALIGN_RIGHT);
    table_column(table, "cause", ALIGN_LEFT);
    table_column(table, "what (counts are means per outlier)", ALIGN_LEFT_CUT);
    VEC_EACH (blame, &analysis->blames) {
        double share = analysis_share(analysis, blame->ns);
        if (share < 0.001 || shown[blame->culprit.cause]++ >= room.culprits)
            continue;
        table_percent(table, share);
        table_text(table, cause_name(blame->culprit.cause));
        add_culprit_cell(table, findings, &blame->culprit);
    }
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

static void fill_spreads(Table *table, const Findings *findings, Room room)
{
    static const char *const headings[] = {"median", "mean", "p99", "p99.9", "max", "stddev"};
    const Analysis *analysis = findings->analysis;
    (void)room;
    table_column(table, "", ALIGN_LEFT);
    add_columns(table, headings, COUNT_OF(headings));
    table_text(table, "as measured");
    add_spread(table, analysis, 0);
    if (analysis->outliers.count == 0)
        return;
    for (size_t i = 0; i < CAUSE_COUNT && analysis->causes[analysis->ranking[i]].ns > 0; i++) {
        table_printf(table, "less %s", cause_name(analysis->ranking[i]));
        add_spread(table, analysis, CAUSE_BIT(analysis->ranking[i]));
    }
    table_text(table, "less all");
    add_spread(table, analysis, ALL_CAUSES);
}

static int by_time_descending(const void *a, const void *b)
{
    const Outlier *x = *(const Outlier *const *)a, *y = *(const Outlier *const *)b;
    return x->ns != y->ns ? COMPARE(y->ns, x->ns) : COMPARE(x, y);
}

static void fill_worst(Table *table, const Findings *findings, Room room)
{
    const Analysis *analysis = findings->analysis;
    size_t count = analysis->outliers.count;
    const Outlier **worst = NEW_ARRAY(const Outlier *, count);
    for (size_t i = 0; i < count; i++)
        worst[i] = &analysis->outliers.at[i];
    qsort((void *)worst, count, sizeof(const Outlier *), by_time_descending);

    add_columns(table, (const char *const[]){"index", "time"}, 2);
    table_column(table, "cause", ALIGN_LEFT);
    table_column(table, "share", ALIGN_RIGHT);
    table_column(table, "what", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < count && i < room.worst; i++) {
        table_count(table, worst[i]->index);
        table_time(table, worst[i]->ns);
        table_text(table, cause_name(worst[i]->cause));
        table_percent(table, worst[i]->parts[worst[i]->cause] / worst[i]->excess_ns);
        add_culprit_cell(table, findings, worst[i]->culprit);
    }
    free((void *)worst);
}

static const ExplainSection sections[] = {
    {"Causes", fill_causes, false},
    {"Behind the causes", fill_culprits, false},
    {"The distribution, with and without each cause", fill_spreads, false},
    {"The worst observations", fill_worst, true},
};

/* False, with nothing to free, if the section would be empty. */
static bool fill_section(Table *table, const ExplainSection *section, const Findings *findings,
                         Room room)
{
    *table = (Table){.indent = 2};
    if (!section->needs_outliers || findings->analysis->outliers.count > 0)
        section->fill(table, findings, room);
    if (table->cells.count > 0)
        return true;
    table_free(table);
    return false;
}

typedef struct Points {
    VEC(double) x, y;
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
        plot->series[plot->chart.series_count++] = (ChartSeries){.name = name,
                                                                 .x = points->x.at,
                                                                 .y = points->y.at,
                                                                 .count = points->y.count,
                                                                 .colour = colour};
}

static void plot_make(CausePlot *plot, const Analysis *analysis)
{
#define CAUSE_COLOUR(cause, name, colour, meaning) [cause] = (colour),
    static const ChartColour colours[CAUSE_COUNT] = {CAUSES(CAUSE_COLOUR)};
    const ObservationStore *store = analysis->store;
    *plot = (CausePlot){.chart = {.kind = CHART_DOTS,
                                  .x_label = "Observation",
                                  .value_label = "Time (us)",
                                  .series = plot->series,
                                  .log_values = store->all.max > 20 * analysis->median_ns}};
    Points *usual = &plot->points[CAUSE_COUNT];
    for (size_t i = 0; i < store->time_count; i += store->time_count / PLOTTED_USUAL + 1)
        if (store->times[i].ns <= analysis->threshold_ns)
            add_point(usual, store->times[i].index, store->times[i].ns);
    VEC_EACH (outlier, &analysis->outliers)
        add_point(&plot->points[outlier->cause], outlier->index, outlier->ns);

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
    }
}

static void print_heading(const Terminal *terminal, const char *title)
{
    fprintf(terminal->out, "\n%s%s%s\n", terminal_style(terminal, STYLE_BOLD), title,
            terminal_style(terminal, STYLE_PLAIN));
}

void report_text(const Findings *findings, FILE *out)
{
    Terminal terminal = terminal_of(out);
    sentences_print(summary_opening(findings), &terminal);
    for (const ExplainSection *section = sections; section < sections + COUNT_OF(sections);
         section++) {
        Table table;
        if (!fill_section(&table, section, findings, (Room){.culprits = 3, .worst = 5}))
            continue;
        print_heading(&terminal, section->title);
        table_write_text(&table, &terminal);
        table_free(&table);
    }
    if (findings->analysis->enough) {
        CausePlot plot;
        plot_make(&plot, findings->analysis);
        fputc('\n', out);
        chart_write_text(&plot.chart, &terminal, PLOT_ROWS);
        plot_free(&plot);
    }
    fputc('\n', out);
    sentences_print(summary_notes(findings), &terminal);
}

void report_svg(const Findings *findings, FILE *out)
{
    CausePlot plot;
    plot_make(&plot, findings->analysis);
    chart_write_svg(&plot.chart, out);
    plot_free(&plot);
}

void report_html(const Findings *findings, FILE *out)
{
    char *title =
        xsprintf("The outliers of %s", findings->function ? findings->function : findings->program);
    html_begin(out, title, "p{max-width:48rem}");
    free(title);
    html_element(out, "p class=muted", findings->title);
    sentences_write_html(summary_opening(findings), "p", out);
    for (const ExplainSection *section = sections; section < sections + COUNT_OF(sections);
         section++) {
        Table table;
        if (!fill_section(&table, section, findings, (Room){.culprits = 8, .worst = 20}))
            continue;
        html_element(out, "h2", section->title);
        table_write_html(&table, out);
        table_free(&table);
    }
    if (findings->analysis->enough) {
        html_element(out, "h2", "The observations, by cause");
        report_svg(findings, out);
    }
    html_element(out, "h2", "How it was measured");
    sentences_write_html(summary_notes(findings), "p class=muted", out);
    html_end(out, NULL);
}
