/* Computing with the times of single executions. */
#pragma once

#include "profile/profile.h"

/*
 * Makes `into`, which describes `into_count` executions, describe `from_count` more. Its buckets
 * are written over, or new ones put in `arena`; if that is NULL, buckets are left out.
 */
void times_merge(Arena *arena, Times *into, uint64_t into_count, const Times *from,
                 uint64_t from_count);

/* The time that `fraction` of the executions stay within, to the width of a bucket. */
double times_percentile(const Times *times, double fraction);
