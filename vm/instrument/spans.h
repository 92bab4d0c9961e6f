/* Listens for what may hold an instruction up, and has the recorder time it. */
#pragma once

#include "probe/probe.h"
#include "record/recorder.h"

typedef struct Instrument Instrument;

typedef struct Spans {
    Listener listener;
    /* Of the outermost open span. */
    uint32_t instruction; /* NO_INDEX if it is the machine's own */
    uint32_t thread;
    uint64_t execution;
    volatile bool in_builtin;

    double unblamed_ns; /* idle time that no wait has ended yet */
    uint32_t frames[STACK_DEPTH];
} Spans;

void spans_open(Instrument *instrument);
/* Charges what is pending. Call it when the recorder has stopped. */
void spans_settle(Instrument *instrument);
