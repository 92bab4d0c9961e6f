/* A place in a file of observations, and what all its layouts do there. */
#pragma once

#include "bench/plot/fields.h"
#include "bench/plot/observations.h"

/* A copy can look ahead. */
typedef struct LineReader {
    Observations *observations;
    Error *error;
    const char *file;
    TextSpan rest, line;
    TextSpan comment; /* the last between the line before and this one, without its # */
    size_t line_number, lines_joined;
    char separator;
} LineReader;

typedef struct CellPlace {
    TextSpan field;
    size_t line_number, field_number;
} CellPlace;

/* Goes to the next line, passing over comments, rules and lines of nothing but separators. */
bool reader_next(LineReader *reader);
Series *reader_add_series(LineReader *reader, TextSpan name);
/* All fields of `rest`, which must be numbers. */
bool reader_add_values(LineReader *reader, Series *series, TextSpan rest, size_t fields_before);
/* Says that the field is not a number, and returns false. */
bool reader_refuse_value(const LineReader *reader, CellPlace place);
/* How much of the text a message shows. */
int reader_quoted_length(TextSpan span);
