#include "instrument/parts.h"

#include "exec/position.h"

#include <math.h>

enum {
    WARM_UP_LEAST = 2,
    WARM_UP_MOST = 256,
    SHORTEST_BURST = 8,
    DRAW_WARM_UP = 32, /* steps that run with cold caches, and describe nothing */
    DRAW_STEPS = 128,
    FIRST_FLOOR_READINGS = 100,
    FLOOR_READINGS = 8,
    STEPS_PER_FLOOR = 2048,
};

/* What the timed loop may cost: so long, and such a share of the run. */
typedef struct Budget {
    double ns, share;
} Budget;

static const Budget warm_up_budget = {1e6, 0.01};
static const Budget long_call_budget = {2e6, 0.02};
static const Budget draw_budget = {0.1e6, 0.005};

/* A call that is this long on average costs little to time, so that goes on past the warm-up. */
#define LONG_CALL_NS 50e3

/* A mean, since a clock that moves in steps gives a median that is off by up to half a step. */
static void measure_floor(Instrument *instrument, size_t count)
{
    /* The first steps are cold, and the last leaves the loop. */
    enum { COLD = 2 };
    Stepper *stepper = &instrument->stepper;
    Stamp stamps[EMPTY_BURST_MAX + 1];
    double readings[FIRST_FLOOR_READINGS];
    run_empty_burst(instrument->vm, stamps, COLD + count + 1);
    for (size_t i = 0; i < count; i++)
        readings[i] = instrument->recorder.sampler.ns_per_tick *
                      (double)clock_elapsed(stamps[COLD + i].began, stamps[COLD + i + 1].ticks);
    if (stepper->floor.count == 0) {
        stats_sort(readings, count);
        stepper->floor_limit_ns = 2 * stats_quantile(readings, count, 0.9) + 1;
    }
    for (size_t i = 0; i < count; i++)
        if (readings[i] <= stepper->floor_limit_ns)
            stats_add(&stepper->floor, readings[i]);
    instrument->recorder.profile->method.floor_ns = stepper->floor.mean;
    instrument->recorder.step_noise = pow(stats_stddev(&stepper->floor), 2);
    stepper->steps_since_floor = 0;
}

static double measure_span(Instrument *instrument)
{
    enum { ROUNDS = 9, SPANS = 8 };
    Listener *listener = &instrument->spans.listener;
    double costs[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_ticks(&instrument->clock);
        for (size_t i = 0; i < SPANS; i++) {
            listener->notice(listener, &(Event){EVENT_WORK_BEGIN, WORK_SIZED, 0});
            listener->notice(listener, &(Event){EVENT_WORK_END, 0, 0});
        }
        costs[round] = (double)clock_elapsed(start, clock_ticks(&instrument->clock)) / SPANS;
    }
    stats_sort(costs, ROUNDS);
    return stats_median(costs, ROUNDS) * instrument->recorder.sampler.ns_per_tick;
}

static void name_builtin(Listener *listener, const Event *event)
{
    (void)event;
    Instrument *instrument = CONTAINER_OF(listener, Instrument, stepper.listener);
    Profile *profile = instrument->recorder.profile;
    const Vm *vm = instrument->vm;
    ProfileInstruction *call =
        &profile->instructions.at[code_map_instruction(&instrument->code_map, position_now(vm))];
    if (!call->builtin)
        call->builtin = arena_strdup(&profile->arena, vm->current->call.function->name);
}

void stepper_begin(Instrument *instrument)
{
    Stepper *stepper = &instrument->stepper;
    instrument->vm->stamps_twice = !instrument->options.recorder.exact;
    if (stepper->floor.count == 0) {
        stepper->listener = (Listener){EVENT_BIT(EVENT_BUILTIN_END), name_builtin, NULL};
        stepper->draw.random = instrument->recorder.sampler.ticker.random;
        for (int i = 0; i < 4; i++)
            measure_floor(instrument, FIRST_FLOOR_READINGS);
        stepper->span_ns = measure_span(instrument);
    }
    stepper->draw.last = stepper->draw.last_tick = run_executed(instrument->vm);
    stepper->draw.due = stepper->draw.left = 0;
    VEC_EACH (site, &stepper->sites)
        site->open.frame = 0;
}

