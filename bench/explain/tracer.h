/*
 * Listens to a machine while observations are open, and keeps their accounts in a store.
 *
 * Events go into the event log as they come. The log is joined with the kernel's records when it is
 * full or an observation ends, and is simply dropped if that observation was a usual one.
 */
#pragma once

#include "bench/explain/store.h"
#include "exec/thread.h"

/* An observation that is under way. */
typedef struct Watch {
    Thread *thread;                   /* NULL if this one is free */
    const uint8_t *frame;             /* of the call that is observed, if it is a call */
    uint32_t first_stamp, last_stamp; /* or else, the sites of the timestamps in it */
    bool on_trial;
    Account *account;
} Watch;

/* Hears of each observation as it ends. Only a slow one is sure to have its parts. */
typedef struct ObservationListener ObservationListener;
struct ObservationListener {
    void (*notice)(ObservationListener *listener, const Observation *observation);
    /* The OS ran something else between two observations. Only the kernel's records tell of it. */
    void (*notice_absence)(ObservationListener *listener, uint64_t from_ticks, uint64_t to_ticks);
};

typedef struct Tracer {
    Vm *vm;
    ObservationStore store;
    Listener rare, frequent;
    ObservationListener *timer; /* or NULL */

    /* Frequent events are listened to only while that costs a small share of the time. */
    bool hears_frequent, missed_frequent;
    int64_t credit;
    uint64_t credited_at, ticks_per_credit;

    uint64_t origin, last_ticks, began_executed, long_gap;

    uint64_t counted_at, counted_executed; /* since when the kernel's counts are to be placed */
    uint64_t ready_ns;            /* kernel_log_ready_ns, when the machine last fell idle */
    uint64_t begun, skipped;      /* observations; those are skipped that find no free watch */
    uint64_t withdrawn;           /* of those begun, that proved not to be observations */
    VEC(CodeAddress) line_starts; /* by address: the first instruction of the same source line */
    uint32_t watch_count;         /* that were ever used */
    Watch watches[OPEN_ACCOUNTS];
    Attribution attribution;
    KernelLog kernel;
    EventLog log;
} Tracer;

/* Before any module is loaded. */
Tracer *tracer_open(Vm *vm, bool try_perf);
/*
 * Before the run. Logging the machine's events would slow some collectors more than others, so
 * from now on `descheduled` is the only cause that is sought.
 */
void tracer_only_time(Tracer *tracer, ObservationListener *timer);
/* Before the machine is closed. */
void tracer_close(Tracer *tracer);

/* The thread's open observation, or NULL. */
Watch *tracer_find(Tracer *tracer, uint32_t thread);
/* Begins one for the running thread, which has none. NULL if too many are open. */
Watch *tracer_begin(Tracer *tracer);
void tracer_end(Tracer *tracer, Watch *watch, uint64_t ticks);
/* Ends it without counting it. */
void tracer_abandon(Tracer *tracer, Watch *watch);

/* An interval that may later prove to be an observation. It counts only once it is kept. */
Watch *tracer_begin_on_trial(Tracer *tracer);
void tracer_end_trial(Tracer *tracer, Watch *watch, uint64_t ticks, Account *settled);
void tracer_keep(Tracer *tracer, Account *settled);
/* Forgets all observations, and ends those that are open, but not those on trial. */
void tracer_start_over(Tracer *tracer);

/* The time between these two, in which the machine must stand still, is in no observation. */
void tracer_pause(Tracer *tracer);
void tracer_resume(Tracer *tracer);
