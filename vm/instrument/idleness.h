/* Measures the time in which no thread can run, and charges it to the waits that are to blame. */
#pragma once

#include "exec/thread.h"
#include "record/blame.h"
#include "record/recorder.h"

typedef struct Instrument Instrument;

typedef struct IdleThread {
    uint64_t awake_at; /* Blame.idle, when it last ran */
    uint64_t contact;  /* rises with each thread that it wakes or spawns */
    uint32_t alt;      /* the instruction of its latest waits, if that is an alt; or NO_INDEX */
    uint64_t alt_from; /* when the first of those began */
} IdleThread;

/* A stack that waited for the host. */
typedef struct IdleCause {
    uint32_t thread, entry, first_frame, depth;
} IdleCause;

typedef struct Idleness {
    Blame blame;             /* its trails are by thread, after one for the latest to matter */
    VEC(IdleThread) threads; /* as vm->threads */
    VEC(IdleCause) causes;
    VEC(uint32_t) frames;
    Map cause_index;
    uint64_t contacts;
    bool is_idle;
} Idleness;

void idleness_open(Instrument *instrument);
void idleness_close(Idleness *idleness);

void idleness_begin(Instrument *instrument);
/* Does nothing unless the machine is idle. */
void idleness_end(Instrument *instrument);

/* These follow vm->threads. `waker` is NULL if the wait was for the host. */
void idleness_add_thread(Idleness *idleness, const Thread *parent);
void idleness_remove_thread(Instrument *instrument, const Thread *thread);
void idleness_wake(Instrument *instrument, const Thread *thread, uint32_t instruction,
                   const Thread *waker);
/* Charges what is pending. Call it when the recorder has stopped. */
void idleness_settle(Instrument *instrument);
