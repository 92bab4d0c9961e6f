/* Threads that wait for the host: for a time to come, or for a descriptor. */
#pragma once

#include "exec/thread.h"

/* By thread->deadline_ns, or thread->poll_fd, as its state says. */
void waits_add(Vm *vm, Thread *thread);
void waits_remove(Vm *vm, Thread *thread);

static inline bool waits_any(const Vm *vm)
{
    return vm->sleepers.count || vm->pollers.count;
}

/* Wakes the threads whose wait is over. Unless `thorough`, it polls only now and then. */
void waits_check(Vm *vm, bool thorough);
/* Until a thread is ready, the machine is interrupted, or the monotonic clock reaches `limit_ns`.
 */
void waits_sleep(Vm *vm, uint64_t limit_ns);
