/* Tells the probe of work that grows with the data, while the count of instructions does not. */
#pragma once

#include "probe/probe.h"

enum { COPY_EVENT_BYTES = 1024 };

/* Less than this takes a few microseconds at most: moved as a block, or an element at a time. */
enum { LONG_BLOCK_BYTES = 16 << 10, LONG_ELEMENTS = 256 };

typedef struct WorkCounts {
    uint64_t allocated_bytes, moved_bytes;
    uint64_t blocks; /* how often a thread has blocked in it */
} WorkCounts;

static inline WorkCounts *probe_work_counts(const Probe *probe, const struct Slot *slot)
{
    return (WorkCounts *)((uintptr_t)slot + (uintptr_t)probe->work_distance);
}

static inline void probe_allocated(Probe *probe, uint64_t bytes)
{
    if (probe->work_distance)
        probe_work_counts(probe, probe->ip)->allocated_bytes += bytes;
}

static inline void probe_moved(Probe *probe, uint64_t bytes)
{
    if (probe->work_distance)
        probe_work_counts(probe, probe->ip)->moved_bytes += bytes;
    if (UNLIKELY(bytes >= COPY_EVENT_BYTES))
        probe_event(probe, EVENT_COPY, 0, bytes);
}

/* These go round work that `is_long` may be, so that a profiler can time it. */
static inline void probe_begin_work(Probe *probe, bool is_long)
{
    if (UNLIKELY(is_long))
        probe_event(probe, EVENT_WORK_BEGIN, WORK_SIZED, 0);
}

static inline void probe_end_work(Probe *probe, bool is_long, uint64_t bytes)
{
    if (UNLIKELY(is_long))
        probe_event(probe, EVENT_WORK_END, 0, bytes);
}
