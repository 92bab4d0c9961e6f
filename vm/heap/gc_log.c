#include "heap/gc_log.h"

#include <inttypes.h>

void gc_log_open(GcLog *log, Heap *heap)
{
    *log = (GcLog){.origin = clock_ticks(heap->clock)};
    heap->collector.log = log;
}

void gc_log_close(GcLog *log, Heap *heap)
{
    if (heap->collector.log == log)
        heap->collector.log = NULL;
    VEC_FREE(&log->cycles);
    VEC_FREE(&log->pauses);
}

const char *gc_cause_name(GcCause cause)
{
    static const char *const names[] = {[GC_BY_ALLOCATION] = "allocation",
                                        [GC_BY_QUANTUM] = "quantum",
                                        [GC_BY_IDLENESS] = "idle",
                                        [GC_BY_REQUEST] = "request"};
    return names[cause];
}

void gc_log_begin_cycle(GcLog *log, const Heap *heap, uint64_t ticks)
{
    VEC_PUSH(&log->cycles, (GcCycle){.begun_by = heap->collector.cause,
                                     .start = ticks,
                                     .before_bytes = heap->bytes_in_use});
}

void gc_log_step(GcLog *log, const Heap *heap, uint64_t from, uint64_t to)
{
    GcCycle *cycle = &VEC_LAST(&log->cycles);
    uint64_t ticks = clock_elapsed(from, to), held = (uint64_t)heap->space.held << PAGE_BITS;
    cycle->has_ended = heap->collector.phase == GC_RESTING;
    cycle->end = to;
    cycle->steps++;
    cycle->paused += ticks;
    cycle->longest_step = ticks > cycle->longest_step ? ticks : cycle->longest_step;
    cycle->freed_bytes = heap->collector.bytes_swept;
    cycle->after_bytes = heap->bytes_in_use;
    cycle->peak_heap_bytes = held > cycle->peak_heap_bytes ? held : cycle->peak_heap_bytes;
}

void gc_log_write_csv(const GcLog *log, Clock *clock, FILE *out)
{
    double ns_per_tick = clock_ns_per_tick(clock);
    fputs("cycle,begun_by,ended,start_ns,end_ns,steps,paused_ns,longest_step_ns,before_bytes,"
          "freed_bytes,after_bytes,peak_heap_bytes\n",
          out);
    VEC_EACH (cycle, &log->cycles)
        fprintf(out,
                "%td,%s,%d,%.0f,%.0f,%" PRIu64 ",%.0f,%.0f,%" PRIu64 ",%" PRIu64 ",%" PRIu64
                ",%" PRIu64 "\n",
                cycle - log->cycles.at + 1, gc_cause_name(cycle->begun_by), cycle->has_ended,
                (double)clock_elapsed(log->origin, cycle->start) * ns_per_tick,
                (double)clock_elapsed(log->origin, cycle->end) * ns_per_tick, cycle->steps,
                (double)cycle->paused * ns_per_tick, (double)cycle->longest_step * ns_per_tick,
                cycle->before_bytes, cycle->freed_bytes, cycle->after_bytes,
                cycle->peak_heap_bytes);
}
