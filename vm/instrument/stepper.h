/*
 * Decides which executions are timed one by one, and runs them in the timed loop. Every instruction
 * begins in a warm-up, with a trap, and leaves it when it has been timed enough or the budget is
 * spent. After that it is timed when a burst, begun at a random instruction, passes through it.
 */
#pragma once

#include "base/stats.h"
#include "exec/run.h"
#include "record/recorder.h"

typedef struct Instrument Instrument;

enum { LONGEST_BURST = 512 };

/* Of one instruction. */
typedef struct SiteSteps {
    uint32_t steps;
    bool is_warm; /* its warm-up is over */
    /* The calls from here that were timed, and the one that is being timed. */
    uint32_t calls;
    float calls_ns;
    struct {
        Address frame; /* the caller's; 0 if there is none */
        uint32_t callee;
        double start_ns;
        uint32_t last_thread; /* the newest thread's id, if the caller's was the only one */
        uint64_t burst;
    } open;
} SiteSteps;

/* What the spans in one step came to. */
typedef struct StepSpans {
    float measured_ns;
    uint32_t unmeasured;
    float probe_ns; /* in listeners, which is not the step's own */
} StepSpans;

typedef struct Stepper {
    Listener listener; /* for the names of builtins */
    VEC(SiteSteps) sites;
    bool in_burst;
    uint64_t bursts;
    double clock_ns;   /* the program's clock, at the step that is being recorded */
    double sampled_ns; /* the part of that clock which nothing accounts for, and so stands still */
    double cost_ns;    /* of all the stays in the timed loop */

    /* What the timed loop reads round nothing, and what a span adds. */
    Stats floor;
    double floor_limit_ns, span_ns;
    uint64_t steps_since_floor;

    struct {
        Random random;
        uint64_t due;       /* by run_executed; 0 if none is planned */
        uint64_t last;      /* likewise, where the last one began */
        uint64_t last_tick; /* and where the last tick was */
        uint32_t left;      /* steps of the one that is under way */
        double weight, cost_ns;
    } draw;

    Stamp stamps[LONGEST_BURST + 1];
    StepSpans spans[LONGEST_BURST + 1];
    uint32_t frames[STACK_DEPTH];
} Stepper;

/* When measuring begins, with the listener for spans in place. */
void stepper_begin(Instrument *instrument);
/* Sets the traps of the instructions that are in their warm-up, or takes all away. */
void stepper_set_traps(Instrument *instrument, Code *code, bool wanted);

/* After a tick: plans a random burst, if the budget allows. */
void stepper_plan(Instrument *instrument);
/* How many instructions the main loop may run before stepper_run is due; at most `most`. */
int64_t stepper_leeway(const Instrument *instrument, int64_t most);
/* Runs at least one instruction, and on while there is reason to. */
RunStop stepper_run(Instrument *instrument);

/* In a burst: the number of the step that is running, and a span that has ended in it. */
size_t stepper_running_step(const Instrument *instrument);
void stepper_note_span(Instrument *instrument, double measured_ns);
/* The program's clock, which does not have the burst's steps until they are recorded. */
double stepper_now_ns(const Instrument *instrument);
/* A listener that is ending, and began when the clock read `start`. */
void stepper_note_probe(Instrument *instrument, uint64_t start);

/* burst.c */

typedef struct Burst {
    Position position; /* where it began */
    size_t count;
    Interruptions before;
    double weight;    /* of a step that is in no warm-up; 0 if those describe nothing */
    CodeAddress next; /* where the thread goes on, or 0 */
} Burst;

/* A step's reading, less the probes in it. */
double burst_step_ns(const Instrument *instrument, size_t index);
/* Gives the recorder the steps that the stepper's stamps hold. */
void burst_record(Instrument *instrument, const Burst *burst);
