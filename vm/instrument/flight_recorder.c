#include "instrument/parts.h"

#include "exec/position.h"

#include <math.h>

enum { MOST_MOMENTS = 1 << 18, LEAST_STEP_NS = 2, HEAP_INTERVAL_NS = 100000 };

static double now_ns(const Instrument *instrument)
{
    return (double)(instrument->vm->probe.stamp - instrument->threads.since);
}

static size_t oldest(const Timeline *ring)
{
    return ring->forgotten % MOST_MOMENTS;
}

/* Readers need an order, so no two moments share an instant. */
static Moment *add(Instrument *instrument, Moment moment)
{
    Timeline *ring = &instrument->flight_recorder.ring;
    moment.ns = ring->end_ns = fmax(now_ns(instrument), ring->end_ns + LEAST_STEP_NS);
    if (ring->moments.count < MOST_MOMENTS) {
        VEC_PUSH(&ring->moments, moment);
        return &VEC_LAST(&ring->moments);
    }
    Moment *place = &ring->moments.at[oldest(ring)];
    ring->forgotten++;
    *place = moment;
    return place;
}

void flight_add(Instrument *instrument, MomentKind kind, const Thread *thread, const Thread *other)
{
    const CodeMap *map = &instrument->code_map;
    CodeAddress place = position_now(instrument->vm);
    if (kind == MOMENT_BLOCK && thread != instrument->vm->current)
        position_thread_stack(instrument->vm, thread, &place, 1);
    add(instrument, (Moment){.kind = kind,
                             .thread = thread->id,
                             .other = other ? other->id : 0,
                             .place = code_map_instruction(map, place),
                             .entry = code_map_instruction(map, thread->entry)});
}

void flight_add_collector_step(Instrument *instrument, uint64_t began)
{
    double before_ns = instrument->flight_recorder.ring.end_ns;
    double ns = (double)(instrument->vm->probe.stamp - began);
    Moment *moment = add(instrument, (Moment){.kind = MOMENT_COLLECTOR});
    moment->other = (uint32_t)fmin(fmin(ns, moment->ns - before_ns), UINT32_MAX);
}

/* Not too often, lest these readings crowd the threads out. */
void flight_add_heap(Instrument *instrument)
{
    FlightRecorder *recorder = &instrument->flight_recorder;
    uint32_t bytes = (uint32_t)instrument->vm->heap.bytes_in_use;
    if (recorder->heap_bytes > 0 && (bytes == recorder->heap_bytes ||
                                     now_ns(instrument) < recorder->heap_ns + HEAP_INTERVAL_NS))
        return;
    recorder->heap_bytes = bytes;
    recorder->heap_ns = add(instrument, (Moment){.kind = MOMENT_HEAP, .other = bytes})->ns;
}

Timeline flight_take(const FlightRecorder *recorder, double end_ns)
{
    const Timeline *ring = &recorder->ring;
    Timeline copy = {.forgotten = ring->forgotten,
                     .end_ns = fmax(end_ns, ring->end_ns + LEAST_STEP_NS)};
    for (size_t i = 0; i < ring->moments.count; i++)
        VEC_PUSH(&copy.moments, ring->moments.at[(oldest(ring) + i) % MOST_MOMENTS]);
    return copy;
}
