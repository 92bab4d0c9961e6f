/* Lets a system call that a tick has interrupted go on, in code that was not written for ticks. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

/*
 * The kernel restarts no sleep, poll or select after a handler. If the signal `number` has just
 * made one fail, this finishes it from within the handler, and gives the code its true result.
 * False if the signal has come in the middle of that, and so must not come again.
 */
bool sleeps_finish(int number, ucontext_t *context);
/* Whether a signal has just made a system call fail. */
bool sleeps_is_cut_short(ucontext_t *context);
