/* Text as lines, lines as fields, and fields as numbers. Nothing is copied. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Span {
    const char *at, *end;
} Span;

/* Stands for any run of spaces and tabs. */
#define BLANKS ' '

static inline size_t span_length(Span span)
{
    return (size_t)(span.end - span.at);
}

Span span_trimmed(Span span);
Span span_without_bom(Span span);

/* These take the next piece off the front of `rest`, and give false when none is left. */
bool next_line(Span *rest, Span *line);
/* Trimmed, and without its quotes. Empty fields at a line's end do not count. */
bool next_field(Span *rest, char separator, Span *field);

/* A decimal number of at most 1e100 in size. Ignores the locale. */
bool field_number(Span field, double *value);
