/*
 * The slow side of DEVBENCH_STEP: takes the samples, and times executions from one hook to the
 * next. Each instruction's first executions are timed, and after that a short burst now and then.
 */
#include "guest/guest.h"

#include <errno.h>
#include <math.h>

enum { WARM_UP_LEAST = 2, DRAW_WARM_UP = 32, DRAW_STEPS = 128, FLOOR_READINGS = 200 };

/* Timing steps may cost so long, and such a share of the run. */
#define WARM_UP_NS 1e6
#define WARM_UP_SHARE 0.01
#define DRAW_SHARE 0.005

/* An interrupt leaves no trace, but it is shorter than this. */
#define LONGEST_INTERRUPT_NS 200e3

static void begin_step(DevbenchCode *code, double weight)
{
    const Sampler *sampler = &guest->recorder.sampler;
    guest->step.code = code;
    guest->step.weight = weight;
    guest->step.accounted_ns = sampler->accounted_ns;
    guest->step.start = sampler_now(sampler);
    clock_fence();
}

static Instant now_in_order(void)
{
    clock_fence();
    return sampler_now(&guest->recorder.sampler);
}

static uint32_t enter_stack(void)
{
    Position position = {.frames = guest->frames};
    guest_find_position(&guest->recorder.sampler, NULL, &position);
    if (position.depth > 0)
        recorder_enter_stack(&guest->recorder, &position);
    return position.depth;
}

/* Nothing says what a slow instruction did, except the kernel. */
static void add_slow_step(const GuestStep *step)
{
    Recorder *recorder = &guest->recorder;
    Instant end = sampler_ask_host(&recorder->sampler);
    double ns = end.ns - step->start.ns;
    double asleep_ns = fmin(end.before.asleep_ns - step->start.before.asleep_ns, ns);
    bool faulted = end.before.faults > step->start.before.faults;
    bool is_first = !recorder->instructions.at[step->code->instruction].timing;
    bool is_suspect = map_get(&guest->suspects, step->code->instruction) != MAP_ABSENT;
    map_put(&guest->suspects, step->code->instruction, 0);
    if (ns < SLOW_NS ||
        !(ns >= LONGEST_INTERRUPT_NS || faulted || asleep_ns > 0 || is_first || is_suspect)) {
        recorder_guess_step(recorder, 1, step->code->instruction);
        return;
    }
    Span span = {.spent = {.running_ns = ns - asleep_ns, .waiting_ns = asleep_ns}};
    if (asleep_ns > ns / 2)
        span.cause = SLOW_BLOCKED;
    else if ((double)(end.before.faults - step->start.before.faults) * FAULT_NS > ns / 2)
        span.cause = SLOW_FAULT;
    guest->visit_ns += ns;
    recorder_add_slow_step(recorder, 1, step->code->instruction, &span);
}

static void end_step(Instant end)
{
    Recorder *recorder = &guest->recorder;
    const GuestStep *step = &guest->step;
    uint32_t instruction = step->code->instruction;
    double ns = end.ns - step->start.ns - (recorder->options.raw ? 0 : guest->floor.mean);
    if (recorder->sampler.accounted_ns != step->accounted_ns) {
        recorder_skip_step(recorder, instruction);
    } else if (ns >= SLOW_NS) {
        add_slow_step(step);
    } else if (end.before.ticks != step->start.before.ticks) {
        recorder_guess_step(recorder, 1, instruction);
    } else {
        guest->draw.warm_ns += ns;
        guest->visit_ns += fmax(step->weight, 1) * fmax(ns, 1);
        recorder_add_step(recorder, 1, instruction, ns, step->weight);
    }
    guest->step.code = NULL;
}

static void end_visit(void)
{
    if (guest->visited)
        recorder_add_visit(&guest->recorder, guest->visited->instruction, guest->visit_ns);
    guest->visited = NULL;
    guest->visit_ns = 0;
}

/* The steps from one call or return to the next are in one stack. */
static void follow_stack(DevbenchCode *code)
{
    const ProfileInstruction *rows = guest->recorder.profile->instructions.at;
    if (guest->visited && guest->visited_depth == guest->depth &&
        rows[guest->visited->instruction].function == rows[code->instruction].function)
        return;
    end_visit();
    enter_stack();
    guest->visited = code;
    guest->visited_depth = guest->depth;
}

void guest_stop_stepping(void)
{
    Sampler *sampler = &guest->recorder.sampler;
    if (!guest->is_stepping)
        return;
    if (guest->step.code)
        end_step(now_in_order());
    end_visit();
    double excluded_ns = sampler->excluded_ns;
    sampler_see_again(sampler, guest->blindness);
    *(guest->draw.is_on ? &guest->draw.cost_ns : &guest->stepping_ns) +=
        sampler->excluded_ns - excluded_ns;
    guest->is_stepping = guest->draw.is_on = false;
}

/*
 * A tick falls in an execution with a chance in proportion to its length, and anywhere in it. So
 * what was left of it tells of the slow executions between the ticks. Once may have been an
 * interrupt.
 */
