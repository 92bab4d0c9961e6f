/* Single calls of a C function: timing them, what the times come to, and the report. */
#pragma once

#include "base/clock.h"
#include "base/stats.h"
#include "bench/host/ccall.h"
#include "bench/host/counters.h"
#include "report/document.h"
#include "report/terminal.h"

/* Each call of the function is followed by one of the empty function. */
typedef struct CallTiming {
    double real_ns, empty_ns;
    double away_ns; /* the part of real_ns for which the thread was not running */
    bool switched;  /* the kernel ran something else, or nothing, during the call */
} CallTiming;

typedef struct CallRun {
    size_t limit; /* set these three */
    uint64_t duration_ns;
    CounterSet counter_set;

    CallTiming *timings; /* the first is the cold call */
    size_t count;
    CValue first_result;
    PerfCounters counters;
    double events[COUNTERS_MAX]; /* in a warm call, net */
} CallRun;

/* Stops at the limit, the duration, an interrupt, or a call that does not return (see
 * foreign_guard.h). */
void call_measure(CallRun *run, CCall *call, Clock *clock);

/* All are net of the empty call, and not below zero. */
typedef struct CallFigures {
    double cold, min, median, mean, p99, max;
} CallFigures;

enum { CALL_ROUNDS = 20 };

typedef struct CallSummary {
    size_t warm;
    double empty_ns; /* the typical time of the empty call, with the clock's reading */
    CallFigures real, own;
    /* A typical call is the mean of those that no outlier disturbed, in each part of the run. The
     * clock's steps fall at random in a call, so a mean resolves less than one step. */
    double rounds[CALL_ROUNDS];
    size_t round_count;
    double typical_ns;
    Interval typical;
    size_t switched;
    double away_ns;
} CallSummary;

CallSummary call_summarise(const CallTiming *timings, size_t count, double resolution_ns);
double call_net_ns(const CallSummary *summary, const CallTiming *timing, bool own);

typedef struct CallReport {
    const CCall *call;
    const CallRun *run;
    const char *library;
    unsigned cpu;
    double resolution_ns;
    CallSummary summary;
} CallReport;

void call_write(const CallReport *report, const Terminal *terminal);
/* Two lines for plot: the real time, and the thread's own. */
void call_write_observations(const CallReport *report, FILE *out);
void call_save(const CallReport *report, json_t *document);
