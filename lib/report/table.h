/* A table of text, filled cell by cell, row after row. It escapes what it is given. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "report/terminal.h"

typedef enum Align {
    ALIGN_RIGHT,
    ALIGN_LEFT,
    ALIGN_LEFT_CUT, /* and cut short with "..." if the table is wider than a terminal */
} Align;

typedef struct TableColumn {
    const char *heading;
    Align align;
} TableColumn;

typedef struct TableCell {
    const char *text;
    Style style;
    bool has_value;
    double value;
} TableCell;

/* A zeroed one is empty, and has no indent. */
typedef struct Table {
    Arena arena;
    VEC(TableColumn) columns;
    VEC(TableCell) cells;
    int indent;
} Table;

/* Add all columns before the first cell. If every heading is "", no heading row is printed. */
void table_column(Table *table, const char *heading, Align align);
void table_text(Table *table, const char *text);
void table_printf(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Shown as `text`; HTML sorts by `value`, and CSV holds `value` in its place. */
void table_number(Table *table, double value, const char *text);
void table_time(Table *table, double ns);
void table_count(Table *table, uint64_t count);
void table_percent(Table *table, double fraction);
/* Of the cell added last. */
void table_style(Table *table, Style style);

void table_write_text(const Table *table, const Terminal *terminal);
void table_write_csv(const Table *table, FILE *out);
/* Sortable by mouse or keyboard, in a page begun by html_begin. */
void table_write_html(const Table *table, FILE *out);
void table_free(Table *table);
