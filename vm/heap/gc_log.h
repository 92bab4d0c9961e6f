/* A record of what the collector did, cycle by cycle. Times are ticks of the heap's clock. */
#pragma once

#include "heap/heap.h"

#include <stdio.h>

typedef struct GcCycle {
    GcCause begun_by;
    bool has_ended;
    uint64_t start, end;
    uint64_t steps, paused, longest_step;
    uint64_t before_bytes, freed_bytes, after_bytes; /* in objects */
    uint64_t peak_heap_bytes;                        /* in pages */
} GcCycle;

typedef struct GcPause {
    uint64_t start, end;
    GcCause cause;
} GcPause;

typedef struct GcLog {
    uint64_t origin;
    VEC(GcCycle) cycles;
    bool keeps_pauses; /* whoever sets it must empty `pauses` now and then */
    VEC(GcPause) pauses;
} GcLog;

/* Before the first allocation. A heap has at most one log. */
void gc_log_open(GcLog *log, Heap *heap);
void gc_log_close(GcLog *log, Heap *heap);
/* A row for each cycle. */
void gc_log_write_csv(const GcLog *log, Clock *clock, FILE *out);

/* "allocation", "quantum", "idle" or "request". */
const char *gc_cause_name(GcCause cause);

/* For the collector. A pause may hold the end of one cycle and the start of the next. */
void gc_log_begin_cycle(GcLog *log, const Heap *heap, uint64_t ticks);
void gc_log_step(GcLog *log, const Heap *heap, uint64_t from, uint64_t to);
