/* What the heap and its collector have done so far. Sizes are of blocks, with headers. */
#pragma once

#include "base/buffer.h"
#include "heap/heap.h"

typedef struct HeapStatistics {
    uint64_t allocations, allocated_bytes;
    uint64_t live_bytes;      /* not yet freed, and so with any garbage in cycles */
    uint64_t peak_live_bytes; /* 0 without heap_track_peak */
    uint64_t peak_heap_bytes; /* in pages that held any object */
    uint64_t cycles, steps, blocks_visited, objects_collected;
    double collector_ns;                                   /* all steps together */
    double median_ns, p90_ns, p99_ns, p999_ns, longest_ns; /* of one step */
} HeapStatistics;

/* Before the first allocation. It sends every allocation by the slow path. */
void heap_track_peak(Heap *heap);
HeapStatistics heap_statistics(Heap *heap);
/* Appends the text of `dis run --stats`. */
void heap_describe_statistics(const HeapStatistics *statistics, const GcSettings *settings,
                              Buffer *text);
