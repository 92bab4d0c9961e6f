#include "bench/compare/result.h"

#include "base/file.h"
#include "bench/plot/fields.h"
#include "report/document.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const char *result_setting(const SavedResult *result, const char *key)
{
    return json_string_value(json_object_get(result->document, key));
}

static bool add_saved_series(SavedResult *result, const json_t *saved, Error *error)
{
    const char *name = json_string_value(json_object_get(saved, "name"));
    const char *unit = json_string_value(json_object_get(saved, "unit"));
    const char *better = json_string_value(json_object_get(saved, "better"));
    const json_t *values = json_object_get(saved, "values");
    if (!name || !unit || !json_is_array(values))
        return error_set(error, "it needs a name, a unit and values");
    if (json_array_size(values) == 0)
        return true;
    Series *series = observations_add(&result->observations, name, strlen(name));
    series->unit = arena_strdup(&result->observations.arena, unit);
    series->is_thinned = json_unpack((json_t *)saved, "{sFsFsF}", "median", &series->median, "mean",
                                     &series->mean, "p99", &series->p99) == 0;
    series->resolution = json_number_value(json_object_get(saved, "resolution"));
    series->instructions = json_number_value(json_object_get(saved, "instructions"));
    series->higher_is_better = better && strcmp(better, "higher") == 0;
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *value = json_array_get(values, i);
        if (!json_is_number(value) || fabs(json_number_value(value)) > 1e100)
            return error_set(error, "value %zu of '%s' is not a number", i + 1, name);
        VEC_PUSH(&series->values, json_number_value(value));
    }
    return true;
}

static bool add_document(SavedResult *result, const char *name, const json_t *document,
                         Error *error)
{
    enum { MOST_SERIES = 10000 };
    const char *format = json_string_value(json_object_get(document, "format"));
    const json_t *all = json_object_get(document, "series");
    if (strcmp(format, result_setting(result, "format")) != 0)
        return error_set(error, "%s: a %s result follows a %s result", name, format,
                         result_setting(result, "format"));
    if (result->observations.series.count + json_array_size(all) > MOST_SERIES)
        return error_set(error, "%s: more than %d series", name, MOST_SERIES);
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!add_saved_series(result, json_array_get(all, i), error))
            return error_set(error, "%s: series %zu: %s", name, i + 1, error->text);
    return true;
}

/* Up to the end of the first JSON value; or everything, for the parser to say what is wrong. */
static size_t first_document_length(TextSpan text)
{
    json_error_t end;
    TextSpan bare = span_without_bom(text);
    json_t *document =
        json_loadb(bare.at, span_length(bare), JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &end);
    size_t length = document ? (size_t)(bare.at - text.at + end.position) : span_length(text);
    json_decref(document);
    return length;
}

static TextSpan without_leading_space(TextSpan text)
{
    while (text.at < text.end && isspace((uint8_t)*text.at))
        text.at++;
    return text;
}

/* A file holds one document for each run that was appended to it. */
static bool parse_json(SavedResult *result, TextSpan text, Error *error)
{
    for (size_t run = 1; span_length(text) > 0; run++) {
        char *name = run > 1 ? xsprintf("%s (run %zu)", result->name, run) : xstrdup(result->name);
        size_t length = first_document_length(text);
        json_t *document = document_parse(name, text.at, length, NULL, 0, error);
        if (run == 1)
            result->document = json_incref(document);
        bool added = document && add_document(result, name, document, error);
        json_decref(document);
        free(name);
        if (!added)
            return false;
        text = without_leading_space((TextSpan){text.at + length, text.end});
    }
    const char *format = result_setting(result, "format");
    return result->observations.series.count > 0 ||
           error_set(error, "%s: this %s file has no series to compare%s", result->name, format,
                     strstr(format, "cost") ? "; use 'cost diff' for profiles" : "");
}

bool result_parse(SavedResult *result, const char *name, const char *bytes, size_t length,
                  Error *error)
{
    *result = (SavedResult){.name = name};
    TextSpan all = {bytes, bytes + length}, text = without_leading_space(span_without_bom(all));
    if (text.at < text.end && *text.at == '{')
        return parse_json(result, all, error);
    return observations_parse(&result->observations, name, bytes, length, error);
}

bool result_read(SavedResult *result, const char *path, Error *error)
{
    Buffer bytes = {0};
    *result = (SavedResult){0};
    bool read =
        file_read_operand(path, OBSERVATIONS_MAX_BYTES, &bytes, error) &&
        result_parse(result, file_operand_name(path), buffer_text(&bytes), bytes.length, error);
    buffer_free(&bytes);
    if (read)
        observations_warn(&result->observations, "bench compare", result->name);
    return read;
}

void result_free(SavedResult *result)
{
    observations_free(&result->observations);
    json_decref(result->document);
}
