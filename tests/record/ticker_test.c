/* The real timer. Nothing here depends on how soon a tick comes, only on that it does. */
#include "record/ticker.h"

#include "base/clock.h"
#include "tests/unit.h"

#include <string.h>
#include <unistd.h>

enum { TICKS = 200 };

typedef struct Counter {
    Ticker ticker;
    volatile sig_atomic_t ticks;
    uint64_t elapsed_ns;
    uint64_t periods_ns[TICKS];
    int wake_fd; /* written to at the last tick, if not 0 */
} Counter;

static void count(Ticker *ticker, const ucontext_t *context, uint64_t elapsed_ns)
{
    Counter *counter = CONTAINER_OF(ticker, Counter, ticker);
    if (!context)
        return;
    counter->elapsed_ns += elapsed_ns;
    if (counter->ticks < TICKS)
        counter->periods_ns[counter->ticks] = ticker->period_ns;
    if (++counter->ticks == TICKS && counter->wake_fd && write(counter->wake_fd, "x", 1) != 1)
        _exit(1);
}

static void start(Counter *counter, uint32_t hz)
{
    Error error;
    assert_true(ticker_open(&counter->ticker, hz, count, &error));
    ticker_resume(&counter->ticker);
}

static void wait_for(const Counter *counter, int ticks)
{
    while (counter->ticks < ticks)
        pause();
}

TEST(refuses_a_rate_out_of_range)
{
    Ticker ticker = {0};
    Error error;
    assert_false(ticker_open(&ticker, TICKER_MAX_HZ + 1, count, &error));
    assert_non_null(strstr(error.text, "10001 Hz"));
    ticker_close(&ticker);
}

TEST(two_tick_at_once_and_account_for_their_time)
{
    Counter fast = {0};
    Counter slow = {0};
    uint64_t before = clock_monotonic_ns();
    start(&fast, 5000);
    start(&slow, 1000);
    uint64_t started = clock_monotonic_ns();
    wait_for(&slow, 5);
    wait_for(&fast, 5);
    uint64_t stopping = clock_monotonic_ns();
    ticker_pause(&fast.ticker);
    uint64_t after = clock_monotonic_ns();
    int ticks = fast.ticks;
    wait_for(&slow, slow.ticks + 3);
    assert_int_equal(fast.ticks, ticks);
    assert_in_range(fast.elapsed_ns + ticker_take_rest(&fast.ticker), stopping - started,
                    after - before);
    ticker_close(&fast.ticker);
    ticker_close(&slow.ticker);
}

/* A program whose own period is the ticker's mean is found in every quarter of that period. */
TEST(does_not_keep_step_with_a_periodic_program)
{
    Counter counter = {0};
    Error error;
    assert_true(ticker_open(&counter.ticker, TICKER_MAX_HZ, count, &error));
    counter.ticker.random.state = 1;
    ticker_resume(&counter.ticker);
    wait_for(&counter, TICKS);
    ticker_close(&counter.ticker);
    uint64_t mean_ns = counter.ticker.mean_period_ns;
    int quarters[4] = {0};
    uint64_t ns = 0;
    /* The first period was drawn before the seed was set. */
    for (int i = 16; i < TICKS; i++) {
        assert_in_range(counter.periods_ns[i], mean_ns * 3 / 4, mean_ns * 5 / 4);
        ns += counter.periods_ns[i];
        quarters[ns % mean_ns * 4 / mean_ns]++;
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(quarters[i], TICKS / 8, TICKS * 3 / 8);
}

TEST(a_read_goes_on_through_ticks)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    Counter counter = {.wake_fd = ends[1]};
    start(&counter, TICKER_MAX_HZ);
    char byte = 0;
    assert_int_equal(read(ends[0], &byte, 1), 1);
    ticker_close(&counter.ticker);
    close(ends[0]);
    close(ends[1]);
}

TEST(held_ticks_leave_a_sleep_whole)
{
    Counter counter = {0};
    start(&counter, TICKER_MAX_HZ);
    ticker_hold_all();
    int ticks = counter.ticks;
    assert_int_equal(usleep(3000), 0);
    assert_int_equal(counter.ticks, ticks);
    ticker_release_all();
    wait_for(&counter, ticks + 1);
    ticker_close(&counter.ticker);
    assert_true(counter.elapsed_ns >= 3000000);
}

TEST(a_timer_on_cpu_time_sees_what_runs_while_ticks_are_held)
{
    Counter counter = {0};
    start(&counter, TICKER_MAX_HZ);
    ticker_tick_while_held(&counter.ticker);
    ticker_hold_all();
    for (int ticks = counter.ticks + 3; counter.ticks < ticks;)
        ;
    assert_int_equal(counter.ticker.kind, TICK_WHILE_HELD);
    assert_int_equal(usleep(20000), 0);
    ticker_release_all();
    ticker_close(&counter.ticker);
    assert_true(counter.elapsed_ns >= 20000000);
}

static bool are_ticks_held(void)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGPROF);
}

TEST(a_brief_function_has_ticks_held_again_once_it_sleeps)
{
    Counter counter = {0};
    start(&counter, TICKER_MAX_HZ);
    CallHistory history = CALLS_BRIEF;
    ticker_enter_call(&history);
    assert_false(are_ticks_held());
    assert_int_equal(usleep(20000), 0);
    ticker_leave_call(&history);
    assert_int_equal(history, CALLS_SLEEP);
    ticker_enter_call(&history);
    assert_true(are_ticks_held());
    ticker_leave_call(&history);
    assert_false(are_ticks_held());
    ticker_close(&counter.ticker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_a_rate_out_of_range),
        cmocka_unit_test(two_tick_at_once_and_account_for_their_time),
        cmocka_unit_test(does_not_keep_step_with_a_periodic_program),
        cmocka_unit_test(a_read_goes_on_through_ticks),
        cmocka_unit_test(held_ticks_leave_a_sleep_whole),
        cmocka_unit_test(a_brief_function_has_ticks_held_again_once_it_sleeps),
        cmocka_unit_test(a_timer_on_cpu_time_sees_what_runs_while_ticks_are_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
