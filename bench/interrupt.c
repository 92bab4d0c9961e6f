#include "bench/interrupt.h"

#include "base/clock.h"

/* `timeout` and some shells send one signal twice, to the process and to its group. */
enum { SAME_REQUEST_NS = 500000000 };

volatile sig_atomic_t interrupt_signal;

static void note_signal(int number)
{
    static uint64_t first_ns;
    if (!interrupt_signal) {
        first_ns = clock_monotonic_ns();
        interrupt_signal = number;
    } else if (clock_monotonic_ns() - first_ns > SAME_REQUEST_NS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = note_signal};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int interrupt_status(int status)
{
    return interrupt_signal ? 128 + interrupt_signal : status;
}
