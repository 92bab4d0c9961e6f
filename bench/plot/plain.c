/* Works out the layout of a file from its first lines. docs/plot.md gives the rules. */
#include "bench/plot/plain.h"

#include <math.h>

enum { SAMPLE_LINES = 12, KNOWN_FIELDS = 64, SAMPLE_BYTES = 1 << 16 };

/* What a line is made of. Bit i of a mask stands for field i. */
typedef struct LineShape {
    size_t fields, numbers, garbled, texts, words, years;
    uint64_t number_mask, text_mask;
    CellKind first;
} LineShape;

static LineShape shape_of(TextSpan line, char separator)
{
    LineShape shape = {0};
    double value = 0, last_year = 0;
    line.end = line.at + LEAST(span_length(line), SAMPLE_BYTES);
    for (TextSpan field; next_field(&line, separator, &field); shape.fields++) {
        CellKind kind = field_kind(field);
        uint64_t bit = shape.fields < KNOWN_FIELDS ? UINT64_C(1) << shape.fields : 0;
        shape.first = shape.fields == 0 ? kind : shape.first;
        shape.garbled += kind == CELL_GARBLED;
        shape.words += kind == CELL_WORD || kind == CELL_UNIT;
        if (kind >= CELL_UNIT) {
            shape.texts++;
            shape.text_mask |= bit;
        } else if (field_number(field, &value)) {
            shape.numbers++;
            shape.number_mask |= bit;
            shape.years += span_length(field) == 4 && value >= 1950 && value <= 2100 &&
                           (last_year == 0 || fabs(value - last_year) == 1);
            last_year = value;
        }
    }
    return shape;
}

static bool is_named(LineShape shape)
{
    return shape.first == CELL_WORD || shape.first == CELL_UNIT;
}

/* How a separator suits the first lines. */
typedef struct Fit {
    size_t lines;   /* in which it finds a number */
    size_t numbers; /* in lines without text */
    bool is_used, is_even;
} Fit;

static Fit fit_of(LineReader reader, char separator)
{
    Fit fit = {.is_even = true};
    size_t fields = 0, seen = 0;
    reader.separator = separator;
    do {
        LineShape shape = shape_of(reader.line, separator);
        bool has_number = shape.numbers + shape.garbled > 0;
        fit.lines += has_number;
        fit.numbers += shape.texts ? 0 : shape.numbers;
        fit.is_used |= has_number && span_holds(span_trimmed(reader.line), separator);
        fit.is_even &= seen == 0 || shape.fields == fields;
        fields = shape.fields;
    } while (++seen < SAMPLE_LINES && reader_next(&reader));
    return fit;
}

/* Names hold all sorts of characters, so the separator is the one that sets numbers apart. */
static char choose_separator(const LineReader *reader)
{
    char best = BLANKS;
    Fit blanks = fit_of(*reader, BLANKS);
    size_t most = blanks.lines;
    /* Of equals the last wins, since a comma may be a decimal comma. */
    for (const char *separator = ",|\t;"; *separator; separator++) {
        Fit fit = fit_of(*reader, *separator);
        bool only_aligns = *separator == '\t' &&
                           (fit.numbers < blanks.numbers || (blanks.is_even && !fit.is_even));
        if (fit.is_used && fit.lines >= most && !only_aligns) {
            best = *separator;
            most = fit.lines;
        }
    }
    return best;
}

/* That of a line after the current one; it has no fields if there is none. */
static LineShape shape_ahead(LineReader reader, size_t lines)
{
    while (lines-- > 0)
        if (!reader_next(&reader))
            return (LineShape){0};
    return shape_of(reader.line, reader.separator);
}

static bool is_followed_by_gap(LineReader reader)
{
    size_t number = reader.line_number + reader.lines_joined;
    return reader_next(&reader) && reader.line_number > number + 1;
}

/* A number gone wrong, such as 12x, must not pass for a name. */
static bool has_only_names(LineShape shape)
{
    return shape.numbers == 0 && (shape.words > 0 || shape.texts > 1);
}

/* A heading may have numbers in it, if something else sets it apart from the line below. */
static bool is_heading(const LineReader *reader)
{
    LineShape shape = shape_of(reader->line, reader->separator), next = shape_ahead(*reader, 1);
    if (shape.numbers == 0 || next.numbers == 0)
        return has_only_names(shape);
    /* "Run 2" above a column is a heading, but "a 1" above "b 2" is a named row. */
    if (reader->separator == BLANKS && next.fields == 1)
        return is_named(shape) && shape.numbers <= 2;
    if (shape.fields != next.fields)
        return false;
    bool are_years = shape.years == shape.numbers && shape.years > 1 && next.years == 0;
    bool has_text_over_number = is_named(shape) && (shape.text_mask & next.number_mask);
    return are_years || has_text_over_number ||
           (shape.first == CELL_EMPTY && is_named(next) && shape.numbers == next.numbers);
}

