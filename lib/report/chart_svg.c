/* A chart in SVG. */
#include "base/macros.h"
#include "report/chart_layout.h"
#include "report/escape.h"
#include "report/html.h"

#include <string.h>

enum {
    WIDE = 800,
    NARROW = 340,
    PLOT_HEIGHT = 300,
    TOP = 40,
    BOTTOM = TOP + PLOT_HEIGHT,
    INSET = 5,           /* keeps points clear of the frame */
    LABELLED_INSET = 18, /* and their labels too */
    LINE = 18,
    CHARACTER = 7, /* about a character's width */
    LARGEST_DOT = 24,
    TIP_SPACING = 8, /* of crowded points, one in each such square has its tooltip */
    TAB_STOPS = 6,   /* the keyboard reaches so many of a series' highest points */
};

static const char style[] =
    "<style>.chart{font:12px system-ui,sans-serif;color:#1f2328}.chart .back{fill:#fff}"
    ".chart text{fill:#1f2328}.chart .grid{stroke:#e3e7eb}.chart .frame{stroke:#8b949e}"
    ".chart .point{fill:transparent;outline:0}.chart .tip{display:none;pointer-events:none}"
    ".chart .point:hover,.chart .point:focus{stroke:currentColor;stroke-width:2}"
    ".chart .point:focus+.tip{display:inline}"
    "@media(prefers-color-scheme:dark){.chart{color:#e2e6ec}.chart .back{fill:#14171c}"
    ".chart text{fill:#e2e6ec}.chart .grid{stroke:#2b313a}}</style>\n";

/* Each can be seen on both backgrounds. */
static const char *const colours[] = {
    [COLOUR_BLUE] = "#2f7ed8",   [COLOUR_RED] = "#e0483c",       [COLOUR_GREEN] = "#2fa05a",
    [COLOUR_YELLOW] = "#e0a010", [COLOUR_PURPLE] = "#a468d8",    [COLOUR_CYAN] = "#20b0c0",
    [COLOUR_BROWN] = "#a8703c",  [COLOUR_GREY] = "currentColor", [COLOUR_FAINT] = "#9aa4b0"};

typedef struct ChartSheet {
    ChartLayout layout;
    FILE *out;
    double width, height, left, right, inset;
} ChartSheet;

static double across(const ChartSheet *sheet, double position)
{
    return sheet->left + sheet->inset + position * (sheet->right - sheet->left - 2 * sheet->inset);
}

static double x_of(const ChartSheet *sheet, double value)
{
    return across(sheet, axis_position(&sheet->layout.x, value));
}

static double y_of(const ChartSheet *sheet, double value)
{
    double position = axis_position(&sheet->layout.y, value);
    return BOTTOM - sheet->inset - position * (PLOT_HEIGHT - 2 * sheet->inset);
}

static void write_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
    if (!text || !*text)
        return;
    char *tag = xsprintf("text x=\"%.1f\" y=\"%.1f\"%s", x, y, attributes);
    html_element(out, tag, text);
    free(tag);
}

/* Breaks the text at spaces, and returns its last line's place. Without `out`, it only measures. */
static double write_lines(const ChartSheet *sheet, FILE *out, double x, double y, const char *text)
{
    size_t room = (size_t)((sheet->width - x) / CHARACTER);
    for (;; y += LINE) {
        size_t length = strlen(text), fit = text_fit(text, length, room);
        const char *space = fit < length ? memrchr(text, ' ', fit + 1) : NULL;
        char *line = xstrndup(text, space ? (size_t)(space - text) : length);
        if (out)
            write_text(out, x, y, "", line);
        free(line);
        if (!space)
            return y;
        text = space + 1;
    }
}

static void write_axes(const ChartSheet *sheet)
{
    const ChartLayout *layout = &sheet->layout;
    FILE *out = sheet->out;
    for (const Tick *tick = layout->y.ticks; tick < layout->y.ticks + layout->y.tick_count;
         tick++) {
        double y = y_of(sheet, tick->value);
        fprintf(out, "<path class=\"grid\" d=\"M%.1f %.1fH%.0f\"/>", sheet->left, y, sheet->right);
        write_text(out, sheet->left - 6, y + 4, " text-anchor=\"end\"", tick->label.text);
    }
    for (const Tick *tick = layout->x.ticks; tick < layout->x.ticks + layout->x.tick_count;
         tick++) {
        double x = x_of(sheet, tick->value);
        fprintf(out, "<path class=\"frame\" d=\"M%.1f %dv4\"/>", x, BOTTOM);
        write_text(out, x, BOTTOM + LINE, " text-anchor=\"middle\"", tick->label.text);
    }
    fprintf(out, "<path class=\"frame\" fill=\"none\" d=\"M%.1f %dV%dH%.0f\"/>\n", sheet->left, TOP,
            BOTTOM, sheet->right);
    write_text(out, across(sheet, 0.5), BOTTOM + 2 * LINE + 2, " text-anchor=\"middle\"",
               layout->x_label);
    write_text(out, -(TOP + BOTTOM) / 2.0, 18, " text-anchor=\"middle\" transform=\"rotate(-90)\"",
               layout->y_label);
    write_text(out, sheet->width == WIDE ? sheet->left : 0, 24,
               " font-size=\"15\" font-weight=\"bold\"", layout->chart->title);
}

