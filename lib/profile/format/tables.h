/* The tables of the text report. Each fills an empty Table. */
#pragma once

#include "profile/view.h"
#include "report/table.h"

/* The rows that a table shows. */
typedef struct Shown {
    const Rows *rows;
    size_t most;
    bool narrow;  /* leave out the columns that matter least */
    bool cramped; /* name the file once, in the heading, if all lines are from one */
    bool brief;   /* one row for all the rest, the collector and the scheduler included */
} Shown;

/* Where the time went; rows for the rest, the collector and the scheduler complete the whole. */
void tables_time(const View *view, RowKind kind, Shown shown, Table *table);
/* What was allocated, with a row for the rest. */
void tables_memory(const View *view, RowKind kind, Shown shown, Table *table);
/* As view_rows, but those that allocated. */
Rows tables_allocating_rows(const View *view, RowKind kind);
void tables_threads(const View *view, size_t most, Table *table);

/* The style of a share that should catch the eye. */
Style tables_heat(double share);
/* Whether the table of functions, or of modules, has a row for the host's time. */
bool tables_shows_host(const Profile *profile);