void stepper_set_traps(Instrument *instrument, Code *code, bool wanted)
{
    Stepper *stepper = &instrument->stepper;
    while (stepper->sites.count < instrument->code_map.sites.count)
        VEC_PUSH(&stepper->sites, (SiteSteps){0});
    if (instrument->options.recorder.exact)
        return;
    const SiteSteps *sites =
        &stepper->sites.at[code_map_instruction(&instrument->code_map, code->first)];
    VEC(uint32_t) pcs = {0};
    for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
        if (!wanted)
            run_clear_trap(code, pc);
        else if (!sites[pc].is_warm)
            VEC_PUSH(&pcs, pc);
    }
    if (pcs.count > 0)
        run_set_traps(code, pcs.at, pcs.count);
    VEC_FREE(&pcs);
}

static bool is_within(Budget budget, double cost_ns, double run_ns)
{
    return cost_ns < budget.ns + budget.share * run_ns;
}

/* The burst begins anywhere before the next tick. */
void stepper_plan(Instrument *instrument)
{
    Stepper *stepper = &instrument->stepper;
    uint64_t executed = run_executed(instrument->vm);
    uint64_t spread = executed - stepper->draw.last_tick;
    stepper->draw.last_tick = executed;
    if (stepper->draw.due == 0 && stepper->draw.left == 0 &&
        is_within(draw_budget, stepper->draw.cost_ns,
                  sampler_now(&instrument->recorder.sampler).ns))
        stepper->draw.due = executed + 1 + random_next(&stepper->draw.random) % (spread + 1);
}

int64_t stepper_leeway(const Instrument *instrument, int64_t most)
{
    const Stepper *stepper = &instrument->stepper;
    if (instrument->options.recorder.exact || stepper->draw.left > 0)
        return 0;
    if (stepper->draw.due == 0)
        return most;
    return LEAST((int64_t)(stepper->draw.due - run_executed(instrument->vm)), most);
}

/* A burst stands for all the instructions since the one before. */
static void begin_draw_if_due(Stepper *stepper, uint64_t executed)
{
    if (stepper->draw.due == 0 || executed < stepper->draw.due)
        return;
    stepper->draw.weight = fmax((double)(executed - stepper->draw.last) / DRAW_STEPS, 1);
    stepper->draw.last = executed;
    stepper->draw.due = 0;
    stepper->draw.left = DRAW_WARM_UP + DRAW_STEPS;
    stepper->steps_since_floor = STEPS_PER_FLOOR;
}

static bool makes_long_calls(const SiteSteps *site)
{
    return site->calls_ns > LONG_CALL_NS * site->calls || (site->open.frame && site->calls == 0);
}

static void end_warm_ups(Instrument *instrument, size_t count, double cost_ns, double run_ns)
{
    Stepper *stepper = &instrument->stepper;
    uint32_t most = is_within(warm_up_budget, cost_ns, run_ns) ? WARM_UP_MOST : WARM_UP_LEAST;
    bool keeps_calls = is_within(long_call_budget, cost_ns, run_ns);
    for (size_t i = 0; i < count; i++) {
        CodeAddress address = stepper->stamps[i].address;
        uint32_t instruction = code_map_instruction(&instrument->code_map, address);
        SiteSteps *site = &stepper->sites.at[instruction];
        /* Timing a call takes a trap on it, and one where it returns. */
        if (site->steps < most ||
            (!site->is_warm && keeps_calls &&
             (makes_long_calls(site) || (instruction > 0 && makes_long_calls(site - 1)))))
            continue;
        site->is_warm = true;
        run_clear_trap_at(instrument->vm, address);
    }
}

size_t stepper_running_step(const Instrument *instrument)
{
    return (size_t)(instrument->vm->next_stamp - 1 - instrument->stepper.stamps);
}

void stepper_note_span(Instrument *instrument, double measured_ns)
{
    StepSpans *spans = &instrument->stepper.spans[stepper_running_step(instrument)];
    spans->measured_ns += (float)measured_ns;
    spans->unmeasured += measured_ns == 0;
}

