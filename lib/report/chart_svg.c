/* A chart in SVG. */
#include "report/chart_layout.h"
#include "report/escape.h"
#include "report/html.h"

#include <string.h>

enum {
    WIDTH = 800,
    PLOT_HEIGHT = 300,
    TOP = 40,
    RIGHT = WIDTH - 36,
    BOTTOM = TOP + PLOT_HEIGHT,
    INSET = 5, /* keeps points clear of the frame */
    LINE = 18,
    CHARACTER = 7, /* about a character's width */
};

static const char style[] =
    "<style>.chart{font:12px system-ui,sans-serif}.chart .back{fill:#fff}"
    ".chart text{fill:#1f2328}.chart .grid{stroke:#e3e7eb}.chart .frame{stroke:#8b949e}"
    "@media(prefers-color-scheme:dark){.chart .back{fill:#14171c}.chart text{fill:#e2e6ec}"
    ".chart .grid{stroke:#2b313a}}</style>\n";

/* Each can be seen on both backgrounds. */
static const char *const colours[] = {
    [COLOUR_BLUE] = "#2f7ed8",   [COLOUR_RED] = "#e0483c",    [COLOUR_GREEN] = "#2fa05a",
    [COLOUR_YELLOW] = "#e0a010", [COLOUR_PURPLE] = "#a468d8", [COLOUR_CYAN] = "#20b0c0",
    [COLOUR_BROWN] = "#a8703c",  [COLOUR_GREY] = "#8b949e",   [COLOUR_FAINT] = "#b9c2cc"};

typedef struct Sheet {
    const ChartLayout *layout;
    FILE *out;
    double left, inset;
} Sheet;

static double across(const Sheet *sheet, double position)
{
    return sheet->left + sheet->inset + position * (RIGHT - sheet->left - 2 * sheet->inset);
}

static double x_of(const Sheet *sheet, double value)
{
    return across(sheet, axis_position(&sheet->layout->x, value));
}

