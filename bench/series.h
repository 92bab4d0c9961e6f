/*
 * What `bench compare` reads from a saved result. Beside its own fields, the JSON document of every
 * subcommand has
 *
 *     "series": [{"name": "addw fp,fp,fp", "unit": "ns", "better": "lower", "count": 15,
 *                 "resolution": 0.01, "values": [...]}]
 *
 * Series are matched by name. `values` are the repeated measurements in the order taken: single
 * observations (the suite, call), or one figure for each round (ops, sweep, noise).
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef struct SavedSeries {
    const char *name;
    const char *unit; /* "ns", "us", "ms" and "s" convert; any other must match */
    const double *values;
    size_t count;
    double resolution; /* in `unit`: a smaller difference means nothing; or 0 */
    bool higher_is_better;
} SavedSeries;

/*
 * Appends to the document's "series". Of more than 100,000 values it keeps every k-th, and adds the
 * "median", "mean" and "p99" of all. Returns the new object, which the document owns.
 */
json_t *series_save(json_t *document, const SavedSeries *series);
