/*
 * The two loops, for a profiler that wants to choose between them. However it mixes them, threads
 * are scheduled alike: a quantum ends at the first taken jump, call, return or switch of thread
 * after its instructions are used up.
 */
#pragma once

#include "exec/vm.h"

typedef enum RunStop {
    RUN_PAUSED,  /* did what was asked; the quantum goes on */
    RUN_TRAPPED, /* see run_set_traps */
    RUN_OVER,    /* the scheduler must have the machine back */
} RunStop;

/* Set vm->driver to stand between the scheduler and the loops. Embed it in a struct of your own. */
struct Driver {
    /* Calls run_loop and run_step until one gives RUN_OVER. */
    void (*run)(Driver *driver, Vm *vm);
};

/*
 * Runs from vm->current, and through any thread that takes over from it, until the first jump after
 * `at_least` instructions, unless something stops it sooner.
 */
RunStop run_loop(Vm *vm, int64_t at_least);

/* Instruction i of a burst is at stamps[i].address, and ran from stamps[i] to stamps[i + 1]. */
struct Stamp {
    uint64_t ticks;
    /*
     * The same, unless vm->stamps_twice: then it is read again inside the instruction's handler. In
     * a short burst, getting there costs more than most instructions do.
     */
    uint64_t began;
    CodeAddress address;
    Address frame;
};

enum { EMPTY_BURST_MAX = 127 };

/*
 * The timed loop: runs and counts up to `most` instructions, whatever their traps, with one read of
 * the clock between each and the next. It stops sooner after a fault, a switch of thread or the end
 * of the quantum. `stamps` has room for most + 1.
 */
RunStop run_burst(Vm *vm, Stamp *stamps, size_t most, size_t *count);
/*
 * Times the cheapest of instructions the same way: the probe's floor. It is a `movw`, since filling
 * the processor's pipeline after a read of the clock is the probe's cost, and a `nop` would hide
 * it.
 */
void run_empty_burst(Vm *vm, Stamp *stamps, size_t count);

/* A burst of one instruction, the one at run_next(vm). */
typedef struct StepTime {
    uint64_t start, end;
} StepTime;
RunStop run_step(Vm *vm, StepTime *time);
CodeAddress run_next(const Vm *vm);

/*
 * run_loop gives RUN_TRAPPED before an instruction with a trap, or up to GROUP_MAX - 1 instructions
 * earlier if it is fused; step over it. Setting traps takes a pass over the module, and may be done
 * in a listener to EVENT_NEW_CODE; clearing one is immediate.
 */
void run_set_traps(Code *code, const uint32_t *pcs, size_t count);
void run_clear_trap(Code *code, uint32_t pc);
void run_clear_trap_at(const Vm *vm, CodeAddress address);

/* For a builtin: RUN_OVER as soon as it returns, without ending the quantum. */
void run_request_pause(Vm *vm);
/* Instructions so far. Exact in a driver, a builtin and a listener to events of threads. */
uint64_t run_executed(const Vm *vm);