static void begin_stroke(FILE *out, const char *colour, double width, double opacity)
{
    fprintf(out,
            "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" opacity=\"%g\" "
            "stroke-linecap=\"round\" stroke-linejoin=\"round\" d=\"",
            colour, width, opacity);
}

static double opacity_of(const ChartSeries *series)
{
    return series->colour == COLOUR_FAINT ? 0.5 : 1;
}

static void write_intervals(const ChartSheet *sheet, const ChartSeries *series, const char *colour)
{
    begin_stroke(sheet->out, colour, 1.2, 1);
    for (size_t i = 0; i < series->count; i++)
        fprintf(sheet->out, "M%.1f %.1fh8h-4V%.1fh-4h8", x_of(sheet, chart_x(series, i)) - 4,
                y_of(sheet, series->low[i]), y_of(sheet, series->high[i]));
    fputs("\"/>\n", sheet->out);
}

static double radius_of(const ChartSeries *series, size_t i)
{
    return series->areas ? LARGEST_DOT / 2.0 * sqrt(series->areas[i]) : 3;
}

static void write_marks(const ChartSheet *sheet, const ChartSeries *series, const char *colour)
{
    for (size_t i = 0; i < series->count; i++) {
        double x = x_of(sheet, chart_x(series, i)), y = y_of(sheet, series->y[i]);
        if (series->areas)
            fprintf(sheet->out,
                    "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"%s\" opacity=\".4\"/>", x, y,
                    radius_of(series, i), colour);
        if (series->labels)
            write_text(sheet->out, x + radius_of(series, i) + 3, y + 4, "", series->labels[i]);
    }
}

static void write_points(const ChartSheet *sheet, const ChartSeries *series, const char *colour)
{
    if (series->low && series->high)
        write_intervals(sheet, series, colour);
    bool joined = sheet->layout.chart->kind == CHART_LINES && series->count > 1;
    ChartPoints points = chart_points(&sheet->layout, series,
                                      (size_t)sheet->width / (joined ? 1 : 3), PLOT_HEIGHT / 2);
    double dot = series->count < 100 ? 6 : 3.5, line = series->tips ? 2 : 1.2;
    begin_stroke(sheet->out, colour, joined ? line : dot, opacity_of(series));
    for (size_t i = 0; i < points.count; i++)
        fprintf(sheet->out, "%s%c%.1f %.1f%s", i % 100 == 99 ? "\n" : "", joined && i ? 'L' : 'M',
                x_of(sheet, points.at[i].x), y_of(sheet, points.at[i].y), joined ? "" : "h0");
    fputs("\"/>\n", sheet->out);
    VEC_FREE(&points);
    if (series->areas || series->labels)
        write_marks(sheet, series, colour);
}

/* A browser shows a <title> only under the mouse, so a point with the focus gets a box as well. */
static void write_tip(const ChartSheet *sheet, const ChartSeries *series, ChartPoint point,
                      bool is_stop)
{
    FILE *out = sheet->out;
    const char *tip = series->tips[point.index];
    double y = y_of(sheet, point.y);
    fprintf(out, "<circle class=\"point\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"%s><title>",
            x_of(sheet, point.x), y, radius_of(series, point.index) + 2,
            is_stop ? " tabindex=\"0\"" : "");
    escape_write(out, ESCAPE_MARKUP, tip);
    fputs("</title></circle>\n", out);
    if (!is_stop)
        return;
    double height = write_lines(sheet, NULL, 8, LINE + 6, tip);
    double top = y > TOP + PLOT_HEIGHT / 2.0 ? y - height - LINE : y + LINE;
    fprintf(out,
            "<g class=\"tip\"><rect class=\"back frame\" x=\"1\" y=\"%.1f\" width=\"%.0f\" "
            "height=\"%.0f\" rx=\"4\"/>",
            top, sheet->width - 2, height);
    write_lines(sheet, out, 8, top + LINE - 2, tip);
    fputs("</g>\n", out);
}

static int by_height_descending(const void *a, const void *b)
{
    const ChartPoint *p = a, *q = b;
    return p->y != q->y ? COMPARE(q->y, p->y) : COMPARE(p->index, q->index);
}

static void write_tips(const ChartSheet *sheet, const ChartSeries *series)
{
    ChartPoints points = chart_points(&sheet->layout, series, (size_t)sheet->width / TIP_SPACING,
                                      PLOT_HEIGHT / TIP_SPACING);
    bool has_stops = sheet->layout.chart->kind == CHART_DOTS && points.count > 0;
    if (has_stops)
        qsort(points.at, points.count, sizeof *points.at, by_height_descending);
    for (size_t i = 0; i < points.count; i++)
        write_tip(sheet, series, points.at[i], has_stops && i < TAB_STOPS);
    VEC_FREE(&points);
}

