#include "base/signals.h"

#include "base/clock.h"
#include "base/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128, NS_PER_SECOND = 1000000000, READER_PATIENCE_MS = 500 };
#define PATIENCE_NS UINT64_C(1000000000)
/* The lowest real-time signals are the likeliest to be taken by a program's C library. */
#define TIMER_SIGNAL (SIGRTMIN + 5)

/* The C library aborts when it finds its own heap damaged. */
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT};
static const int harmless_signals[] = {SIGCHLD, SIGCONT, SIGURG, SIGWINCH,
                                       SIGTSTP, SIGTTIN, SIGTTOU};
/* These are the ones that people send. The kernel repeats others, such as SIGXCPU, by itself. */
static const int insisting_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

#define IS_AMONG(number, numbers) is_among(number, numbers, COUNT_OF(numbers))

volatile sig_atomic_t signals_stop_number;

static struct {
    pid_t catcher; /* a fork of it has other work, and is not to stop in this way */
    SignalListener *volatile listener;
    timer_t deadline, alarm;
    bool has_timers;
    uint64_t stopped_ns;
    bool is_from_keyboard;
    volatile sig_atomic_t output_is_overdue, alarm_is_unheard;

    SignalFaultHandler *volatile on_fault;
    struct sigaction before_faults[COUNT_OF(fault_signals)];
    char fault_stack[64 * 1024];
} state;

static bool is_among(int number, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static void die_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

static void tell(SignalRequest request)
{
    SignalListener *listener = state.listener;
    if (request == SIGNAL_ALARM)
        state.alarm_is_unheard = !listener;
    if (listener)
        listener->notice(listener, request);
}

static void set_timer(timer_t timer, uint64_t ns, bool repeats)
{
    struct timespec after = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    struct itimerspec times = {.it_value = after};
    if (repeats)
        times.it_interval = after;
    if (state.has_timers)
        timer_settime(timer, 0, &times, NULL);
}

/* A write that was waiting starts again when the handler returns, and then finds /dev/null. */
static bool discard_if_stuck(int descriptor)
{
    if (poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, READER_PATIENCE_MS) != 0)
        return false;
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, descriptor);
    close(null);
    return true;
}

/* Someone at the keyboard may be reading in a pager, and can press the key again. */
static void give_up_output(void)
{
    static const char message[] = "standard output is not being read, so the rest is dropped\n";
    if (state.is_from_keyboard)
        return;
    state.output_is_overdue = true;
    discard_if_stuck(STDERR_FILENO);
    if (discard_if_stuck(STDOUT_FILENO))
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
}

static void on_deadline(void)
{
    give_up_output();
    /* The listener may jump out, which must not leave a sampler's handler half done. */
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK))
        tell(SIGNAL_OVERDUE);
}

/* A terminal and `timeout` can each deliver one request twice, so only a later one insists. */
static void on_stop(int number, const siginfo_t *information)
{
    uint64_t now_ns = clock_monotonic_ns();
    if (!signals_stop_number) {
        signals_stop_number = number;
        state.stopped_ns = now_ns;
        state.is_from_keyboard =
            (number == SIGINT || number == SIGQUIT) && information->si_code == SI_KERNEL;
        set_timer(state.deadline, PATIENCE_NS, true);
        tell(SIGNAL_STOP);
    } else if (IS_AMONG(number, insisting_signals) && now_ns - state.stopped_ns >= PATIENCE_NS) {
        die_of(number);
    }
}

static void on_signal(int number, siginfo_t *information, void *context)
{
    int saved_errno = errno;
    bool is_from_outside = information->si_code <= 0 && information->si_pid != getpid();
    bool is_fault = IS_AMONG(number, fault_signals) && !is_from_outside;
    const timer_t *timer =
        information->si_code == SI_TIMER ? information->si_value.sival_ptr : NULL;
    if (is_fault && state.on_fault)
        state.on_fault(number, context);
    else if (number == SIGUSR1)
        tell(SIGNAL_SNAPSHOT);
    else if (is_fault || getpid() != state.catcher)
        die_of(number);
    else if (timer == &state.deadline)
        on_deadline();
    else if (timer == &state.alarm)
        tell(SIGNAL_ALARM);
    else
        on_stop(number, information);
    errno = saved_errno;
}

static void handle(int number)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void signals_begin(void)
{
    handle(SIGUSR1);
}

/* A shell ignores SIGINT and SIGQUIT in a background job, where kill should still work. */
static bool is_ours_to_catch(int number)
{
    struct sigaction before;
    if (IS_AMONG(number, harmless_signals) || sigaction(number, NULL, &before) != 0)
        return false;
    return before.sa_handler == SIG_DFL ||
           (before.sa_handler == SIG_IGN && IS_AMONG(number, insisting_signals) &&
            number != SIGHUP);
}

static bool make_timer(timer_t *timer)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMER_SIGNAL, .sigev_value.sival_ptr = timer};
    return timer_create(CLOCK_MONOTONIC, &event, timer) == 0;
}

void signals_catch_quit(void)
{
    if (state.catcher == getpid())
        return;
    state.catcher = getpid();
    state.has_timers = make_timer(&state.deadline) && make_timer(&state.alarm);
    handle(TIMER_SIGNAL);
    if (is_ours_to_catch(SIGQUIT))
        handle(SIGQUIT);
}

void signals_catch(void)
{
    signals_catch_quit();
    for (int number = 1; number <= SIGRTMAX; number++)
        if (is_ours_to_catch(number))
            handle(number);
}

void signals_listen(SignalListener *listener)
{
    state.listener = listener;
    if (state.alarm_is_unheard)
        tell(SIGNAL_ALARM);
}

void signals_set_alarm(uint64_t ns)
{
    set_timer(state.alarm, 0, false);
    state.alarm_is_unheard = false;
    set_timer(state.alarm, ns, false);
}

bool signals_output_is_overdue(void)
{
    return state.output_is_overdue;
}

const char *signals_describe_stop(void)
{
    static char text[48];
    int number = signals_stop();
    if (number == SIGPIPE)
        return "the program wrote to a closed pipe";
    if (sigabbrev_np(number))
        snprintf(text, sizeof text, "interrupted by SIG%s", sigabbrev_np(number));
    else
        snprintf(text, sizeof text, "interrupted by signal %d", number);
    return text;
}

int signals_finish(int status)
{
    if (signals_stop() == SIGPIPE)
        die_of(SIGPIPE);
    return signals_stop() ? SIGNAL_STATUS + signals_stop() : status;
}

void signals_catch_faults(SignalFaultHandler *handler)
{
    bool were_caught = state.on_fault != NULL;
    state.on_fault = handler;
    for (size_t i = 0; were_caught && !handler && i < COUNT_OF(fault_signals); i++)
        sigaction(fault_signals[i], &state.before_faults[i], NULL);
    if (were_caught || !handler)
        return;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = state.fault_stack, .ss_size = sizeof state.fault_stack},
                    NULL);
    /* The handler looks at damaged memory, so it may fault again. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        sigdelset(&action.sa_mask, fault_signals[i]);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        sigaction(fault_signals[i], &action, &state.before_faults[i]);
}
