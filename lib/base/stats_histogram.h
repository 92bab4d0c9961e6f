/* A histogram of weighted whole numbers, of bounded size. Values below 32 have a bucket each;
 * above, there are 16 buckets to an octave, so a percentile is within 3.2%. It stores only the
 * buckets from the lowest used to the highest. A zeroed one is empty. */
#pragma once

#include "base/macros.h"

#include <stddef.h>
#include <stdint.h>

enum { HISTOGRAM_OCTAVE_BITS = 4, HISTOGRAM_BUCKETS = 61 << HISTOGRAM_OCTAVE_BITS };

typedef struct Histogram {
    double *weights; /* weights[i] is that of bucket first + i */
    uint16_t first, count;
} Histogram;

static inline unsigned histogram_bucket(uint64_t value)
{
    unsigned top = 63U - (unsigned)__builtin_clzll(value | 1U << HISTOGRAM_OCTAVE_BITS);
    unsigned shift = top - HISTOGRAM_OCTAVE_BITS;
    return (shift << HISTOGRAM_OCTAVE_BITS) + (unsigned)(value >> shift);
}

/* The least and the greatest value that fall into a bucket. */
uint64_t histogram_bucket_low(unsigned bucket);
uint64_t histogram_bucket_high(unsigned bucket);

void histogram_widen(Histogram *histogram, unsigned bucket);

/* Allocates only when the value lies outside the octaves seen so far. */
static inline void histogram_add(Histogram *histogram, uint64_t value, double weight)
{
    unsigned bucket = histogram_bucket(value);
    if (UNLIKELY(bucket - histogram->first >= histogram->count))
        histogram_widen(histogram, bucket);
    histogram->weights[bucket - histogram->first] += weight;
}

double histogram_weight(const Histogram *histogram);
/* The middle of the first bucket by which `fraction` of the weight is reached; 0 if empty. */
double histogram_quantile(const Histogram *histogram, double fraction);
void histogram_free(Histogram *histogram);
