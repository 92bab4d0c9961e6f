/*
 * The second half of the calls shows what is usual. Warm-up is the beginning in which most calls
 * are not that. Counts are exact, so a small step in them is real; a shared host changes times by
 * half on its own, so there only a larger step is believed.
 */
#include "bench/run/warm_up.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_CALLS = 4, MANY_CALLS = 32 };

static const struct {
    double step;  /* a share of the usual cost, beyond which a call is unusual */
    double drift; /* likewise, from one quarter of the calls to the next */
    double slack; /* for each call; the first few are short, and meet cold caches */
} limits[] = {[COST_NS] = {0.7, 0.15, 50000},
              [COST_INSTRUCTIONS] = {0.02, 0.01, 50},
              [COST_BYTES] = {0.02, 0.01, 256}};

/* Sorted. The caller frees them. */
static double *costs_of(const CallCost *calls, size_t count, const CallCost *fixed, CostKind kind)
{
    double *costs = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        costs[i] = cost_per_operation(&calls[i], fixed, kind);
    stats_sort(costs, count);
    return costs;
}

static void mark_unusual(const CallCost *calls, size_t count, const CallCost *fixed, CostKind kind,
                         bool *unusual)
{
    size_t late = count - count / 2;
    double *costs = costs_of(calls + count / 2, late, fixed, kind);
    double usual = stats_median(costs, late);
    double reach = 5 * stats_mad(costs, late) + limits[kind].step * fabs(usual);
    free(costs);
    for (size_t i = 0; i < count; i++)
        unusual[i] |= fabs(cost_per_operation(&calls[i], fixed, kind) - usual) >
                      reach + limits[kind].slack / calls[i].n;
}

/* Whether the cost is still on its way in the last quarter. Times must have moved twice. */
static bool drifts(const CallCost *calls, size_t count, const CallCost *fixed, CostKind kind)
{
    size_t length = count / 4;
    double *quarters[3], medians[3];
    for (size_t i = 0; i < 3; i++) {
        quarters[i] = costs_of(calls + count - (3 - i) * length, length, fixed, kind);
        medians[i] = stats_median(quarters[i], length);
    }
    double earlier = medians[1] - medians[0], last = medians[2] - medians[1];
    double least =
        limits[kind].drift * fmin(medians[1], medians[2]) + limits[kind].slack / calls[count - 1].n;
    bool goes_on = earlier * last > 0 && fabs(earlier) > least;
    bool is_sure = count >= MANY_CALLS
                       ? stats_rank_test(quarters[1], length, quarters[2], length) < 0.001
                       : goes_on;
    for (size_t i = 0; i < 3; i++)
        free(quarters[i]);
    return fabs(last) > least && is_sure && (goes_on || kind != COST_NS);
}

WarmUp warm_up_find(const CallCost *calls, size_t count, const CallCost *fixed)
{
    WarmUp warm_up = {.settled = true};
    if (count < FEWEST_CALLS)
        return warm_up;
    bool *unusual = NEW_ARRAY(bool, count);
    for (CostKind kind = 0; kind < COUNT_OF(limits); kind++) {
        mark_unusual(calls, count, fixed, kind, unusual);
        warm_up.settled &= !drifts(calls, count, fixed, kind);
    }
    ptrdiff_t lead = 0, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        lead += unusual[i] ? 1 : -1;
        if (lead > greatest) {
            greatest = lead;
            warm_up.calls = i + 1;
        }
    }
    free(unusual);
    warm_up.settled &= warm_up.calls <= count / 2;
    return warm_up;
}
