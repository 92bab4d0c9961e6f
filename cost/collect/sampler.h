/*
 * The sampler. Its signal handler only writes records; sampler_drain puts them in the ledger.
 *
 * It sees the time between sampler_open_window and sampler_close_window. The timed loop, idleness
 * and the instruments' own work lie outside, and are measured with the clock.
 */
#pragma once

#include "cost/collect/walker.h"
#include "record/host_wait.h"
#include "record/ticker.h"

/* One or more ticks that found the same execution of an instruction. */
typedef struct SampleRecord {
    uint32_t thread;
    CodeAddress entry;
    uint32_t first_frame, depth;
    bool resumed; /* a builtin going on after it blocked, whose whole time is known elsewhere */
    uint64_t progress;
    uint64_t running, collector, waiting;
    uint64_t span; /* from the tick before the first to the last: an estimate of its length */
} SampleRecord;

typedef struct Sampler {
    Ticker ticker; /* not open under --exact, or with a scripted clock */
    Vm *vm;
    Ledger *ledger;
    double ns_per_tick;
    uint64_t period;      /* the mean, in clock ticks */
    uint64_t least_stall; /* a span that a stall is sure to reach */

    volatile sig_atomic_t window_open;
    volatile sig_atomic_t in_loop;     /* not in the scheduler */
    volatile sig_atomic_t in_listener; /* in a probe too short to close the window for */
    volatile sig_atomic_t has_ticked;  /* since the last drain */
    volatile uint64_t mark;            /* the last tick, or when the window opened */
    uint32_t punctual_ticks;           /* in a row: a late one says that something else has run */
    uint64_t unweighed;                /* time in the window before `mark` that no tick has taken */
    HostWait host;

    SampleRecord *records;
    CodeAddress *frames;
    size_t record_count;
} Sampler;

/* `hz` sets the period, also where no timer is wanted. */
void sampler_init(Sampler *sampler, Vm *vm, Ledger *ledger, uint32_t hz);
bool sampler_make_timer(Sampler *sampler, uint32_t hz, Error *error);
void sampler_free(Sampler *sampler);

/* What the timer calls. `context` may be NULL. */
void sampler_tick(Sampler *sampler, const ucontext_t *context);

/* Each returns the clock's reading. */
uint64_t sampler_open_window(Sampler *sampler);
uint64_t sampler_close_window(Sampler *sampler);
/* With the window closed, and between two instructions. */
void sampler_drain(Sampler *sampler, Walker *walker);

/* The length from which no execution can slip between the ticks. */
double sampler_surest_stall_ns(const Sampler *sampler);
/* Whether the running execution will be recorded as a stall. */
bool sampler_sees_stall(const Sampler *sampler);
/* How much of a span that has just ended the host thread slept. */
uint64_t sampler_claim_sleep(Sampler *sampler, uint64_t span);
