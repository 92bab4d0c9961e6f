/*
 * A chart in characters. Points are Braille dots, eight to a character, where the terminal has
 * Unicode and can tell the series apart by colour; otherwise each series has a marker.
 */
#include "base/utf8.h"
#include "report/chart_layout.h"
#include "report/escape.h"

#include <string.h>

enum { BRAILLE_BLANK = 0x2800, FIRST_EIGHTH_BLOCK = 0x2581, NARROWEST = 16, TERMINAL_COLOURS = 6 };

typedef struct Cell {
    Rune rune; /* 0 if empty */
    uint32_t series;
} Cell;

typedef struct Canvas {
    const ChartLayout *layout;
    const Terminal *terminal;
    bool fine;         /* Braille and blocks, not markers */
    int margin;        /* the width of the labels on the left */
    int columns, rows; /* row 0 is the lowest */
    Cell *cells;
    uint32_t series; /* being drawn */
} Canvas;

typedef struct Dot {
    int x, y;
} Dot;

static char marker(const Chart *chart, size_t series)
{
    static const char points[] = "*o+x#@%=&$^~vsz", bars[] = "#o+x*@%=&$^~vsz";
    if (chart->series[series].colour == COLOUR_FAINT)
        return '.';
    return (chart->kind == CHART_HISTOGRAM ? bars : points)[series % (sizeof points - 1)];
}

static const char *colour_of(const Canvas *canvas, size_t series)
{
    static const Style styles[] = {[COLOUR_BLUE] = STYLE_BLUE,      [COLOUR_RED] = STYLE_RED,
                                   [COLOUR_GREEN] = STYLE_GREEN,    [COLOUR_YELLOW] = STYLE_YELLOW,
                                   [COLOUR_PURPLE] = STYLE_MAGENTA, [COLOUR_CYAN] = STYLE_CYAN,
                                   [COLOUR_BROWN] = STYLE_BOLD,     [COLOUR_GREY] = STYLE_PLAIN,
                                   [COLOUR_FAINT] = STYLE_DIM};
    const Chart *chart = canvas->layout->chart;
    bool plain = chart->series_count == 1 && chart->series[0].colour == COLOUR_AUTO;
    return terminal_style(canvas->terminal,
                          plain ? STYLE_PLAIN : styles[chart_colour(chart, series)]);
}

static int nearest(double position, int steps)
{
    return (int)(position * steps + 0.5);
}

/* A tick's value falls in the middle of the character that the tick stands beside. */
static Dot dot_at(const Canvas *canvas, double x, double y)
{
    double across = axis_position(&canvas->layout->x, x), up = axis_position(&canvas->layout->y, y);
    if (!canvas->fine)
        return (Dot){nearest(across, canvas->columns - 1), nearest(up, canvas->rows - 1)};
    return (Dot){nearest(across, 2 * canvas->columns - 1), 1 + nearest(up, 4 * (canvas->rows - 1))};
}

static void put(Canvas *canvas, int column, int row, Rune rune)
{
    canvas->cells[row * canvas->columns + column] = (Cell){rune, canvas->series};
}

static void put_dot(Canvas *canvas, Dot dot)
{
    static const Rune bits[4][2] = {{0x40, 0x80}, {0x04, 0x20}, {0x02, 0x10}, {0x01, 0x08}};
    if (!canvas->fine) {
        put(canvas, dot.x, dot.y, (Rune)marker(canvas->layout->chart, canvas->series));
        return;
    }
    Cell cell = canvas->cells[dot.y / 4 * canvas->columns + dot.x / 2];
    Rune before = cell.series == canvas->series ? cell.rune : 0;
    put(canvas, dot.x / 2, dot.y / 4, BRAILLE_BLANK | before | bits[dot.y % 4][dot.x % 2]);
}

static void put_line(Canvas *canvas, Dot from, Dot to)
{
    int across = to.x - from.x, up = to.y - from.y;
    int steps = abs(across) > abs(up) ? abs(across) : abs(up);
    for (int i = 0; i < steps; i++)
        put_dot(canvas, (Dot){from.x + (int)lround((double)across * i / steps),
                              from.y + (int)lround((double)up * i / steps)});
    put_dot(canvas, to);
}