double stepper_now_ns(const Instrument *instrument)
{
    const Stepper *stepper = &instrument->stepper;
    double ns = stepper->sampled_ns + instrument->recorder.sampler.accounted_ns;
    for (size_t i = stepper_running_step(instrument); i-- > 0;) {
        double step_ns = burst_step_ns(instrument, i);
        ns += stepper->spans[i].measured_ns == 0 && step_ns < SLOW_NS ? step_ns : 0;
    }
    return ns;
}

void stepper_note_probe(Instrument *instrument, uint64_t start)
{
    Stepper *stepper = &instrument->stepper;
    double ticks = (double)clock_elapsed(start, clock_ticks(&instrument->clock));
    stepper->spans[stepper_running_step(instrument)].probe_ns +=
        (float)(ticks * instrument->recorder.sampler.ns_per_tick + stepper->floor.mean);
}

static RunStop run_one_burst(Instrument *instrument, size_t most, double weight, size_t *count)
{
    Stepper *stepper = &instrument->stepper;
    Vm *vm = instrument->vm;
    const Thread *thread = vm->current;
    uint32_t id = thread->id;
    Burst burst = {.position = stacks_position(instrument, thread, stepper->frames),
                   .before = instrument->recorder.sampler.seen,
                   .weight = weight};
    /* A deep stack can be read whole only while the thread is still in it. */
    if (burst.position.depth == STACK_DEPTH)
        recorder_enter_stack(&instrument->recorder, &burst.position);
    stepper->in_burst = true;
    RunStop stop = run_burst(vm, stepper->stamps, most, &burst.count);
    stepper->in_burst = false;
    if (vm->current && vm->current->id == id)
        burst.next = run_next(vm);
    burst_record(instrument, &burst);
    *count = burst.count;
    stepper->steps_since_floor += burst.count;
    if (stepper->steps_since_floor >= STEPS_PER_FLOOR)
        measure_floor(instrument, FLOOR_READINGS);
    return stop;
}

static RunStop run_next_burst(Instrument *instrument, size_t steps, size_t *count)
{
    Stepper *stepper = &instrument->stepper;
    uint32_t left = stepper->draw.left;
    if (left == 0)
        return run_one_burst(instrument, steps, 0, count);
    RunStop stop = left > DRAW_STEPS ? run_one_burst(instrument, left - DRAW_STEPS, 0, count)
                                     : run_one_burst(instrument, left, stepper->draw.weight, count);
    stepper->draw.left -= (uint32_t)*count;
    return stop;
}

static bool has_reason_to_step(const Instrument *instrument)
{
    uint32_t next = code_map_instruction(&instrument->code_map, run_next(instrument->vm));
    return instrument->stepper.draw.left > 0 || !instrument->stepper.sites.at[next].is_warm;
}

RunStop stepper_run(Instrument *instrument)
{
    Stepper *stepper = &instrument->stepper;
    Recorder *recorder = &instrument->recorder;
    Sampler *sampler = &recorder->sampler;
    bool exact = instrument->options.recorder.exact;
    double excluded_ns = sampler->excluded_ns;
    Blindness blindness = sampler_go_blind(sampler);
    stepper->clock_ns = blindness.start_ns;
    stepper->sampled_ns = blindness.start_ns - blindness.accounted_ns;
    begin_draw_if_due(stepper, run_executed(instrument->vm));
    bool draws = stepper->draw.left > 0;
    probe_listen(&instrument->vm->probe, &stepper->listener);
    recorder_begin_steps(recorder);

    size_t steps = exact ? LONGEST_BURST : SHORTEST_BURST;
    RunStop stop;
    do {
        size_t count = 0;
        stop = run_next_burst(instrument, steps, &count);
        if (!exact) {
            double cost_ns = stepper->cost_ns + sampler_now(sampler).ns - stepper->clock_ns;
            end_warm_ups(instrument, count, cost_ns - stepper->draw.cost_ns, stepper->clock_ns);
        }
        steps = LEAST(2 * steps, (size_t)LONGEST_BURST);
        recorder_thin_stacks(recorder, TREE_SLACK);
    } while (stop != RUN_OVER && has_reason_to_step(instrument));

    probe_unlisten(&instrument->vm->probe, &stepper->listener);
    sampler_see_again(sampler, blindness);
    stepper->cost_ns += sampler->excluded_ns - excluded_ns;
    stepper->draw.cost_ns += draws ? sampler->excluded_ns - excluded_ns : 0;
    return stop;
}