/* However few values a bar holds, it can be seen. */
static void write_bars(const ChartSheet *sheet, size_t series, const char *colour)
{
    fprintf(sheet->out, "<g fill=\"%s\">\n", colour);
    for (size_t bin = 0; bin < sheet->layout.bin_count; bin++) {
        ChartBar bar = chart_bar(&sheet->layout, series, bin);
        if (bar.count <= 0)
            continue;
        double left = across(sheet, bar.left), width = across(sheet, bar.right) - left;
        double height = fmax(BOTTOM - y_of(sheet, bar.count), 2);
        fprintf(sheet->out,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>%s</title>"
                "</rect>\n",
                left, BOTTOM - height, width > 4 ? width - 1 : width, height,
                units_count((uint64_t)bar.count).text);
    }
    fputs("</g>\n", sheet->out);
}

/* The legend and the notes. Returns where they end; without `out`, it only measures. */
static double write_footer(const ChartSheet *sheet, FILE *out)
{
    const Chart *chart = sheet->layout.chart;
    double left = sheet->width == WIDE ? sheet->left : 0;
    double x = sheet->width, y = BOTTOM + 2 * LINE + 6;
    for (size_t i = 0; chart->series_count > 1 && i < chart->series_count; i++) {
        const char *name = chart_series_name(&chart->series[i]);
        double width = 32 + CHARACTER * (double)text_width(name, strlen(name));
        if (x + width > sheet->width) {
            x = left;
            y += LINE;
        }
        if (out) {
            fprintf(out,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"10\" height=\"10\" fill=\"%s\" "
                    "opacity=\"%g\"/>",
                    x, y - 9, colours[chart_colour(chart, i)], opacity_of(&chart->series[i]));
            write_text(out, x + 15, y, "", name);
        }
        x += width;
    }
    VEC_EACH (note, &sheet->layout.notes)
        y = write_lines(sheet, out, left, y + LINE, *note);
    return y + 10;
}

/* Free its layout afterwards. */
static ChartSheet lay_out(const Chart *chart, unsigned width, FILE *out)
{
    ChartSheet sheet = {.layout =
                            chart_lay_out(chart, (ChartRoom){(width - 80) / 8, 8, width * 17 / 40}),
                        .out = out,
                        .width = width,
                        .right = width - (width == WIDE ? 36 : 24),
                        .inset = chart->kind == CHART_HISTOGRAM ? 0 : INSET};
    for (size_t i = 0; i < chart->series_count; i++)
        sheet.inset = chart->series[i].labels ? LABELLED_INSET : sheet.inset;
    sheet.left = 36 + (CHARACTER + 1) * (double)axis_label_width(&sheet.layout.y);
    sheet.height = write_footer(&sheet, NULL);
    return sheet;
}

static void write_sheet(const ChartSheet *sheet)
{
    const Chart *chart = sheet->layout.chart;
    write_axes(sheet);
    for (size_t i = 0; i < chart->series_count; i++)
        if (chart->kind == CHART_HISTOGRAM)
            write_bars(sheet, i, colours[chart_colour(chart, i)]);
        else
            write_points(sheet, &chart->series[i], colours[chart_colour(chart, i)]);
    write_footer(sheet, sheet->out);
    for (size_t i = 0; i < chart->series_count; i++)
        if (chart->series[i].tips)
            write_tips(sheet, &chart->series[i]);
}

static void write_svg(const Chart *charts, size_t count, unsigned width, FILE *out)
{
    ChartSheet *sheets = NEW_ARRAY(ChartSheet, count);
    double height = 0, top = 0;
    for (size_t i = 0; i < count; i++) {
        sheets[i] = lay_out(&charts[i], width, out);
        height += sheets[i].height;
    }
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"group\" width=\"%u\" "
            "height=\"%.0f\" viewBox=\"0 0 %u %.0f\">\n",
            width, height, width, height);
    html_element(out, "title", charts->title && *charts->title ? charts->title : "Chart");
    fprintf(out, "%s<rect class=\"back\" width=\"100%%\" height=\"100%%\"/>\n", style);
    for (size_t i = 0; i < count; top += sheets[i++].height) {
        fprintf(out, "<g transform=\"translate(0 %.0f)\">\n", top);
        write_sheet(&sheets[i]);
        fputs("</g>\n", out);
        chart_layout_free(&sheets[i].layout);
    }
    fputs("</svg>\n", out);
    free(sheets);
}

void chart_write_svg(const Chart *chart, FILE *out)
{
    write_svg(chart, 1, WIDE, out);
}

void charts_write_svg(const Chart *charts, size_t count, FILE *out)
{
    write_svg(charts, count, WIDE, out);
}

/* Scaling the wide drawing down to a phone would leave its text unreadable. */
void chart_write_html(const Chart *chart, FILE *out)
{
    fputs("<style>.narrow{display:none}"
          "@media(max-width:700px){.wide{display:none}.narrow{display:block}}</style>\n"
          "<figure class=\"wide\">",
          out);
    write_svg(chart, 1, WIDE, out);
    fputs("</figure>\n<figure class=\"narrow\">", out);
    write_svg(chart, 1, NARROW, out);
    fputs("</figure>\n", out);
}
