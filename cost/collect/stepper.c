#include "cost/collect/stepper.h"

#include "exec/timer.h"

#include <math.h>

enum {
    CENSUS_LEAST = 4,
    CENSUS_MOST = 2000,
    SHORTEST_BURST = 8,
    WARM_STEPS = 100,
    DRAW_PUNCTUAL_TICKS = 2,
    DRAW_WARM_UP = 32, /* steps that run with cold caches, and describe nothing */
    DRAW_STEPS = 128,
    FLOOR_READINGS = 8,
    STEPS_PER_FLOOR = 2048,
};

/* What the probes may cost: so long, and such a share of the run. */
typedef struct Budget {
    double ns, share;
} Budget;

static const Budget census_budget = {5e6, 0.02};
static const Budget long_call_budget = {5e6, 0.03};
static const Budget draw_budget = {0.3e6, 0.005};

/*
 * Bursts begin after ticks, so the sampler would be in step with what they leave to it if they took
 * in much of a run. This part of the program's own time in them is held against their budget.
 */
#define DRAW_TOLL 0.1
/* A call that is this long on average costs little to time, so that goes on past the census. */
#define LONG_CALL_NS 50e3
/* No tick should land in a timed execution: the timer stops if one is due within this. */
#define TICK_MARGIN_NS 30e3
#define MOST_BURST_NS 100e3
#define MOST_STEP_NS 1e3

static void measure_floors(Stepper *stepper, size_t count)
{
    Vm *vm = stepper->vm;
    vm->stamps_twice = false;
    timer_measure_floor(vm, stepper->exact ? &stepper->ledger->floor : &stepper->warm_floor, count);
    vm->stamps_twice = !stepper->exact;
    if (vm->stamps_twice)
        timer_measure_floor(vm, &stepper->ledger->floor, count);
    stepper->steps_since_floor = 0;
}

void stepper_init(Stepper *stepper, Pauses *pauses, bool exact)
{
    *stepper = (Stepper){.vm = pauses->vm,
                         .ledger = pauses->ledger,
                         .sampler = pauses->sampler,
                         .recorder = pauses->recorder,
                         .pauses = pauses,
                         .exact = exact,
                         .ticks_per_ns = 1 / pauses->sampler->ns_per_tick,
                         .draw.random = pauses->sampler->ticker.random};
    for (int i = 0; i < 4; i++)
        measure_floors(stepper, FLOOR_MOST_READINGS);
}

void stepper_begin(Stepper *stepper, uint64_t now)
{
    stepper->measured_since = now - (uint64_t)stepper->ledger->elapsed_ticks;
    stepper->recorder->left_at = now;
    stepper->draw.last = stepper->draw.last_tick = run_executed(stepper->vm);
    stepper->draw.due = stepper->draw.left = 0;
    if (stepper->ledger->elapsed_ticks == 0)
        stepper->draw.cost_ticks = 0;
}

void stepper_set_traps(const Stepper *stepper, Code *code, bool wanted)
{
    if (stepper->exact)
        return;
    VEC(uint32_t) pcs = {0};
    for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
        if (!stepper->ledger->tallies.at[code->first + pc].in_census)
            continue;
        if (wanted)
            VEC_PUSH(&pcs, pc);
        else
            run_clear_trap(code, pc);
    }
    if (pcs.count > 0)
        run_set_traps(code, pcs.at, pcs.count);
    VEC_FREE(&pcs);
}

static bool is_within(const Stepper *stepper, Budget budget, double cost_ticks, uint64_t now)
{
    double run_ticks = (double)clock_elapsed(stepper->measured_since, now);
    return cost_ticks < budget.ns * stepper->ticks_per_ns + budget.share * run_ticks;
}

/*
 * The burst begins anywhere before the next tick, and not soon after a late one. Else it would find
 * the caches as the kernel or another process left them.
 */
void stepper_plan(Stepper *stepper, uint64_t now)
{
    uint64_t executed = run_executed(stepper->vm);
    uint64_t spread = executed - stepper->draw.last_tick;
    stepper->draw.last_tick = executed;
    stepper->draw.due = 0;
    if (stepper->sampler->punctual_ticks >= DRAW_PUNCTUAL_TICKS &&
        is_within(stepper, draw_budget, stepper->draw.cost_ticks, now))
        stepper->draw.due = executed + 1 + random_next(&stepper->draw.random) % (spread + 1);
}

/* A burst stands for all the instructions since the one before. */
static void begin_draw_if_due(Stepper *stepper)
{
    uint64_t executed = run_executed(stepper->vm);
    if (stepper->draw.due == 0 || executed < stepper->draw.due)
        return;
    stepper->draw.weight = (float)(executed - stepper->draw.last) / DRAW_STEPS;
    stepper->draw.last = executed;
    stepper->draw.due = 0;
    stepper->draw.left = DRAW_WARM_UP + DRAW_STEPS;
    stepper->steps_since_floor = STEPS_PER_FLOOR;
}

static bool makes_long_calls(const Stepper *stepper, const Tally *call)
{
    return call->call_ticks > LONG_CALL_NS * stepper->ticks_per_ns * call->calls_timed;
}

