/* Gives the recorder what the timed loop saw: the time of each step, and of whole calls. */
#include "instrument/parts.h"

#include <string.h>

/* A simple instruction that reads longer than this met an interrupt, or a page fault. */
#define BLIP_NS 1e3
#define LONGEST_INTERRUPT_NS 200e3

/* The state of going through one burst. */
typedef struct Pass {
    Instrument *instrument;
    const Burst *burst;
    uint64_t faults; /* of this burst, once the host has been asked, that no step has taken */
    bool has_asked;
    double visit_ns; /* in the function that is running, since it was entered or returned to */
} Pass;

static void end_call(Pass *pass, uint32_t instruction, Address frame)
{
    Instrument *instrument = pass->instrument;
    Stepper *stepper = &instrument->stepper;
    SiteSteps *site = &stepper->sites.at[instruction - 1];
    if (site->open.frame != frame)
        return;
    site->open.frame = 0;
    /* Without a trap here a return can pass unseen, and this one may be of another call. */
    if (site[1].is_warm && site->open.burst != stepper->bursts)
        return;
    double ns = stepper->clock_ns - site->open.start_ns;
    site->calls++;
    site->calls_ns += (float)ns;
    /* Otherwise other threads may have run meanwhile, and their time is not this call's. */
    if (site->open.burst == stepper->bursts ||
        site->open.last_thread == instrument->vm->last_thread_id)
        recorder_add_call(&instrument->recorder, site->open.callee, ns);
}

static void begin_call(Pass *pass, uint32_t instruction, Address frame, uint32_t callee)
{
    Instrument *instrument = pass->instrument;
    Recorder *recorder = &instrument->recorder;
    SiteSteps *site = &instrument->stepper.sites.at[instruction];
    recorder_enter_call(recorder, instruction);
    if (site->is_warm)
        return;
    if (recorder_is_calling(recorder, callee)) {
        recorder->functions.at[callee].is_recursive = true;
        return;
    }
    site->open.frame = frame;
    site->open.callee = callee;
    site->open.start_ns = instrument->stepper.clock_ns;
    site->open.last_thread =
        instrument->vm->threads.count == 1 ? instrument->vm->last_thread_id : 0;
    site->open.burst = instrument->stepper.bursts;
}

/*
 * A step that is slow outside any span met a page fault, which is its own, or a tick, an interrupt
 * or the host, which are not. Interrupts leave no trace, but they are short.
 */
static void add_slow_step(Pass *pass, uint32_t instruction, double ns)
{
    Recorder *recorder = &pass->instrument->recorder;
    const Interruptions *before = &pass->burst->before;
    Interruptions after = sampler_ask_host(&recorder->sampler).before;
    if (!pass->has_asked)
        pass->faults = after.faults - before->faults;
    pass->has_asked = true;
    ns -= after.stolen_ns - before->stolen_ns;
    bool was_away = after.away_ns - before->away_ns > ns / 2;
    bool is_long =
        ns >= LONGEST_INTERRUPT_NS && !pass->instrument->code_map.sites.at[instruction].is_simple;
    if (ns < BLIP_NS || !(recorder->options.raw || is_long || (pass->faults > 0 && !was_away))) {
        recorder_guess_step(recorder, pass->burst->position.thread, instruction);
        return;
    }
    Span span = {.spent.running_ns = ns};
    if (was_away && recorder->options.raw)
        span.cause = SLOW_HOST;
    else if (pass->faults > 0)
        span.cause = SLOW_FAULT;
    pass->faults -= pass->faults > 0;
    pass->instrument->stepper.clock_ns += ns;
    recorder_add_slow_step(recorder, pass->burst->position.thread, instruction, &span);
}

inline double burst_step_ns(const Instrument *instrument, size_t index)
{
    const Stepper *stepper = &instrument->stepper;
    const Stamp *stamp = &stepper->stamps[index];
    const StepSpans *spans = &stepper->spans[index];
    double ns = (double)clock_elapsed(stamp->began, stamp[1].ticks) *
                instrument->recorder.sampler.ns_per_tick;
    double probes_ns = stepper->floor.mean + spans->probe_ns + spans->unmeasured * stepper->span_ns;
    return instrument->recorder.options.raw ? ns : ns - probes_ns;
}