static void draw_intervals(Canvas *canvas, const ChartSeries *series)
{
    for (size_t i = 0; i < series->count; i++) {
        Dot low = dot_at(canvas, chart_x(series, i), series->low[i]);
        Dot high = dot_at(canvas, chart_x(series, i), series->high[i]);
        for (int row = low.y; row <= high.y; row++)
            put(canvas, low.x, row, '|');
    }
}

static void draw_points(Canvas *canvas, const ChartSeries *series)
{
    enum { OVERSAMPLING = 8 };
    if (series->low && series->high)
        draw_intervals(canvas, series);
    ChartPoints points =
        chart_points(canvas->layout, series, OVERSAMPLING * (size_t)canvas->columns,
                     OVERSAMPLING * (size_t)canvas->rows);
    Dot previous = {0};
    for (size_t i = 0; i < points.count; i++) {
        Dot dot = dot_at(canvas, points.at[i].x, points.at[i].y);
        put_line(canvas, i > 0 && canvas->layout->chart->kind == CHART_LINES ? previous : dot, dot);
        previous = dot;
    }
    VEC_FREE(&points);
}

/* The lowest tick is at the foot of the lowest row, and each other one at the head of its row. */
static void draw_bar(Canvas *canvas, ChartBar bar)
{
    if (bar.count <= 0)
        return;
    int eighths = nearest(axis_position(&canvas->layout->y, bar.count), 8 * canvas->rows);
    eighths = canvas->fine ? eighths : (eighths + 4) / 8 * 8;
    Rune mark = eighths ? (Rune)marker(canvas->layout->chart, canvas->series) : '.';
    eighths = eighths ? eighths : 1;
    int left = nearest(bar.left, canvas->columns), right = nearest(bar.right, canvas->columns);
    for (int column = left; column < right; column++)
        for (int row = 0; 8 * row < eighths; row++) {
            Rune part = (Rune)(eighths - 8 * row < 8 ? eighths - 8 * row : 8);
            put(canvas, column, row, canvas->fine ? FIRST_EIGHTH_BLOCK + part - 1 : mark);
        }
}

/* After the point, or before it at the edge. They cover no other point or label. */
static void draw_labels(Canvas *canvas, const ChartSeries *series)
{
    for (size_t i = 0; series->labels && i < series->count; i++) {
        Dot dot = dot_at(canvas, chart_x(series, i), series->y[i]);
        int length = (int)strlen(series->labels[i]);
        int first = dot.x + length < canvas->columns ? dot.x + 1 : dot.x - length;
        const Cell *row = &canvas->cells[(ptrdiff_t)dot.y * canvas->columns];
        bool is_clear = first >= 0;
        for (int at = 0; is_clear && at < length; at++)
            is_clear = !row[first + at].rune || row[first + at].rune == '|';
        for (int at = 0; is_clear && at < length; at++)
            put(canvas, first + at, dot.y, (Rune)series->labels[i][at]);
    }
}

static void draw(Canvas *canvas)
{
    const Chart *chart = canvas->layout->chart;
    for (canvas->series = 0; canvas->series < chart->series_count; canvas->series++) {
        if (chart->kind != CHART_HISTOGRAM)
            draw_points(canvas, &chart->series[canvas->series]);
        for (size_t bin = 0; bin < canvas->layout->bin_count; bin++)
            draw_bar(canvas, chart_bar(canvas->layout, canvas->series, bin));
    }
    for (canvas->series = (uint32_t)chart->series_count; canvas->series-- > 0;)
        draw_labels(canvas, &chart->series[canvas->series]);
}

static const char *rule(const Canvas *canvas, const char *unicode, const char *ascii)
{
    return canvas->terminal->unicode ? unicode : ascii;
}

