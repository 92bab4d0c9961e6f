#include "bench/plot/outliers.h"

#include "base/stats.h"

OutlierLayer outliers_remove(double *values, double *places, size_t count)
{
    Stats stats = stats_of(values, count);
    /* A value at exactly two deviations stays, whichever way the arithmetic rounds. */
    double reach = 2 * stats_stddev(&stats) * (1 + 1e-12);
    OutlierLayer layer = {stats.mean - reach, stats.mean + reach, 0};
    if (reach == 0)
        return layer;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] >= layer.low && values[i] <= layer.high) {
            values[kept] = values[i];
            places[kept++] = places[i];
        }
    layer.removed = count - kept;
    return layer;
}
