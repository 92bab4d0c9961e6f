/*
 * What every command does about signals. Handlers belong to the process, so there is one set, and
 * nothing here acts until a command calls it.
 *
 *   - SIGUSR1 asks for a snapshot. It never ends a command.
 *   - Any other signal that would end the process asks the measurement to stop. The command
 *     reports what it has, and its status is 128 plus the signal's number.
 *   - A second later the stop is overdue, and whatever is stuck is given up.
 *   - A later SIGINT, SIGQUIT, SIGTERM or SIGHUP ends the process at once.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum SignalRequest {
    SIGNAL_SNAPSHOT,
    SIGNAL_STOP,    /* comes once; signals_stop says which signal it was */
    SIGNAL_OVERDUE, /* comes every second after that */
    SIGNAL_ALARM,   /* see signals_set_alarm */
} SignalRequest;

/* `notice` runs in a signal handler. Embed this in a struct of your own. */
typedef struct SignalListener SignalListener;
struct SignalListener {
    void (*notice)(SignalListener *listener, SignalRequest request);
};

/* First thing in main. Until signals_catch there is nothing to lose, so other signals stay fatal.
 */
void signals_begin(void);
/* Before measuring. It leaves alone a signal that has a handler already, or that nohup ignores. */
void signals_catch(void);
/* The same for SIGQUIT alone, where there is no result to lose but threads to show. */
void signals_catch_quit(void);
/* There is one listener at a time, or NULL. It also hears an alarm that came before it. */
void signals_listen(SignalListener *listener);
/* After signals_catch: SIGNAL_ALARM comes once, so many nanoseconds from now. 0 cancels it. */
void signals_set_alarm(uint64_t ns);

/* Measuring loops read this at every turn, so it is not behind a call. */
extern volatile sig_atomic_t signals_stop_number;

/* The signal that asked for a stop, or 0. */
static inline int signals_stop(void)
{
    return signals_stop_number;
}

/* Whether a write that waits for its reader should be given up. */
bool signals_output_is_overdue(void);
/* "interrupted by SIGINT", once a stop was asked for. */
const char *signals_describe_stop(void);
/* The exit status: `status`, unless a stop was asked for. SIGPIPE ends the process here. */
int signals_finish(int status);

/* It runs on a stack of its own, when the process itself faults or aborts, and must not return. */
typedef void SignalFaultHandler(int number, const ucontext_t *context);
/* NULL gives those signals back their earlier actions. */
void signals_catch_faults(SignalFaultHandler *handler);
