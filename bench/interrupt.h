/* Lets a measurement stop at Ctrl-C and report what it has. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* The signal that came, or 0. A handler can reach nothing but a global. */
extern volatile sig_atomic_t interrupt_signal;

/* From now on SIGINT and SIGTERM only set that, and cut a waiting system call short. The same
 * signal again, half a second or more later, ends the process. */
void interrupt_catch(void);

static inline bool interrupt_seen(void)
{
    return interrupt_signal != 0;
}

/* The exit status: 128 plus the signal if one came, as a shell would give it; else `status`. */
int interrupt_status(int status);
