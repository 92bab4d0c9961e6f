/* The kernel's event counters, for this thread's work outside the kernel. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { COUNTERS_MAX = 2 };

typedef enum CounterSet { COUNTERS_HARDWARE, COUNTERS_SOFTWARE } CounterSet;

typedef struct PerfCounter {
    const char *name;    /* "instructions" */
    const char *problem; /* why it does not count, or NULL */
    int descriptor;
} PerfCounter;

typedef struct PerfCounters {
    PerfCounter at[COUNTERS_MAX];
} PerfCounters;

/* Hardware counters count on the CPU that the thread is on now, so pin it first. */
PerfCounters counters_open(CounterSet set);
/* Each one's count so far. One that cannot be read, or did not run all along, gets a problem. */
void counters_read(PerfCounters *counters, double counts[COUNTERS_MAX]);
void counters_close(PerfCounters *counters);
