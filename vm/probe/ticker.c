#include "probe/ticker.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Older C libraries do not name this field. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/*
 * Setting the timer costs as much as a tick on a virtual machine, so one random period serves for
 * a few ticks. That is too few to stay in step with a program.
 */
enum { TICKS_PER_PERIOD = 8, NS_PER_SECOND = 1000000000 };

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static void set_timer(const Ticker *ticker, uint64_t due_ns, uint64_t period_ns)
{
    struct itimerspec times = {to_timespec(period_ns), to_timespec(due_ns)};
    timer_settime(ticker->timer, TIMER_ABSTIME, &times, NULL);
}

static void draw_period(Ticker *ticker, uint64_t now_ns)
{
    uint64_t mean = ticker->mean_period_ns;
    ticker->period_ns = mean - mean / 4 + random_below(&ticker->random, (uint32_t)(mean / 2));
    ticker->due_ns = now_ns + ticker->period_ns;
    ticker->ticks_until_jitter = TICKS_PER_PERIOD;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (info->si_code != SI_TIMER)
        return;
    Ticker *ticker = info->si_value.sival_ptr;
    if (!ticker->running)
        return;
    int saved_errno = errno;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t elapsed_ns = clock_elapsed(ticker->last_tick_ns, now_ns);
    ticker->last_tick_ns = now_ns;
    ticker->callback(ticker, context, elapsed_ns);
    if (--ticker->ticks_until_jitter == 0) {
        draw_period(ticker, now_ns);
        set_timer(ticker, ticker->due_ns, ticker->period_ns);
    } else {
        ticker->due_ns = now_ns + ticker->period_ns;
    }
    errno = saved_errno;
}

static void mask_ticks(int how, sigset_t *before)
{
    sigset_t ticks;
    sigemptyset(&ticks);
    sigaddset(&ticks, SIGPROF);
    sigprocmask(how, &ticks, before);
}

bool ticker_open(Ticker *ticker, uint32_t hz, TickerCallback callback, Error *error)
{
    if (hz < 1 || hz > TICKER_MAX_HZ)
        return error_set(error, "cannot sample at %u Hz: the rate must be from 1 to %d", hz,
                         TICKER_MAX_HZ);
    uint64_t now_ns = clock_monotonic_ns();
    *ticker = (Ticker){.callback = callback,
                       .mean_period_ns = NS_PER_SECOND / hz,
                       .random = {now_ns},
                       .last_tick_ns = now_ns,
                       .paused_at_ns = now_ns};
    draw_period(ticker, now_ns);

    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = ticker};
    event.sigev_notify_thread_id = gettid();
    if (sigaction(SIGPROF, &action, NULL) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &ticker->timer) != 0)
        return error_set(error, "cannot make a timer for sampling: %s", strerror(errno));
    /* The parent process may have left the signal blocked. */
    ticker_release_all();
    ticker->open = true;
    return true;
}

void ticker_close(Ticker *ticker)
{
    if (!ticker->open)
        return;
    ticker_pause(ticker);
    timer_delete(ticker->timer);
    ticker->open = false;
}

void ticker_resume(Ticker *ticker)
{
    if (ticker->running || !ticker->open)
        return;
    uint64_t paused_ns = clock_elapsed(ticker->paused_at_ns, clock_monotonic_ns());
    ticker->last_tick_ns += paused_ns;
    ticker->due_ns += paused_ns;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    ticker->running = true;
    set_timer(ticker, ticker->due_ns, ticker->period_ns);
}

void ticker_pause(Ticker *ticker)
{
    if (!ticker->running)
        return;
    ticker->running = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    ticker->paused_at_ns = clock_monotonic_ns();
    set_timer(ticker, 0, 0);
}

uint64_t ticker_take_rest(Ticker *ticker)
{
    sigset_t before;
    mask_ticks(SIG_BLOCK, &before);
    uint64_t now_ns = ticker->running ? clock_monotonic_ns() : ticker->paused_at_ns;
    uint64_t rest_ns = clock_elapsed(ticker->last_tick_ns, now_ns);
    ticker->last_tick_ns = now_ns;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return rest_ns;
}

void ticker_hold_all(void)
{
    mask_ticks(SIG_BLOCK, NULL);
}

void ticker_release_all(void)
{
    mask_ticks(SIG_UNBLOCK, NULL);
}
