/*
 * Enters what the timed loop saw into the ledger: the time of each instruction, of each execution
 * of a line, and of each call.
 */
#pragma once

#include "cost/collect/walker.h"
#include "exec/run.h"

/* Why an execution was timed. */
typedef struct Draw {
    Stratum stratum; /* STRATUM_COUNT if it was only passed on the way, and describes nothing */
    float weight;
} Draw;

typedef enum LineState { LINE_UNSEEN, LINE_BEGINS, LINE_TIMED } LineState;

/* An execution of a line, so far. */
typedef struct OpenLine {
    LineState state;
    Draw draw;
    double net_ticks;
} OpenLine;

/* Where a thread will go on with something that is being timed. */
typedef struct Resumption {
    uint32_t thread, depth;
    CodeAddress address; /* 0 if there is none */
} Resumption;

/* An instruction whose thread has blocked in it. */
typedef struct BlockedStep {
    Resumption next;
    uint64_t start;
    double program_start; /* by the recorder's clock */
    Draw draw;
    OpenLine line; /* without this instruction */
} BlockedStep;

/* A part of one instruction's time that was not running. */
typedef struct Interlude {
    uint64_t at; /* any instant in that instruction */
    uint64_t collector, waiting;
} Interlude;

typedef struct Burst {
    const Stamp *stamps; /* one more than `count` */
    size_t count;
    CodeAddress next; /* where the thread goes on, or 0 if it has ended */
    uint32_t thread;
    Draw draw;            /* of the executions that are not in a census */
    BlockedStep *blocked; /* to be filled, if the last instruction blocked */
} Burst;

typedef struct Recorder {
    Ledger *ledger;
    Walker *walker;
    bool raw;
    uint64_t stall, blip;      /* in ticks: see recorder_init */
    VEC(Interlude) interludes; /* of the burst that is running, in order */
    double program_ticks;      /* a clock that leaves out the probes, as it stood at `left_at` */
    uint64_t left_at;          /* the timed loop */
    struct Suspended *suspended;
} Recorder;

void recorder_init(Recorder *recorder, Walker *walker, Clock *clock, bool raw);
/* Drops the lines and calls that are under way. */
void recorder_forget(Recorder *recorder);
void recorder_free(Recorder *recorder);

/* Outside the timed loop. */
static inline double recorder_program_clock(const Recorder *recorder, uint64_t now)
{
    return recorder->program_ticks + (double)clock_elapsed(recorder->left_at, now);
}

/* The walker must stand where the burst began. Returns the program's time in it. */
double recorder_add_burst(Recorder *recorder, const Burst *burst);
void recorder_add_blocked(Recorder *recorder, const BlockedStep *step, double net_ticks);
