/* A place in a file of observations, and what all its layouts do there. */
#pragma once

#include "bench/plot/fields.h"
#include "bench/plot/observations.h"

/* A copy can look ahead. */
typedef struct Reader {
    Observations *observations;
    Error *error;
    const char *file;
    Span rest, line;
    Span comment; /* the last between the line before and this one, without its # */
    size_t line_number, lines_joined;
    char separator;
} Reader;

typedef struct Place {
    Span field;
    size_t line_number, field_number;
} Place;

/* Goes to the next line, passing over comments, rules and lines of nothing but separators. */
bool reader_next(Reader *reader);
Series *reader_add_series(Reader *reader, Span name);
/* All fields of `rest`, which must be numbers. */
bool reader_add_values(Reader *reader, Series *series, Span rest, size_t fields_before);
/* Says that the field is not a number, and returns false. */
bool reader_refuse_value(const Reader *reader, Place place);
/* How much of the text a message shows. */
int reader_quoted_length(Span span);
