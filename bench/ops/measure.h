/* What each case costs: the time of a long loop less that of a short one, in interleaved rounds. */
#pragma once

#include "base/stats.h"
#include "bench/ops/loop.h"

enum { OPS_ROUNDS_LIMIT = 100 };

/* One case on one machine. */
typedef struct OpTiming {
    UnrolledLoop shorter, longer;
    uint32_t passes;
    double rounds[OPS_ROUNDS_LIMIT]; /* ns for one copy of the body */
    uint32_t round_count;
} OpTiming;

typedef struct OpCost {
    double ns;
    Interval interval;
} OpCost;

typedef struct OpRow {
    OpCase op_case;
    OpTiming fused, unfused;
} OpRow;

typedef struct OpsRun {
    VEC(OpRow) rows;
    Vm *fused, *unfused, *roomy; /* the last has the long loops */
} OpsRun;

/* Once the rows have their cases: builds and checks the loops. Close the run either way. */
bool ops_prepare(OpsRun *run, Error *error);
/* Measures each row once more. */
bool ops_measure_round(OpsRun *run, Error *error);
void ops_close(OpsRun *run);

/* The median of the rounds, and its 95% interval; none below zero. */
OpCost ops_cost(const OpTiming *timing);
/* Whether the figure without fusion is clearly another. */
bool ops_fusion_matters(const OpRow *row);
