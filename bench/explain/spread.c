/* The distribution of the observations, with and without the time that some causes added. */
#include "bench/explain/analysis.h"

#include <math.h>

typedef struct Weighted {
    double ns, weight;
} Weighted;

static int by_time(const void *a, const void *b)
{
    const Weighted *x = a, *y = b;
    return COMPARE(x->ns, y->ns);
}

static Weighted *relieved_outliers(const Analysis *analysis, unsigned without)
{
    Weighted *values = NEW_ARRAY(Weighted, analysis->outliers.count + 1), *next = values;
    VEC_EACH (outlier, &analysis->outliers) {
        *next = (Weighted){outlier->ns, outlier->weight};
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (without & CAUSE_BIT(cause))
                next->ns -= outlier->parts[cause];
        next++;
    }
    qsort(values, analysis->outliers.count, sizeof *values, by_time);
    return values;
}

/* A quantile is the least value by which that share of the weight is reached. */
static void pass(double *quantile, double share, const Stats *so_far, double total)
{
    if (isnan(*quantile) && so_far->weight >= share * total * (1 - 1e-12))
        *quantile = so_far->max;
}

Spread analysis_spread(const Analysis *analysis, unsigned without)
{
    const double *usual = analysis->sorted, *usual_end = usual + analysis->store->time_count;
    while (analysis->enough && usual_end[-1] > analysis->threshold_ns)
        usual_end--;
    double total = (double)analysis->store->all.count;
    double usual_weight = fmax(total - analysis->outlier_count, 1) / (double)(usual_end - usual);

    Weighted *outliers = relieved_outliers(analysis, without);
    const Weighted *outlier = outliers, *outlier_end = outliers + analysis->outliers.count;
    Spread spread = {.median = NAN, .p99 = NAN, .p999 = NAN};
    Stats stats = {0};
    while (usual < usual_end || outlier < outlier_end) {
        if (outlier == outlier_end || (usual < usual_end && *usual <= outlier->ns))
            stats_add_weighted(&stats, *usual++, usual_weight);
        else {
            stats_add_weighted(&stats, outlier->ns, outlier->weight);
            outlier++;
        }
        pass(&spread.median, 0.5, &stats, total);
        pass(&spread.p99, 0.99, &stats, total);
        pass(&spread.p999, 0.999, &stats, total);
    }
    free(outliers);
    if (without == 0) {
        stats = analysis->store->all;
        spread.median = analysis->median_ns;
    }
    spread.mean = stats.mean;
    spread.max = stats.max;
    spread.stddev = stats_stddev(&stats);
    return spread;
}
