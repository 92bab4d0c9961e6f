#include "bench/ops/measure.h"

#include <math.h>
#include <string.h>

/* A run is kept short, to escape interrupts. The first try warms the caches for the second. */
enum { RUN_NS = 15000, TRIES = 2, MOST_PASSES = 4096 };

#define FUSION_LEAST_SHARE 0.1
#define FUSION_LEAST_NS 0.05

static double ns_of(Vm *vm, double cycles)
{
    return clock_to_ns(&vm->clock, cycles);
}

/* The count of instructions shows that the body ran as meant, with each branch going its way. */
static bool prepare_timing(OpTiming *timing, Vm *vm, const OpCase *op_case, Error *error)
{
    LoopRun shorter, longer, twice;
    if (!loop_build(&timing->shorter, vm, op_case, SHORT_LOOP, error) ||
        !loop_build(&timing->longer, vm, op_case, op_case->length, error) ||
        !loop_run(&timing->shorter, 1, &shorter, error) ||
        !loop_run(&timing->longer, 1, &longer, error))
        return false;
    if (longer.executed - shorter.executed !=
        (uint64_t)(op_case->length - SHORT_LOOP) * op_case->executed)
        return error_set(error, "the loop of %s did not run as it was meant to", op_case->name);
    double pass_ns = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        if (!loop_run(&timing->longer, 2, &twice, error))
            return false;
        pass_ns = fmin(pass_ns, ns_of(vm, (double)twice.cycles) / 2);
    }
    timing->passes = (uint32_t)fmin(fmax(RUN_NS / fmax(pass_ns, 1), 1), MOST_PASSES);
    return true;
}

bool ops_prepare(OpsRun *run, Error *error)
{
    if (!(run->fused = loop_open_machine(false, error)) ||
        !(run->unfused = loop_open_machine(true, error)) ||
        !(run->roomy = loop_open_machine(false, error)))
        return false;
    VEC_EACH (row, &run->rows) {
        bool is_long = row->op_case.length != USUAL_LOOP;
        if (!prepare_timing(&row->fused, is_long ? run->roomy : run->fused, &row->op_case, error) ||
            (!is_long && !prepare_timing(&row->unfused, run->unfused, &row->op_case, error)))
            return false;
        if (!is_long && loop_has_same_handlers(&row->fused.longer, &row->unfused.longer))
            row->unfused = (OpTiming){0};
    }
    return true;
}

static bool time_loop(const UnrolledLoop *loop, uint32_t passes, double *least_cycles, Error *error)
{
    for (int i = 0; i < TRIES; i++) {
        LoopRun run;
        if (!loop_run(loop, passes, &run, error))
            return false;
        *least_cycles = fmin(*least_cycles, (double)run.cycles);
    }
    return true;
}

static bool take_turn(OpTiming *timing, const OpCase *op_case, uint32_t round, Error *error)
{
    if (!timing->longer.code)
        return true;
    double *shorter = &timing->least_shorter[round], *longer = &timing->least_longer[round];
    if (round == timing->round_count) {
        *shorter = *longer = INFINITY;
        timing->round_count++;
    }
    if (!time_loop(&timing->shorter, timing->passes, shorter, error) ||
        !time_loop(&timing->longer, timing->passes, longer, error))
        return false;
    double copies = (double)timing->passes * (op_case->length - SHORT_LOOP);
    timing->rounds[round] = ns_of(timing->longer.vm, *longer - *shorter) / copies;
    return true;
}

bool ops_take_turn(OpsRun *run, uint32_t round, Error *error)
{
    VEC_EACH (row, &run->rows)
        if (!take_turn(&row->fused, &row->op_case, round, error) ||
            !take_turn(&row->unfused, &row->op_case, round, error))
            return false;
    return true;
}

void ops_close(OpsRun *run)
{
    Vm *machines[] = {run->fused, run->unfused, run->roomy};
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i])
            vm_close(machines[i]);
    VEC_FREE(&run->rows);
}

OpCost ops_cost(const OpTiming *timing)
{
    double sorted[OPS_ROUNDS_LIMIT];
    memcpy(sorted, timing->rounds, timing->round_count * sizeof(double));
    stats_sort(sorted, timing->round_count);
    Interval interval = stats_median_interval(sorted, timing->round_count, 0.95);
    return (OpCost){fmax(stats_median(sorted, timing->round_count), 0),
                    {fmax(interval.low, 0), fmax(interval.high, 0), interval.confidence}};
}

bool ops_fusion_matters(const OpRow *row)
{
    if (row->unfused.round_count == 0)
        return false;
    OpCost fused = ops_cost(&row->fused), unfused = ops_cost(&row->unfused);
    bool are_apart =
        fused.interval.high < unfused.interval.low || unfused.interval.high < fused.interval.low;
    return are_apart &&
           fabs(fused.ns - unfused.ns) > fmax(FUSION_LEAST_SHARE * unfused.ns, FUSION_LEAST_NS);
}
