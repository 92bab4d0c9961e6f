#include "bench/plot/observations.h"

#include "base/text.h"
#include "bench/plot/fields.h"
#include "report/units.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LABEL_PARTS = 6, QUOTED_BYTES = 40, NAME_BYTES = 200 };

typedef struct Reader {
    Observations *observations;
    Error *error;
    const char *file;
    Span rest, line;
    size_t line_number;
    char separator;
} Reader;

Series *observations_add(Observations *observations, const char *name, size_t name_length)
{
    name = arena_strndup(&observations->arena, name,
                         name_length < NAME_BYTES ? name_length : NAME_BYTES);
    VEC_PUSH(&observations->series, (Series){.name = name,
                                             .x_label = "Observation",
                                             .y_label = "",
                                             .unit = "",
                                             .kind = CHART_LINES});
    return &VEC_LAST(&observations->series);
}

void observations_free(Observations *observations)
{
    VEC_EACH (series, &observations->series)
        VEC_FREE(&series->values);
    VEC_FREE(&observations->series);
    arena_free(&observations->arena);
}

bool observations_style(const char *style, ChartKind *kind)
{
    static const char *const styles[] = {
        [CHART_DOTS] = "1d", [CHART_LINES] = "1l", [CHART_HISTOGRAM] = "1h"};
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        if (strcmp(style, styles[i]) == 0) {
            *kind = (ChartKind)i;
            return true;
        }
    return false;
}

bool series_convert(Series *series, const char *unit)
{
    if (strcmp(series->unit, unit) == 0)
        return true;
    double from = units_ns_per(series->unit), to = units_ns_per(unit);
    if (from == 0 || to == 0)
        return false;
    VEC_EACH (value, &series->values)
        *value = *value * from / to;
    series->resolution *= from / to;
    series->median *= from / to;
    series->mean *= from / to;
    series->p99 *= from / to;
    series->unit = unit;
    return true;
}

static int quoted_length(Span span)
{
    return span_length(span) < QUOTED_BYTES ? (int)span_length(span) : QUOTED_BYTES;
}

static bool holds(Span span, char c)
{
    return memchr(span.at, c, span_length(span)) != NULL;
}

/* A spreadsheet's #N/A or #DIV/0! is a cell, not a comment. */
static bool is_comment(Span text)
{
    const char *at = text.at + 1;
    while (at < text.end && isupper((uint8_t)*at))
        at++;
    return *text.at == '#' && !(at > text.at + 1 && at < text.end && strchr("/!?", *at));
}

/* Passes over comments, and lines with nothing in them but separators. */
static bool next_content(Reader *reader)
{
    while (next_line(&reader->rest, &reader->line)) {
        reader->line_number++;
        const char *at = reader->line.at;
        while (at < reader->line.end && (*at == ' ' || *at == '\t' || *at == ',' || *at == ';'))
            at++;
        if (at < reader->line.end && !is_comment((Span){at, reader->line.end}))
            return true;
    }
    return false;
}

static Series *add_series(Reader *reader, Span name)
{
    if (reader->observations->series.count < OBSERVATIONS_MAX_SERIES)
        return observations_add(reader->observations, name.at, span_length(name));
    error_set(reader->error, "%s: line %zu: more than %d series", reader->file, reader->line_number,
              OBSERVATIONS_MAX_SERIES);
    return NULL;
}

static bool add_value(Reader *reader, Series *series, Span field, size_t field_number_in_line)
{
    double value = 0;
    if (field_number(field, &value)) {
        VEC_PUSH(&series->values, value);
        return true;
    }
    const char *hint = "";
    if (holds(field, ','))
        hint = "; write a decimal point, and nothing between thousands";
    else if (value > 1e100 || value < -1e100)
        hint = " from -1e100 to 1e100";
    return error_set(reader->error, "%s: line %zu, field %zu: '%.*s' is not a number%s",
                     reader->file, reader->line_number, field_number_in_line, quoted_length(field),
                     field.at, hint);
}

static bool add_values(Reader *reader, Series *series, Span rest, size_t fields_before)
{
    for (Span field; next_field(&rest, reader->separator, &field);)
        if (!add_value(reader, series, field, ++fields_before))
            return false;
    if (series->values.count > 0)
        return true;
    return error_set(reader->error, "%s: line %zu: '%s' has no observations", reader->file,
                     reader->line_number, series->name);
}

/* Returns how many parts there are, but stores no more than a label has. */
static size_t split_label(Span word, Span *parts)
{
    for (size_t count = 0;; count++) {
        const char *colon = memchr(word.at, ':', span_length(word));
        if (count < LABEL_PARTS)
            parts[count] = (Span){word.at, colon ? colon : word.end};
        if (!colon)
            return count + 1;
        word.at = colon + 1;
    }
}

