/*
 * One run as a server would see it: requests, each with the time for which it kept the server busy,
 * and the heap and the collector's pauses along the way. It works on numbers alone.
 *
 * Its time is busy time. That is the observations and the pauses between them, without whatever
 * else the program did between them, and without the time in which the OS ran something else.
 */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CHECKPOINTS = 256, TIMELINE_LIMIT = 1 << 24, UTILISATION_WINDOWS = 19 };

typedef struct ServedRequest {
    float ns;
    float service_ns; /* less, if it overlapped the one before */
} ServedRequest;

typedef struct PauseSpan {
    double start_ns, ns;
} PauseSpan;

typedef struct ObservedSpan {
    double start_ns, ns;
    double away_ns; /* in which the OS ran something else */
} ObservedSpan;

typedef struct HeapReading {
    uint64_t bytes, held_bytes; /* in objects, and in pages */
    uint64_t cycles, steps;     /* so far */
} HeapReading;

/* Of `stride` requests in a row. */
typedef struct Checkpoint {
    uint64_t least_bytes, most_bytes, most_held_bytes;
    bool has_steps;
} Checkpoint;

typedef struct CycleEnd {
    size_t requests; /* that had been served */
    uint64_t bytes;
} CycleEnd;

/* A zeroed one is empty. It takes no more once it has TIMELINE_LIMIT requests, or pauses. */
typedef struct ServiceLog {
    VEC(ServedRequest) requests;
    VEC(PauseSpan) pauses;
    VEC(CycleEnd) cycle_ends;
    Checkpoint checkpoints[CHECKPOINTS];
    size_t stride;
    double busy_ns, last_end_ns;
    HeapReading last;
} ServiceLog;

/* `pauses` are those since the last observation ended, on the observations' clock. */
void timeline_add(ServiceLog *timeline, ObservedSpan observed, const PauseSpan *pauses,
                  size_t pause_count, HeapReading heap);
size_t timeline_checkpoint_count(const ServiceLog *timeline);
void timeline_free(ServiceLog *timeline);

typedef enum HeapTrend {
    HEAP_STEADY,
    HEAP_UNSETTLED, /* the run ended before paced cycles had shown where the heap settles */
    HEAP_GROWING,
} HeapTrend;

/* The requests from `first` up to but not including `end`, of which there is at least one. */
typedef struct SteadyState {
    size_t first, end;
    HeapTrend trend;
} SteadyState;

typedef struct Latency {
    double median, p99, p999, max, stddev;
} Latency;

SteadyState steady_find(const ServiceLog *timeline, bool is_paced);
/* Requests a second, if they came without a break. */
double steady_capacity(const ServiceLog *timeline, SteadyState steady);
/* By what share the capacity changed from its first half to its last; 0 if it is a single cycle. */
double steady_drift(const ServiceLog *timeline, SteadyState steady);
/* From arrival to end, had `rate` requests come each second, evenly, and waited their turn. */
Latency steady_latency(const ServiceLog *timeline, SteadyState steady, double rate);

/* 1, 2 and 5 us, and so on up to a second. */
double utilisation_window_ns(size_t window);
/* The least share of any window of each length that was left to the program; NAN if none fits. */
void steady_utilisation(const ServiceLog *timeline, SteadyState steady,
                        float least[UTILISATION_WINDOWS]);
