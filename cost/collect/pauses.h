/*
 * Listens for what holds an instruction up: collector steps, blocked threads and an idle machine.
 * These are measured with the clock, each time, whichever loop is running.
 */
#pragma once

#include "cost/collect/recorder.h"
#include "cost/collect/sampler.h"

/* A thread that is blocked in an instruction whose start is known. */
typedef struct Blocked {
    uint32_t thread;
    bool for_host; /* it sleeps or polls, or has done */
    BlockedStep step;
} Blocked;

/* A timed wait that ended in a burst. Entering it there would lengthen the step that ended it. */
typedef struct Woken {
    uint32_t thread;
    const Stamp *step;
} Woken;

typedef struct Pauses {
    Listener listener;
    Vm *vm;
    Ledger *ledger;
    Sampler *sampler;
    Recorder *recorder;
    uint64_t long_builtin; /* a length, in ticks, that is worth asking the host about */

    uint64_t collector_start;
    struct {
        CodeAddress address; /* 0 if none is waiting to be entered */
        uint64_t progress, ticks;
    } collected; /* the last execution outside the timed loop that ran collector steps */

    bool idle;
    uint64_t idle_start, unblamed_idle;

    VEC(Blocked) blocked;
    Map blocked_index; /* by thread */
    uint64_t measured_since;

    struct {
        bool running;
        uint32_t thread;
        bool thread_ended, builtin_blocked;
        VEC(Woken) woken;
    } burst;
} Pauses;

void pauses_init(Pauses *pauses, Sampler *sampler, Recorder *recorder);
/* Enters what is pending in the ledger. Call it when measuring stops, with the window open. */
void pauses_settle(Pauses *pauses);
/* Drops the blocked instructions that are being timed, and frees all its memory. */
void pauses_forget(Pauses *pauses);

/* Round each burst of the timed loop. `thread` is the one that runs. */
void pauses_begin_burst(Pauses *pauses, const Thread *thread);
/* Sets `next` and `blocked`. */
void pauses_end_burst(Pauses *pauses, Thread *thread, Burst *burst);
/* Once the burst has been recorded. */
void pauses_add_woken(Pauses *pauses, const Burst *burst);