/* Enough is left of a label that was cut short to say so. */
static bool begins_with_label(Span line)
{
    Span word, parts[LABEL_PARTS];
    if (!next_field(&line, BLANKS, &word))
        return false;
    size_t count = split_label(word, parts);
    if (count >= LABEL_PARTS)
        return true;
    return count >= 2 && span_length(parts[1]) > 0 && !isdigit((uint8_t)*word.at) &&
           (*parts[1].at == '1' ||
            (span_length(parts[1]) == 7 && memcmp(parts[1].at, "summary", 7) == 0));
}

static const char *keep(Reader *reader, Span span)
{
    size_t length = span_length(span);
    return arena_strndup(&reader->observations->arena, span.at,
                         length < NAME_BYTES ? length : NAME_BYTES);
}

static bool read_observation_line(Reader *reader)
{
    Span rest = reader->line, word = rest, parts[LABEL_PARTS];
    next_field(&rest, BLANKS, &word);
    if (split_label(word, parts) != LABEL_PARTS)
        return error_set(reader->error,
                         "%s: line %zu, field 1: '%.*s' is cut short, or no label; one has six "
                         "parts, as in BASE:1l:Observation:n:Time:us",
                         reader->file, reader->line_number, quoted_length(word), word.at);
    Series *series = add_series(reader, parts[0]);
    if (!series)
        return false;
    const char *style = keep(reader, parts[1]);
    if (strcmp(style, "summary") == 0)
        return error_set(reader->error,
                         "%s: line %zu: '%s' is a summary; 'bench -o' prints the observations",
                         reader->file, reader->line_number, series->name);
    if (!observations_style(style, &series->kind))
        return error_set(reader->error, "%s: line %zu, field 1: style '%s' is not 1l, 1d or 1h",
                         reader->file, reader->line_number, style);
    series->x_label = keep(reader, parts[2]);
    series->y_label = keep(reader, parts[4]);
    series->unit = keep(reader, parts[5]);
    return add_values(reader, series, rest, 1);
}

/* A number gone wrong, such as 12x or NaN, must not pass for a name. */
static bool is_name(Span field)
{
    static const char *const non_numbers[] = {"nan", "inf", "infinity"};
    while (field.at < field.end && (*field.at == '-' || *field.at == '+' || *field.at == '.'))
        field.at++;
    for (size_t i = 0; i < COUNT_OF(non_numbers); i++)
        if (span_length(field) == strlen(non_numbers[i]) &&
            strncasecmp(field.at, non_numbers[i], span_length(field)) == 0)
            return false;
    return field.at < field.end && !isdigit((uint8_t)*field.at);
}

/* What a line of a plain file is made of. */
typedef struct Shape {
    char separator;
    size_t fields, names, numbers;
    bool named; /* its first field is a name */
} Shape;

static Shape shape_with(Span line, char separator)
{
    Shape shape = {.separator = separator};
    double ignored = 0;
    for (Span field; next_field(&line, separator, &field); shape.fields++) {
        shape.named = shape.fields == 0 ? is_name(field) : shape.named;
        shape.names += is_name(field);
        shape.numbers += field_number(field, &ignored);
    }
    return shape;
}

static Shape shape_of(Span line)
{
    Shape best = shape_with(line, BLANKS);
    /* Blanks win only where they find more numbers, as in "1 2\t3". */
    for (const char *separator = ";\t,"; *separator; separator++)
        if (holds(span_trimmed(line), *separator)) {
            Shape shape = shape_with(line, *separator);
            return *separator == '\t' && shape.numbers < best.numbers && !best.names ? best : shape;
        }
    return best;
}

static bool read_row(Reader *reader, bool named)
{
    Span rest = reader->line, name = {rest.at, rest.at};
    if (named)
        next_field(&rest, reader->separator, &name);
    Series *series = add_series(reader, name);
    return series && add_values(reader, series, rest, named);
}

static bool read_rows(Reader *reader, Span heading, bool named)
{
    size_t first = reader->observations->series.count;
    do {
        if (!read_row(reader, named))
            return false;
    } while (next_content(reader));
    if (reader->observations->series.count == first + 1 && !named)
        VEC_LAST(&reader->observations->series).name = keep(reader, span_trimmed(heading));
    return true;
}

/* An empty cell is passed over, so that columns may differ in length. */
static bool read_cells(Reader *reader, Series *columns, size_t count, bool named)
{
    Span rest = reader->line, field;
    size_t fields = named && next_field(&rest, reader->separator, &field), column = 0;
    for (; next_field(&rest, reader->separator, &field); column++) {
        if (column == count)
            return error_set(reader->error,
                             "%s: line %zu, field %zu: '%.*s' is one field too many for %zu "
                             "column%s%s",
                             reader->file, reader->line_number, fields + column + 1,
                             quoted_length(field), field.at, count, units_plural(count),
                             reader->separator == ',' ? " (is that a decimal comma?)" : "");
        if (span_length(field) > 0 &&
            !add_value(reader, &columns[column], field, fields + column + 1))
            return false;
    }
    if (column == count || reader->separator != BLANKS)
        return true;
    return error_set(reader->error, "%s: line %zu, field %zu: missing; the line is cut short",
                     reader->file, reader->line_number, fields + column + 1);
}