static void add_step(Pass *pass, size_t index, uint32_t instruction)
{
    Instrument *instrument = pass->instrument;
    Stepper *stepper = &instrument->stepper;
    Recorder *recorder = &instrument->recorder;
    const Stamp *stamp = &stepper->stamps[index];
    const StepSpans *spans = &stepper->spans[index];
    SiteSteps *site = &stepper->sites.at[instruction];
    double weight = site->is_warm ? pass->burst->weight : 1;
    double ns = burst_step_ns(instrument, index);
    site->steps += site->steps < UINT32_MAX;
    stepper->clock_ns += spans->measured_ns;
    bool met_tick = recorder->sampler.last_tick - stamp->began <= stamp[1].ticks - stamp->began;
    if (UNLIKELY(spans->measured_ns > 0)) {
        recorder_skip_step(recorder, instruction);
    } else if (UNLIKELY(met_tick && ns < LONGEST_INTERRUPT_NS)) {
        recorder_guess_step(recorder, pass->burst->position.thread, instruction);
    } else if (UNLIKELY(ns >= BLIP_NS) &&
               (ns >= SLOW_NS || instrument->code_map.sites.at[instruction].is_simple)) {
        add_slow_step(pass, instruction, ns);
    } else {
        stepper->clock_ns += ns;
        pass->visit_ns += (weight > 1 ? weight : 1) * (ns > 1 ? ns : 1);
        recorder_add_step(recorder, pass->burst->position.thread, instruction, ns, weight);
    }
}

static void end_visit(Pass *pass, uint32_t instruction)
{
    recorder_add_visit(&pass->instrument->recorder, instruction, pass->visit_ns);
    pass->visit_ns = 0;
}

/* `next` is the instruction that the thread went on with, or NO_INDEX. */
static void follow(Pass *pass, const Stamp *stamp, uint32_t instruction, uint32_t next)
{
    const Profile *profile = pass->instrument->recorder.profile;
    Opcode op = pass->instrument->code_map.sites.at[instruction].op;
    if (next == NO_INDEX) {
        end_visit(pass, instruction);
    } else if (op == OP_RET) {
        end_visit(pass, instruction);
        recorder_leave_call(&pass->instrument->recorder);
    } else if (op == OP_CALL || (op == OP_MCALL && next != instruction + 1)) {
        uint32_t callee = profile->instructions.at[next].function;
        end_visit(pass, instruction);
        /* An exception may have led elsewhere. */
        if (profile->functions.at[callee].first_instruction == next)
            begin_call(pass, instruction, stamp->frame, callee);
    }
}

void burst_record(Instrument *instrument, const Burst *burst)
{
    Stepper *stepper = &instrument->stepper;
    const CodeMap *map = &instrument->code_map;
    Pass pass = {.instrument = instrument, .burst = burst};
    stepper->bursts++;
    recorder_enter_stack(&instrument->recorder, &burst->position);
    uint32_t instruction = NO_INDEX;
    for (size_t i = 0; i < burst->count; i++) {
        const Stamp *stamp = &stepper->stamps[i];
        instruction = map->instructions.at[stamp->address];
        if (instruction > 0 && stepper->sites.at[instruction - 1].open.frame)
            end_call(&pass, instruction, stamp->frame);
        add_step(&pass, i, instruction);
        CodeAddress next = i + 1 < burst->count ? stamp[1].address : burst->next;
        if (next != stamp->address + 1 || map->sites.at[instruction].op == OP_CALL)
            follow(&pass, stamp, instruction, code_map_instruction(map, next));
    }
    if (pass.visit_ns > 0)
        end_visit(&pass, instruction);
    memset(stepper->spans, 0, (burst->count + 1) * sizeof *stepper->spans);
}
