#include "bench/series.h"

#include "report/document.h"

enum { MOST_SAVED = 100000 };

void series_save(json_t *document, const SavedSeries *series)
{
    if (!json_object_get(document, "series"))
        json_object_set_new(document, "series", json_array());
    json_t *saved = json_object(), *values = json_array();
    size_t stride = (series->count + MOST_SAVED - 1) / MOST_SAVED;
    for (size_t i = 0; i < series->count; i += stride)
        json_array_append_new(values, document_number(series->values[i]));
    document_set_text(saved, "name", series->name);
    document_set_text(saved, "unit", series->unit);
    document_set_text(saved, "better", series->higher_is_better ? "higher" : "lower");
    document_set_number(saved, "count", (double)series->count);
    document_set_number(saved, "resolution", series->resolution);
    json_object_set_new(saved, "values", values);
    json_array_append_new(json_object_get(document, "series"), saved);
}