static void note_remainder(Instant now)
{
    Sampler *sampler = &guest->recorder.sampler;
    Sample *last = sampler->sample_count > 0 ? &sampler->samples[sampler->sample_count - 1] : NULL;
    double ns = now.ns + sampler->excluded_ns - sampler->last_tick_ns;
    if (!last || ns < SLOW_NS || sampler->accounted_ns != guest->accounted_at_tick_ns)
        return;
    ns = fmin(ns, sampler_ask_host(sampler).ns + sampler->excluded_ns - sampler->last_tick_ns);
    uint32_t instruction = last->position.frames[0];
    if (ns >= SLOW_NS &&
        (map_get(&guest->suspects, instruction) != MAP_ABSENT || ns >= LONGEST_INTERRUPT_NS))
        last->remainder_ns = fmax(last->remainder_ns, ns);
    map_put(&guest->suspects, instruction, 0);
}

/* Bursts begin at ticks, so one stands for the time since the last, at the pace of its own start.
 */
static double draw_weight(double now_ns)
{
    if (guest->draw.left == 0)
        return 0;
    if (--guest->draw.left == DRAW_STEPS) {
        double step_ns = fmax(guest->draw.warm_ns / DRAW_WARM_UP, 2);
        guest->draw.weight = fmax((now_ns - guest->draw.last_ns) / step_ns / DRAW_STEPS, 1);
        guest->draw.last_ns = now_ns;
    }
    return guest->draw.left < DRAW_STEPS ? guest->draw.weight : 0;
}

static void take_samples(Instant now)
{
    note_remainder(now);
    recorder_take_samples(&guest->recorder);
    if (guest->draw.cost_ns < DRAW_SHARE * now.ns) {
        guest->draw.left = DRAW_WARM_UP + DRAW_STEPS;
        guest->draw.warm_ns = 0;
    }
}

/* Once the budget is spent, an instruction's count skips the rest of its warm-up. */
static void limit_warm_up(DevbenchCode *code, double now_ns)
{
    double cost_ns = guest->stepping_ns;
    if (guest->is_stepping)
        cost_ns += now_ns - guest->blindness.start_ns -
                   (guest->recorder.sampler.accounted_ns - guest->blindness.accounted_ns);
    if (code->count + code->warm_up < WARM_UP_LEAST ||
        cost_ns < WARM_UP_NS + WARM_UP_SHARE * now_ns)
        return;
    code->warm_up += (uint32_t)code->count;
    code->count = 0;
}

static void take_step(DevbenchCode *code, Instant now)
{
    Recorder *recorder = &guest->recorder;
    if (guest->step.code)
        end_step(now);
    if (recorder->sampler.has_ticked && !guest->is_stepping && guest->phase == DEVBENCH_RUNNING)
        take_samples(now);
    devbench_state.at = code;
    bool is_early = code->count <= 0 || recorder->options.exact;
    if (code->count < 0)
        limit_warm_up(code, now.ns);
    if ((!is_early && guest->draw.left == 0) || guest->phase != DEVBENCH_RUNNING) {
        devbench_state.mode = MODE_COUNTING;
        guest_stop_stepping();
        return;
    }
    if (!guest->is_stepping) {
        guest->blindness = sampler_go_blind(&recorder->sampler);
        guest->is_stepping = true;
        recorder_begin_steps(recorder);
    }
    guest->draw.is_on |= guest->draw.left > 0;
    follow_stack(code);
    double weight = draw_weight(now.ns);
    devbench_state.mode = MODE_ATTENTIVE;
    begin_step(code, is_early ? 1 : weight);
}

void devbench_step(DevbenchCode *instruction)
{
    Instant now = now_in_order();
    if (UNLIKELY(guest->is_measuring_floor)) {
        if (guest->step.code && now.ns - guest->step.start.ns < SLOW_NS / 8)
            stats_add(&guest->floor, now.ns - guest->step.start.ns);
        begin_step(instruction, 0);
        return;
    }
    int saved_errno = errno;
    if (UNLIKELY(guest->stop_signal))
        guest_obey_stop();
    if (DEVBENCH_RECORDING && guest->is_native) {
        devbench_state.at = instruction;
        devbench_state.mode = MODE_COUNTING;
        guest_native_note_loop((uintptr_t)__builtin_return_address(0),
                               (uintptr_t)__builtin_dwarf_cfa());
    } else if (DEVBENCH_RECORDING) {
        UNLESS_MEMORY_FAILS(take_step(instruction, now));
    }
    errno = saved_errno;
}

void guest_measure_floor(void)
{
    DevbenchCode nothing = {0};
    guest->is_measuring_floor = true;
    devbench_state.mode = MODE_ATTENTIVE;
    for (int i = 0; i < FLOOR_READINGS; i++)
        DEVBENCH_STEP(&nothing, 0);
    guest->is_measuring_floor = false;
    guest->step.code = NULL;
    guest->recorder.profile->method.floor_ns = guest->floor.mean;
    guest->recorder.step_noise = pow(stats_stddev(&guest->floor), 2);
}
