#include "heap/statistics.h"

#include "heap/internal.h"

#include <inttypes.h>

void heap_track_peak(Heap *heap)
{
    heap->live_bytes = heap->peak_live_bytes = heap_statistics(heap).live_bytes;
    heap->counts_live = true;
    pools_choose_path(heap);
}

static double pause_ns(Heap *heap, double fraction)
{
    double ticks = histogram_quantile(&heap->collector.pause_ticks, fraction);
    double longest = (double)heap->collector.longest_ticks;
    return clock_to_ns(heap->clock, ticks < longest ? ticks : longest);
}

HeapStatistics heap_statistics(Heap *heap)
{
    const Collector *collector = &heap->collector;
    uint64_t unused_blocks = 0, unused_bytes = 0;
    pools_count_unused(heap, &unused_blocks, &unused_bytes);
    HeapStatistics statistics = {
        .allocations = heap->blocks_supplied - unused_blocks,
        .allocated_bytes = heap->bytes_supplied - unused_bytes,
        .live_bytes = heap->counts_live ? heap->live_bytes : heap->bytes_in_use - unused_bytes,
        .peak_live_bytes = heap->counts_live ? heap->peak_live_bytes : 0,
        .peak_heap_bytes = (uint64_t)heap->space.peak_held << PAGE_BITS,
        .cycles = collector->cycles,
        .steps = collector->steps,
        .blocks_visited = collector->blocks_visited,
        .objects_collected = collector->objects_collected,
    };
    if (collector->steps > 0) {
        statistics.collector_ns = clock_to_ns(heap->clock, (double)collector->total_ticks);
        statistics.median_ns = pause_ns(heap, 0.5);
        statistics.p90_ns = pause_ns(heap, 0.9);
        statistics.p99_ns = pause_ns(heap, 0.99);
        statistics.p999_ns = pause_ns(heap, 0.999);
        statistics.longest_ns = clock_to_ns(heap->clock, (double)collector->longest_ticks);
    }
    return statistics;
}

static void add_bytes(Buffer *text, const char *label, uint64_t bytes, const char *remark)
{
    buffer_printf(text, "%-12s %" PRIu64 " bytes (%.1f MB)%s\n", label, bytes,
                  (double)bytes / (1 << 20), remark);
}

void heap_describe_statistics(const HeapStatistics *statistics, const GcSettings *settings,
                              Buffer *text)
{
    char *described = gc_describe_settings(settings);
    buffer_printf(text, "gc           %s\n", described);
    free(described);
    buffer_printf(text, "allocations  %" PRIu64 "\n", statistics->allocations);
    add_bytes(text, "allocated", statistics->allocated_bytes, "");
    add_bytes(text, "live at end", statistics->live_bytes, "");
    if (statistics->peak_live_bytes > 0)
        add_bytes(text, "peak live", statistics->peak_live_bytes, " in objects not yet freed");
    add_bytes(text, "peak heap", statistics->peak_heap_bytes, " in pages");
    buffer_printf(text, "cycles       %" PRIu64 ", which freed %" PRIu64 " objects\n",
                  statistics->cycles, statistics->objects_collected);
    buffer_printf(text, "steps        %" PRIu64 ", which visited %" PRIu64 " blocks in %.3f ms\n",
                  statistics->steps, statistics->blocks_visited, statistics->collector_ns / 1e6);
    if (statistics->steps > 0)
        buffer_printf(text,
                      "pauses       p50 %.2f us, p90 %.2f us, p99 %.2f us, p99.9 %.2f us, "
                      "max %.2f us\n",
                      statistics->median_ns / 1e3, statistics->p90_ns / 1e3,
                      statistics->p99_ns / 1e3, statistics->p999_ns / 1e3,
                      statistics->longest_ns / 1e3);
}
