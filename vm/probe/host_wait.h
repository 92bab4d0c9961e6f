/* Tells how much of the time in a builtin the host thread slept inside a system call. */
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

/* Takes two system calls. Safe in a signal handler. */
HostReading host_read(void);

/*
 * How much of a span that ends `now` was asleep. Being pre-empted is not sleeping, so time off the
 * processor counts only if the thread has slept since the last claim.
 */
uint64_t host_wait_claim(HostWait *wait, HostReading now, uint64_t span_ns);
