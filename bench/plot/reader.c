#include "bench/plot/reader.h"

#include <ctype.h>
#include <string.h>

enum { QUOTED_BYTES = 40 };

int reader_quoted_length(TextSpan span)
{
    return (int)LEAST(span_length(span), QUOTED_BYTES);
}

/* A spreadsheet's #N/A or #DIV/0! is a cell, not a comment. */
static bool is_comment(TextSpan text)
{
    const char *at = text.at + 1;
    while (at < text.end && isupper((uint8_t)*at))
        at++;
    return *text.at == '#' && !(at > text.at + 1 && at < text.end && strchr("/!?", *at));
}

/* Such as the line of dashes under a heading. */
static bool is_rule(TextSpan text)
{
    size_t strokes = 0;
    for (const char *at = text.at; at < text.end; at++) {
        if (!strchr("-=+|: \t", *at))
            return false;
        strokes += *at == '-' || *at == '=';
    }
    return strokes >= 3;
}

/* A cell in quotes may hold line breaks. */
static void join_quoted_lines(LineReader *reader)
{
    enum { MOST_LINES = 20 };
    TextSpan rest = reader->rest, line = reader->line, more;
    for (size_t joined = 1; joined <= MOST_LINES && span_ends_in_quotes(line, reader->separator) &&
                            next_line(&rest, &more);
         joined++) {
        line.end = more.end;
        if (!span_ends_in_quotes(line, reader->separator)) {
            reader->line = line;
            reader->rest = rest;
            reader->lines_joined = joined;
        }
    }
}

bool reader_next(LineReader *reader)
{
    reader->line_number += reader->lines_joined;
    reader->lines_joined = 0;
    reader->comment = (TextSpan){0};
    while (next_line(&reader->rest, &reader->line)) {
        reader->line_number++;
        TextSpan text = reader->line;
        while (text.at < text.end && strchr(" \t,;|", *text.at))
            text.at++;
        if (text.at == text.end || is_rule(text))
            continue;
        if (is_comment(text)) {
            reader->comment = (TextSpan){text.at + 1, text.end};
            continue;
        }
        if (reader->separator != BLANKS)
            join_quoted_lines(reader);
        return true;
    }
    return false;
}

Series *reader_add_series(LineReader *reader, TextSpan name)
{
    if (reader->observations->series.count >= OBSERVATIONS_MAX_SERIES) {
        error_set(reader->error, "%s: line %zu: more than %d series", reader->file,
                  reader->line_number, OBSERVATIONS_MAX_SERIES);
        return NULL;
    }
    return observations_add(reader->observations, name.at, span_length(name));
}

bool reader_refuse_value(const LineReader *reader, CellPlace place)
{
    double value = 0;
    field_number(place.field, &value);
    const char *hint = "";
    if (span_holds(place.field, ','))
        hint = "; write a decimal point, and nothing between thousands";
    else if (value > 1e100 || value < -1e100)
        hint = " from -1e100 to 1e100";
    return error_set(reader->error, "%s: line %zu, field %zu: '%.*s' is not a number%s",
                     reader->file, place.line_number, place.field_number,
                     reader_quoted_length(place.field), place.field.at, hint);
}

bool reader_add_values(LineReader *reader, Series *series, TextSpan rest, size_t fields_before)
{
    double value = 0;
    for (TextSpan field; next_field(&rest, reader->separator, &field);) {
        fields_before++;
        if (field_number(field, &value))
            VEC_PUSH(&series->values, value);
        else if (span_length(field) > 0)
            return reader_refuse_value(reader,
                                       (CellPlace){field, reader->line_number, fields_before});
    }
    if (series->values.count > 0)
        return true;
    return error_set(reader->error, "%s: line %zu: '%s' has no observations", reader->file,
                     reader->line_number, series->name);
}
