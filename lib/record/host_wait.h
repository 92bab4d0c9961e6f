/* Tells how much of a sample's time the host thread was not running. */
#pragma once

#include <stdint.h>

typedef struct HostReading {
    uint64_t wall_ns, cpu_ns;
    uint64_t sleeps; /* how often the thread has given up the processor by itself */
} HostReading;

typedef struct HostWait {
    HostReading last;
    uint64_t unclaimed_ns;
} HostWait;

/* The thread's CPU time takes one system call, and a reading two. Safe in a signal handler. */
uint64_t host_cpu_ns(void);
HostReading host_read(void);

/*
 * How much of a span that ends `now` was asleep. Being pre-empted is not sleeping, so time off the
 * processor counts only if the thread has slept since the last claim.
 */
uint64_t host_wait_claim(HostWait *wait, HostReading now, uint64_t span_ns);

/*
 * How much of the `elapsed_ns` since the last tick was spent off the processor, for whatever
 * reason. None, unless this tick is overdue: some hosts' CPU clocks are coarse. Updates
 * `last_cpu_ns`.
 */
uint64_t host_absence(uint64_t *last_cpu_ns, uint64_t cpu_ns, uint64_t elapsed_ns,
                      uint64_t period_ns);
