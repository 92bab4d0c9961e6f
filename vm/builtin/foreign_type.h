/* The types of Limbo functions that can stand for C functions. */
#pragma once

#include "base/error.h"
#include "module/module.h"

enum { FOREIGN_ARGUMENT_LIMIT = 32, FOREIGN_SEARCH_LIMIT = 6 };

/* Those up to CROSS_BYTES can be arguments, and all but that one results. */
typedef enum Crossing {
    CROSS_INT,
    CROSS_REAL,
    CROSS_STRING,
    CROSS_BIG,
    CROSS_BYTE,
    CROSS_BYTES,
    CROSS_NOTHING,
} Crossing;

typedef struct ForeignType {
    Crossing arguments[FOREIGN_ARGUMENT_LIMIT], result;
    uint32_t count;
} ForeignType;

/*
 * From the import's text if it has one. A .dis file keeps only the digest, so then it tries every
 * type of up to FOREIGN_SEARCH_LIMIT arguments.
 */
bool foreign_type_of(const Import *import, ForeignType *type, Error *error);
