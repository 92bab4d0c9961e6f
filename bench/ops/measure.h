/*
 * What each case costs: the time of a long loop less that of a short one.
 *
 * A processor that is shared slows down for long spells. So all cases are run in turn, many times
 * over, and a round takes the best time of each loop from turns that are spread over the whole run.
 */
#pragma once

#include "base/stats.h"
#include "bench/ops/loop.h"

enum { OPS_ROUNDS_LIMIT = 50, OPS_TURNS_PER_ROUND = 12 };

/* One case on one machine. */
typedef struct OpTiming {
    UnrolledLoop shorter, longer;
    uint32_t passes;
    double least_shorter[OPS_ROUNDS_LIMIT], least_longer[OPS_ROUNDS_LIMIT]; /* cycles */
    double rounds[OPS_ROUNDS_LIMIT]; /* ns for one copy of the body */
    uint32_t round_count;
} OpTiming;

typedef struct OpCost {
    double ns;
    Interval interval;
} OpCost;

typedef struct OpRow {
    OpCase op_case;
    OpTiming fused, unfused; /* the second has no rounds if the machine fuses nothing here */
} OpRow;

typedef struct OpsRun {
    VEC(OpRow) rows;
    Vm *fused, *unfused, *roomy; /* the last has the long loops */
} OpsRun;

/* Once the rows have their cases: builds and checks the loops. Close the run either way. */
bool ops_prepare(OpsRun *run, Error *error);
/* Runs each row once more, for that round. A round's first turn follows that of the one before. */
bool ops_take_turn(OpsRun *run, uint32_t round, Error *error);
void ops_close(OpsRun *run);

/* The median of the rounds, and its 95% interval; none below zero. */
OpCost ops_cost(const OpTiming *timing);
/* Whether the figure without fusion is clearly another. */
bool ops_fusion_matters(const OpRow *row);
