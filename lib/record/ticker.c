#include "record/ticker.h"

#include "base/clock.h"
#include "record/sleeps.h"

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

/* Only on x86-64 can sleeps_finish go on with a poll or a select. */
#if defined(__x86_64__)
enum { BRIEF_CALL_NS = 20000 };
#else
enum { BRIEF_CALL_NS = -1 };
#endif

/* The signal of the timers that run on CPU time. */
#define CPU_SIGNAL (SIGRTMIN + 6)

static int tick_signal = SIGPROF;
static bool is_guest;
static int open_count;
static Ticker *awaits_hold; /* its CPU timer would be wasted on a program that holds nothing */
static volatile sig_atomic_t held;
static CallHistory *volatile brief_call; /* that of the call which is running with ticks let in */
static uint64_t call_began_ns;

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

static void plan_next_tick(Ticker *ticker, uint64_t now_ns)
{
    if (--ticker->ticks_until_jitter == 0) {
        draw_period(ticker, now_ns);
        set_timer(ticker, ticker->due_ns, ticker->period_ns);
    } else {
        /* The timer keeps to its own beat, however late this tick was. */
        uint64_t missed = clock_elapsed(ticker->due_ns, now_ns) / ticker->period_ns;
        ticker->due_ns += (missed + 1) * ticker->period_ns;
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER)
        return;
    Ticker *ticker = info->si_value.sival_ptr;
    int errno_before = errno;
    if (brief_call && sleeps_is_cut_short(context))
        *brief_call = CALLS_SLEEP;
    bool may_come_again = !(is_guest || brief_call) || sleeps_finish(number, context);
    /* The tick that is waiting for the sleep to end sets the timer again. */
    if (!may_come_again) {
        set_timer(ticker, 0, 0);
        ticker->ticks_until_jitter = 1;
    }
    errno = errno_before;
    if (!ticker->running || !may_come_again)
        return;
    bool by_cpu = number == CPU_SIGNAL;
    if (by_cpu && !(held && sigismember(&((const ucontext_t *)context)->uc_sigmask, tick_signal)))
        return;
    int saved_errno = errno;
    uint64_t now_ns = clock_monotonic_ns();
    /* Until the held tick is due, the time since the last one is mostly from before the hold. */
    uint64_t elapsed_ns =
        by_cpu && now_ns < ticker->due_ns ? 0 : clock_elapsed(ticker->last_tick_ns, now_ns);
    ticker->last_tick_ns += elapsed_ns;
    ticker->kind = !held ? TICK_USUAL : TICK_RELEASED;
    if (by_cpu)
        ticker->kind = TICK_WHILE_HELD;
    ticker->callback(ticker, context, elapsed_ns);
    if (!by_cpu)
        plan_next_tick(ticker, now_ns);
    errno = saved_errno;
}

static void mask_ticks(int how, sigset_t *before)
{
    sigset_t ticks;
    sigemptyset(&ticks);
    sigaddset(&ticks, tick_signal);
    sigprocmask(how, &ticks, before);
}

static bool make_timer(Ticker *ticker, clockid_t clock, int number, timer_t *timer)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigaddset(&action.sa_mask, tick_signal);
    sigaddset(&action.sa_mask, CPU_SIGNAL);
    sigset_t ticks = action.sa_mask;
    if (is_guest) {
        sigfillset(&action.sa_mask);
        action.sa_flags &= ~SA_ONSTACK;
        sigemptyset(&ticks);
        sigaddset(&ticks, number);
    }
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number, .sigev_value.sival_ptr = ticker};
    event.sigev_notify_thread_id = gettid();
    /* The parent process may have left the signals blocked. */
    return sigaction(number, &action, NULL) == 0 && timer_create(clock, &event, timer) == 0 &&
           sigprocmask(SIG_UNBLOCK, &ticks, NULL) == 0;
}

bool ticker_be_guest(Error *error)
{
    for (int number = SIGRTMAX - 1; number > CPU_SIGNAL; number--) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            tick_signal = number;
            is_guest = true;
            return true;
        }
    }
    return error_set(error, "no real-time signal is free for sampling");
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
    if (!make_timer(ticker, CLOCK_MONOTONIC, tick_signal, &ticker->timer))
        return error_set(error, "cannot make a timer for sampling: %s", strerror(errno));
    ticker->open = true;
    open_count++;
    return true;
}

void ticker_redraw(Ticker *ticker)
{
    draw_period(ticker, ticker->paused_at_ns);
}

void ticker_tick_while_held(Ticker *ticker)
{
    awaits_hold = ticker;
}

void ticker_close(Ticker *ticker)
{
    if (!ticker->open)
        return;
    ticker_pause(ticker);
    timer_delete(ticker->timer);
    if (ticker->has_cpu_timer)
        timer_delete(ticker->cpu_timer);
    awaits_hold = awaits_hold == ticker ? NULL : awaits_hold;
    ticker->open = false;
    open_count--;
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

static void start_cpu_timer(Ticker *ticker)
{
    struct timespec period = to_timespec(ticker->mean_period_ns);
    ticker->has_cpu_timer =
        make_timer(ticker, CLOCK_THREAD_CPUTIME_ID, CPU_SIGNAL, &ticker->cpu_timer);
    if (ticker->has_cpu_timer)
        timer_settime(ticker->cpu_timer, 0, &(struct itimerspec){period, period}, NULL);
}

void ticker_hold_all(void)
{
    if (open_count == 0)
        return;
    if (awaits_hold)
        start_cpu_timer(awaits_hold);
    awaits_hold = NULL;
    mask_ticks(SIG_BLOCK, NULL);
    held = true;
}

void ticker_release_all(void)
{
    if (held)
        mask_ticks(SIG_UNBLOCK, NULL);
    held = false;
}

void ticker_enter_call(CallHistory *history)
{
    if (*history == CALLS_BRIEF) {
        brief_call = history;
    } else if (open_count > 0) {
        ticker_hold_all();
        call_began_ns = clock_monotonic_ns();
    }
}

void ticker_leave_call(CallHistory *history)
{
    brief_call = NULL;
    if (held && *history == CALLS_UNKNOWN &&
        (int64_t)(clock_monotonic_ns() - call_began_ns) < BRIEF_CALL_NS)
        *history = CALLS_BRIEF;
    ticker_release_all();
}
