/* Where a run's steady state lies, whether its heap is still growing, and its figures there. */
#include "bench/sweep/timeline.h"

#include "base/macros.h"
#include "base/stats.h"

#include <math.h>

/* The warm-up takes at least the first share of the requests, and at most the second. */
#define LEAST_WARM_UP 0.1
#define MOST_WARM_UP 0.5
/* The heap is warm once it has come this near to its peak. */
#define NEARLY_PEAK 0.97
/* Rises, as shares of the heap: between cycles; from one to the next, always; and on the whole. */
#define RISE_WITHOUT_CYCLES 0.002
#define UNBROKEN_RISE 0.01
#define CLEAR_RISE 0.1

/* The pools count free blocks as in use, a page at a time. */
enum { SLACK_BYTES = 48 << 10 };

static uint64_t peak_held(const ServiceLog *timeline, size_t from, size_t to)
{
    uint64_t peak = 0;
    for (const Checkpoint *at = timeline->checkpoints + from; at < timeline->checkpoints + to; at++)
        peak = at->most_held_bytes > peak ? at->most_held_bytes : peak;
    return peak;
}

static double floor_bytes(const ServiceLog *timeline, size_t from, size_t to)
{
    double least = INFINITY;
    for (size_t i = from; i < to; i++)
        least = fmin(least, (double)timeline->checkpoints[i].least_bytes);
    return least;
}

/* In checkpoints. */
static size_t find_warm_up(const ServiceLog *timeline, size_t count)
{
    double warm_bytes = NEARLY_PEAK * (double)peak_held(timeline, 0, count);
    size_t warm = 0;
    while ((double)timeline->checkpoints[warm].most_held_bytes < warm_bytes)
        warm++;
    return (size_t)fmin(fmax((double)warm, LEAST_WARM_UP * (double)count),
                        MOST_WARM_UP * (double)count);
}

/* Garbage that piles up raises the floor, which freeing by counts always comes back to. */
static bool floor_rises(const ServiceLog *timeline, size_t from, size_t to)
{
    size_t middle = (from + to) / 2;
    return middle > from &&
           floor_bytes(timeline, middle, to) >
               floor_bytes(timeline, from, middle) * (1 + RISE_WITHOUT_CYCLES) + SLACK_BYTES;
}

/* Holds what the later cycles left against what the earlier ones did. */
static bool cycles_leave_more(const CycleEnd *ends, size_t count)
{
    Stats early = {0}, late = {0};
    for (size_t i = 0; i < count / 2; i++) {
        stats_add(&early, (double)ends[i].bytes);
        stats_add(&late, (double)ends[count - 1 - i].bytes);
    }
    double share = late.min > early.max ? UNBROKEN_RISE : CLEAR_RISE;
    return late.mean > early.mean * (1 + share) + SLACK_BYTES;
}

/* It spans whole cycles, since a part of one would give the collector too great or small a share.
 */
static SteadyState among_cycles(const ServiceLog *timeline, size_t warm, const CycleEnd *ends,
                                size_t end_count)
{
    size_t count = timeline_checkpoint_count(timeline), middle = (warm + count) / 2;
    SteadyState steady = {warm * timeline->stride, timeline->requests.count, HEAP_STEADY};
    if (3 * (ends[end_count - 1].requests - ends->requests) >= steady.end - steady.first)
        steady = (SteadyState){ends->requests, ends[end_count - 1].requests, HEAP_STEADY};
    if (peak_held(timeline, middle, count) > peak_held(timeline, 0, middle) &&
        cycles_leave_more(ends, end_count))
        steady.trend = HEAP_GROWING;
    return steady;
}

