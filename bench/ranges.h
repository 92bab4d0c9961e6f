/* Lists of numbers such as "1,3-5,9-", for fields and for CPUs. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>

#define RANGE_OPEN UINT64_MAX

typedef struct NumberRange {
    uint64_t first, last; /* `last` is RANGE_OPEN for "9-" */
} NumberRange;

typedef VEC(NumberRange) NumberRanges;

/* No number may be below `least`, at which "-5" begins. Appends to `ranges`. */
bool ranges_parse(const char *text, uint64_t least, NumberRanges *ranges, Error *error);
bool ranges_hold(const NumberRanges *ranges, uint64_t number);
