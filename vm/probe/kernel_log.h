/*
 * What the kernel did to this host thread: its context switches and page faults, in order of time.
 *
 * They come from perf_event_open, which leaves out the faults taken inside system calls. Those are
 * inferred from the counts of getrusage, and so is everything where perf_event_open is forbidden.
 * What is inferred is placed only as finely as kernel_log_sense is called.
 */
#pragma once

#include "base/clock.h"

typedef enum KernelEvent {
    KERNEL_PREEMPTED, /* off the processor, though ready to run */
    KERNEL_BLOCKED,   /* off the processor, waiting */
    KERNEL_RESUMED,
    KERNEL_FAULT_BEGIN,
    KERNEL_FAULT_END,
    KERNEL_LOST, /* the kernel's buffer overflowed */
} KernelEvent;

typedef struct KernelRecord {
    uint64_t ticks;
    KernelEvent event;
    uint32_t cpu;
    uint64_t count; /* of records lost */
} KernelRecord;

/* Page faults that have no records. Their time is an estimate. */
typedef struct UnrecordedFaults {
    uint64_t count;
    double ns;
} UnrecordedFaults;

/* The time since the counts were last read. */
typedef struct UsageSpan {
    uint64_t from, silent_from, to; /* ticks; a switch must lie in the silence that ends the span */
    uint64_t instructions;
} UsageSpan;

/* What getrusage and the thread's CPU clock say of a span. */
typedef struct UsageChange {
    uint64_t preemptions, blocks, faults, recorded_faults;
    double off_cpu_ns, system_ns;
    uint32_t cpu_before, cpu_after;
} UsageChange;

typedef struct UsageReading {
    uint64_t preemptions, blocks, faults, recorded_faults, system_ns;
    uint64_t off_cpu_ns; /* from some origin, as of the last context switch */
    uint32_t cpu;
} UsageReading;

enum { KERNEL_QUEUE = 2, KERNEL_SOURCES = 3 };

typedef struct KernelLog {
    Clock clock;
    int refusal; /* 0 with perf_event_open; else its errno, or -1 if it was not tried */

    int descriptors[KERNEL_SOURCES];
    uint64_t fault_begin_id;
    struct perf_event_mmap_page *ring;
    uint64_t news_head;      /* as kernel_log_has_news last saw it */
    bool was_full;           /* at `head` */
    uint64_t head, tail;     /* bytes: as last seen, and as consumed */
    uint64_t skipped_to;     /* a loss that is reported here lies in what was skipped */
    int64_t clock_offset_ns; /* of CLOCK_MONOTONIC, which a time namespace shifts, over records */

    int scheduler_figures; /* a descriptor of schedstat, or -1 */
    UsageReading usage;
    double least_fault_ns; /* as measured at the start */
    double system_owed_ns; /* system time spent among faults, and not yet given a place */

    KernelRecord queue[KERNEL_QUEUE];
    unsigned queued, taken;
} KernelLog;

/* Never fails. Records bear the ticks of `clock`. */
void kernel_log_open(KernelLog *log, const Clock *clock, bool try_perf);
void kernel_log_close(KernelLog *log);

/*
 * How long, in all, the thread has been ready but not running; 0 if the kernel does not say. No
 * record marks a wake-up, so only this tells the end of a sleep from the wait for a CPU after it.
 */
uint64_t kernel_log_ready_ns(const KernelLog *log);

/* Forgets the records so far. */
void kernel_log_skip(KernelLog *log);
/* Forgets the counts so far. It takes a system call. */
void kernel_log_skip_counts(KernelLog *log);
/* Takes the next record, if there is one up to `ticks`. */
bool kernel_log_take(KernelLog *log, uint64_t ticks, KernelRecord *record);
/* With perf_event_open: whether any record has come since the last call, or the last skip. */
bool kernel_log_has_news(KernelLog *log);
/* Whether records should be taken soon, lest some be lost. */
bool kernel_log_is_filling(const KernelLog *log);

/*
 * Reads the counts, and gives the faults that have no records. Without perf_event_open it also
 * makes the records of a switch; take them before sensing again.
 */
UnrecordedFaults kernel_log_sense(KernelLog *log, UsageSpan span);
/* The part of kernel_log_sense that reasons. */
UnrecordedFaults kernel_log_infer(KernelLog *log, UsageSpan span, const UsageChange *change);

static inline bool kernel_log_has_queued(const KernelLog *log)
{
    return log->taken < log->queued;
}