static void end_censuses(Stepper *stepper, size_t count, uint64_t now)
{
    Ledger *ledger = stepper->ledger;
    uint64_t most =
        is_within(stepper, census_budget, ledger->probe_ticks, now) ? CENSUS_MOST : CENSUS_LEAST;
    bool keep_calls = is_within(stepper, long_call_budget, ledger->probe_ticks, now);
    for (size_t i = 0; i < count; i++) {
        CodeAddress address = stepper->stamps[i].address;
        Tally *tally = &ledger->tallies.at[address];
        if (!tally->in_census || tally->steps < most)
            continue;
        /* Timing a call takes a trap on it, and one where it returns. */
        if (keep_calls &&
            (makes_long_calls(stepper, tally) || makes_long_calls(stepper, tally - 1)))
            continue;
        tally->in_census = false;
        const Atlas *atlas = ledger->atlas;
        Code *code = atlas->functions.at[atlas->sites.at[address].function].code;
        run_clear_trap(code, address - code->first);
    }
}

/*
 * A loop that has been in the timed loop for a while has its handlers at hand, so one read of the
 * clock a step will do, at half the cost. Its readings are moved to the usual floor.
 */
static RunStop stamp_steps(Stepper *stepper, size_t most, size_t *count)
{
    Vm *vm = stepper->vm;
    if (stepper->exact || most < LONGEST_BURST ||
        stepper->ledger->tallies.at[run_next(vm)].steps < WARM_STEPS)
        return run_burst(vm, stepper->stamps, most, count);
    vm->stamps_twice = false;
    RunStop stop = run_burst(vm, stepper->stamps, most, count);
    vm->stamps_twice = true;
    uint64_t shift = (uint64_t)llround(stepper->warm_floor.ticks - stepper->ledger->floor.ticks);
    for (size_t i = 0; i < *count; i++)
        stepper->stamps[i].began += shift;
    return stop;
}

static RunStop run_one_burst(Stepper *stepper, size_t most, Draw draw, uint64_t *now)
{
    Vm *vm = stepper->vm;
    Thread *thread = vm->current;
    Burst burst = {.stamps = stepper->stamps, .thread = thread->id, .draw = draw};
    CodeAddress first = 0;
    walker_enter_thread(stepper->recorder->walker, thread, &first);
    pauses_begin_burst(stepper->pauses, thread);
    RunStop stop = stamp_steps(stepper, most, &burst.count);
    pauses_end_burst(stepper->pauses, thread, &burst);
    double program_ticks = recorder_add_burst(stepper->recorder, &burst);
    pauses_add_woken(stepper->pauses, &burst);
    if (!stepper->exact)
        end_censuses(stepper, burst.count, *now);
    stepper->steps_since_floor += burst.count;
    if (stepper->steps_since_floor >= STEPS_PER_FLOOR)
        measure_floors(stepper, FLOOR_READINGS);

    uint64_t start = *now;
    *now = clock_ticks(&vm->clock);
    double cost_ticks = (double)clock_elapsed(start, *now) - program_ticks;
    /* More than this is not the probes' doing: the host has run something else. */
    double most_ns = MOST_BURST_NS + MOST_STEP_NS * (double)burst.count;
    cost_ticks = fmin(cost_ticks, most_ns * stepper->ticks_per_ns);
    stepper->ledger->probe_ticks += cost_ticks;
    if (stepper->draw.left > 0) {
        stepper->draw.left -= (uint32_t)burst.count;
        stepper->draw.cost_ticks += cost_ticks + program_ticks * DRAW_TOLL;
    }
    return stop;
}

static RunStop run_next_burst(Stepper *stepper, size_t census_steps, uint64_t *now)
{
    const Draw passing = {STRATUM_COUNT, 0};
    uint32_t left = stepper->draw.left;
    if (left > DRAW_STEPS)
        return run_one_burst(stepper, left - DRAW_STEPS, passing, now);
    if (left > 0)
        return run_one_burst(stepper, left, (Draw){STRATUM_RANDOM, stepper->draw.weight}, now);
    return run_one_burst(stepper, census_steps, passing, now);
}

/*
 * Stopping the timer costs microseconds, so a short stay in the timed loop does without. A long one
 * must stop it: ticks are to fall evenly on the time in the counting loop.
 */
static void keep_ticks_away(Stepper *stepper, uint64_t start, uint64_t now)
{
    Ticker *ticker = &stepper->sampler->ticker;
    if (!ticker->running)
        return;
    Clock *clock = &stepper->vm->clock;
    if ((double)clock_elapsed(start, now) > TICK_MARGIN_NS * stepper->ticks_per_ns ||
        (double)clock_to_monotonic_ns(clock, now) + TICK_MARGIN_NS > (double)ticker->due_ns)
        ticker_pause(ticker);
}

static bool has_reason_to_step(const Stepper *stepper)
{
    return stepper->exact || stepper->draw.left > 0 ||
           stepper->ledger->tallies.at[run_next(stepper->vm)].in_census;
}

RunStop stepper_run(Stepper *stepper)
{
    Sampler *sampler = stepper->sampler;
    uint64_t start = sampler_close_window(sampler);
    stepper->recorder->program_ticks = recorder_program_clock(stepper->recorder, start);
    begin_draw_if_due(stepper);

    uint64_t now = start;
    size_t steps = stepper->exact ? LONGEST_BURST : SHORTEST_BURST;
    RunStop stop;
    do {
        keep_ticks_away(stepper, start, now);
        stop = run_next_burst(stepper, steps, &now);
        steps = steps < LONGEST_BURST ? 2 * steps : steps;
        if (ledger_thin(stepper->ledger, TREE_SLACK))
            walker_forget(stepper->recorder->walker);
    } while (stop != RUN_OVER && has_reason_to_step(stepper));

    ticker_resume(&sampler->ticker);
    stepper->recorder->left_at = sampler_open_window(sampler);
    stepper->ledger->probe_ticks += (double)clock_elapsed(now, stepper->recorder->left_at);
    return stop;
}
