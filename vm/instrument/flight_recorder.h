/* Keeps the latest moments of a run. */
#pragma once

#include "exec/thread.h"
#include "profile/threads.h"

typedef struct Instrument Instrument;

typedef struct FlightRecorder {
    Timeline ring;       /* once it is full, `forgotten` says where its oldest moment is */
    uint32_t heap_bytes; /* as last noted */
    double heap_ns;
} FlightRecorder;

/* Each happens at the machine's stamp. `other` may be NULL. */
void flight_add(Instrument *instrument, MomentKind kind, const Thread *thread, const Thread *other);
void flight_add_collector_step(Instrument *instrument, uint64_t began);
void flight_add_heap(Instrument *instrument);

/* A copy, in order of time. */
Timeline flight_take(const FlightRecorder *recorder, double end_ns);
