/*
 * The program's clock, and the ticks that sample it. The signal handler only writes samples; the
 * recorder takes them from here between two instructions.
 *
 * The program's clock is the wall clock, less the time that is not the program's: ticks, probes,
 * and whatever else the host ran. Some of that time is measured, and said to be with
 * sampler_account. The samples share out the rest.
 */
#pragma once

#include "base/clock.h"
#include "record/host.h"
#include "record/ticker.h"

/* A stack is read to this depth. One that fills it may be deeper. */
enum { STACK_DEPTH = 1024 };

/* Where a machine is. Instructions are indices into the profile's. */
typedef struct Position {
    uint32_t thread;
    uint32_t entry;     /* the instruction at which the thread began */
    uint32_t *frames;   /* the instruction, then the calls that led to it */
    uint32_t depth;     /* 0 if it is at no instruction */
    uint64_t execution; /* differs between any two executions of one instruction */
    bool cannot_stall;  /* the native code is in no system call, and in no loop */
} Position;

/* One or more ticks that found the same execution. */
typedef struct Sample {
    Position position;
    uint32_t ticks;
    double running_ns, squares; /* the sum of the ticks' weights, and of their squares */
    double first_ns;            /* the weight of the first */
    double asleep_ns;
    double
        remainder_ns; /* how long its execution went on after the tick was due, if that is known */
    bool was_faulting;
    uint64_t faults;
} Sample;

typedef enum SamplerState {
    SAMPLER_PROGRAM,
    SAMPLER_LIGHT_PROBE, /* too short to time, so its share of the samples is thrown away */
    SAMPLER_BLIND,       /* all of this time will be accounted for, or excluded */
} SamplerState;

/* What the handler writes. Each is a total, so that any stretch of time is a difference. */
typedef struct Interruptions {
    uint64_t ticks, faults;
    double stolen_ns; /* not the program's: the ticks themselves, and the host's unless `raw` */
    double away_ns, asleep_ns;
} Interruptions;

typedef struct Instant {
    double ns; /* by the program's clock */
    Interruptions before;
} Instant;

typedef struct Sampler Sampler;
struct Sampler {
    /* Runs in the signal handler. `frames` has room for STACK_DEPTH. `context` may be NULL. */
    void (*find_position)(Sampler *sampler, const ucontext_t *context, Position *position);
    void (*after_tick)(Sampler *sampler); /* also in the handler; optional */
    Clock *clock;
    double ns_per_tick;
    uint64_t opened;
    Ticker ticker;
    HostMeter host;
    bool raw, rate_is_fixed, is_calibrating;
    double longest_period_ns;
    double tick_cost_ns;

    volatile SamplerState state;
    volatile sig_atomic_t in_span;    /* its sleeps will be accounted for */
    volatile sig_atomic_t has_ticked; /* since the samples were last taken */
    volatile sig_atomic_t reading_host;
    volatile Interruptions seen;
    volatile uint64_t last_tick; /* by the clock */
    double last_tick_ns;         /* by the wall clock, less what was stolen */
    double excluded_ns, accounted_ns;

    Sample *samples;
    uint32_t *frames;
    volatile size_t sample_count;
    size_t first_open_sample; /* a tick may be added to none before this one */
    double machine_ns, probe_ns;
    uint64_t machine_samples;
};

/* `hz` is the rate of a long run. Unless the rate is fixed, a run begins with a higher one. */
void sampler_open(Sampler *sampler, Clock *clock, uint32_t hz);
/* Makes the timer, and measures what a tick costs. Without it, only sampler_tick samples. */
bool sampler_make_timer(Sampler *sampler, Error *error);
void sampler_close(Sampler *sampler);

/* What the timer calls. `late_ns` is how long ago the tick was due. */
void sampler_tick(Sampler *sampler, const ucontext_t *context, double late_ns);

static inline Instant sampler_now(const Sampler *sampler)
{
    Instant now;
    /* A tick between the two reads would be in one and not in the other. */
    do {
        now.before = sampler->seen;
        now.ns = (double)(int64_t)(clock_ticks(sampler->clock) - sampler->opened) *
                     sampler->ns_per_tick -
                 now.before.stolen_ns - sampler->excluded_ns;
    } while (UNLIKELY(now.before.ticks != sampler->seen.ticks));
    return now;
}

/* As sampler_now, once it has asked the host what it did since the last tick. */
Instant sampler_ask_host(Sampler *sampler);

static inline void sampler_account(Sampler *sampler, double ns)
{
    sampler->accounted_ns += ns;
}

static inline SamplerState sampler_enter_light_probe(Sampler *sampler)
{
    SamplerState outer = sampler->state;
    sampler->state = outer == SAMPLER_PROGRAM ? SAMPLER_LIGHT_PROBE : outer;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return outer;
}

static inline void sampler_leave_light_probe(Sampler *sampler, SamplerState outer)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sampler->state = outer;
}

/* A stretch in which ticks take no samples. */
typedef struct Blindness {
    SamplerState outer;
    double start_ns, accounted_ns;
} Blindness;

/* All of the time between these two that is not accounted for leaves the program's clock. */
Blindness sampler_go_blind(Sampler *sampler);
void sampler_see_again(Sampler *sampler, Blindness blindness);

/* These stop and start the timer. The sampler must be blind, or in a span. */
void sampler_pause(Sampler *sampler);
void sampler_resume(Sampler *sampler);
