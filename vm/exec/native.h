/* Modules written in C. */
#pragma once

#include "exec/vm.h"

typedef enum NativeStatus { NATIVE_DONE, NATIVE_BLOCKED, NATIVE_RAISED } NativeStatus;

typedef struct NativeCall NativeCall;
typedef NativeStatus (*NativeBody)(NativeCall *call);

/* Part of a Thread, so it lasts while the call is blocked. */
struct NativeCall {
    Vm *vm;
    Thread *thread;
    const NativeFunction *function;
    uint8_t *frame; /* arguments at FRAME_ARGUMENTS; the machine releases them afterwards */

    uint32_t serial; /* counts the thread's calls, so that the parts of one can be told together */
    NativeBody resume;
    const char *waiting_for;
    /* The builtin's own. `cancel` runs, once, if the thread is killed while blocked. */
    void (*cancel)(NativeCall *call);
    struct NativeState *state;
    int64_t progress;
};

typedef enum NativeKind {
    NATIVE_HOLDS,
    NATIVE_RELEASES, /* Inferno releases the interpreter in it */
    NATIVE_BRIEF,    /* it never blocks or allocates, and is too quick for each call to be timed */
} NativeKind;

struct NativeFunction {
    const char *name;
    uint32_t signature;
    /*
     * One letter for each argument, or member of one: b byte, i int, l big, r real, p pointer; and
     * a last '*' if it is variadic, when the caller makes the frame. "?" if they are unknown.
     */
    const char *arguments;
    NativeBody body;
    NativeKind kind;
};

struct NativeModule {
    const char *name;
    const NativeFunction *functions;
    size_t count;
};

/* Where the result goes. It holds an old value, so store a pointer with heap_store. */
static inline uint8_t *native_result(const NativeCall *call)
{
    return HEAP_AT(&call->vm->heap, uint8_t, *(const Address *)(call->frame + FRAME_RESULT));
}

/* The frame's size and pointers, for a variadic function. */
const HeapType *native_frame_type(const NativeCall *call);

/* A body returns what these return. */
NativeStatus native_raise(NativeCall *call, const char *text);
NativeStatus native_out_of_memory(NativeCall *call);

/* Each blocks the thread; afterwards `resume` (NULL for nothing) goes on as the body. */
NativeStatus native_yield(NativeCall *call, NativeBody resume);
NativeStatus native_sleep(NativeCall *call, uint64_t nanoseconds, NativeBody resume);
/* Until poll(2) finds `events` on a host descriptor. */
NativeStatus native_poll(NativeCall *call, int fd, short events, NativeBody resume);
/* Until thread_wake. Only other threads can end such a wait, so it can be part of a deadlock. */
NativeStatus native_wait(NativeCall *call, const char *waiting_for, NativeBody resume);
/*
 * These call `resume` at once if the channel is ready. `value` lies in the region, and is kept
 * alive by the caller; a received value is assigned over the old one.
 */
NativeStatus native_send(NativeCall *call, Ptr channel, Address value, NativeBody resume);
NativeStatus native_receive(NativeCall *call, Ptr channel, Address value, NativeBody resume);
