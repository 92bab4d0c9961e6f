/*
 * When the collector runs, and for how long. Under the paced policy a cycle is due once the heap
 * has grown by a share of what the last one left; then each byte allocated owes some visiting. At
 * the full pace that is one block, which ends the cycle before the heap has grown by another fifth.
 */
#include "heap/gc_log.h"
#include "heap/internal.h"

enum {
    GROWTH_BYTES_MIN = 1 << 20,
    OVERRUN_SHARE = 4, /* once the heap has grown by a quarter, a cycle's debt is paid in full */
    DEBT_PER_BLOCK = GC_FULL_PACE,
};

/* The program stands still from pause_begin to pause_end. */
typedef struct Pause {
    Activity outer;
    uint64_t start_ticks, visited;
    uint64_t logged_ticks; /* up to which it has been charged to a cycle in the log */
} Pause;

static bool may_collect(const Collector *collector)
{
    return collector->settings.policy != GC_OFF && !collector->disabled;
}

static void set_trigger(Heap *heap, uint64_t live_bytes)
{
    Collector *collector = &heap->collector;
    uint64_t base = live_bytes > 2 * GROWTH_BYTES_MIN ? live_bytes : 2 * GROWTH_BYTES_MIN;
    uint64_t growth = base * collector->settings.growth / 100;
    /* Near the heap's limit, a cycle must begin while there is room to end it. */
    uint64_t room = ((uint64_t)heap->space.most_held << PAGE_BITS) - live_bytes;
    collector->trigger_bytes = live_bytes + (growth < room / 2 ? growth : room / 2);
    collector->survived_bytes = live_bytes;
    collector->debt = 0;
    heap->safe_point_wanted = collector->settings.stress;
}

void pace_open(Heap *heap, const GcSettings *settings)
{
    heap->collector.settings = *settings;
    set_trigger(heap, 0);
}

static Pause pause_begin(Heap *heap, GcCause cause)
{
    static const Activity first_activity[] = {[GC_RESTING] = ACTIVITY_ROOTS,
                                              [GC_ROOTS] = ACTIVITY_ROOTS,
                                              [GC_MARKING] = ACTIVITY_MARKING,
                                              [GC_SWEEPING] = ACTIVITY_SWEEPING};
    Activity activity = first_activity[heap->collector.phase];
    probe_event(heap->probe, EVENT_GC_BEGIN, cause, activity);
    heap->collector.cause = cause;
    uint64_t now = clock_ticks(heap->clock);
    return (Pause){probe_enter(heap->probe, activity), now, 0, now};
}

static void pause_end(Heap *heap, const Pause *pause)
{
    Collector *collector = &heap->collector;
    uint64_t now = clock_ticks_ordered(heap->clock), ticks = clock_elapsed(pause->start_ticks, now);
    heap->probe->activity = pause->outer;
    collector->steps++;
    collector->blocks_visited += pause->visited;
    collector->total_ticks += ticks;
    if (ticks > collector->longest_ticks)
        collector->longest_ticks = ticks;
    histogram_add(&collector->pause_ticks, ticks, 1);
    if (collector->log && collector->phase != GC_RESTING)
        gc_log_step(collector->log, heap, pause->logged_ticks, now);
    if (collector->log && collector->log->keeps_pauses)
        VEC_PUSH(&collector->log->pauses, (GcPause){pause->start_ticks, now, collector->cause});
    probe_event(heap->probe, EVENT_GC_END, collector->cause, pause->visited);
}

/* Begins a cycle if none is under way, so call it then only at a safe point. True if one ended. */
static bool advance(Heap *heap, Pause *pause, uint64_t budget)
{
    Collector *collector = &heap->collector;
    if (collector->phase == GC_RESTING) {
        gc_begin_cycle(heap);
        if (collector->log)
            gc_log_begin_cycle(collector->log, heap, pause->logged_ticks);
    }
    uint64_t visited = rungc(heap, budget), paid = visited * DEBT_PER_BLOCK;
    pause->visited += visited;
    collector->debt -= paid < collector->debt ? paid : collector->debt;
    if (collector->phase != GC_RESTING)
        return false;
    if (collector->log) {
        uint64_t from = pause->logged_ticks;
        pause->logged_ticks = clock_ticks_ordered(heap->clock);
        gc_log_step(collector->log, heap, from, pause->logged_ticks);
    }
    /* What was born during the cycle has not been judged, and must not raise the next trigger. */
    uint64_t live = collector->bytes_at_start > collector->bytes_swept
                        ? collector->bytes_at_start - collector->bytes_swept
                        : 0;
    set_trigger(heap, live < heap->bytes_in_use ? live : heap->bytes_in_use);
    return true;
}

