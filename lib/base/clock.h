/* The clock that every tool measures with: the processor's counter where it can be trusted, else
 * CLOCK_MONOTONIC. DEVBENCH_CLOCK=monotonic in the environment forces the latter. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum ClockSource { SOURCE_COUNTER, SOURCE_MONOTONIC, SOURCE_SCRIPT } ClockSource;

/* For tests: reads give `ticks` in turn, and after those, each `step` more than the last. */
typedef struct ClockScript {
    const uint64_t *ticks;
    size_t count;
    uint64_t step;
    size_t reads;
    uint64_t now;
} ClockScript;

/* One instant, by a clock's ticks and by CLOCK_MONOTONIC. */
typedef struct ClockInstant {
    uint64_t ticks, ns;
} ClockInstant;

typedef struct Clock {
    ClockSource source;
    ClockScript *script;
    const char *reason; /* why this source was chosen, for the user */
    ClockInstant opened;
    double ns_per_tick;   /* 0 until first needed: use clock_ns_per_tick */
    double resolution_ns; /* likewise: use clock_resolution_ns */
} Clock;

/* Takes a few microseconds. There is nothing to close. */
void clock_open(Clock *clock);
/* Whether or not the source can be trusted. Without a counter, gives CLOCK_MONOTONIC. */
void clock_open_source(Clock *clock, ClockSource source);
/* A tick is a nanosecond, and so is the resolution. Only reads consume the script. */
void clock_open_script(Clock *clock, ClockScript *script);

/* "tsc", "cntvct", "monotonic" or "script". */
const char *clock_name(const Clock *clock);
uint64_t clock_monotonic_ns(void);
uint64_t clock_script_next(ClockScript *script);

/* Whether the processor says that its counter keeps one rate through all power states. */
bool clock_counter_is_invariant(void);

/* The rate is measured at first use, over the time since clock_open (it spins until that is
 * 0.25 ms, for an error near 0.01%), and then stays, so that converted times never step. */
double clock_ns_per_tick(Clock *clock);
/* Measures the rate anew. Call it after a run: the longer the span, the smaller the error. */
void clock_calibrate(Clock *clock);
/* The step in which the clock moves, which may be many ticks. The first call takes 0.2 ms. */
double clock_resolution_ns(Clock *clock);
/* The step, in ticks, that the differences between pairs of readings reveal. Sorts them. */
double clock_step_of(double *differences, size_t count);
/* What CLOCK_MONOTONIC showed when the clock showed `ticks`. */
uint64_t clock_to_monotonic_ns(Clock *clock, uint64_t ticks);

#if defined(__x86_64__)
#define CLOCK_COUNTER_NAME "tsc"

static inline uint64_t clock_counter(void)
{
    return __builtin_ia32_rdtsc();
}

static inline void clock_fence(void)
{
    __asm__ volatile("lfence" ::: "memory");
}
#elif defined(__aarch64__)
#define CLOCK_COUNTER_NAME "cntvct"

static inline uint64_t clock_counter(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline void clock_fence(void)
{
    __asm__ volatile("isb" ::: "memory");
}
#else
static inline uint64_t clock_counter(void)
{
    return clock_monotonic_ns();
}

static inline void clock_fence(void)
{
    __asm__ volatile("" ::: "memory");
}
#endif

/* Safe in a signal handler. The processor may move nearby instructions across the read. */
static inline uint64_t clock_ticks(const Clock *clock)
{
    if (LIKELY(clock->source == SOURCE_COUNTER))
        return clock_counter();
    return clock->script ? clock_script_next(clock->script) : clock_monotonic_ns();
}

/* Reads once all earlier instructions are done. */
static inline uint64_t clock_ticks_ordered(const Clock *clock)
{
    clock_fence();
    return clock_ticks(clock);
}

/* As clock_ticks_ordered, and no later instruction starts before the read is done either. */
static inline uint64_t clock_ticks_isolated(const Clock *clock)
{
    uint64_t ticks = clock_ticks_ordered(clock);
    clock_fence();
    return ticks;
}

/* Zero if the clock stepped back. Right across a wrap of the counter. */
static inline uint64_t clock_elapsed(uint64_t from, uint64_t to)
{
    return (int64_t)(to - from) > 0 ? to - from : 0;
}

static inline double clock_to_ns(Clock *clock, double ticks)
{
    return ticks * (LIKELY(clock->ns_per_tick > 0) ? clock->ns_per_tick : clock_ns_per_tick(clock));
}

static inline uint64_t clock_from_ns(Clock *clock, double ns)
{
    return (uint64_t)(ns / clock_ns_per_tick(clock) + 0.5);
}
