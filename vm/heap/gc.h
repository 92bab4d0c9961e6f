/* The incremental collector of cycles. */
#pragma once

#include "heap/heap.h"

void gc_safe_point_slowly(Heap *heap);

/* Call where every live object can be reached from a root; begins a cycle if one is due. */
static inline void gc_safe_point(Heap *heap)
{
    if (UNLIKELY(heap->safe_point_wanted))
        gc_safe_point_slowly(heap);
}

/* A safe point between quanta, with whatever step the policy asks for there. */
void gc_after_quantum(Heap *heap);
/*
 * At a safe point, collects until `epochs` cycles have ended or the clock passes `deadline_ns`
 * (CLOCK_MONOTONIC), but for at least one step, all as one pause. Returns how many cycles ended.
 * With collection off or disabled it does nothing, and returns `epochs`.
 */
uint32_t gc_run_idle(Heap *heap, uint32_t epochs, uint64_t deadline_ns);
/* At a safe point, frees all garbage now, unless collection is off. Says whether it freed any. */
bool gc_collect_all(Heap *heap);
/* $Bench's disablegc and enablegc. */
void gc_set_enabled(Heap *heap, bool enabled);
/* At a safe point, one step, whatever the policy; begins a cycle if none is under way. */
void gc_step(Heap *heap, uint32_t budget);