static void step(Heap *heap, GcCause cause, uint64_t budget)
{
    Pause pause = pause_begin(heap, cause);
    advance(heap, &pause, budget);
    pause_end(heap, &pause);
}

void gc_step(Heap *heap, uint32_t budget)
{
    step(heap, GC_BY_REQUEST, budget);
}

static bool has_overrun(const Heap *heap, uint64_t bytes)
{
    uint64_t start = heap->collector.bytes_at_start;
    return heap->bytes_in_use + bytes > start + start / OVERRUN_SHARE + GROWTH_BYTES_MIN / 2;
}

/*
 * A slow cycle leaves more garbage to the next, which is then slower still. So a slow pace lasts
 * only until as much has been allocated, and not freed by counts, as survived the last cycle.
 */
static uint32_t pace_now(const Heap *heap)
{
    const Collector *collector = &heap->collector;
    bool is_outrun = collector->settings.pace < GC_FULL_PACE &&
                     heap->bytes_in_use + collector->bytes_swept >
                         collector->bytes_at_start + collector->survived_bytes + GROWTH_BYTES_MIN;
    return is_outrun ? GC_FULL_PACE : collector->settings.pace;
}

static bool owes_step(const Collector *collector)
{
    return collector->debt >= (uint64_t)collector->settings.budget * DEBT_PER_BLOCK;
}

void pace_allocation(Heap *heap, uint64_t bytes)
{
    Collector *collector = &heap->collector;
    const GcSettings *settings = &collector->settings;
    if (!may_collect(collector))
        return;
    if (collector->phase == GC_RESTING) {
        if (settings->policy == GC_PACED && heap->bytes_in_use + bytes > collector->trigger_bytes) {
            heap->safe_point_wanted = true;
            pools_choose_path(heap);
        }
        return;
    }
    if (settings->policy == GC_PACED)
        collector->debt += bytes * pace_now(heap);
    if (owes_step(collector) && has_overrun(heap, bytes))
        step(heap, GC_BY_ALLOCATION, collector->debt / DEBT_PER_BLOCK);
    else if (owes_step(collector) || settings->stress)
        step(heap, GC_BY_ALLOCATION, settings->budget);
}

void gc_safe_point_slowly(Heap *heap)
{
    Collector *collector = &heap->collector;
    heap->safe_point_wanted = collector->settings.stress;
    if (may_collect(collector) && (collector->phase == GC_RESTING || collector->settings.stress))
        step(heap, GC_BY_ALLOCATION, collector->settings.budget);
}

void gc_after_quantum(Heap *heap)
{
    const Collector *collector = &heap->collector;
    const GcSettings *settings = &collector->settings;
    if (settings->policy == GC_EVERY_QUANTUM || owes_step(collector)) {
        if (may_collect(collector))
            step(heap, GC_BY_QUANTUM, settings->budget);
    } else {
        gc_safe_point(heap);
    }
}

uint32_t gc_run_idle(Heap *heap, uint32_t epochs, uint64_t deadline_ns)
{
    enum { BLOCKS_BETWEEN_READINGS = 1000 };
    if (!may_collect(&heap->collector))
        return epochs;
    uint32_t ended = 0;
    uint64_t next_reading = 0;
    Pause pause = pause_begin(heap, GC_BY_IDLENESS);
    for (;;) {
        ended += advance(heap, &pause, heap->collector.settings.budget);
        if (ended >= epochs)
            break;
        if (pause.visited >= next_reading) {
            if (clock_monotonic_ns() >= deadline_ns)
                break;
            next_reading = pause.visited + BLOCKS_BETWEEN_READINGS;
        }
    }
    pause_end(heap, &pause);
    return ended;
}

bool gc_collect_all(Heap *heap)
{
    Collector *collector = &heap->collector;
    if (collector->settings.policy == GC_OFF)
        return false;
    uint64_t before = heap->bytes_in_use;
    Pause pause = pause_begin(heap, GC_BY_REQUEST);
    /* A cycle that is under way knows nothing of what has died since it began. */
    if (collector->phase != GC_RESTING)
        advance(heap, &pause, UINT64_MAX);
    advance(heap, &pause, UINT64_MAX);
    pause_end(heap, &pause);
    return heap->bytes_in_use < before;
}

void gc_set_enabled(Heap *heap, bool enabled)
{
    heap->collector.disabled = !enabled;
    pools_choose_path(heap);
}
