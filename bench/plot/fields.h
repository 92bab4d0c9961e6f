/* Text as lines, lines as fields, and fields as numbers. Nothing is copied. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct TextSpan {
    const char *at, *end;
} TextSpan;

/* Stands for any run of spaces and tabs. */
#define BLANKS ' '

static inline size_t span_length(TextSpan span)
{
    return (size_t)(span.end - span.at);
}

static inline bool span_holds(TextSpan span, char c)
{
    return memchr(span.at, c, span_length(span)) != NULL;
}

/* Whether a field opens a quotation that the line does not close. */
bool span_ends_in_quotes(TextSpan line, char separator);
TextSpan span_trimmed(TextSpan span);
TextSpan span_without_bom(TextSpan span);

/* These take the next piece off the front of `rest`, and give false when none is left. */
bool next_line(TextSpan *rest, TextSpan *line);
/* Trimmed, and without its quotes. Empty fields at a line's end do not count. */
bool next_field(TextSpan *rest, char separator, TextSpan *field);

/* A decimal number of at most 1e100 in size. Ignores the locale. */
bool field_number(TextSpan field, double *value);

typedef enum CellKind {
    CELL_EMPTY,
    CELL_NUMBER,
    CELL_MISSING, /* such as n/a or NaN */
    CELL_GARBLED, /* a number written in another way, such as 1,5 or 12 ms */
    CELL_UNIT,    /* such as ms */
    CELL_CODE,    /* text that begins as a number does, such as 4k or a date */
    CELL_WORD,
} CellKind;

CellKind field_kind(TextSpan field);
/* Whether it is one of the words, in any case. The list ends with NULL. */
bool field_is_among(TextSpan field, const char *const *words);
