#include "base/clock.h"

#include "base/stats.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum { CALIBRATION_NS = 250000, INSTANT_TRIES = 4, RESOLUTION_READS = 1000 };

uint64_t clock_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t clock_script_next(ClockScript *script)
{
    size_t read = script->reads++;
    script->now = read < script->count ? script->ticks[read] : script->now + script->step;
    return script->now;
}

#if defined(__x86_64__)
#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/"

typedef enum Mention { MENTION_UNREADABLE, MENTION_ABSENT, MENTION_PRESENT } Mention;

static Mention mention_of_tsc(const char *path)
{
    char text[256];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return MENTION_UNREADABLE;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    if (length <= 0)
        return MENTION_UNREADABLE;
    text[length] = '\0';
    char *rest = NULL;
    for (char *word = strtok_r(text, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest))
        if (strcmp(word, "tsc") == 0)
            return MENTION_PRESENT;
    return MENTION_ABSENT;
}

bool clock_counter_is_invariant(void)
{
    enum { INVARIANT_TSC = 1 << 8 };
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid(0x80000007U, &a, &b, &c, &d) && (d & INVARIANT_TSC);
}

/* The kernel compares the counter across cores and against other clocks, and withdraws it if it
 * fails. It is asked first because cpuid is slow under a hypervisor. */
static bool counter_is_trusted(const char **reason)
{
    *reason = "the kernel keeps time by the counter";
    if (mention_of_tsc(CLOCKSOURCE "current_clocksource") == MENTION_PRESENT)
        return true;
    *reason = "the kernel found the counter unstable";
    if (mention_of_tsc(CLOCKSOURCE "available_clocksource") == MENTION_ABSENT)
        return false;
    bool invariant = clock_counter_is_invariant();
    *reason = invariant ? "the counter is invariant" : "the counter's rate may change";
    return invariant;
}
#elif defined(__aarch64__)
bool clock_counter_is_invariant(void)
{
    return true;
}

static bool counter_is_trusted(const char **reason)
{
    *reason = "the architecture gives all cores one counter at a fixed rate";
    return true;
}
#else
bool clock_counter_is_invariant(void)
{
    return false;
}

static bool counter_is_trusted(const char **reason)
{
    *reason = "no counter is known for this processor";
    return false;
}
#endif

/* Of a few tries, the one that was disturbed least. */
static ClockInstant read_instant(const Clock *clock)
{
    ClockInstant best = {0};
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < INSTANT_TRIES; i++) {
        uint64_t before = clock_ticks_ordered(clock);
        uint64_t ns = clock_monotonic_ns();
        uint64_t span = clock_ticks_ordered(clock) - before;
        if (span < least) {
            least = span;
            best = (ClockInstant){before + span / 2, ns};
        }
    }
    return best;
}

void clock_open_source(Clock *clock, ClockSource source)
{
    *clock = (Clock){.source = SOURCE_MONOTONIC, .reason = "it was asked for"};
#ifdef CLOCK_COUNTER_NAME
    if (source == SOURCE_COUNTER) {
        clock->source = SOURCE_COUNTER;
        clock->opened = read_instant(clock);
        return;
    }
#endif
    (void)source;
    clock->opened.ticks = clock->opened.ns = clock_monotonic_ns();
    clock->ns_per_tick = 1;
}

void clock_open(Clock *clock)
{
    const char *wanted = getenv("DEVBENCH_CLOCK");
    const char *reason = "DEVBENCH_CLOCK asks for it";
    bool forced = wanted && strcmp(wanted, "monotonic") == 0;
    bool counter = !forced && counter_is_trusted(&reason);
    clock_open_source(clock, counter ? SOURCE_COUNTER : SOURCE_MONOTONIC);
    clock->reason = reason;
}

void clock_open_script(Clock *clock, ClockScript *script)
{
    *clock = (Clock){.source = SOURCE_SCRIPT,
                     .script = script,
                     .reason = "it was asked for",
                     .ns_per_tick = 1,
                     .resolution_ns = 1};
}

const char *clock_name(const Clock *clock)
{
#ifdef CLOCK_COUNTER_NAME
    if (clock->source == SOURCE_COUNTER)
        return CLOCK_COUNTER_NAME;
#endif
    return clock->source == SOURCE_SCRIPT ? "script" : "monotonic";
}

void clock_calibrate(Clock *clock)
{
    if (clock->source != SOURCE_COUNTER)
        return;
    for (;;) {
        ClockInstant now = read_instant(clock);
        uint64_t ticks = clock_elapsed(clock->opened.ticks, now.ticks);
        uint64_t ns = now.ns - clock->opened.ns;
        if (ns < CALIBRATION_NS)
            continue;
        if (ticks > 0) {
            clock->ns_per_tick = (double)ns / (double)ticks;
            return;
        }
        clock->opened = now; /* The counter was reset, as by a suspend. */
    }
}

double clock_ns_per_tick(Clock *clock)
{
    if (clock->ns_per_tick <= 0)
        clock_calibrate(clock);
    return clock->ns_per_tick;
}

/* A clock that moves in steps gives differences in clusters a step apart, each up to three ticks
 * wide from rounding. One that moves freely gives a spread with no such gaps. */
double clock_step_of(double *differences, size_t count)
{
    enum { CLUSTER_WIDTH = 3 };
    stats_sort(differences, count);
    double step = 0, least_gap = 0, previous = 0;
    bool has_previous = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = differences[first];
        for (end = first + 1; end < count; end++) {
            double gap = differences[end] - differences[end - 1];
            if (gap > 0 && (least_gap == 0 || gap < least_gap))
                least_gap = gap;
            if (gap >= CLUSTER_WIDTH)
                break;
            sum += differences[end];
        }
        if (differences[end - 1] - differences[first] > CLUSTER_WIDTH)
            return least_gap;
        if ((end - first) * 100 < count)
            continue; /* An interrupt, not a step. */
        double centre = sum / (double)(end - first);
        if (has_previous && (step == 0 || centre - previous < step))
            step = centre - previous;
        previous = centre;
        has_previous = true;
    }
    return step > 0 ? step : least_gap;
}

static double measure_step(const Clock *clock)
{
    double differences[RESOLUTION_READS];
    for (unsigned i = 0; i < RESOLUTION_READS; i++) {
        uint64_t before = clock_ticks_ordered(clock);
        for (unsigned delay = i % 250; delay > 0; delay--)
            __asm__ volatile("");
        differences[i] = (double)clock_elapsed(before, clock_ticks_ordered(clock));
    }
    return clock_step_of(differences, RESOLUTION_READS);
}

double clock_resolution_ns(Clock *clock)
{
    if (clock->resolution_ns > 0)
        return clock->resolution_ns;
    double step = 0;
    while (step <= 0) /* A coarse clock may not move during one try. */
        step = measure_step(clock);
    return clock->resolution_ns = clock_to_ns(clock, step);
}

uint64_t clock_to_monotonic_ns(Clock *clock, uint64_t ticks)
{
    double since = clock_to_ns(clock, (double)(int64_t)(ticks - clock->opened.ticks));
    return clock->opened.ns + (uint64_t)(int64_t)since;
}
