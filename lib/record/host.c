#include "record/host.h"

#include "base/clock.h"
#include "base/macros.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* The two clocks are not read at one instant, so a smaller difference between them is noise. */
enum { LEAST_ABSENCE_NS = 4000 };

uint64_t host_cpu_ns(void)
{
    struct timespec cpu = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return (uint64_t)cpu.tv_sec * 1000000000U + (uint64_t)cpu.tv_nsec;
}

/* The wall clock comes last, since the kernel likes to switch threads as a system call ends. */
static HostReading read_host(HostMeter *meter)
{
    (void)meter;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    HostReading reading = {.cpu_ns = host_cpu_ns(),
                           .sleeps = (uint64_t)usage.ru_nvcsw,
                           .faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt)};
    reading.wall_ns = clock_monotonic_ns();
    return reading;
}

/* It is the second number of the file. A signal handler may not call strtoull. */
static uint64_t read_delay(HostMeter *meter)
{
    char text[96] = {0};
    if (pread(meter->delay_file, text, sizeof text - 1, 0) <= 0)
        return 0;
    const char *at = text;
    while (*at && *at++ != ' ') {
    }
    uint64_t ns = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        ns = ns * 10 + (uint64_t)(*at - '0');
    return ns;
}

void host_meter_open(HostMeter *meter)
{
    *meter = (HostMeter){0};
    /* A CPU clock that moves in steps of milliseconds would make up absences. */
    uint64_t before = host_cpu_ns();
    bool moves = false;
    for (int i = 0; i < 3 && !moves; i++)
        moves = host_cpu_ns() != before;
    if (!moves)
        return;
    *meter = (HostMeter){.read = read_host,
                         .read_delay = read_delay,
                         .delay_file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)};
    meter->last_delay_ns = read_delay(meter);
    meter->last = read_host(meter);
}

void host_meter_close(HostMeter *meter)
{
    if (meter->read == read_host && meter->delay_file >= 0)
        close(meter->delay_file);
    *meter = (HostMeter){0};
}

HostEvents host_meter_advance(HostMeter *meter)
{
    if (!meter->read)
        return (HostEvents){0};
    HostReading last = meter->last;
    HostReading now = meter->last = meter->read(meter);
    HostEvents events = {.faults = now.faults - last.faults};
    uint64_t absent_ns = clock_elapsed(now.cpu_ns - last.cpu_ns, now.wall_ns - last.wall_ns);
    if (absent_ns < LEAST_ABSENCE_NS)
        return events;
    uint64_t delay_ns = meter->read_delay(meter);
    uint64_t queued_ns = clock_elapsed(meter->last_delay_ns, delay_ns);
    meter->last_delay_ns = delay_ns;
    /* A thread that wakes from a sleep may have to wait for the processor as well. */
    events.away_ns = (double)(now.sleeps == last.sleeps ? absent_ns : LEAST(queued_ns, absent_ns));
    events.asleep_ns = (double)absent_ns - events.away_ns;
    return events;
}

uint64_t host_absence(uint64_t *last_cpu_ns, uint64_t cpu_ns, uint64_t elapsed_ns,
                      uint64_t period_ns)
{
    enum { OVERDUE_PERIODS = 2 };
    uint64_t running_ns = clock_elapsed(*last_cpu_ns, cpu_ns);
    *last_cpu_ns = cpu_ns;
    return elapsed_ns > OVERDUE_PERIODS * period_ns ? elapsed_ns - LEAST(running_ns, elapsed_ns)
                                                    : 0;
}