/* It stands above the heading, and a blank line or the number of cells sets it apart. */
static bool is_title(const LineReader *reader)
{
    LineReader ahead = *reader;
    LineShape shape = shape_of(reader->line, reader->separator), next = shape_ahead(*reader, 1);
    if (shape.words == 0 || !reader_next(&ahead) || !is_heading(&ahead))
        return false;
    if (is_followed_by_gap(*reader))
        return true;
    return reader->separator == BLANKS
               ? shape.numbers == 0 && shape.fields != next.fields &&
                     next.fields == shape_ahead(ahead, 1).fields
               : shape.fields < next.fields || shape.fields < shape_ahead(ahead, 1).fields;
}

/* gnuplot and numpy write the heading as a comment. Named rows need none, and may follow prose. */
static bool comment_is_heading(const LineReader *reader)
{
    if (!reader->comment.at)
        return false;
    LineShape shape = shape_of(reader->line, reader->separator);
    LineShape comment = shape_of(reader->comment, reader->separator);
    return comment.words > 0 && comment.fields == shape.fields &&
           (reader->separator != BLANKS || !is_named(shape));
}

static bool read_rows(LineReader *reader, TextSpan heading, bool named)
{
    bool is_alone = shape_ahead(*reader, 1).fields == 0;
    do {
        TextSpan rest = reader->line, name = span_trimmed(heading);
        if (named)
            next_field(&rest, reader->separator, &name);
        else if (!is_alone)
            name.end = name.at;
        Series *series = reader_add_series(reader, name);
        if (!series || !reader_add_values(reader, series, rest, named))
            return false;
    } while (reader_next(reader));
    return true;
}

/* The heading's names go to the columns from `first` on. A lone column takes the whole line. */
static bool read_columns(LineReader *reader, TextSpan heading, size_t first, size_t count)
{
    if (count > OBSERVATIONS_MAX_SERIES + KNOWN_FIELDS)
        return error_set(reader->error, "%s: line %zu: more than %d series", reader->file,
                         reader->line_number, OBSERVATIONS_MAX_SERIES);
    TextSpan *names = NEW_ARRAY(TextSpan, count), rest = heading;
    for (size_t i = 0; i < count; i++)
        if (i < first || !next_field(&rest, reader->separator, &names[i]))
            names[i] = (TextSpan){heading.at, heading.at};
    if (count == 1 && span_length(span_trimmed(rest)) > 0)
        names[0] = span_trimmed(heading);
    bool read = plain_read_columns(reader, heading, names, count);
    free(names);
    return read;
}

static size_t count_fields(TextSpan line, char separator)
{
    size_t count = 0;
    for (TextSpan field; next_field(&line, separator, &field);)
        count++;
    return count;
}

static bool read_table(LineReader *reader, TextSpan heading)
{
    char separator = reader->separator;
    LineShape shape = shape_of(reader->line, separator), next = shape_ahead(*reader, 1);
    size_t names = count_fields(heading, separator), fields = count_fields(reader->line, separator);
    /* A word above numbers is a value gone wrong, not the first in a column of names. */
    bool named = is_named(shape) && (next.fields == 0 || next.first >= CELL_UNIT);
    bool has_more_text = (shape.text_mask & next.text_mask) >> 1;
    bool ends_in_remark = names < LEAST(fields, KNOWN_FIELDS) && names > 1 &&
                          shape.number_mask >> (names - 1) == 0 && shape.garbled == 0;
    if (names == fields || (names > fields && separator != BLANKS) || ends_in_remark)
        return read_columns(reader, heading, 0, names);
    /* R gives no heading to the rows' names. */
    if (names + 1 == fields && names > 0 && *reader->line.at == '"' && *heading.at == '"')
        return read_columns(reader, heading, 1, fields);
    bool is_wide = shape_ahead(*reader, fields - 1).fields == 0 && (names == 0 || next.fields == 0);
    if (!has_more_text && (named || (is_wide && !(shape.text_mask & next.text_mask))))
        return read_rows(reader, heading, named);
    if (names > 0 && (separator == ',' || fields - shape.texts == 1) && !is_named(shape))
        return read_columns(reader, heading, 0, separator == ',' ? names : 1);
    if (fields > 1)
        heading.end = heading.at;
    return read_columns(reader, heading, 0, fields);
}

bool plain_read(LineReader *reader)
{
    TextSpan heading = {reader->line.at, reader->line.at};
    reader->separator = choose_separator(reader);
    while (is_title(reader))
        reader_next(reader);
    if (is_heading(reader)) {
        size_t number = reader->line_number;
        heading = reader->line;
        if (!reader_next(reader))
            return error_set(reader->error, "%s: line %zu: no numbers follow the heading",
                             reader->file, number);
    } else if (comment_is_heading(reader)) {
        heading = reader->comment;
    }
    return read_table(reader, heading);
}
