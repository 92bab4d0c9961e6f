#include "bench/host/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct PerfEvent {
    const char *name;
    uint32_t type;
    uint64_t config;
} PerfEvent;

/* Context switches are left out: counted outside the kernel, they are always zero. */
static const PerfEvent events[][COUNTERS_MAX] = {
    [COUNTERS_HARDWARE] = {{"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
                           {"cache misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}},
    [COUNTERS_SOFTWARE] = {{"page faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
                           {"major faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ}},
};

/* In the order that the kernel gives them. */
typedef struct Reading {
    uint64_t count, enabled_ns, running_ns;
} Reading;

static PerfCounter open_event(PerfEvent event)
{
    /* A pinned counter counts all the time or fails; it is never shared and scaled. */
    struct perf_event_attr attributes = {.type = event.type,
                                         .size = sizeof attributes,
                                         .config = event.config,
                                         .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                        PERF_FORMAT_TOTAL_TIME_RUNNING,
                                         .pinned = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    PerfCounter counter = {.name = event.name};
    /* Each kind of core in a hybrid processor has counters of its own. Unless it is told the CPU,
     * the kernel takes those of one kind, and they count nothing on the other. */
    int cpu = event.type == PERF_TYPE_HARDWARE ? sched_getcpu() : -1;
    counter.descriptor =
        (int)syscall(SYS_perf_event_open, &attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (counter.descriptor < 0 && (errno == EACCES || errno == EPERM || errno == ENOSYS))
        counter.problem = "perf_event_open is not allowed here";
    else if (counter.descriptor < 0)
        counter.problem = "the kernel offers none on this machine";
    return counter;
}

PerfCounters counters_open(CounterSet set)
{
    PerfCounters counters;
    for (size_t i = 0; i < COUNTERS_MAX; i++)
        counters.at[i] = open_event(events[set][i]);
    return counters;
}

void counters_read(PerfCounters *counters, double counts[COUNTERS_MAX])
{
    for (size_t i = 0; i < COUNTERS_MAX; i++) {
        PerfCounter *counter = &counters->at[i];
        Reading reading = {0};
        if (!counter->problem &&
            read(counter->descriptor, &reading, sizeof reading) != sizeof reading)
            counter->problem = "another program holds the counters";
        /* To scale the count up would be a guess, and the counts of two loops are subtracted. */
        if (reading.running_ns < reading.enabled_ns - reading.enabled_ns / 1000)
            counter->problem = "the kernel counted for only part of the time, as when a thread "
                               "moves to another CPU";
        counts[i] = (double)reading.count;
    }
}

void counters_close(PerfCounters *counters)
{
    for (size_t i = 0; i < COUNTERS_MAX; i++)
        if (counters->at[i].descriptor >= 0)
            close(counters->at[i].descriptor);
}
