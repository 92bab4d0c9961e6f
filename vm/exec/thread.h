/* Limbo threads. */
#pragma once

#include "exec/native.h"

enum { THREAD_LIMIT = 1000000, STACK_LIMIT = 256 << 20 };

typedef enum ThreadState {
    THREAD_READY, /* or running */
    THREAD_SENDING,
    THREAD_RECEIVING,
    THREAD_ALTING,
    THREAD_SLEEPING,
    THREAD_POLLING,
    THREAD_WAITING, /* in native_wait */
} ThreadState;

struct Thread {
    /* Its registers, while it is not running. */
    Slot *ip;
    uint8_t *fp, *sp, *stack_limit;
    Ptr data; /* of the module that it is in; this one is always current */

    ThreadState state;
    bool has_errand; /* the scheduler has work to do before it can run */
    Thread *next_ready;
    uint32_t waiters;    /* the first, or 0 */
    uint32_t served_by;  /* the site of the channel that last woke it */
    uint8_t *alt_result; /* where an alt's index goes */

    uint32_t id; /* from 1, never used again */
    uint32_t index;
    CodeAddress entry;
    CodeAddress spawned_at; /* 0 for the first thread */
    Ptr segment;            /* the one that sp is in */
    uint32_t stack_bytes;

    uint64_t blocked_at; /* Probe.stamp, then */
    bool zero_divide_masked;

    bool in_builtin;
    NativeCall call;
    uint64_t deadline_ns;
    uint32_t wait_index; /* in vm->sleepers or vm->pollers */
    int poll_fd;
    short poll_events;

    const char *ended_by; /* in EVENT_THREAD_END: as for VmHost.thread_ended */
    bool killed;
    const Slot *interrupted_at;
    char *interruption;      /* an exception to raise before it runs again */
    struct Process *process; /* the builtins' state; the machine never looks inside */
};

/* Makes thread_find take constant time from now on, at a small cost to each spawn. */
void thread_keep_index(Vm *vm);
/* NULL if it has ended. */
Thread *thread_find(const Vm *vm, uint32_t id);
/* Ends a native_wait or native_poll. Safe in a finaliser. */
void thread_wake(Vm *vm, Thread *thread);
/* These cancel any wait, and act before the thread's next instruction. It may be current. */
void thread_kill(Vm *vm, Thread *thread);
void thread_interrupt(Vm *vm, Thread *thread, const char *exception);

/* The name of the module that it is running. */
const char *thread_module_name(const Vm *vm, const Thread *thread);
/* Such as "receiving from a channel". */
const char *thread_describe_state(const Thread *thread);
/* Appends a line for each call, innermost first, with function, file and line. */
void thread_backtrace(const Vm *vm, const Thread *thread, Buffer *text);
