/* A chart in grap, for troff documents. Series differ by marker or by the style of line. */
#include "report/chart_layout.h"
#include "report/escape.h"

enum { GRID_COLUMNS = 160, GRID_ROWS = 80 };

typedef struct Pen {
    const char *marker, *line, *line_name;
    double fill;
} Pen;

static const Pen *pen_of(size_t series)
{
    static const Pen pens[] = {{"\\(bu", "solid", "solid line", 0.6},
                               {"+", "dashed", "dashed line", 0.1},
                               {"\\(mu", "dotted", "dotted line", 0.9},
                               {"\\(ci", "dashed 0.15", "long dashes", 0.35},
                               {"\\(sq", "dotted 0.12", "sparse dots", 0.75},
                               {"*", "dashed 0.02", "short dashes", 0.2}};
    return &pens[series % COUNT_OF(pens)];
}

static void write_string(FILE *out, const char *before, const char *text, const char *after)
{
    fprintf(out, "%s\"", before);
    escape_write(out, ESCAPE_GRAP, text);
    fprintf(out, "\"%s", after);
}

/* grap takes numbers less than a millionth apart for equal. Where that matters it is given
 * positions along the axis in place of values; the ticks carry their own labels. */
static bool takes_values(const Axis *axis)
{
    return axis->log ? axis->low >= -5 : axis->high - axis->low >= 1e-3;
}

static double on_axis(const Axis *axis, double value)
{
    if (!takes_values(axis))
        return axis_position(axis, value);
    return axis->log && value <= 0 ? axis_value(axis, 0) : value;
}

static void write_place(const ChartLayout *layout, const char *before, double x, double y,
                        FILE *out)
{
    fprintf(out, "%s%.15g, %.15g", before, on_axis(&layout->x, x), on_axis(&layout->y, y));
}

static void write_ticks(const char *side, const Axis *axis, FILE *out)
{
    if (axis->tick_count == 0)
        return;
    fprintf(out, "ticks %s out at", side);
    for (size_t i = 0; i < axis->tick_count; i++) {
        fprintf(out, "%s %.15g", i ? "," : "", on_axis(axis, axis->ticks[i].value));
        write_string(out, " ", axis->ticks[i].label.text, "");
    }
    fputc('\n', out);
}

static void write_extent(const char *name, const Axis *axis, FILE *out)
{
    fprintf(out, " %s %.15g, %.15g", name, on_axis(axis, axis_value(axis, 0)),
            on_axis(axis, axis_value(axis, 1)));
}

static void write_frame(const ChartLayout *layout, FILE *out)
{
    fputs("frame ht 2.5 wid 4.5 top invis right invis\n", out);
    fputs("coord", out);
    write_extent("x", &layout->x, out);
    write_extent("y", &layout->y, out);
    bool log_x = layout->x.log && takes_values(&layout->x);
    bool log_y = layout->y.log && takes_values(&layout->y);
    if (log_x)
        fputs(log_y ? " log log" : " log x", out);
    fputs(log_y && !log_x ? " log y\n" : "\n", out);
    write_ticks("left", &layout->y, out);
    write_ticks("bot", &layout->x, out);
    if (layout->chart->title && *layout->chart->title)
        write_string(out, "label top ", layout->chart->title, "\n");
    if (*layout->y_label)
        write_string(out, "label left ", layout->y_label, " unaligned left 0.3\n");
}

/* The label of the x axis, with the legend and the notes as further lines of it. */
static void write_caption(const ChartLayout *layout, FILE *out)
{
    const Chart *chart = layout->chart;
    size_t legends = chart->series_count > 1 ? chart->series_count : 0;
    write_string(out, "label bot ", layout->x_label, "");
    for (size_t i = 0; i < legends; i++) {
        const Pen *pen = pen_of(i);
        if (chart->kind == CHART_HISTOGRAM)
            fprintf(out, " \"bar %zu: ", i + 1);
        else
            fprintf(out, " \"%s: ", chart->kind == CHART_LINES ? pen->line_name : pen->marker);
        escape_write(out, ESCAPE_GRAP, chart_series_name(&chart->series[i]));
        fputc('"', out);
    }
    for (size_t i = 0; i < layout->notes.count; i++)
        write_string(out, " ", layout->notes.at[i], "");
    fprintf(out, " down %.2f\n", 0.08 * (double)(legends + layout->notes.count));
}

static void write_points(const ChartLayout *layout, size_t index, FILE *out)
{
    const ChartSeries *series = &layout->chart->series[index];
    for (size_t i = 0; series->low && series->high && i < series->count; i++) {
        write_place(layout, "line from ", chart_x(series, i), series->low[i], out);
        write_place(layout, " to ", chart_x(series, i), series->high[i], out);
        fputc('\n', out);
    }
    if (layout->chart->kind == CHART_LINES && series->count > 1)
        fprintf(out, "draw s%zu %s \"\"\n", index, pen_of(index)->line);
    else
        fprintf(out, "draw s%zu invis \"\\s-3%s\\s+3\"\n", index, pen_of(index)->marker);
    ChartPoints points = chart_points(layout, series, GRID_COLUMNS, GRID_ROWS);
    VEC_EACH (point, &points) {
        fprintf(out, "next s%zu", index);
        write_place(layout, " at ", point->x, point->y, out);
        fputc('\n', out);
    }
    VEC_FREE(&points);
}

static void write_bars(const ChartLayout *layout, size_t series, FILE *out)
{
    for (size_t bin = 0; bin < layout->bin_count; bin++) {
        ChartBar bar = chart_bar(layout, series, bin);
        if (bar.count <= 0)
            continue;
        write_place(layout, "bar ", axis_value(&layout->x, bar.left), 0, out);
        write_place(layout, ", ", axis_value(&layout->x, bar.right), bar.count, out);
        fprintf(out, " fill %g\n", pen_of(series)->fill);
    }
}

void chart_write_grap(const Chart *chart, FILE *out)
{
    ChartLayout layout = chart_lay_out(chart, (ChartRoom){60, 6, 120});
    fputs(".G1\n", out);
    write_frame(&layout, out);
    write_caption(&layout, out);
    for (size_t i = 0; i < chart->series_count; i++)
        if (chart->kind == CHART_HISTOGRAM)
            write_bars(&layout, i, out);
        else
            write_points(&layout, i, out);
    fputs(".G2\n", out);
    chart_layout_free(&layout);
}
