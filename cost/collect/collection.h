/* A Collection's parts. */
#pragma once

#include "cost/collect/allocations.h"
#include "cost/collect/collect.h"
#include "cost/collect/stepper.h"
#include "exec/timer.h"

struct Collection {
    Vm *vm;
    CollectOptions options;
    Driver driver;
    Listener listener;
    DisTimer timer;

    Atlas atlas;
    Ledger ledger;
    Walker walker;
    Sampler sampler;
    Recorder recorder;
    Pauses pauses;
    Allocations allocations;
    Stepper stepper;

    bool measuring;
    uint64_t began;
    HostReading host_began;
    double off_processor_ns; /* while measuring, waiting included */
    CodeAddress program;     /* where the first thread began */

    /* The program's own `dis timer` commands, which the driver carries out. */
    bool bounded;  /* it has given one */
    bool wanted;   /* measuring, as it last asked */
    bool clearing; /* it has asked for a fresh start */
};
