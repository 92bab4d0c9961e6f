#include "record/host_wait.h"

#include "base/clock.h"
#include "base/macros.h"

#include <sys/resource.h>
#include <time.h>

/* A sampler's spans only stand for the time in builtins, so what one leaves, the next few take. */
enum { SPANS_CARRIED = 4 };
enum { OVERDUE_PERIODS = 2 };

uint64_t host_cpu_ns(void)
{
    struct timespec cpu = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return (uint64_t)cpu.tv_sec * 1000000000U + (uint64_t)cpu.tv_nsec;
}

HostReading host_read(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    uint64_t cpu_ns = host_cpu_ns();
    return (HostReading){
        .wall_ns = clock_monotonic_ns(), .cpu_ns = cpu_ns, .sleeps = (uint64_t)usage.ru_nvcsw};
}

uint64_t host_wait_claim(HostWait *wait, HostReading now, uint64_t span_ns)
{
    uint64_t asleep_ns = 0;
    if (now.sleeps != wait->last.sleeps)
        asleep_ns = wait->unclaimed_ns +
                    clock_elapsed(now.cpu_ns - wait->last.cpu_ns, now.wall_ns - wait->last.wall_ns);
    uint64_t claimed_ns = LEAST(asleep_ns, span_ns);
    wait->unclaimed_ns = LEAST(asleep_ns - claimed_ns, SPANS_CARRIED * span_ns);
    wait->last = now;
    return claimed_ns;
}

uint64_t host_absence(uint64_t *last_cpu_ns, uint64_t cpu_ns, uint64_t elapsed_ns,
                      uint64_t period_ns)
{
    uint64_t running_ns = clock_elapsed(*last_cpu_ns, cpu_ns);
    *last_cpu_ns = cpu_ns;
    return elapsed_ns > OVERDUE_PERIODS * period_ns ? elapsed_ns - LEAST(running_ns, elapsed_ns)
                                                    : 0;
}
