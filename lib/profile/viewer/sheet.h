/*
 * A table for the page's script, filled row by row and written as JSON column by column:
 *
 *     {"length": 2, "values": {"self": [70, 30]}, "texts": {"self": ["70.0%", "30.0%"]}}
 *
 * A figure has a value to sort by and a text to show, so the page words it as every other format
 * does. A cell that is not set is null or "", and a column with no cell set is not written.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "report/units.h"

#include <stdbool.h>

typedef struct SheetColumn {
    const char *key;
    Buffer json;
    uint32_t length;
} SheetColumn;

typedef VEC(SheetColumn) SheetColumns;

/* A zeroed one is empty. */
typedef struct Sheet {
    SheetColumns values, texts;
    uint32_t length;
    bool is_unsorted; /* so its figures need no values */
} Sheet;

/* Begins a row, and returns its index. */
uint32_t sheet_row(Sheet *sheet);

/* Each sets a cell of the last row, once. The key must outlive the sheet. */
void sheet_value(Sheet *sheet, const char *key, double value);
/* Sets nothing if the text is NULL or empty. */
void sheet_text(Sheet *sheet, const char *key, const char *text);
/* A row of some sheet; sets nothing for UINT32_MAX. */
void sheet_index(Sheet *sheet, const char *key, uint32_t index);
void sheet_figure(Sheet *sheet, const char *key, double value, Figure text);
void sheet_count(Sheet *sheet, const char *key, uint64_t count);
void sheet_time(Sheet *sheet, const char *key, double ns);
void sheet_bytes(Sheet *sheet, const char *key, uint64_t bytes);
/* The percentage that `part` is of `whole`; sets nothing if the part is 0. */
void sheet_share(Sheet *sheet, const char *key, double part, double whole);

/* Adds the sheet as a member of the JSON object that `part` is the inside of, and empties it. */
void sheet_finish(Sheet *sheet, const char *name, Buffer *part);
