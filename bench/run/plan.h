/* How to measure one benchmark: finding that out in a first run, and doing it in each later one. */
#pragma once

#include "base/error.h"
#include "bench/run/warm_up.h"

/* Calls a benchmark. Embed it in a struct of your own. */
typedef struct Caller Caller;
struct Caller {
    /* Sets the costs for cost->n operations. False, with an error, if the benchmark failed. */
    bool (*call)(Caller *caller, CallCost *cost, Error *error);
    double set_up_ns; /* that the process took to get ready */
};

typedef struct Plan {
    uint32_t n;     /* for each call */
    CallCost fixed; /* the part of a call that does not depend on n */
    double operation_ns;
    uint64_t warm_up_operations,
        operations; /* those that are left out; those measured after them */
    double warm_up_ns;
    double watched_ns; /* for how long the first run went on */
    bool settled;
    bool depends_on_n; /* an operation's work differs with the size of the call */
} Plan;

/* Watches for `horizon_ns`, and up to four times that if the costs have not settled. */
bool plan_make(Caller *caller, double horizon_ns, Plan *plan, Error *error);
/* Gives two plans the same calls, unless that would make one of them far too long or short. */
void plan_match(Plan *a, Plan *b);
/* Sets the mean costs of one operation. */
bool plan_follow(const Plan *plan, Caller *caller, double costs[COST_KINDS], Error *error);
