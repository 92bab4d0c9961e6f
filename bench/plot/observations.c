#include "bench/plot/observations.h"

#include "base/cli.h"
#include "base/text.h"
#include "bench/plot/plain.h"
#include "report/units.h"

#include <ctype.h>
#include <string.h>

enum { LABEL_PARTS = 6, NAME_BYTES = 200 };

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

void observations_warn(Observations *observations, const char *command, const char *name)
{
    if (observations->left_out.length > 0)
        cli_warn(command, "%s: left out %s", name, buffer_text(&observations->left_out));
    buffer_free(&observations->left_out);
}

void observations_free(Observations *observations)
{
    VEC_EACH (series, &observations->series)
        VEC_FREE(&series->values);
    VEC_FREE(&observations->series);
    buffer_free(&observations->left_out);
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

/* Returns how many parts there are, but stores no more than a label has. */
static size_t split_label(TextSpan word, TextSpan *parts)
{
    for (size_t count = 0;; count++) {
        const char *colon = memchr(word.at, ':', span_length(word));
        if (count < LABEL_PARTS)
            parts[count] = (TextSpan){word.at, colon ? colon : word.end};
        if (!colon)
            return count + 1;
        word.at = colon + 1;
    }
}

/* Enough is left of a label that was cut short to say so. */
static bool begins_with_label(TextSpan line)
{
    TextSpan word, parts[LABEL_PARTS];
    if (!next_field(&line, BLANKS, &word))
        return false;
    size_t count = split_label(word, parts);
    if (count >= LABEL_PARTS)
        return true;
    return count >= 2 && span_length(parts[1]) > 0 && !isdigit((uint8_t)*word.at) &&
           (*parts[1].at == '1' ||
            (span_length(parts[1]) == 7 && memcmp(parts[1].at, "summary", 7) == 0));
}

static const char *keep(LineReader *reader, TextSpan span)
{
    size_t length = span_length(span);
    return arena_strndup(&reader->observations->arena, span.at,
                         length < NAME_BYTES ? length : NAME_BYTES);
}

static bool read_observation_line(LineReader *reader)
{
    TextSpan rest = reader->line, word = rest, parts[LABEL_PARTS];
    next_field(&rest, BLANKS, &word);
    if (split_label(word, parts) != LABEL_PARTS)
        return error_set(reader->error,
                         "%s: line %zu, field 1: '%.*s' is cut short, or no label; one has six "
                         "parts, as in BASE:1l:Observation:n:Time:us",
                         reader->file, reader->line_number, reader_quoted_length(word), word.at);
    Series *series = reader_add_series(reader, parts[0]);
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
    return reader_add_values(reader, series, rest, 1);
}

bool observations_parse(Observations *observations, const char *name, const char *bytes,
                        size_t length, Error *error)
{
    if (text_is_utf16(bytes, length))
        return error_set(error, "%s: " ERROR_UTF16, name);
    if (memchr(bytes, '\0', length))
        return error_set(error, "%s: not a text file: it holds NUL bytes", name);
    LineReader reader = {.observations = observations,
                         .error = error,
                         .file = name,
                         .rest = span_without_bom((TextSpan){bytes, bytes + length}),
                         .separator = BLANKS};
    if (!reader_next(&reader))
        return error_set(error, "%s: no observations: the input is empty", name);
    if (!begins_with_label(reader.line))
        return plain_read(&reader);
    do {
        if (!read_observation_line(&reader))
            return false;
    } while (reader_next(&reader));
    return true;
}
