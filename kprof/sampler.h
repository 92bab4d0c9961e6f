/* Samples a running machine: its native pc, what it is doing, and the Limbo stack. */
#pragma once

#include "exec/vm.h"
#include "kprof/samples.h"
#include "probe/ticker.h"

enum { SAMPLER_DEPTH = 128 };

/* It must not move while it runs. */
typedef struct Sampler {
    Ticker ticker;
    const Vm *vm;
    Samples samples;
    uint64_t late_ns; /* by which ticks were overdue, while the machine was not waiting */
} Sampler;

/* Before the machine is opened, which under `ulimit -v` takes most of what is left. */
void sampler_open(Sampler *sampler);
void sampler_close(Sampler *sampler);
bool sampler_start(Sampler *sampler, const Vm *vm, uint32_t hz, Error *error);
void sampler_stop(Sampler *sampler);