static double y_of(const Sheet *sheet, double value)
{
    double position = axis_position(&sheet->layout->y, value);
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

static void write_axes(const Sheet *sheet)
{
    const ChartLayout *layout = sheet->layout;
    FILE *out = sheet->out;
    for (const Tick *tick = layout->y.ticks; tick < layout->y.ticks + layout->y.tick_count;
         tick++) {
        double y = y_of(sheet, tick->value);
        fprintf(out, "<path class=\"grid\" d=\"M%.1f %.1fH%d\"/>", sheet->left, y, RIGHT);
        write_text(out, sheet->left - 6, y + 4, " text-anchor=\"end\"", tick->label.text);
    }
    for (const Tick *tick = layout->x.ticks; tick < layout->x.ticks + layout->x.tick_count;
         tick++) {
        double x = x_of(sheet, tick->value);
        fprintf(out, "<path class=\"frame\" d=\"M%.1f %dv4\"/>", x, BOTTOM);
        write_text(out, x, BOTTOM + LINE, " text-anchor=\"middle\"", tick->label.text);
    }
    fprintf(out, "<path class=\"frame\" fill=\"none\" d=\"M%.1f %dV%dH%d\"/>\n", sheet->left, TOP,
            BOTTOM, RIGHT);
    write_text(out, across(sheet, 0.5), BOTTOM + 2 * LINE + 2, " text-anchor=\"middle\"",
               layout->x_label);
    write_text(out, -(TOP + BOTTOM) / 2.0, 18, " text-anchor=\"middle\" transform=\"rotate(-90)\"",
               layout->y_label);
    write_text(out, sheet->left, 24, " font-size=\"15\" font-weight=\"bold\"",
               layout->chart->title);
}

static void begin_stroke(FILE *out, const char *colour, double width)
{
    fprintf(out,
            "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-linecap=\"round\" "
            "stroke-linejoin=\"round\" d=\"",
            colour, width);
}

static void write_intervals(const Sheet *sheet, const ChartSeries *series, const char *colour)
{
    begin_stroke(sheet->out, colour, 1.2);
    for (size_t i = 0; i < series->count; i++)
        fprintf(sheet->out, "M%.1f %.1fh8h-4V%.1fh-4h8", x_of(sheet, chart_x(series, i)) - 4,
                y_of(sheet, series->low[i]), y_of(sheet, series->high[i]));
    fputs("\"/>\n", sheet->out);
}

static void write_points(const Sheet *sheet, const ChartSeries *series, const char *colour)
{
    if (series->low && series->high)
        write_intervals(sheet, series, colour);
    bool joined = sheet->layout->chart->kind == CHART_LINES && series->count > 1;
    ChartPoints points =
        chart_points(sheet->layout, series, joined ? WIDTH : WIDTH / 3, PLOT_HEIGHT / 2);
    double dot = series->count < 100 ? 6 : 3.5;
    begin_stroke(sheet->out, colour, joined ? 1.2 : dot);
    for (size_t i = 0; i < points.count; i++)
        fprintf(sheet->out, "%s%c%.1f %.1f%s", i % 100 == 99 ? "\n" : "", joined && i ? 'L' : 'M',
                x_of(sheet, points.at[i].x), y_of(sheet, points.at[i].y), joined ? "" : "h0");
    fputs("\"/>\n", sheet->out);
    VEC_FREE(&points);
}

/* However few values a bar holds, it can be seen. */
static void write_bars(const Sheet *sheet, size_t series, const char *colour)
{
    fprintf(sheet->out, "<g fill=\"%s\">\n", colour);
    for (size_t bin = 0; bin < sheet->layout->bin_count; bin++) {
        ChartBar bar = chart_bar(sheet->layout, series, bin);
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
static double write_footer(const Sheet *sheet, FILE *out)
{
    const Chart *chart = sheet->layout->chart;
    double x = WIDTH, y = BOTTOM + 2 * LINE + 6;
    for (size_t i = 0; chart->series_count > 1 && i < chart->series_count; i++) {
        const char *name = chart_series_name(&chart->series[i]);
        double width = 32 + CHARACTER * (double)text_width(name, strlen(name));
        if (x + width > WIDTH) {
            x = sheet->left;
            y += LINE;
        }
        if (out) {
            fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"10\" height=\"10\" fill=\"%s\"/>", x,
                    y - 9, colours[chart_colour(chart, i)]);
            write_text(out, x + 15, y, "", name);
        }
        x += width;
    }
    for (size_t i = 0; i < sheet->layout->notes.count; i++) {
        y += LINE;
        if (out)
            write_text(out, sheet->left, y, "", sheet->layout->notes.at[i]);
    }
    return y + 10;
}

void chart_write_svg(const Chart *chart, FILE *out)
{
    ChartLayout layout = chart_lay_out(chart, (ChartRoom){90, 8, 340});
    Sheet sheet = {.layout = &layout,
                   .out = out,
                   .left = 36 + (CHARACTER + 1) * (double)axis_label_width(&layout.y),
                   .inset = chart->kind == CHART_HISTOGRAM ? 0 : INSET};
    double height = write_footer(&sheet, NULL);
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" width=\"%d\" "
            "height=\"%.0f\" viewBox=\"0 0 %d %.0f\">\n",
            WIDTH, height, WIDTH, height);
    html_element(out, "title", chart->title && *chart->title ? chart->title : "Chart");
    fprintf(out, "%s<rect class=\"back\" width=\"100%%\" height=\"100%%\"/>\n", style);
    write_axes(&sheet);
    for (size_t i = 0; i < chart->series_count; i++)
        if (chart->kind == CHART_HISTOGRAM)
            write_bars(&sheet, i, colours[chart_colour(chart, i)]);
        else
            write_points(&sheet, &chart->series[i], colours[chart_colour(chart, i)]);
    write_footer(&sheet, out);
    fputs("</svg>\n", out);
    chart_layout_free(&layout);
}