static void drop_empty_series(Observations *observations, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < observations->series.count; i++)
        if (observations->series.at[i].values.count > 0)
            observations->series.at[kept++] = observations->series.at[i];
    observations->series.count = kept;
}

/* With `named`, the first column holds the rows' names, and is left out. */
static bool read_columns(Reader *reader, Span heading, size_t count, bool named)
{
    Observations *observations = reader->observations;
    size_t first = observations->series.count;
    Span name = span_trimmed(heading);
    bool whole = count == 1 && !named && shape_with(heading, reader->separator).fields > 1;
    if (named)
        next_field(&heading, reader->separator, &name);
    for (size_t i = 0; i < count; i++) {
        if (!whole && !next_field(&heading, reader->separator, &name))
            name.end = name.at;
        if (!add_series(reader, name))
            return false;
    }
    do {
        if (!read_cells(reader, &observations->series.at[first], count, named))
            return false;
    } while (next_content(reader));
    drop_empty_series(observations, first);
    return observations->series.count > first ||
           error_set(reader->error, "%s: no numbers", reader->file);
}

/* Counts the current line and those after it, up to `most`. */
static size_t lines_left(Reader reader, size_t most)
{
    size_t count = 1;
    while (count < most && next_content(&reader))
        count++;
    return count;
}

/* That of the line after the current one; it has no fields if there is none. */
static Shape next_shape(Reader reader)
{
    return next_content(&reader) ? shape_of(reader.line) : (Shape){0};
}

/* "Run 2" above a column is a heading, but "a 1" above "b 2" is a named row. */
static bool is_heading(const Reader *reader, Shape shape)
{
    if (shape.numbers == 0)
        return shape.names > 0;
    if (!shape.named || shape.numbers > 2 || shape.separator != BLANKS)
        return false;
    Shape next = next_shape(*reader);
    return next.fields == 1 && next.numbers == 1;
}

static bool read_table(Reader *reader, Span heading, Shape shape)
{
    size_t names = shape_with(heading, shape.separator).fields;
    size_t lines = lines_left(*reader, shape.fields + 1);
    /* A word above numbers is a value gone wrong, not the first in a column of names. */
    shape.named = shape.named && (lines == 1 || next_shape(*reader).named);
    if (names == shape.fields || (names > shape.fields && shape.separator != BLANKS))
        return read_columns(reader, heading, names - shape.named, shape.named);
    if (shape.named || (lines < shape.fields && (names == 0 || lines == 1)))
        return read_rows(reader, heading, shape.named);
    if (names > 0 && shape.separator == ',')
        return read_columns(reader, heading, names, false);
    if (shape.fields > 1)
        heading.end = heading.at;
    return read_columns(reader, heading, shape.fields, false);
}

/* A title may stand above the heading, if a blank line or the number of cells sets it apart. */
static bool read_plain(Reader *reader)
{
    Span heading = {reader->line.at, reader->line.at};
    Shape shape = shape_of(reader->line);
    for (bool apart = true; apart && is_heading(reader, shape);) {
        size_t number = reader->line_number;
        heading = reader->line;
        if (!next_content(reader))
            return error_set(reader->error, "%s: line %zu: no numbers follow the heading",
                             reader->file, number);
        shape = shape_of(reader->line);
        apart = reader->line_number > number + 1 ||
                (shape.separator != BLANKS &&
                 shape_with(heading, shape.separator).fields < shape.fields);
    }
    reader->separator = shape.separator;
    return read_table(reader, heading, shape);
}

bool observations_parse(Observations *observations, const char *name, const char *bytes,
                        size_t length, Error *error)
{
    if (text_is_utf16(bytes, length))
        return error_set(error, "%s: " ERROR_UTF16, name);
    if (memchr(bytes, '\0', length))
        return error_set(error, "%s: not a text file: it holds NUL bytes", name);
    Reader reader = {.observations = observations,
                     .error = error,
                     .file = name,
                     .rest = span_without_bom((Span){bytes, bytes + length}),
                     .separator = BLANKS};
    if (!next_content(&reader))
        return error_set(error, "%s: no observations: the input is empty", name);
    if (!begins_with_label(reader.line))
        return read_plain(&reader);
    do {
        if (!read_observation_line(&reader))
            return false;
    } while (next_content(&reader));
    return true;
}
