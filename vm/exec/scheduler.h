/* Which thread runs, and the parts of the machine that the loops call to change that. */
#pragma once

#include "exec/slot.h"
#include "exec/thread.h"
#include "probe/moved.h"

static inline void scheduler_enqueue(Vm *vm, Thread *thread)
{
    thread->next_ready = NULL;
    if (vm->ready.first)
        vm->ready.last->next_ready = thread;
    else
        vm->ready.first = thread;
    vm->ready.last = thread;
}

/* scheduler_block, for a caller that knows that no listener wants EVENT_BLOCK. */
static inline Outcome scheduler_block_quietly(Vm *vm, Thread *thread, ThreadState state)
{
    thread->state = state;
    thread->blocked_at = vm->probe.stamp;
    if (vm->probe.work_distance)
        probe_work_counts(&vm->probe, vm->probe.ip)->blocks++;
    return BLOCKED;
}

/* The running thread will wait, once its instruction gives BLOCKED. */
static inline Outcome scheduler_block(Vm *vm, ThreadState state)
{
    scheduler_block_quietly(vm, vm->current, state);
    probe_event(&vm->probe, EVENT_BLOCK, vm->current->id, state);
    return BLOCKED;
}

static inline bool scheduler_wakes_quietly(const Vm *vm, const Thread *thread)
{
    return thread->blocked_at == vm->probe.stamp;
}

static inline void scheduler_wake_quietly(Vm *vm, Thread *thread)
{
    thread->state = THREAD_READY;
    scheduler_enqueue(vm, thread);
}

static inline void scheduler_wake(Vm *vm, Thread *thread)
{
    if (UNLIKELY(!scheduler_wakes_quietly(vm, thread)))
        probe_event(&vm->probe, EVENT_WAKE, thread->id, thread->index);
    scheduler_wake_quietly(vm, thread);
}

/* The first ready thread becomes the running one. */
static inline Thread *scheduler_take_next(Vm *vm)
{
    Thread *next = vm->ready.first;
    vm->ready.first = next->next_ready;
    vm->sp = next->sp;
    vm->stack_limit = next->stack_limit;
    return vm->current = next;
}

static inline void scheduler_set_aside(Vm *vm)
{
    vm->current->sp = vm->sp;
    vm->current = NULL;
}

/* From a blocked thread to the next, inside the loop. NULL if only the scheduler can go on. */
static inline Thread *scheduler_hand_over(Vm *vm, Slot *ip, uint8_t *fp)
{
    Thread *thread = vm->current;
    thread->ip = ip;
    thread->fp = fp;
    if (UNLIKELY(!vm->ready.first || vm->ready.first->has_errand || vm->pause_wanted)) {
        scheduler_set_aside(vm);
        return NULL;
    }
    thread->sp = vm->sp;
    vm->handed_over = thread;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return scheduler_take_next(vm);
}

/* thread.c */

/* Moves the running thread's top frame into a new thread. */
Outcome thread_spawn(Vm *vm, uint8_t *frame, Slot *entry, Ptr data);
/* With an empty first frame. NULL when the heap is full. */
Thread *thread_new(Vm *vm, Slot *entry, TypeId frame_type, Ptr data, uint32_t stack_bytes);
/* Tells the host and the listeners, and makes it ready. */
void thread_announce(Vm *vm, Thread *thread);
/* Ends the running thread. */
void thread_end(Vm *vm, const char *exception);
/* Takes a thread out of whatever it waits for, and makes it ready. */
void thread_cancel_wait(Vm *vm, Thread *thread);

/* native.c: each gives GO_ON, BLOCKED, LEFT_FOR_SCHEDULER or FAULT_RAISED. */

Outcome native_call(Vm *vm, const NativeFunction *function, uint8_t *frame);
Outcome native_resume(Vm *vm);

/* exception.c */

/* Raises the fault in the running thread, at `place`. The thread ends if nothing catches it. */
void exception_raise(Vm *vm, Outcome fault, const Slot *place);
