/*
 * Follows threads: their waits, their lives and their ends.
 *
 * A hand-over can take less time than a read of the clock, so all times here are readings of
 * Probe.stamp, a copy of the program's clock. While that is affordable, each block, wake and switch
 * renews it. Otherwise only ticks do, and the machine announces just the waits that one fell into:
 * so waits are sampled, as instructions are. Their counts are the machine's, and always exact.
 */
#pragma once

#include "exec/thread.h"
#include "instrument/thread_tallies.h"

typedef struct Instrument Instrument;

typedef struct WatchedThread {
    uint32_t id;
    uint32_t lives;      /* its row */
    uint64_t born;       /* a stamp */
    uint64_t blocked_at; /* likewise, if its present wait is timed */
} WatchedThread;

typedef struct Threads {
    Listener always;        /* of starts, ends and wakes, even while nothing is measured */
    Listener between;       /* of quanta and idleness */
    Listener each;          /* of blocks and switches, while `is_timing` */
    VEC(WatchedThread) all; /* as vm->threads */
    ThreadTallies tallies;

    volatile bool is_timing;
    double origin_ns;      /* the stamp at which the program's clock was 0 */
    uint64_t stamp;        /* while no machine has it */
    uint64_t since;        /* the stamp at which the profile begins */
    uint64_t reads_paid;   /* the stamp by which the clock's reads so far will have been earned */
    uint64_t longest_jump; /* that the stamp made while it was not exact */
    uint32_t runner;       /* the row of lives of the thread that has the machine, or NO_INDEX */

    Map leaked_at_failure; /* by id */
    bool has_failed;

    uint64_t collector_began;
} Threads;

/* To the instrument's machine, before it starts or with threads running. */
void threads_attach(Instrument *instrument);
/* Keeps the threads that are left, before another machine runs the program again. */
void threads_end_run(Instrument *instrument);
void threads_detach(Instrument *instrument);
void threads_close(Instrument *instrument);

/* Just after the recorder has started. */
void threads_begin(Instrument *instrument);
/* Some code is about to be unloaded. */
void threads_take_code(Instrument *instrument);
/* These need a stopped recorder. The first drops what the machine counted while it was so. */
void threads_drop_counts(Instrument *instrument);
void threads_end(Instrument *instrument);
void threads_clear(Instrument *instrument);
void threads_fill(Instrument *instrument);

/* In a tick's signal handler. `running` may be NULL. */
void threads_tick(Instrument *instrument, const Thread *running);
