/* A heap without a machine, and a listener that adds up what it announces. */
#pragma once

#include "heap/array.h"
#include "heap/gc.h"
#include "heap/statistics.h"
#include "tests/unit.h"

/* It lies in the heap's prefix. */
typedef struct Fixture {
    Listener listener;
    uint64_t counts[EVENT_KIND_COUNT], amounts[EVENT_KIND_COUNT];
    uint64_t longest_step;
    uint32_t finalised;
    ClockScript script;
    Clock clock;
    Probe probe;
} Fixture;

static inline Fixture *fixture_of(Heap *heap)
{
    return (Fixture *)heap - 1;
}

static inline void fixture_notice(Listener *listener, const Event *event)
{
    Fixture *fixture = CONTAINER_OF(listener, Fixture, listener);
    fixture->counts[event->kind]++;
    fixture->amounts[event->kind] += event->amount;
    if (event->kind == EVENT_GC_END && event->amount > fixture->longest_step)
        fixture->longest_step = event->amount;
}

#define EACH_OBJECT (EVENT_BIT(EVENT_ALLOCATE) | EVENT_BIT(EVENT_FREE))

/* Each reading of its clock is a microsecond after the last. */
static inline Heap *fixture_open(const char *gc, uint64_t limit, bool watch_each_object)
{
    Error error;
    GcSettings settings = gc_default_settings();
    assert_true(gc_parse_settings(&settings, gc, &error));
    Heap *heap = heap_open(sizeof(Fixture), limit, &settings, &error);
    if (!heap)
        abort();
    Fixture *fixture = fixture_of(heap);
    fixture->script.step = 1000;
    clock_open_script(&fixture->clock, &fixture->script);
    heap_attach(heap, &fixture->probe, &fixture->clock);
    fixture->listener = (Listener){watch_each_object ? ~0U : ~EACH_OBJECT, fixture_notice, NULL};
    probe_listen(&fixture->probe, &fixture->listener);
    return heap;
}

static inline uint64_t live_bytes(Heap *heap)
{
    return heap_statistics(heap).live_bytes;
}

static inline Ptr *slots_of(Heap *heap, Ptr object)
{
    bool is_array = heap_type_of(heap, object) == TYPE_ARRAY;
    return HEAP_AT(heap, Ptr, is_array ? array_at(heap, object)->data : object);
}
