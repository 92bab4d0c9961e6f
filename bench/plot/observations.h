/*
 * Reading observations. A file holds either observation lines,
 *
 *     NAME:STYLE:X LABEL:X UNIT:Y LABEL:Y UNIT value value ...
 *
 * or plain numbers in rows or columns, with or without names. docs/plot.md gives the rules.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"
#include "report/chart.h"

enum { OBSERVATIONS_MAX_BYTES = 1 << 30, OBSERVATIONS_MAX_SERIES = 1000 };

/* No string is NULL. */
typedef struct Series {
    const char *name;
    const char *x_label, *y_label, *unit;
    ChartKind kind;
    VEC(double) values; /* at least one; finite */

    /* These are known only of saved results. */
    double resolution;
    bool higher_is_better;
    double instructions; /* exactly, in each operation; or 0 */
    bool is_thinned;     /* only every k-th value was saved, with the next three of them all */
    double median, mean, p99;
} Series;

/* A zeroed one is empty. */
typedef struct Observations {
    Arena arena;
    VEC(Series) series;
    Buffer left_out; /* such as "line 9 (Total)", of the last file; for a warning */
} Observations;

/* Adds the series in the bytes of the file `name`: at least one. An error names line and field. */
bool observations_parse(Observations *observations, const char *name, const char *bytes,
                        size_t length, Error *error);
/* An unlabelled series with no values yet. The pointer lasts until the next is added. */
Series *observations_add(Observations *observations, const char *name, size_t name_length);
/* Says on standard error what was left out of the last file, if anything. */
void observations_warn(Observations *observations, const char *command, const char *name);
void observations_free(Observations *observations);

/* "1l", "1d" or "1h": lines, dots or a histogram. */
bool observations_style(const char *style, ChartKind *kind);
/* False, with nothing changed, unless the series has that unit or both are units of time. */
bool series_convert(Series *series, const char *unit);
