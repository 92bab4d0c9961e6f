/* A saved result as `bench compare` sees it: series, from JSON or from observation lines. */
#pragma once

#include "bench/plot/observations.h"

#include <jansson.h>

typedef struct SavedResult {
    const char *name;          /* of the file */
    Observations observations; /* a name stands once for each run that the file holds */
    json_t *document;          /* the first, if it was JSON; else NULL */
} SavedResult;

/* Whether it succeeds or not, end with result_free. */
bool result_parse(SavedResult *result, const char *name, const char *bytes, size_t length,
                  Error *error);
bool result_read(SavedResult *result, const char *path, Error *error);
void result_free(SavedResult *result);

/* A field of the JSON header, or NULL. */
const char *result_setting(const SavedResult *result, const char *key);
