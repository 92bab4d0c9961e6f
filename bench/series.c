#include "bench/series.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "report/document.h"

#include <string.h>

enum { MOST_SAVED = 100000 };

/* Every k-th value would miss rare stalls, so these are of all values. */
static void save_statistics(json_t *saved, const SavedSeries *series)
{
    double *sorted = NEW_ARRAY(double, series->count);
    memcpy(sorted, series->values, series->count * sizeof *sorted);
    stats_sort(sorted, series->count);
    document_set_number(saved, "median", stats_median(sorted, series->count));
    document_set_number(saved, "mean", stats_of(sorted, series->count).mean);
    document_set_number(saved, "p99", stats_quantile(sorted, series->count, 0.99));
    free(sorted);
}

json_t *series_save(json_t *document, const SavedSeries *series)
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
    if (stride > 1)
        save_statistics(saved, series);
    json_object_set_new(saved, "values", values);
    json_array_append_new(json_object_get(document, "series"), saved);
    return saved;
}
