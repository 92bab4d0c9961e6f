#include "bench/explain/store.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ESTIMATE_SAMPLE = 1024, FIRST_ESTIMATE = 256 };

/*
 * The final threshold is not known until the end, so observations somewhat below the estimated one
 * are examined too. They count for little, and so are the first to go when room runs out.
 */
#define DOUBTFUL_DEVIATIONS 2.0
#define DOUBTFUL_DISCOUNT 0.001

void store_init(ObservationStore *store, StoreLimits limits, double resolution_ns)
{
    *store = (ObservationStore){
        .limits = limits,
        .resolution_ns = resolution_ns,
        .times = NEW_ARRAY(ObservedTime, limits.times),
        .typical = NEW_ARRAY(Observation, KEPT_TYPICAL),
        .slow = NEW_ARRAY(Observation, limits.slow),
        .slow_heap = NEW_ARRAY(SlowEntry, limits.slow),
        .traces = NEW_ARRAY(Trace, KEPT_TRACES),
        .next_estimate = FIRST_ESTIMATE,
    };
}

void store_free(ObservationStore *store)
{
    free(store->times);
    free(store->typical);
    free(store->slow);
    free(store->slow_heap);
    free(store->traces);
}

double store_deviation(const ObservationStore *store, const double *sorted, size_t count)
{
    return MAD_TO_STDDEV * fmax(stats_mad(sorted, count), store->resolution_ns);
}

static void estimate(ObservationStore *store)
{
    double sample[ESTIMATE_SAMPLE];
    for (size_t i = 0; i < ESTIMATE_SAMPLE; i++)
        sample[i] = store->times[random_below(&store->random, (uint32_t)store->time_count)].ns;
    stats_sort(sample, ESTIMATE_SAMPLE);
    store->median_ns = stats_median(sample, ESTIMATE_SAMPLE);
    store->deviation_ns = store_deviation(store, sample, ESTIMATE_SAMPLE);
    store->next_estimate += store->next_estimate / 4;
}

/* The place of the newest in a uniform sample with room for `room`; `room` if it has none. */
static size_t sample_slot(ObservationStore *store, size_t room)
{
    uint64_t seen = store->all.count;
    uint64_t slot = seen <= room ? seen - 1 : random_next(&store->random) % seen;
    return slot < room ? slot : room;
}

/* How much the observation matters among the slow; 0 if it is not one of them. */
static double size_of(const ObservationStore *store, double ns)
{
    double excess = ns - store->median_ns;
    if (excess > OUTLIER_DEVIATIONS * store->deviation_ns)
        return excess;
    bool is_early = store->all.count <= store->limits.slow / 4;
    if (is_early || excess > DOUBTFUL_DEVIATIONS * store->deviation_ns)
        return fmax(excess, 1) * DOUBTFUL_DISCOUNT;
    return 0;
}

static double draw_priority(ObservationStore *store, double size)
{
    double uniform = (double)((random_next(&store->random) >> 11) + 1) * 0x1p-53;
    double priority = size / uniform;
    if (store->slow_count < store->limits.slow || priority > store->slow_heap[0].priority)
        return priority;
    store->cutoff = fmax(store->cutoff, priority);
    return 0;
}

Ticket store_count(ObservationStore *store, uint64_t index, double ns)
{
    stats_add(&store->all, ns);
    Ticket ticket = {.slow.size = size_of(store, ns),
                     .typical_slot = sample_slot(store, KEPT_TYPICAL)};
    if (ticket.slow.size > 0)
        ticket.slow.priority = draw_priority(store, ticket.slow.size);
    ticket.wanted = ticket.slow.priority > 0 || ticket.typical_slot < KEPT_TYPICAL;

    size_t slot = sample_slot(store, store->limits.times);
    if (slot < store->limits.times)
        store->times[slot] = (ObservedTime){ns, index, ticket.slow.size > 0};
    if (slot == store->time_count && slot < store->limits.times)
        store->time_count++;
    if (store->all.count == store->next_estimate)
        estimate(store);
    return ticket;
}

static void heap_push(ObservationStore *store, SlowEntry entry)
{
    SlowEntry *heap = store->slow_heap;
    size_t at = store->slow_count++;
    for (; at > 0 && heap[(at - 1) / 2].priority > entry.priority; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static void heap_replace_least(ObservationStore *store, SlowEntry entry)
{
    SlowEntry *heap = store->slow_heap;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < store->slow_count; at = child) {
        if (child + 1 < store->slow_count && heap[child + 1].priority < heap[child].priority)
            child++;
        if (heap[child].priority >= entry.priority)
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void keep_slow(ObservationStore *store, SlowEntry entry, const Observation *observation)
{
    if (store->slow_count < store->limits.slow) {
        entry.slot = store->slow_count;
        heap_push(store, entry);
    } else {
        entry.slot = store->slow_heap[0].slot;
        store->cutoff = fmax(store->cutoff, store->slow_heap[0].priority);
        heap_replace_least(store, entry);
    }
    store->slow[entry.slot] = *observation;
}

static Trace *shortest_trace(const ObservationStore *store)
{
    Trace *shortest = store->traces;
    for (size_t i = 1; i < store->trace_count; i++)
        if (store->traces[i].ns < shortest->ns)
            shortest = &store->traces[i];
    return shortest;
}

static void keep_trace(ObservationStore *store, const Account *account)
{
    Trace *trace = store->trace_count < KEPT_TRACES ? &store->traces[store->trace_count++]
                                                    : shortest_trace(store);
    trace->index = account->observation.index;
    trace->ns = account->observation.ns;
    trace->stretch_count = account->stretch_count;
    trace->overflowed = account->stretches_overflowed;
    memcpy(trace->stretches, account->stretches, account->stretch_count * sizeof(Stretch));
    if (store->trace_count == KEPT_TRACES)
        store->trace_least_ns = shortest_trace(store)->ns;
}

void store_keep(ObservationStore *store, const Ticket *ticket, const Account *account)
{
    if (ticket->typical_slot < KEPT_TYPICAL) {
        store->typical[ticket->typical_slot] = account->observation;
        if (ticket->typical_slot == store->typical_count)
            store->typical_count++;
    }
    if (ticket->slow.priority > 0) {
        keep_slow(store, ticket->slow, &account->observation);
        if (account->observation.ns > store->trace_least_ns)
            keep_trace(store, account);
    }
}

double store_weight(const ObservationStore *store, const SlowEntry *entry)
{
    return fmax(1, store->cutoff / entry->size);
}
