/*
 * What the kernel did to this host thread: its context switches and page faults, in order of time.
 *
 * They come from perf_event_open. Where that is forbidden they are inferred from the counts of
 * getrusage, and are then placed only as finely as kernel_log_sense is called.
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
    uint64_t count; /* of faults that begin, or of records lost */
} KernelRecord;

/* What getrusage and the thread's CPU clock say of a stretch of time. */
typedef struct UsageChange {
    uint64_t preemptions, blocks, faults, instructions;
    double off_cpu_ns, system_ns;
    uint32_t cpu_before, cpu_after;
} UsageChange;

typedef struct UsageReading {
    uint64_t preemptions, blocks, faults, system_ns;
    uint64_t off_cpu_ns; /* from some origin, as of the last context switch */
    uint32_t cpu;
} UsageReading;

enum { KERNEL_QUEUE = 4, KERNEL_SOURCES = 3 };

typedef struct KernelLog {
    Clock clock;
    int refusal; /* 0 with perf_event_open; else its errno, or -1 if it was not tried */

    int descriptors[KERNEL_SOURCES];
    uint64_t fault_begin_id;
    struct perf_event_mmap_page *ring;
    uint64_t news_head;  /* as kernel_log_has_news last saw it */
    bool was_full;       /* at `head` */
    uint64_t head, tail; /* bytes: as last seen, and as consumed */

    int scheduler_figures; /* a descriptor of schedstat, or -1 */
    UsageReading usage;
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

/* Forgets all that has happened so far. */
void kernel_log_skip(KernelLog *log);
/* Takes the next record, if there is one up to `ticks`. */
bool kernel_log_take(KernelLog *log, uint64_t ticks, KernelRecord *record);
/* With perf_event_open: whether any record has come since the last call, or the last skip. */
bool kernel_log_has_news(KernelLog *log);
/* Whether records should be taken soon, lest some be lost. */
bool kernel_log_is_filling(const KernelLog *log);

/*
 * Without perf_event_open: looks at the counts, and places what is new between two ticks, in which
 * `instructions` ran. Says whether that made records; take them before sensing again.
 */
bool kernel_log_sense(KernelLog *log, uint64_t from, uint64_t to, uint64_t instructions);
/* The part of kernel_log_sense that reasons. */
bool kernel_log_infer(KernelLog *log, uint64_t from, uint64_t to, const UsageChange *change);
