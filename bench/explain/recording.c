#include "bench/explain/recording.h"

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

void recording_init(Recording *recording, RecordingLimits limits, double resolution_ns)
{
    *recording = (Recording){
        .limits = limits,
        .resolution_ns = resolution_ns,
        .times = NEW_ARRAY(Timing, limits.times),
        .typical = NEW_ARRAY(Observation, KEPT_TYPICAL),
        .slow = NEW_ARRAY(Observation, limits.slow),
        .slow_heap = NEW_ARRAY(SlowEntry, limits.slow),
        .traces = NEW_ARRAY(Trace, KEPT_TRACES),
        .next_estimate = FIRST_ESTIMATE,
    };
}

void recording_free(Recording *recording)
{
    free(recording->times);
    free(recording->typical);
    free(recording->slow);
    free(recording->slow_heap);
    free(recording->traces);
}

double recording_deviation(const Recording *recording, const double *sorted, size_t count)
{
    return MAD_TO_STDDEV * fmax(stats_mad(sorted, count), recording->resolution_ns);
}

static void estimate(Recording *recording)
{
    double sample[ESTIMATE_SAMPLE];
    for (size_t i = 0; i < ESTIMATE_SAMPLE; i++)
        sample[i] =
            recording->times[random_below(&recording->random, (uint32_t)recording->time_count)].ns;
    stats_sort(sample, ESTIMATE_SAMPLE);
    recording->median_ns = stats_median(sample, ESTIMATE_SAMPLE);
    recording->deviation_ns = recording_deviation(recording, sample, ESTIMATE_SAMPLE);
    recording->next_estimate += recording->next_estimate / 4;
}

/* The place of the newest in a uniform sample with room for `room`; `room` if it has none. */
static size_t sample_slot(Recording *recording, size_t room)
{
    uint64_t seen = recording->all.count;
    uint64_t slot = seen <= room ? seen - 1 : random_next(&recording->random) % seen;
    return slot < room ? slot : room;
}

/* How much the observation matters among the slow; 0 if it is not one of them. */
static double size_of(const Recording *recording, double ns)
{
    double excess = ns - recording->median_ns;
    if (excess > OUTLIER_DEVIATIONS * recording->deviation_ns)
        return excess;
    bool is_early = recording->all.count <= recording->limits.slow / 4;
    if (is_early || excess > DOUBTFUL_DEVIATIONS * recording->deviation_ns)
        return fmax(excess, 1) * DOUBTFUL_DISCOUNT;
    return 0;
}

static double draw_priority(Recording *recording, double size)
{
    double uniform = (double)((random_next(&recording->random) >> 11) + 1) * 0x1p-53;
    double priority = size / uniform;
    if (recording->slow_count < recording->limits.slow ||
        priority > recording->slow_heap[0].priority)
        return priority;
    recording->cutoff = fmax(recording->cutoff, priority);
    return 0;
}

Ticket recording_count(Recording *recording, uint64_t index, double ns)
{
    stats_add(&recording->all, ns);
    Ticket ticket = {.slow.size = size_of(recording, ns),
                     .typical_slot = sample_slot(recording, KEPT_TYPICAL)};
    if (ticket.slow.size > 0)
        ticket.slow.priority = draw_priority(recording, ticket.slow.size);
    ticket.wanted = ticket.slow.priority > 0 || ticket.typical_slot < KEPT_TYPICAL;

    size_t slot = sample_slot(recording, recording->limits.times);
    if (slot < recording->limits.times)
        recording->times[slot] = (Timing){ns, index, ticket.slow.size > 0};
    if (slot == recording->time_count && slot < recording->limits.times)
        recording->time_count++;
    if (recording->all.count == recording->next_estimate)
        estimate(recording);
    return ticket;
}

static void heap_push(Recording *recording, SlowEntry entry)
{
    SlowEntry *heap = recording->slow_heap;
    size_t at = recording->slow_count++;
    for (; at > 0 && heap[(at - 1) / 2].priority > entry.priority; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static void heap_replace_least(Recording *recording, SlowEntry entry)
{
    SlowEntry *heap = recording->slow_heap;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < recording->slow_count; at = child) {
        if (child + 1 < recording->slow_count && heap[child + 1].priority < heap[child].priority)
            child++;
        if (heap[child].priority >= entry.priority)
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void keep_slow(Recording *recording, SlowEntry entry, const Observation *observation)
{
    if (recording->slow_count < recording->limits.slow) {
        entry.slot = recording->slow_count;
        heap_push(recording, entry);
    } else {
        entry.slot = recording->slow_heap[0].slot;
        recording->cutoff = fmax(recording->cutoff, recording->slow_heap[0].priority);
        heap_replace_least(recording, entry);
    }
    recording->slow[entry.slot] = *observation;
}

static Trace *shortest_trace(const Recording *recording)
{
    Trace *shortest = recording->traces;
    for (size_t i = 1; i < recording->trace_count; i++)
        if (recording->traces[i].ns < shortest->ns)
            shortest = &recording->traces[i];
    return shortest;
}

static void keep_trace(Recording *recording, const Account *account)
{
    Trace *trace = recording->trace_count < KEPT_TRACES
                       ? &recording->traces[recording->trace_count++]
                       : shortest_trace(recording);
    trace->index = account->observation.index;
    trace->ns = account->observation.ns;
    trace->stretch_count = account->stretch_count;
    trace->overflowed = account->stretches_overflowed;
    memcpy(trace->stretches, account->stretches, account->stretch_count * sizeof(Stretch));
    if (recording->trace_count == KEPT_TRACES)
        recording->trace_least_ns = shortest_trace(recording)->ns;
}

void recording_keep(Recording *recording, const Ticket *ticket, const Account *account)
{
    if (ticket->typical_slot < KEPT_TYPICAL) {
        recording->typical[ticket->typical_slot] = account->observation;
        if (ticket->typical_slot == recording->typical_count)
            recording->typical_count++;
    }
    if (ticket->slow.priority > 0) {
        keep_slow(recording, ticket->slow, &account->observation);
        if (account->observation.ns > recording->trace_least_ns)
            keep_trace(recording, account);
    }
}

double recording_weight(const Recording *recording, const SlowEntry *entry)
{
    return fmax(1, recording->cutoff / entry->size);
}
