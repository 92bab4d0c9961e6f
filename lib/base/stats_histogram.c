#include "base/stats_histogram.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

enum { OCTAVE = 1 << HISTOGRAM_OCTAVE_BITS };

static unsigned bucket_shift(unsigned bucket)
{
    return bucket < OCTAVE ? 0 : bucket / OCTAVE - 1;
}

uint64_t histogram_bucket_low(unsigned bucket)
{
    unsigned shift = bucket_shift(bucket);
    return (uint64_t)(bucket - shift * OCTAVE) << shift;
}

uint64_t histogram_bucket_high(unsigned bucket)
{
    return histogram_bucket_low(bucket) + ((UINT64_C(1) << bucket_shift(bucket)) - 1);
}

void histogram_widen(Histogram *histogram, unsigned bucket)
{
    unsigned first = bucket / OCTAVE * OCTAVE, end = first + OCTAVE;
    if (histogram->count > 0 && bucket < histogram->first)
        end = histogram->first + histogram->count;
    else if (histogram->count > 0)
        first = histogram->first;
    double *weights = NEW_ARRAY(double, end - first);
    if (histogram->count > 0)
        memcpy(weights + (histogram->first - first), histogram->weights,
               histogram->count * sizeof *weights);
    free(histogram->weights);
    *histogram = (Histogram){weights, (uint16_t)first, (uint16_t)(end - first)};
}

double histogram_weight(const Histogram *histogram)
{
    double weight = 0;
    for (unsigned i = 0; i < histogram->count; i++)
        weight += histogram->weights[i];
    return weight;
}

double histogram_quantile(const Histogram *histogram, double fraction)
{
    double wanted = fraction * histogram_weight(histogram), reached = 0;
    unsigned bucket = 0;
    for (unsigned i = 0; i < histogram->count; i++) {
        if (histogram->weights[i] <= 0)
            continue;
        bucket = histogram->first + i;
        reached += histogram->weights[i];
        if (reached >= wanted)
            break;
    }
    return ((double)histogram_bucket_low(bucket) + (double)histogram_bucket_high(bucket)) / 2;
}

void histogram_free(Histogram *histogram)
{
    free(histogram->weights);
    *histogram = (Histogram){0};
}
