#include "bench/host/cpus.h"

#include "base/buffer.h"
#include "bench/ranges.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>

Cpus cpus_allowed(void)
{
    Cpus cpus = {0};
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0)
        for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &set))
                VEC_PUSH(&cpus, cpu);
    if (cpus.count == 0)
        VEC_PUSH(&cpus, 0);
    return cpus;
}

static bool is_among(const Cpus *cpus, uint64_t wanted)
{
    VEC_EACH (cpu, cpus)
        if (*cpu == wanted)
            return true;
    return false;
}

static bool refuse(const Cpus *allowed, uint64_t cpu, Error *error)
{
    Buffer list = {0};
    for (size_t first = 0, last = 0; first < allowed->count; first = ++last) {
        while (last + 1 < allowed->count && allowed->at[last + 1] == allowed->at[last] + 1)
            last++;
        buffer_printf(&list, "%s%u", first ? "," : "", allowed->at[first]);
        if (last > first)
            buffer_printf(&list, "-%u", allowed->at[last]);
    }
    error_set(error, "CPU %" PRIu64 " is not there, or not open to this process; choose from %s",
              cpu, buffer_text(&list));
    buffer_free(&list);
    return false;
}

static bool check_range(const Cpus *allowed, NumberRange range, Error *error)
{
    uint64_t last = range.last == RANGE_OPEN ? range.first : range.last;
    for (uint64_t cpu = range.first; cpu <= last; cpu++)
        if (!is_among(allowed, cpu))
            return refuse(allowed, cpu, error);
    return true;
}

bool cpus_choose(const Cpus *allowed, const char *list, Cpus *chosen, Error *error)
{
    if (*list == '-')
        return error_set(error, "'%s' is no CPU: they are numbered from 0", list);
    NumberRanges ranges = {0};
    bool all = strcmp(list, "all") == 0, valid = all || ranges_parse(list, 0, &ranges, error);
    VEC_EACH (range, &ranges)
        valid = valid && check_range(allowed, *range, error);
    VEC_EACH (cpu, allowed)
        if (valid && (all || ranges_hold(&ranges, *cpu)))
            VEC_PUSH(chosen, *cpu);
    VEC_FREE(&ranges);
    return valid;
}

static cpu_set_t set_of(const unsigned *cpus, size_t count)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (size_t i = 0; i < count; i++)
        CPU_SET(cpus[i], &set);
    return set;
}

bool cpus_confine(const Cpus *cpus, Error *error)
{
    cpu_set_t set = set_of(cpus->at, cpus->count);
    return sched_setaffinity(0, sizeof set, &set) == 0 ||
           error_set(error, "cannot choose the CPU to run on: %s", strerror(errno));
}

bool cpu_pin(const char *text, unsigned *cpu, Error *error)
{
    Cpus allowed = cpus_allowed(), chosen = {0};
    int here = sched_getcpu();
    bool pinned = !text || cpus_choose(&allowed, text, &chosen, error);
    if (!text)
        VEC_PUSH(&chosen, here >= 0 ? (unsigned)here : allowed.at[0]);
    if (pinned && chosen.count != 1)
        pinned = error_set(error, "'%s' is more than one CPU", text);
    else if (pinned && (pinned = cpus_confine(&chosen, error)))
        *cpu = chosen.at[0];
    VEC_FREE(&allowed);
    VEC_FREE(&chosen);
    return pinned;
}

bool cpu_start_thread(unsigned cpu, void *(*run)(void *), void *argument, pthread_t *thread,
                      Error *error)
{
    cpu_set_t set = set_of(&cpu, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof set, &set);
    int problem = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return problem == 0 ||
           error_set(error, "cannot start a thread on CPU %u: %s", cpu, strerror(problem));
}
