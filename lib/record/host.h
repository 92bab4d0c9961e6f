/* Tells what the host did to this thread: ran something else, let it sleep, or gave it pages. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each is a total since the thread began. */
typedef struct HostReading {
    uint64_t wall_ns, cpu_ns;
    uint64_t sleeps; /* how often it gave up the processor by itself */
    uint64_t faults;
} HostReading;

/* Between two readings. */
typedef struct HostEvents {
    double away_ns;   /* the thread could have run, and did not */
    double asleep_ns; /* it waited in the kernel */
    uint64_t faults;
} HostEvents;

/* A test puts its own functions in. A zeroed one finds no events. */
typedef struct HostMeter HostMeter;
struct HostMeter {
    HostReading (*read)(HostMeter *meter);
    /* How long the thread has waited for a processor in all, or 0 if the kernel does not say. */
    uint64_t (*read_delay)(HostMeter *meter);
    HostReading last;
    uint64_t last_delay_ns;
    int delay_file;
};

/* For the calling thread. */
void host_meter_open(HostMeter *meter);
void host_meter_close(HostMeter *meter);
/* What happened since the last call. It takes two system calls, and is safe in a signal handler. */
HostEvents host_meter_advance(HostMeter *meter);

/* The thread's CPU time. It takes one system call, and is safe in a signal handler. */
uint64_t host_cpu_ns(void);
/*
 * For a sampler that need not know why: how much of the `elapsed_ns` since its last tick was spent
 * off the processor. None, unless this tick is overdue. Updates `last_cpu_ns`.
 */
uint64_t host_absence(uint64_t *last_cpu_ns, uint64_t cpu_ns, uint64_t elapsed_ns,
                      uint64_t period_ns);
