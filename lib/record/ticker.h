/*
 * A timer that interrupts the thread that started it, at jittered times by CLOCK_MONOTONIC. Any
 * number may run at once. They share SIGPROF, so their callbacks never interrupt each other.
 *
 * System calls are restarted where the kernel can. It cannot for poll and the sleeps, so call those
 * in a loop, or between ticker_hold_all and ticker_release_all.
 */
#pragma once

#include "base/error.h"
#include "base/random.h"

#include <signal.h>
#include <time.h>
#include <ucontext.h>

enum { TICKER_MAX_HZ = 10000 };

typedef struct Ticker Ticker;

typedef enum TickKind {
    TICK_USUAL,
    TICK_RELEASED,   /* it was held, so its context says nothing of where the time went */
    TICK_WHILE_HELD, /* see ticker_tick_while_held; its elapsed time may be 0 */
} TickKind;

/*
 * Runs in the signal handler. `elapsed_ns` is the real time since the last tick, without pauses.
 * Weigh a sample by it: periods vary, and a tick that could not be delivered is not repeated.
 */
typedef void (*TickerCallback)(Ticker *ticker, const ucontext_t *context, uint64_t elapsed_ns);

/* Embed it in a struct of your own, which must not move while it is open. */
struct Ticker {
    TickerCallback callback;
    timer_t timer, cpu_timer;
    uint64_t mean_period_ns;
    Random random;
    uint32_t ticks_until_jitter;
    uint64_t last_tick_ns; /* moved on by each pause */
    uint64_t paused_at_ns;
    uint64_t due_ns, period_ns; /* the next tick, and those after it */
    volatile sig_atomic_t running;
    bool open, has_cpu_timer;
    TickKind kind; /* of the tick that the callback is given */
};

/*
 * Before any is opened in another's program. Ticks then take a signal that has no handler, and do
 * not make its sleeps fail.
 */
bool ticker_be_guest(Error *error);

/* It ticks `hz` times a second on average, from 1 to TICKER_MAX_HZ, once it is resumed. */
bool ticker_open(Ticker *ticker, uint32_t hz, TickerCallback callback, Error *error);
/* Harmless on a zeroed or closed one. */
void ticker_close(Ticker *ticker);

/* Each takes a system call, and does nothing if it is so already. A pause only delays the ticks. */
void ticker_resume(Ticker *ticker);
void ticker_pause(Ticker *ticker);

/* A new `mean_period_ns` takes effect within a few ticks; on a paused ticker, after this at once.
 */
void ticker_redraw(Ticker *ticker);

/* The time since the last tick, without pauses, which the next tick will then leave out. */
uint64_t ticker_take_rest(Ticker *ticker);

/* Keeps back this thread's ticks, for code that a signal would disturb. One comes on release. */
void ticker_hold_all(void);
void ticker_release_all(void);
/*
 * Lets one ticker also tick while ticks are held. That takes a timer on CPU time, which never ends
 * a sleep, but which Linux fires only every few milliseconds.
 */
void ticker_tick_while_held(Ticker *ticker);

/* What one function's calls have shown so far. */
typedef enum CallHistory { CALLS_UNKNOWN, CALLS_BRIEF, CALLS_SLEEP } CallHistory;

/*
 * Put round a call of code that was not written for ticks. Holding them takes two system calls,
 * which would be most of a brief call's time. So they are let in once a call has been brief. If the
 * function sleeps after all, the handler finishes that sleep, and they are held from then on.
 */
void ticker_enter_call(CallHistory *history);
void ticker_leave_call(CallHistory *history);