/* Row -1 is the x axis, on which a histogram stands. */
static const char *label_of_row(const Canvas *canvas, int row)
{
    const Axis *axis = &canvas->layout->y;
    int lowest = canvas->layout->chart->kind == CHART_HISTOGRAM ? -1 : 0;
    for (size_t i = 0; i < axis->tick_count; i++) {
        double position = axis_position(axis, axis->ticks[i].value);
        if (lowest + nearest(position, canvas->rows - 1 - lowest) == row)
            return axis->ticks[i].label.text;
    }
    return "";
}

static void write_row(const Canvas *canvas, int row)
{
    FILE *out = canvas->terminal->out;
    const char *label = label_of_row(canvas, row);
    fprintf(out, "%*s %s", canvas->margin, label,
            *label ? rule(canvas, "┤", "+") : rule(canvas, "│", "|"));
    const char *plain = terminal_style(canvas->terminal, STYLE_PLAIN), *current = plain;
    const Cell *cells = &canvas->cells[(ptrdiff_t)row * canvas->columns];
    for (int column = 0, written = 0; column < canvas->columns; column++) {
        if (!cells[column].rune)
            continue;
        const char *colour = colour_of(canvas, cells[column].series);
        if (colour != current)
            fprintf(out, "%s%s", current == plain ? "" : plain, colour);
        current = colour;
        char bytes[UTF8_MAX_BYTES];
        int size = (int)utf8_encode(bytes, cells[column].rune);
        fprintf(out, "%*s%.*s", column - written, "", size, bytes);
        written = column + 1;
    }
    fprintf(out, "%s\n", current == plain ? "" : plain);
}

static int column_of_tick(const Canvas *canvas, const Tick *tick)
{
    if (canvas->layout->chart->kind != CHART_HISTOGRAM)
        return dot_at(canvas, tick->value, 0).x / (canvas->fine ? 2 : 1);
    int column = (int)(axis_position(&canvas->layout->x, tick->value) * canvas->columns + 1e-6);
    return column < canvas->columns ? column : canvas->columns - 1;
}

/* Centres text on a column, and returns where it ends; leaves out what would touch `end`. */
static int write_centred(const Canvas *canvas, int end, int column, const char *text)
{
    Buffer safe = {0};
    escape_add(&safe, ESCAPE_TERMINAL, text, strlen(text));
    int width = (int)text_width(buffer_text(&safe), safe.length);
    int start = canvas->margin + 2 + column - width / 2;
    start = start + width > canvas->terminal->width ? canvas->terminal->width - width : start;
    start = start > 0 ? start : 0;
    if (start > end || end == 0) {
        fprintf(canvas->terminal->out, "%*s%s", start - end, "", buffer_text(&safe));
        end = start + width;
    }
    buffer_free(&safe);
    return end;
}

static void write_x_axis(const Canvas *canvas)
{
    FILE *out = canvas->terminal->out;
    const Axis *axis = &canvas->layout->x;
    fprintf(out, "%*s %s", canvas->margin, label_of_row(canvas, -1), rule(canvas, "└", "+"));
    for (int column = 0; column < canvas->columns; column++) {
        bool ticked = false;
        for (size_t i = 0; i < axis->tick_count; i++)
            ticked = ticked || column_of_tick(canvas, &axis->ticks[i]) == column;
        fputs(ticked ? rule(canvas, "┬", "+") : rule(canvas, "─", "-"), out);
    }
    fputc('\n', out);
    int end = 0;
    for (const Tick *tick = axis->ticks; tick < axis->ticks + axis->tick_count; tick++)
        end = write_centred(canvas, end, column_of_tick(canvas, tick), tick->label.text);
    fputc('\n', out);
    if (*canvas->layout->x_label) {
        write_centred(canvas, 0, canvas->columns / 2, canvas->layout->x_label);
        fputc('\n', out);
    }
}

