/* What a machine did and when, in a log of fixed size. Adding to it never allocates. */
#pragma once

#include "probe/kernel_log.h"
#include "probe/probe.h"

#include <stdbool.h>

/* An instruction, and the call that led to its function. Either may be 0, for unknown. */
typedef struct EventSite {
    CodeAddress at, caller;
} EventSite;

typedef struct LogEntry {
    uint64_t ticks;
    uint64_t executed; /* instructions so far; may lag by a quantum, but not at a switch */
    uint64_t
        ready_ns; /* at the end of an idle spell: how much of it the host thread could have run */
    UnrecordedFaults faults; /* since the last entry that had any */
    Event event;
    EventSite site;
    const char *builtin; /* its name, if the thread is in one */
    uint32_t thread;     /* that runs from here on, or 0 */
    CodeAddress thread_entry;
    bool switches_missed; /* since the entry before, so `thread` is only a sample */
} LogEntry;

enum { EVENT_LOG_CAPACITY = 1024 };

/* Its reader empties it whenever it is full, so no entry is lost. A zeroed one is empty. */
typedef struct EventLog {
    uint32_t count;
    LogEntry entries[EVENT_LOG_CAPACITY];
} EventLog;

static inline bool event_log_is_full(const EventLog *log)
{
    return log->count == EVENT_LOG_CAPACITY;
}

/* The log must not be full. */
static inline LogEntry *event_log_append(EventLog *log)
{
    return &log->entries[log->count++];
}
