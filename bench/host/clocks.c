#include "bench/host/clocks.h"

#include "base/signals.h"
#include "base/stats.h"
#include "bench/host/cpus.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

enum {
    READS = 1000,
    PATIENCE_NS = 250000000,
    AWAY_NS = 200000,
    COARSE_STEPS = 5,
    EXCHANGES = 2000
};

typedef struct HostClock {
    const char *name;
    uint64_t (*read)(clockid_t id);
    clockid_t id;
    double ns_per_unit; /* 0 for the counter */
} HostClock;

static uint64_t read_counter(clockid_t unused)
{
    (void)unused;
    return clock_counter();
}

static uint64_t read_counter_ordered(clockid_t unused)
{
    clock_fence();
    return read_counter(unused);
}

static uint64_t read_posix(clockid_t id)
{
    struct timespec now = {0};
    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000U + (uint64_t)time.tv_usec;
}

static uint64_t read_time_of_day(clockid_t unused)
{
    (void)unused;
    struct timeval now = {0};
    gettimeofday(&now, NULL);
    return microseconds(now);
}

static uint64_t read_usage(clockid_t unused)
{
    (void)unused;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
}

static const HostClock host_clocks[] = {
#ifdef CLOCK_COUNTER_NAME
    {CLOCK_COUNTER_NAME, read_counter, 0, 0},
    {CLOCK_COUNTER_NAME ", ordered", read_counter_ordered, 0, 0},
#endif
    {"CLOCK_MONOTONIC", read_posix, CLOCK_MONOTONIC, 1},
    {"CLOCK_MONOTONIC_RAW", read_posix, CLOCK_MONOTONIC_RAW, 1},
    {"CLOCK_MONOTONIC_COARSE", read_posix, CLOCK_MONOTONIC_COARSE, 1},
    {"CLOCK_REALTIME", read_posix, CLOCK_REALTIME, 1},
    {"CLOCK_THREAD_CPUTIME_ID", read_posix, CLOCK_THREAD_CPUTIME_ID, 1},
    {"CLOCK_PROCESS_CPUTIME_ID", read_posix, CLOCK_PROCESS_CPUTIME_ID, 1},
    {"gettimeofday", read_time_of_day, 0, 1000},
    {"getrusage(RUSAGE_THREAD)", read_usage, 0, 1000},
};

static double measure_cost(const HostClock *clock)
{
    uint64_t start = clock_monotonic_ns();
    for (int i = 0; i < READS; i++)
        clock->read(clock->id);
    return (double)(clock_monotonic_ns() - start) / READS;
}

/* For a clock that seldom moves between two readings: the median of the moves that it makes.
 * One seen after the thread was away may be several, and does not count. */
static double measure_coarse_step(const HostClock *clock)
{
    double steps[COARSE_STEPS];
    size_t count = 0;
    uint64_t start = clock_monotonic_ns(), earlier = start, before = clock->read(clock->id);
    while (count < COARSE_STEPS && earlier - start < PATIENCE_NS) {
        uint64_t asked = clock_monotonic_ns(), now = clock->read(clock->id);
        if (now > before && clock_monotonic_ns() - earlier < AWAY_NS)
            steps[count++] = (double)(now - before);
        before = now;
        earlier = asked;
    }
    stats_sort(steps, count);
    return stats_median(steps, count);
}

static double measure_step(const HostClock *clock)
{
    double differences[READS];
    size_t moves = 0;
    for (unsigned i = 0; i < READS; i++) {
        uint64_t before = clock->read(clock->id);
        clock_fence();
        for (unsigned delay = i % 250; delay > 0; delay--)
            __asm__ volatile("");
        clock_fence();
        differences[i] = (double)clock_elapsed(before, clock->read(clock->id));
        moves += differences[i] > 0;
    }
    return moves < READS / 2 ? measure_coarse_step(clock) : clock_step_of(differences, READS);
}

ClockSurvey clocks_survey(Clock *counter)
{
    ClockSurvey survey = {0};
    for (size_t i = 0; i < COUNT_OF(host_clocks) && !signals_stop(); i++)
        VEC_PUSH(&survey, (ClockFigures){.name = host_clocks[i].name,
                                         .resolution_ns = measure_step(&host_clocks[i])});
    for (size_t round = 0; round < CLOCKS_ROUNDS; round++)
        for (size_t i = 0; i < survey.count; i++)
            survey.at[i].costs_ns[round] = measure_cost(&host_clocks[i]);
    clock_calibrate(counter);
    for (size_t i = 0; i < survey.count; i++) {
        ClockFigures *figures = &survey.at[i];
        double unit = host_clocks[i].ns_per_unit, sorted[CLOCKS_ROUNDS];
        unit = unit > 0 ? unit : clock_ns_per_tick(counter);
        memcpy(sorted, figures->costs_ns, sizeof sorted);
        stats_sort(sorted, CLOCKS_ROUNDS);
        figures->cost_ns = stats_median(sorted, CLOCKS_ROUNDS);
        figures->resolution_ns *= unit;
        figures->hz = 1e9 / unit;
    }
    return survey;
}

void counter_offset_narrow(CounterOffset *offset, uint64_t asked, uint64_t answered, uint64_t heard)
{
    int64_t low = (int64_t)(answered - heard), high = (int64_t)(answered - asked);
    offset->low = low > offset->low ? low : offset->low;
    offset->high = high < offset->high ? high : offset->high;
    offset->exchanges++;
}

typedef enum CoreTurn { TURN_TO_ASK, TURN_TO_ANSWER, TURN_TO_STOP } CoreTurn;

typedef struct CoreExchange {
    _Atomic CoreTurn turn;
    uint64_t answer;
    CounterOffset offset;
} CoreExchange;

static void *answer(void *argument)
{
    CoreExchange *exchange = argument;
    for (CoreTurn turn; (turn = exchange->turn) != TURN_TO_STOP;)
        if (turn == TURN_TO_ANSWER) {
            exchange->answer = read_counter_ordered(0);
            atomic_compare_exchange_strong(&exchange->turn, &turn, TURN_TO_ASK);
        }
    return NULL;
}

static bool wait_for_answer(CoreExchange *exchange, uint64_t deadline)
{
    for (unsigned spins = 1; exchange->turn != TURN_TO_ASK; spins++)
        if (spins % 4096 == 0 && clock_monotonic_ns() > deadline)
            return false;
    return true;
}

static void *ask(void *argument)
{
    CoreExchange *exchange = argument;
    uint64_t deadline = clock_monotonic_ns() + PATIENCE_NS;
    while (exchange->offset.exchanges < EXCHANGES) {
        uint64_t asked = read_counter_ordered(0);
        clock_fence();
        exchange->turn = TURN_TO_ANSWER;
        if (!wait_for_answer(exchange, deadline))
            break;
        uint64_t heard = read_counter_ordered(0);
        counter_offset_narrow(&exchange->offset, asked, exchange->answer, heard);
    }
    return NULL;
}

bool counter_offset_measure(unsigned cpu, unsigned other, CounterOffset *offset, Error *error)
{
    CoreExchange exchange = {.offset = UNKNOWN_OFFSET};
    pthread_t asker, answerer;
    if (!cpu_start_thread(other, answer, &exchange, &answerer, error))
        return false;
    bool asked = cpu_start_thread(cpu, ask, &exchange, &asker, error);
    if (asked)
        pthread_join(asker, NULL);
    exchange.turn = TURN_TO_STOP;
    pthread_join(answerer, NULL);
    *offset = exchange.offset;
    return asked;
}
