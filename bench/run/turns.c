/*
 * Each run of each benchmark has a process of its own. A host's speed wanders, so a run is short,
 * and the old program's is next to the new one's in time.
 */
#include "base/cli.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "bench/child.h"
#include "bench/run/caller.h"
#include "bench/run/run.h"

#include <math.h>
#include <string.h>

enum { FEWEST_RUNS = 12, MOST_RUNS_ALONE = 40, OVERTIME = 4 };

#define HORIZON_NS 1e9
#define STUCK_NS UINT64_C(60000000000)

/* What one process is to do, and what came of it. */
typedef struct Turn {
    Child child;
    const BenchRun *run;
    const char *function;
    char *program;
    double horizon_ns; /* for making the plan; 0 to follow it */
    Plan plan;

    bool succeeded, would_overwrite;
    double costs[COST_KINDS];
    Error error;
} Turn;

static void run_turn(Child *child)
{
    Turn *turn = CONTAINER_OF(child, Turn, child);
    LimboCaller limbo;
    Error *error = &turn->error;
    turn->succeeded =
        caller_open(&limbo, RUN_COMMAND, &turn->run->options, turn->program, turn->function,
                    error) &&
        (turn->horizon_ns > 0 ? plan_make(&limbo.caller, turn->horizon_ns, &turn->plan, error)
                              : plan_follow(&turn->plan, &limbo.caller, turn->costs, error));
    caller_close(&limbo);
    /* Only this process knows which files the program used. */
    turn->would_overwrite = !overwrite_check_plans(error);
}

static bool take_turn(BenchRun *run, Benchmark *benchmark, size_t program, double horizon_ns,
                      Progress *progress)
{
    Subject *subject = &benchmark->of[program];
    Turn turn = {{run_turn},           run, benchmark->name, run->programs[program], horizon_ns,
                 .plan = subject->plan};
    Buffer said = {0};
    bool came_back = child_run(&turn.child, sizeof turn,
                               run->limit_ns > STUCK_NS ? run->limit_ns : STUCK_NS, &said);
    bool succeeded = came_back && turn.succeeded && !turn.would_overwrite;
    if (!succeeded && !signals_stop()) {
        progress_clear(progress);
        cli_fail(RUN_COMMAND, "%s: %s: %s", turn.program, benchmark->name,
                 came_back ? turn.error.text : "the process did not finish");
        fputs(buffer_text(&said), stderr);
        benchmark->has_failed = true;
        run->would_overwrite |= turn.would_overwrite;
    }
    buffer_free(&said);
    subject->plan = turn.plan;
    if (succeeded && horizon_ns == 0) {
        if (subject->times.values.count == 0) {
            subject->instructions = turn.costs[COST_INSTRUCTIONS];
            subject->bytes = turn.costs[COST_BYTES];
        }
        VEC_PUSH(&subject->times.values, turn.costs[COST_NS]);
    }
    return succeeded;
}

static bool is_wanted(const BenchRun *run, const Benchmark *benchmark)
{
    return benchmark->of[0].exists && benchmark->of[run->program_count - 1].exists &&
           !benchmark->has_failed && !benchmark->is_decided && !run->would_overwrite &&
           !signals_stop();
}

/* The two programs go first in turns, so that neither gains from its place. */
static void take_round(BenchRun *run, Benchmark *benchmark, Progress *progress)
{
    size_t before = benchmark->of[0].times.values.count;
    for (size_t i = 0; i < run->program_count; i++)
        if (!take_turn(run, benchmark, (before + i) % run->program_count, 0, progress)) {
            benchmark->of[0].times.values.count = benchmark->of[1].times.values.count = before;
            return;
        }
}

static Interval change_of(const Benchmark *benchmark, double confidence)
{
    ResultComparison comparison = {0};
    Interval change =
        compare_pairs(&comparison, &benchmark->of[0].times, &benchmark->of[1].times, confidence);
    comparison_free(&comparison);
    return change;
}

static bool covers(Interval interval, double value)
{
    return interval.low <= value && value <= interval.high;
}

/* Every look is one more chance of a false alarm, so a change must be far surer than RUN_LEVEL. */
static bool is_decided(const BenchRun *run, const Benchmark *benchmark)
{
    if (run->program_count == 1) {
        SideEstimate time = compare_estimate_runs(&benchmark->of[0].times);
        return time.count >= MOST_RUNS_ALONE ||
               time.interval.high - time.interval.low < COMPARE_THRESHOLD * time.value;
    }
    double confidence = 1 - RUN_LEVEL / 10 / (double)run->benchmarks.count;
    Interval sure = change_of(benchmark, confidence), usual = change_of(benchmark, 0.95);
    if (usual.low > -run->threshold && usual.high < run->threshold)
        return true;
    double least = fmin(fabs(usual.low), fabs(usual.high));
    return sure.confidence >= confidence && !covers(sure, 0) && !covers(sure, run->fail_over) &&
           least > run->threshold && usual.high - usual.low < least;
}

static void make_plans(BenchRun *run, uint64_t start, Progress *progress)
{
    double pilots = (double)(run->benchmarks.count * run->program_count);
    double horizon_ns = fmin(HORIZON_NS, (double)run->limit_ns / (6 * pilots));
    VEC_EACH (benchmark, &run->benchmarks) {
        for (size_t i = 0; i < run->program_count && is_wanted(run, benchmark); i++) {
            progress_announce(
                progress, fmin(1, (double)(clock_monotonic_ns() - start) / (double)run->limit_ns),
                benchmark->name);
            take_turn(run, benchmark, i, fmax(horizon_ns, 1), progress);
        }
        if (run->program_count == 2 && is_wanted(run, benchmark))
            plan_match(&benchmark->of[0].plan, &benchmark->of[1].plan);
        benchmark->next_look = FEWEST_RUNS;
    }
}

void run_take_turns(BenchRun *run)
{
    uint64_t start = clock_monotonic_ns();
    Progress progress = progress_start();
    make_plans(run, start, &progress);
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        VEC_EACH (benchmark, &run->benchmarks) {
            size_t runs = benchmark->of[0].times.values.count;
            double spent = (double)(clock_monotonic_ns() - start) / (double)run->limit_ns;
            double allowed = runs < FEWEST_RUNS && !run->limit_was_given ? OVERTIME : 1;
            if (!is_wanted(run, benchmark) || (runs > 0 && spent >= allowed))
                continue;
            progress_update(&progress, fmin(spent, 1), benchmark->name);
            take_round(run, benchmark, &progress);
            if (benchmark->of[0].times.values.count >= benchmark->next_look) {
                benchmark->is_decided = is_decided(run, benchmark);
                benchmark->next_look += benchmark->next_look / 4;
            }
            goes_on = true;
        }
    }
    progress_clear(&progress);
}
