/* Threads that are blocked on channels which nothing that can still run can reach. */
#pragma once

#include "exec/thread.h"

/* Both take time in proportion to the live heap at most, and change nothing. */

/* A flag for each of vm->threads. The caller frees it. */
bool *stuck_threads(const Vm *vm);
/* It stops as soon as it finds a way to the thread, which is usually at once. */
bool stuck_forever(const Vm *vm, const Thread *thread);

static inline bool thread_is_on_channel(const Thread *thread)
{
    return thread->state == THREAD_SENDING || thread->state == THREAD_RECEIVING ||
           thread->state == THREAD_ALTING;
}
