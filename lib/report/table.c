#include "report/table.h"

#include "report/escape.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

enum { COLUMN_GAP = 2, NARROWEST_CUT = 12 };

void table_column(Table *table, const char *heading, Align align)
{
    VEC_PUSH(&table->columns, (TableColumn){arena_strdup(&table->arena, heading), align});
}

void table_text(Table *table, const char *text)
{
    VEC_PUSH(&table->cells, (TableCell){.text = arena_strdup(&table->arena, text)});
}

void table_printf(Table *table, const char *format, ...)
{
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

void table_number(Table *table, double value, const char *text)
{
    table_text(table, text);
    VEC_LAST(&table->cells).has_value = isfinite(value);
    VEC_LAST(&table->cells).value = value;
}

void table_time(Table *table, double ns)
{
    table_number(table, ns, units_time(ns).text);
}

void table_count(Table *table, uint64_t count)
{
    table_number(table, (double)count, units_count(count).text);
}

void table_percent(Table *table, double fraction)
{
    table_number(table, fraction, units_percent(fraction).text);
}

void table_style(Table *table, Style style)
{
    VEC_LAST(&table->cells).style = style;
}

void table_free(Table *table)
{
    arena_free(&table->arena);
    VEC_FREE(&table->columns);
    VEC_FREE(&table->cells);
}

/* Row 0 holds the headings. A last row that is not full ends in empty cells. */
static TableCell cell_at(const Table *table, size_t row, size_t column)
{
    if (row == 0)
        return (TableCell){.text = table->columns.at[column].heading, .style = STYLE_BOLD};
    size_t index = (row - 1) * table->columns.count + column;
    return index < table->cells.count ? table->cells.at[index] : (TableCell){.text = ""};
}

static size_t row_count(const Table *table)
{
    size_t columns = table->columns.count;
    return columns ? 1 + (table->cells.count + columns - 1) / columns : 0;
}

static size_t first_row(const Table *table)
{
    for (size_t column = 0; column < table->columns.count; column++)
        if (*table->columns.at[column].heading)
            return 0;
    return 1;
}

/* Replaces the buffer's contents, and returns their width. */
static size_t escape_cell(Buffer *safe, const char *text)
{
    buffer_clear(safe);
    escape_add(safe, ESCAPE_TERMINAL, text, strlen(text));
    return text_width(buffer_text(safe), safe->length);
}

static size_t *measure_columns(const Table *table)
{
    size_t *widths = NEW_ARRAY(size_t, table->columns.count + 1);
    Buffer safe = {0};
    for (size_t row = 0; row < row_count(table); row++)
        for (size_t column = 0; column < table->columns.count; column++) {
            size_t width = escape_cell(&safe, cell_at(table, row, column).text);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    buffer_free(&safe);
    return widths;
}

static void narrow_columns(const Table *table, size_t *widths, size_t room)
{
    size_t count = table->columns.count, total = (size_t)table->indent;
    for (size_t column = 0; column < count; column++)
        total += widths[column] + (column ? COLUMN_GAP : 0);
    for (; total > room; total--) {
        size_t widest = count;
        for (size_t column = 0; column < count; column++)
            if (table->columns.at[column].align == ALIGN_LEFT_CUT &&
                widths[column] > (widest < count ? widths[widest] : NARROWEST_CUT))
                widest = column;
        if (widest == count)
            return;
        widths[widest]--;
    }
}

/* Spaces are owed until text follows them, so no line ends in any. */
static void write_row(const Table *table, size_t row, const size_t *widths,
                      const Terminal *terminal)
{
    Buffer safe = {0};
    size_t owed = (size_t)table->indent;
    for (size_t column = 0; column < table->columns.count; column++) {
        TableCell cell = cell_at(table, row, column);
        size_t width = escape_cell(&safe, cell.text);
        if (width > widths[column]) {
            safe.length = text_fit(safe.bytes, safe.length, widths[column] - strlen("..."));
            buffer_add_text(&safe, "...");
            width = text_width(safe.bytes, safe.length);
        }
        bool right = table->columns.at[column].align == ALIGN_RIGHT;
        owed += right ? widths[column] - width : 0;
        if (safe.length > 0) {
            bool styled = cell.style != STYLE_PLAIN;
            fprintf(terminal->out, "%*s%s%s%s", (int)owed, "",
                    styled ? terminal_style(terminal, cell.style) : "", safe.bytes,
                    styled ? terminal_style(terminal, STYLE_PLAIN) : "");
            owed = 0;
        }
        owed += COLUMN_GAP + (right ? 0 : widths[column] - width);
    }
    fputc('\n', terminal->out);
    buffer_free(&safe);
}

void table_write_text(const Table *table, const Terminal *terminal)
{
    size_t *widths = measure_columns(table);
    if (terminal_has_edge(terminal))
        narrow_columns(table, widths, (size_t)terminal->width);
    for (size_t row = first_row(table); row < row_count(table); row++)
        write_row(table, row, widths, terminal);
    free(widths);
}

void table_write_csv(const Table *table, FILE *out)
{
    for (size_t row = first_row(table); row < row_count(table); row++)
        for (size_t column = 0; column < table->columns.count; column++) {
            TableCell cell = cell_at(table, row, column);
            if (cell.has_value)
                fputs(units_number(cell.value, 12).text, out);
            else
                escape_write(out, ESCAPE_CSV, cell.text);
            fputc(column + 1 < table->columns.count ? ',' : '\n', out);
        }
}

static void write_html_row(const Table *table, size_t row, FILE *out)
{
    static const char *const looks[] = {
        [STYLE_PLAIN] = "",  [STYLE_BOLD] = "bold",   [STYLE_DIM] = "dim",
        [STYLE_RED] = "red", [STYLE_GREEN] = "green", [STYLE_YELLOW] = "yellow"};
    fputs("<tr>", out);
    for (size_t column = 0; column < table->columns.count; column++) {
        TableCell cell = cell_at(table, row, column);
        fputs(row ? "<td" : "<th scope=\"col\"", out);
        bool is_left = table->columns.at[column].align != ALIGN_RIGHT;
        const char *look = cell.style < COUNT_OF(looks) ? looks[cell.style] : "";
        if (is_left || *look)
            fprintf(out, " class=\"%s%s%s\"", is_left ? "left" : "", is_left && *look ? " " : "",
                    look);
        if (cell.has_value)
            fprintf(out, " data-value=\"%.12g\"", cell.value);
        bool button = row == 0 && *cell.text;
        fputs(button ? "><button>" : ">", out);
        escape_write(out, ESCAPE_MARKUP, cell.text);
        fputs(button ? "</button>" : "", out);
        fputs(row ? "</td>" : "</th>", out);
    }
    fputs("</tr>\n", out);
}

void table_write_html(const Table *table, FILE *out)
{
    fputs("<table class=\"sortable\">\n", out);
    if (first_row(table) == 0) {
        fputs("<thead>", out);
        write_html_row(table, 0, out);
        fputs("</thead>", out);
    }
    fputs("<tbody>\n", out);
    for (size_t row = 1; row < row_count(table); row++)
        write_html_row(table, row, out);
    fputs("</tbody></table>\n", out);
}