SteadyState steady_find(const ServiceLog *timeline, bool is_paced)
{
    size_t count = timeline_checkpoint_count(timeline), warm = find_warm_up(timeline, count);
    size_t early = 0;
    VEC_EACH (end, &timeline->cycle_ends)
        early += end->requests < warm * timeline->stride;
    if (timeline->cycle_ends.count >= early + 2)
        return among_cycles(timeline, warm, timeline->cycle_ends.at + early,
                            timeline->cycle_ends.count - early);

    /* A paced cycle may be left over from the set-up, in a program that then makes no garbage. */
    size_t calm = count;
    while (calm > warm && !(is_paced && timeline->checkpoints[calm - 1].has_steps))
        calm--;
    bool is_calm = (double)calm <= MOST_WARM_UP * (double)count;
    SteadyState steady = {(is_calm ? calm : warm) * timeline->stride, timeline->requests.count,
                          HEAP_STEADY};
    if (!is_calm || floor_rises(timeline, calm, count))
        steady.trend = is_paced ? HEAP_UNSETTLED : HEAP_GROWING;
    return steady;
}

static double service_ns(const ServiceLog *timeline, size_t first, size_t end)
{
    double ns = 0;
    for (size_t i = first; i < end; i++)
        ns += timeline->requests.at[i].service_ns;
    return ns;
}

double steady_capacity(const ServiceLog *timeline, SteadyState steady)
{
    return 1e9 * (double)(steady.end - steady.first) /
           fmax(service_ns(timeline, steady.first, steady.end), 1);
}

double steady_drift(const ServiceLog *timeline, SteadyState steady)
{
    size_t first = 0, end = 0;
    VEC_EACH (cycle, &timeline->cycle_ends) {
        first += cycle->requests < steady.first;
        end += cycle->requests <= steady.end;
    }
    SteadyState early = steady, late = steady;
    if (end - first > 2) {
        size_t cycles = (end - first - 1) / 2;
        early.end = timeline->cycle_ends.at[first + cycles].requests;
        late.first = timeline->cycle_ends.at[end - 1 - cycles].requests;
    } else if (end == first && steady.end - steady.first > 1)
        early.end = late.first = (steady.first + steady.end) / 2;
    return steady_capacity(timeline, late) / steady_capacity(timeline, early) - 1;
}

Latency steady_latency(const ServiceLog *timeline, SteadyState steady, double rate)
{
    size_t count = steady.end - steady.first;
    double *ns = NEW_ARRAY(double, count), wait_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const ServedRequest *request = &timeline->requests.at[steady.first + i];
        ns[i] = wait_ns + request->ns;
        wait_ns = fmax(wait_ns + request->service_ns - 1e9 / rate, 0);
    }
    Stats all = stats_of(ns, count);
    stats_sort(ns, count);
    Latency latency = {stats_median(ns, count), stats_quantile(ns, count, 0.99),
                       stats_quantile(ns, count, 0.999), all.max, stats_stddev(&all)};
    free(ns);
    return latency;
}

double utilisation_window_ns(size_t window)
{
    static const double steps[] = {1e3, 2e3, 5e3};
    size_t decade = window / COUNT_OF(steps);
    return steps[window % COUNT_OF(steps)] * pow(10, (double)decade);
}

/* Some window that holds the most begins with a pause. */
static double most_paused_ns(const PauseSpan *first, const PauseSpan *end, double window_ns)
{
    double most = 0, sum = 0;
    for (const PauseSpan *next = first; first < end; sum -= first++->ns) {
        double limit = first->start_ns + window_ns;
        for (; next < end && next->start_ns < limit; next++)
            sum += next->ns;
        most = fmax(most, sum - fmax(next[-1].start_ns + next[-1].ns - limit, 0));
    }
    return most;
}

void steady_utilisation(const ServiceLog *timeline, SteadyState steady,
                        float least[UTILISATION_WINDOWS])
{
    double from_ns = service_ns(timeline, 0, steady.first);
    double span_ns = service_ns(timeline, steady.first, steady.end);
    size_t first = 0, end = 0;
    VEC_EACH (pause, &timeline->pauses) {
        first += pause->start_ns < from_ns;
        end += pause->start_ns < from_ns + span_ns;
    }
    for (size_t i = 0; i < UTILISATION_WINDOWS; i++) {
        double window_ns = utilisation_window_ns(i);
        double paused_ns = end > first ? most_paused_ns(timeline->pauses.at + first,
                                                        timeline->pauses.at + end, window_ns)
                                       : 0;
        least[i] = window_ns > span_ns ? NAN : (float)fmax(1 - paused_ns / window_ns, 0);
    }
}
