/*
 * Reading the thread's CPU clock is a system call. It disturbs the caches, and it invites the
 * kernel to switch tasks there and then, which would hide every switch from the calls. So it is
 * read only after a turn of the loop in which the thread did lose time: real time less CPU time
 * since the last such reading is then what that turn lost.
 */
#include "base/signals.h"
#include "bench/host/call.h"
#include "builtin/foreign_guard.h"
#include "record/host.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    QUICKEST_SWITCH_NS = 1500,
    STALL_NS = 50000, /* without a switch, as when a hypervisor takes the CPU */
    WARM_UP_TURNS = 200,
    CONTROL_TURNS = 10000,
    PROGRESS_NS = 200000000,
};

typedef struct CallLoop {
    GuardedCall guarded;
    CallRun *run;
    double counts_before[COUNTERS_MAX]; /* the warm calls */
    CCall *call;
    Clock *clock;
    uint64_t last_end;       /* when the last call ended, in cycles */
    double quickest_ns;      /* from the end of one call to the end of the next */
    double least_between_ns; /* from the end of one call to the start of the next */
    long switches;
    int64_t away_ns; /* real time less CPU time, when last read */
} CallLoop;

typedef struct Stamps {
    uint64_t start, end;
} Stamps;

/* One copy of this code times both functions, so they meet the same predictors and alignment. */
__attribute__((noinline)) static Stamps time_call(const CallLoop *loop, CFunction *function)
{
    __asm__ volatile("" : "+r"(function));
    Stamps stamps = {.start = clock_ticks_isolated(loop->clock)};
    ccall_invoke(loop->call, function);
    stamps.end = clock_ticks_ordered(loop->clock);
    return stamps;
}

static double ns_between(const CallLoop *loop, uint64_t from, uint64_t to)
{
    return clock_to_ns(loop->clock, (double)clock_elapsed(from, to));
}

static bool has_switched(CallLoop *loop)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    long before = loop->switches;
    loop->switches = usage.ru_nvcsw + usage.ru_nivcsw;
    return loop->switches != before;
}

static double away_since_last_asked(CallLoop *loop)
{
    int64_t real = (int64_t)clock_monotonic_ns(), before = loop->away_ns;
    loop->away_ns = real - (int64_t)host_cpu_ns();
    return (double)(loop->away_ns - before);
}

/* Time that was lost between calls, or while asking, is not the call's. */
static void account_for_absence(CallLoop *loop, Stamps stamps, CallTiming *timing)
{
    double turn = ns_between(loop, loop->last_end, stamps.end);
    double between = ns_between(loop, loop->last_end, stamps.start);
    loop->quickest_ns = fmin(loop->quickest_ns, turn);
    loop->least_between_ns = fmin(loop->least_between_ns, between);
    loop->last_end = stamps.end;
    if (turn < QUICKEST_SWITCH_NS)
        return;
    foreign_guard_end_fork(0);
    bool switched = has_switched(loop);
    if (!switched && turn < 2 * loop->quickest_ns + STALL_NS)
        return;
    double after = ns_between(loop, stamps.end, clock_ticks(loop->clock));
    double away = away_since_last_asked(loop);
    double outside = between - loop->least_between_ns + (after > STALL_NS / 10.0 ? after : 0);
    if (timing->real_ns >= QUICKEST_SWITCH_NS && away > outside) {
        timing->away_ns = fmin(away - outside, timing->real_ns);
        timing->switched = switched;
    }
}

static CallTiming take_turn(CallLoop *loop, CFunction *function, CValue *result)
{
    Stamps stamps = time_call(loop, function);
    *result = loop->call->result;
    CallTiming timing = {.real_ns = ns_between(loop, stamps.start, stamps.end)};
    /* The first may pay for what the function did to the caches. */
    time_call(loop, loop->call->empty);
    Stamps empty = time_call(loop, loop->call->empty);
    timing.empty_ns = ns_between(loop, empty.start, empty.end);
    account_for_absence(loop, stamps, &timing);
    return timing;
}

