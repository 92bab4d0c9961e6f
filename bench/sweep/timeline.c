#include "bench/sweep/timeline.h"

#include <math.h>

static Checkpoint join(Checkpoint a, Checkpoint b)
{
    return (Checkpoint){a.least_bytes < b.least_bytes ? a.least_bytes : b.least_bytes,
                        a.most_bytes > b.most_bytes ? a.most_bytes : b.most_bytes,
                        a.most_held_bytes > b.most_held_bytes ? a.most_held_bytes
                                                              : b.most_held_bytes,
                        a.has_steps || b.has_steps};
}

/* For the request that is about to be added. When checkpoints run out, they are joined in twos. */
static void note_heap(ServiceLog *timeline, HeapReading heap)
{
    size_t request = timeline->requests.count;
    if (request == 0) {
        timeline->stride = 1;
        timeline->last = heap;
    } else if (request == CHECKPOINTS * timeline->stride) {
        for (size_t i = 0; i < CHECKPOINTS / 2; i++)
            timeline->checkpoints[i] =
                join(timeline->checkpoints[2 * i], timeline->checkpoints[2 * i + 1]);
        timeline->stride *= 2;
    }
    Checkpoint now = {heap.bytes, heap.bytes, heap.held_bytes, heap.steps > timeline->last.steps};
    Checkpoint *checkpoint = &timeline->checkpoints[request / timeline->stride];
    *checkpoint = request % timeline->stride ? join(*checkpoint, now) : now;
    if (heap.cycles > timeline->last.cycles)
        VEC_PUSH(&timeline->cycle_ends, (CycleEnd){request + 1, heap.bytes});
    timeline->last = heap;
}

static void add_pause(ServiceLog *timeline, double ns)
{
    VEC_PUSH(&timeline->pauses, (PauseSpan){timeline->busy_ns, ns});
    timeline->busy_ns += ns;
}

/*
 * Lays the pauses within a span onto busy time. Where in it the thread was off the CPU is not
 * known: in the longest pause, if that is about long enough, and else in the time between them.
 */
static void add_span(ServiceLog *timeline, PauseSpan span, double away_ns, const PauseSpan *pauses,
                     size_t count)
{
    double running_ns = span.ns, end_ns = timeline->busy_ns + span.ns - away_ns;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        running_ns -= pauses[i].ns;
        longest = pauses[i].ns > pauses[longest].ns ? i : longest;
    }
    double in_pause_ns =
        count > 0 && 4 * pauses[longest].ns > away_ns ? fmin(away_ns, pauses[longest].ns) : 0;
    double scale = running_ns > 0 ? fmax(1 - (away_ns - in_pause_ns) / running_ns, 0) : 0;
    for (size_t i = 0; i < count; i++) {
        timeline->busy_ns += fmax(pauses[i].start_ns - span.start_ns, 0) * scale;
        add_pause(timeline, pauses[i].ns - (i == longest ? in_pause_ns : 0));
        span.start_ns = pauses[i].start_ns + pauses[i].ns;
    }
    timeline->busy_ns = fmax(timeline->busy_ns, end_ns);
}

void timeline_add(ServiceLog *timeline, ObservedSpan observed, const PauseSpan *pauses,
                  size_t pause_count, HeapReading heap)
{
    if (timeline->requests.count == TIMELINE_LIMIT || timeline->pauses.count >= TIMELINE_LIMIT)
        return;
    note_heap(timeline, heap);
    double busy_ns = timeline->busy_ns, away_ns = observed.away_ns;
    double end_ns = observed.start_ns + observed.ns;
    double start_ns = fmin(fmax(observed.start_ns, timeline->last_end_ns), end_ns);
    /* A request that arrives during a pause waits for it. Those of the set-up delay nobody. */
    size_t before = 0;
    for (; before < pause_count && pauses[before].start_ns < start_ns; before++)
        if (timeline->requests.count > 0)
            add_pause(timeline, pauses[before].ns);
    double held_up_ns = timeline->busy_ns - busy_ns;
    add_span(timeline, (PauseSpan){start_ns, end_ns - start_ns}, fmin(away_ns, end_ns - start_ns),
             pause_count > 0 ? pauses + before : NULL, pause_count - before);
    VEC_PUSH(&timeline->requests,
             (ServedRequest){(float)(held_up_ns + fmax(observed.ns - away_ns, 0)),
                             (float)(timeline->busy_ns - busy_ns)});
    timeline->last_end_ns = fmax(timeline->last_end_ns, end_ns);
}

size_t timeline_checkpoint_count(const ServiceLog *timeline)
{
    return (timeline->requests.count + timeline->stride - 1) / timeline->stride;
}

void timeline_free(ServiceLog *timeline)
{
    VEC_FREE(&timeline->requests);
    VEC_FREE(&timeline->pauses);
    VEC_FREE(&timeline->cycle_ends);
    *timeline = (ServiceLog){0};
}
