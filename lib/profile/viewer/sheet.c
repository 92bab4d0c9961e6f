#include "profile/viewer/sheet.h"

#include "report/escape.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char no_value[] = "null", no_text[] = "\"\"";

uint32_t sheet_row(Sheet *sheet)
{
    return sheet->length++;
}

static void pad(SheetColumn *column, uint32_t length, const char *blank)
{
    for (; column->length < length; column->length++) {
        buffer_add_text(&column->json, column->length ? "," : "");
        buffer_add_text(&column->json, blank);
    }
}

/* Where to write this row's cell. */
static Buffer *cell(SheetColumns *columns, const char *key, uint32_t rows, const char *blank)
{
    size_t i = 0;
    while (i < columns->count && strcmp(columns->at[i].key, key) != 0)
        i++;
    if (i == columns->count)
        VEC_PUSH(columns, (SheetColumn){.key = key});
    SheetColumn *column = &columns->at[i];
    pad(column, rows - 1, blank);
    buffer_add_text(&column->json, column->length++ ? "," : "");
    return &column->json;
}

void sheet_value(Sheet *sheet, const char *key, double value)
{
    if (!isfinite(value))
        return;
    Buffer *json = cell(&sheet->values, key, sheet->length, no_value);
    if (fabs(value) < 0x1p62 && (value == floor(value) || fabs(value) >= 1e4))
        buffer_printf(json, "%" PRId64, (int64_t)llround(value));
    else
        buffer_printf(json, "%.5g", value);
}

void sheet_text(Sheet *sheet, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    Buffer *json = cell(&sheet->texts, key, sheet->length, no_text);
    buffer_add_byte(json, '"');
    escape_add(json, ESCAPE_SCRIPT, text, strlen(text));
    buffer_add_byte(json, '"');
}

void sheet_index(Sheet *sheet, const char *key, uint32_t index)
{
    if (index != UINT32_MAX)
        sheet_value(sheet, key, index);
}

void sheet_figure(Sheet *sheet, const char *key, double value, Figure text)
{
    if (!sheet->is_unsorted)
        sheet_value(sheet, key, value);
    sheet_text(sheet, key, text.text);
}

void sheet_count(Sheet *sheet, const char *key, uint64_t count)
{
    sheet_figure(sheet, key, (double)count, units_count(count));
}

void sheet_time(Sheet *sheet, const char *key, double ns)
{
    sheet_figure(sheet, key, ns, units_time(ns));
}

void sheet_bytes(Sheet *sheet, const char *key, uint64_t bytes)
{
    sheet_figure(sheet, key, (double)bytes, units_bytes((double)bytes));
}

void sheet_share(Sheet *sheet, const char *key, double part, double whole)
{
    if (part > 0 && whole > 0)
        sheet_figure(sheet, key, 1e6 * part / whole, units_percent(part / whole));
}

static void finish_columns(SheetColumns *columns, uint32_t rows, const char *blank, Buffer *part)
{
    VEC_EACH (column, columns) {
        pad(column, rows, blank);
        buffer_printf(part, "%s\"%s\":[", column == columns->at ? "" : ",", column->key);
        buffer_add(part, column->json.bytes, column->json.length);
        buffer_add_byte(part, ']');
        buffer_free(&column->json);
    }
    VEC_FREE(columns);
}

void sheet_finish(Sheet *sheet, const char *name, Buffer *part)
{
    buffer_printf(part, "%s\"%s\":{\"length\":%u,\"values\":{", part->length ? "," : "", name,
                  sheet->length);
    finish_columns(&sheet->values, sheet->length, no_value, part);
    buffer_add_text(part, "},\"texts\":{");
    finish_columns(&sheet->texts, sheet->length, no_text, part);
    buffer_add_text(part, "}}");
    sheet->length = 0;
}