static void begin_turns(CallLoop *loop)
{
    loop->last_end = clock_ticks(loop->clock);
    has_switched(loop);
    away_since_last_asked(loop);
    loop->quickest_ns = loop->least_between_ns = INFINITY;
}

/* The events in one turn of the loop when it calls only the empty function. */
static void count_control(CallLoop *loop, CallRun *run, double *events)
{
    double before[COUNTERS_MAX];
    CValue ignored;
    counters_read(&run->counters, before);
    for (int i = 0; i < CONTROL_TURNS; i++)
        take_turn(loop, loop->call->empty, &ignored);
    counters_read(&run->counters, events);
    for (size_t i = 0; i < COUNTERS_MAX; i++)
        events[i] = (events[i] - before[i]) / CONTROL_TURNS;
}

/* A call that never comes back is not counted. */
static void time_function(CallLoop *loop, CValue *result)
{
    CallTiming timing = take_turn(loop, loop->call->function, result);
    loop->run->timings[loop->run->count++] = timing;
}

static void take_warm_turns(CallLoop *loop, CallRun *run)
{
    Progress progress = progress_start();
    uint64_t start = loop->last_end;
    double next_shown = PROGRESS_NS;
    CValue ignored;
    while (run->count < run->limit && !signals_stop()) {
        time_function(loop, &ignored);
        double spent = ns_between(loop, start, loop->last_end);
        if (spent >= (double)run->duration_ns)
            break;
        if (UNLIKELY(spent >= next_shown)) {
            progress_update(
                &progress,
                fmax(spent / (double)run->duration_ns, (double)run->count / (double)run->limit),
                loop->call->prototype.name);
            next_shown = spent + PROGRESS_NS;
        }
    }
    progress_clear(&progress);
    /* The signal may have cut that call short. */
    run->count -= signals_stop() && run->count > 1;
}

/* Time off the CPU is known only to some microseconds, as interrupts since the last reading count
 * with it. But a call that was switched out ran no less than the quickest that was not. */
static void bound_absences(CallRun *run)
{
    double quickest = INFINITY;
    for (CallTiming *timing = run->timings; timing < run->timings + run->count; timing++)
        if (timing->away_ns == 0)
            quickest = fmin(quickest, timing->real_ns);
    for (CallTiming *timing = run->timings; timing < run->timings + run->count; timing++)
        if (timing->real_ns - timing->away_ns < quickest && quickest < timing->away_ns)
            timing->away_ns = timing->real_ns - quickest;
}

static void take_turns(GuardedCall *guarded)
{
    CallLoop *loop = CONTAINER_OF(guarded, CallLoop, guarded);
    CallRun *run = loop->run;
    /* libffi and the loop are warm by now, so what is cold is the function. */
    take_turn(loop, loop->call->empty, &run->first_result);
    loop->quickest_ns = INFINITY;
    time_function(loop, &run->first_result);
    counters_read(&run->counters, loop->counts_before);
    take_warm_turns(loop, run);
}

void call_measure(CallRun *run, CCall *call, Clock *clock)
{
    CallLoop loop = {.guarded = {take_turns}, .run = run, .call = call, .clock = clock};
    double control[COUNTERS_MAX];
    run->timings = xmalloc(run->limit * sizeof(CallTiming));
    explicit_bzero(run->timings, run->limit * sizeof(CallTiming));
    run->counters = counters_open(run->counter_set);
    clock_calibrate(clock);
    begin_turns(&loop);
    for (int i = 0; i < WARM_UP_TURNS; i++)
        take_turn(&loop, call->empty, &run->first_result);
    count_control(&loop, run, control);

    foreign_guard_call(&loop.guarded);
    counters_read(&run->counters, run->events);
    for (size_t i = 0; i < COUNTERS_MAX && run->count > 1; i++)
        run->events[i] = fmax(
            (run->events[i] - loop.counts_before[i]) / (double)(run->count - 1) - control[i], 0);
    bound_absences(run);
    counters_close(&run->counters);
}
