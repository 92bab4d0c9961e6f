/* Listens for what may hold an instruction up, and has the recorder time it. */
#pragma once

#include "exec/thread.h"
#include "record/recorder.h"

typedef struct Instrument Instrument;

typedef struct Spans {
    Listener listener;
    /* Of the outermost open span. */
    uint32_t instruction; /* NO_INDEX if it is the machine's own */
    uint32_t thread;
    uint64_t execution;
    volatile bool in_builtin;

    uint32_t frames[STACK_DEPTH];
} Spans;

void spans_open(Instrument *instrument);

/* A builtin may block and go on many times, and all of that is one execution. */
static inline uint64_t spans_call_of(const Thread *thread)
{
    return map_pair(thread->id, thread->call.serial);
}