static void write_legend(const Canvas *canvas)
{
    const Chart *chart = canvas->layout->chart;
    const Terminal *terminal = canvas->terminal;
    size_t used = 0;
    for (size_t i = 0; i < chart->series_count; i++) {
        const char *name = chart_series_name(&chart->series[i]);
        size_t width = strlen("  * ") + text_width(name, strlen(name));
        if (used > 0 && used + width > (size_t)terminal->width) {
            fputc('\n', terminal->out);
            used = 0;
        }
        char mark[] = {marker(chart, i), '\0'};
        fprintf(terminal->out, "  %s%s%s ", colour_of(canvas, i), canvas->fine ? "■" : mark,
                terminal_style(terminal, STYLE_PLAIN));
        escape_write(terminal->out, ESCAPE_TERMINAL, name);
        used += width;
    }
    fputc('\n', terminal->out);
}

static void write_canvas(const Canvas *canvas)
{
    const ChartLayout *layout = canvas->layout;
    const Terminal *terminal = canvas->terminal;
    if (layout->chart->title && *layout->chart->title) {
        fputs(terminal_style(terminal, STYLE_BOLD), terminal->out);
        terminal_paragraph(terminal, layout->chart->title);
        fputs(terminal_style(terminal, STYLE_PLAIN), terminal->out);
    }
    if (*layout->y_label)
        terminal_paragraph(terminal, layout->y_label);
    for (int row = canvas->rows - 1; row >= 0; row--)
        write_row(canvas, row);
    write_x_axis(canvas);
    if (layout->chart->series_count > 1)
        write_legend(canvas);
    for (size_t i = 0; i < layout->notes.count; i++)
        terminal_paragraph(terminal, layout->notes.at[i]);
}

static bool can_be_fine(const Chart *chart, const Terminal *terminal)
{
    for (size_t i = 0; i < chart->series_count; i++)
        if (chart->series[i].low || chart->series[i].labels)
            return false;
    /* A few points are easier to see as markers. */
    bool sparse = chart->kind != CHART_HISTOGRAM;
    for (size_t i = 0; i < chart->series_count; i++)
        sparse = sparse && chart->series[i].count < (chart->kind == CHART_DOTS ? 50 : 2);
    return terminal->unicode && !sparse &&
           (chart->series_count == 1 ||
            (terminal->colour && chart->series_count <= TERMINAL_COLOURS));
}

/* Gives every interval between ticks the same number of rows, and every bar of columns. */
static void fit_canvas(Canvas *canvas)
{
    const ChartLayout *layout = canvas->layout;
    int bars = (int)(layout->bin_count * layout->chart->series_count);
    int intervals = (int)layout->y.tick_count - 1, spans = canvas->rows - (bars == 0);
    if (!layout->y.log && intervals > 0 && spans >= intervals)
        canvas->rows -= spans % intervals;
    if (bars > 0)
        canvas->columns = canvas->columns > bars ? canvas->columns / bars * bars : bars;
}

void chart_write_text(const Chart *chart, const Terminal *terminal, int rows)
{
    enum { USUAL_MARGIN = 11, LINES_AROUND = 8, FEWEST_ROWS = 4, USUAL_ROWS = 21 };
    if (rows <= 0)
        rows = (int)fmin(terminal->height - LINES_AROUND, USUAL_ROWS);
    rows = rows > FEWEST_ROWS ? rows : FEWEST_ROWS;
    unsigned across = (unsigned)fmax(terminal->width - USUAL_MARGIN, NARROWEST);
    ChartLayout layout =
        chart_lay_out(chart, (ChartRoom){across, (unsigned)fmin((rows - 1) / 2.0, 10), across - 1});
    Canvas canvas = {.layout = &layout,
                     .terminal = terminal,
                     .fine = can_be_fine(chart, terminal),
                     .margin = (int)axis_label_width(&layout.y),
                     .rows = rows};
    canvas.columns = (int)fmax(terminal->width - canvas.margin - 3, NARROWEST);
    fit_canvas(&canvas);
    canvas.cells = NEW_ARRAY(Cell, (size_t)canvas.columns * (size_t)canvas.rows);
    draw(&canvas);
    write_canvas(&canvas);
    free(canvas.cells);
    chart_layout_free(&layout);
}
