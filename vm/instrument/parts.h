/* An Instrument's parts. */
#pragma once

#include "exec/run.h"
#include "exec/timer.h"
#include "instrument/allocations.h"
#include "instrument/census.h"
#include "instrument/code_map.h"
#include "instrument/flight_recorder.h"
#include "instrument/idleness.h"
#include "instrument/instrument.h"
#include "instrument/spans.h"
#include "instrument/stacks.h"
#include "instrument/stepper.h"
#include "instrument/threads.h"

struct Instrument {
    Vm *vm; /* NULL while detached */
    InstrumentOptions options;
    Clock clock; /* a copy of the first machine's */
    Driver driver;
    Listener listener, unload_listener;
    DisTimer timer;

    Recorder recorder;
    CodeMap code_map;
    DeepStacks stacks;
    Spans spans;
    Stepper stepper;
    Threads threads;
    Idleness idleness;
    FlightRecorder flight_recorder;
    Allocations allocations;
    Censuses censuses;

    Blindness aside; /* between EVENT_ASIDE_BEGIN and its end */
    bool measuring;
    volatile sig_atomic_t in_loop; /* not in the scheduler */
    bool is_stale;                 /* the profile lacks some of what was measured */

    /* The program's own `dis timer` commands, which the driver carries out. */
    bool bounded;        /* it has given one */
    bool starts_stopped; /* so in a later run, measuring waits for its `start` */
    bool has_started;    /* in this run */
    bool wanted;         /* measuring, as it last asked */
    bool clearing;       /* it has asked for a fresh start */
};

/* The scheduler lets a blocked builtin go on outside the loop. */
static inline bool instrument_is_at_instruction(const Instrument *instrument)
{
    Activity activity = instrument->vm->probe.activity;
    return instrument->vm->current &&
           ((instrument->in_loop && activity != ACTIVITY_SCHEDULING) ||
            activity == ACTIVITY_BUILTIN || instrument->spans.in_builtin);
}
