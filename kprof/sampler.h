/* Samples a running machine: its native pc, what it is doing, and the Limbo stack. */
#pragma once

#include "exec/vm.h"
#include "kprof/samples.h"
#include "record/ticker.h"

enum { SAMPLER_DEPTH = 128 };
/* The native pc of time in which the machine had work to do, and was off the processor. */
enum { ABSENT_PC = 0 };

/* It must not move while it runs. */
typedef struct Sampler {
    Ticker ticker;
    const Vm *vm;
    Samples samples;
    uint64_t last_cpu_ns;
    uint64_t absent_ns, collector_absent_ns; /* all the time at ABSENT_PC, and that within steps */
} Sampler;

/* Before the machine is opened, which under `ulimit -v` takes most of what is left. */
void sampler_open(Sampler *sampler);
void sampler_close(Sampler *sampler);
bool sampler_start(Sampler *sampler, const Vm *vm, uint32_t hz, Error *error);
void sampler_pause(Sampler *sampler);
void sampler_resume(Sampler *sampler);
void sampler_stop(Sampler *sampler);
