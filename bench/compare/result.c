#include "bench/compare/result.h"

#include "base/file.h"
#include "bench/plot/fields.h"
#include "report/document.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const char *result_setting(const Result *result, const char *key)
{
    return json_string_value(json_object_get(result->document, key));
}

static bool add_saved_series(Result *result, const json_t *saved, Error *error)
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
    series->unit = unit;
    series->resolution = json_number_value(json_object_get(saved, "resolution"));
    series->higher_is_better = better && strcmp(better, "higher") == 0;
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *value = json_array_get(values, i);
        if (!json_is_number(value) || fabs(json_number_value(value)) > 1e100)
            return error_set(error, "value %zu of '%s' is not a number", i + 1, name);
        VEC_PUSH(&series->values, json_number_value(value));
    }
    return true;
}

static bool parse_json(Result *result, const char *bytes, size_t length, Error *error)
{
    enum { MOST_SERIES = 10000 };
    result->document = document_parse(result->name, bytes, length, NULL, 0, error);
    if (!result->document)
        return false;
    const char *format = result_setting(result, "format");
    const json_t *all = json_object_get(result->document, "series");
    if (json_array_size(all) > MOST_SERIES)
        return error_set(error, "%s: more than %d series", result->name, MOST_SERIES);
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!add_saved_series(result, json_array_get(all, i), error))
            return error_set(error, "%s: series %zu: %s", result->name, i + 1, error->text);
    return result->observations.series.count > 0 ||
           error_set(error, "%s: this %s file has no series to compare%s", result->name, format,
                     strstr(format, "cost") ? "; use 'cost diff' for profiles" : "");
}

bool result_parse(Result *result, const char *name, const char *bytes, size_t length, Error *error)
{
    *result = (Result){.name = name};
    Span text = span_without_bom((Span){bytes, bytes + length});
    while (text.at < text.end && isspace((uint8_t)*text.at))
        text.at++;
    if (text.at < text.end && *text.at == '{')
        return parse_json(result, bytes, length, error);
    return observations_parse(&result->observations, name, bytes, length, error);
}

bool result_read(Result *result, const char *path, Error *error)
{
    Buffer bytes = {0};
    *result = (Result){0};
    bool read =
        file_read_operand(path, OBSERVATIONS_MAX_BYTES, &bytes, error) &&
        result_parse(result, file_operand_name(path), buffer_text(&bytes), bytes.length, error);
    buffer_free(&bytes);
    return read;
}

void result_free(Result *result)
{
    observations_free(&result->observations);
    json_decref(result->document);
}
