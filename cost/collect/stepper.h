/*
 * Decides which executions are timed, and runs them in the timed loop. Every instruction begins in
 * a census, with a trap, and leaves it when it has been timed enough or the budget is spent. After
 * that it is timed when a burst, begun at a random instruction, passes through it.
 */
#pragma once

#include "cost/collect/pauses.h"

enum { LONGEST_BURST = 512 };

typedef struct Stepper {
    Vm *vm;
    Ledger *ledger;
    Sampler *sampler;
    Recorder *recorder;
    Pauses *pauses;
    bool exact;
    double ticks_per_ns;
    uint64_t measured_since; /* as if measuring had never paused */
    Floor warm_floor;        /* with one read of the clock a step */
    uint64_t steps_since_floor;

    struct {
        Random random;
        uint64_t due;       /* by run_executed; 0 if none is planned */
        uint64_t last;      /* likewise, where the last one began */
        uint64_t last_tick; /* and where the last tick was */
        uint32_t left;      /* steps of the one that is under way */
        float weight;
        double cost_ticks;
    } draw;

    Stamp stamps[LONGEST_BURST + 1];
} Stepper;

/* Measures the floor. */
void stepper_init(Stepper *stepper, Pauses *pauses, bool exact);
void stepper_begin(Stepper *stepper, uint64_t now);
/* Sets the traps of the instructions that are in the census, or takes all away. */
void stepper_set_traps(const Stepper *stepper, Code *code, bool wanted);

/* After a tick: plans a random burst, if the budget allows. */
void stepper_plan(Stepper *stepper, uint64_t now);

/* How many instructions the counting loop may run before stepper_run is due; at most `most`. */
static inline int64_t stepper_leeway(const Stepper *stepper, int64_t most)
{
    if (stepper->exact || stepper->draw.left > 0)
        return 0;
    if (stepper->draw.due == 0)
        return most;
    int64_t left = (int64_t)(stepper->draw.due - run_executed(stepper->vm));
    return left < most ? left : most;
}

/* Runs at least one instruction, and on while there is reason to. */
RunStop stepper_run(Stepper *stepper);
