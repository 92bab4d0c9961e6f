/* Times what may take long with the clock, so that no slow execution slips between the ticks. */
#include "record/recorder.h"

#include <math.h>

/* Asking the host takes two microseconds, so only a span of this length is worth it. */
#define ASK_HOST_NS 20e3
#define ALWAYS_ASK_NS 200e3
/* How much of an instruction's past is in its ShortSpans. */
#define REMEMBERED_NS 1e6
/* Spans of one line with less time between them are of one execution. */
#define SAME_EXECUTION_NS 2e3

/* Within another span, these say nothing new, so they cost no read of the clock. */
static bool is_mere_part(uint32_t depth, SlowCause cause)
{
    return depth > 0 && (cause == SLOW_SIZE || cause == SLOW_FAULT);
}

void recorder_begin_span(Recorder *recorder, SlowCause cause)
{
    Sampler *sampler = &recorder->sampler;
    SamplerState state = sampler_enter_light_probe(sampler);
    uint32_t depth = recorder->span_depth++;
    if (depth == 0) {
        sampler->in_span = true;
        sampler->first_open_sample = sampler->sample_count;
        recorder->inner.spent.running_ns = recorder->span_gc_ns = 0;
    }
    if (depth < SPAN_DEPTH) {
        recorder->spans[depth].cause = cause;
        if (!is_mere_part(depth, cause))
            recorder->spans[depth].start = sampler_now(sampler);
    }
    sampler_leave_light_probe(sampler, state);
}

static void end_inner_span(Recorder *recorder, const OpenSpan *open, double ns, uint64_t size)
{
    if (open->cause == SLOW_GC)
        recorder->span_gc_ns += ns;
    else if (ns > recorder->inner.spent.running_ns)
        recorder->inner = (Span){.spent.running_ns = ns, .cause = open->cause, .size = size};
}

/*
 * What a tick costs varies, so a short span with one in it may read slow, or a slow one short. Yet
 * the ticks must be kept in just the share of the time that goes unmeasured, or some would count
 * twice or not at all. So the instruction's latest spans without a tick decide.
 */
static bool is_slow(Recorder *recorder, uint32_t instruction, double ns, bool ticked)
{
    if (instruction == NO_INDEX)
        return false;
    if (ns >= SLOW_NS + 2 * recorder->sampler.tick_cost_ns)
        return true;
    ShortSpans *past = &recorder->instructions.at[instruction].short_spans;
    if (ticked && past->ns > 0) {
        past->owed += past->slow_share;
        bool is_due = past->owed >= 0.5;
        past->owed -= is_due;
        return is_due;
    }
    if (!ticked && ns > 0) {
        past->ns = LEAST(past->ns + ns, REMEMBERED_NS);
        past->slow_share += ((ns >= SLOW_NS) - past->slow_share) * ns / past->ns;
    }
    return ns >= SLOW_NS;
}

/* Work that cannot sleep, and took as long as it always does, has not met the host. */
static bool is_worth_asking(const Recorder *recorder, uint32_t instruction, SlowCause cause,
                            double ns)
{
    if (ns < ASK_HOST_NS || instruction == NO_INDEX || cause == SLOW_BUILTIN || cause == SLOW_LOAD)
        return ns >= ASK_HOST_NS;
    const InstructionTally *tally = &recorder->instructions.at[instruction];
    return ns >= ALWAYS_ASK_NS || ns * (double)tally->spanned > 2 * tally->measured.running_ns ||
           tally->spanned == 0;
}

/* The host's answer is about the time since it was last asked, which may not fit into the span. */
static Instant ask_host(Sampler *sampler, const Instant *start, Instant end)
{
    SamplerState state = sampler->state;
    sampler->state = SAMPLER_BLIND;
    Instant asked = sampler_ask_host(sampler);
    double found_ns = sampler->raw ? 0 : asked.before.away_ns - end.before.away_ns;
    sampler->excluded_ns += asked.ns + found_ns - end.ns;
    sampler->state = state;
    if (found_ns <= end.ns - start->ns)
        end.ns -= found_ns;
    end.before = asked.before;
    return end;
}

static Span measure(const Recorder *recorder, const OpenSpan *open, const Instant *end,
                    uint64_t size)
{
    const Interruptions *before = &open->start.before;
    double ns = fmax(end->ns - open->start.ns, 1);
    double gc_ns = open->cause == SLOW_GC ? ns : fmin(recorder->span_gc_ns, ns);
    double asleep_ns = fmin(end->before.asleep_ns - before->asleep_ns, ns - gc_ns);
    Span span = {{ns - gc_ns - asleep_ns, gc_ns, asleep_ns}, open->cause, size};
    if (recorder->inner.spent.running_ns > ns / 2) {
        span.cause = recorder->inner.cause;
        span.size = recorder->inner.size;
    }
    double faults = (double)(end->before.faults - before->faults);
    if (recorder->options.raw && end->before.away_ns - before->away_ns > ns / 2)
        span.cause = SLOW_HOST;
    else if (gc_ns > ns / 2)
        span.cause = SLOW_GC;
    else if (asleep_ns > ns / 2)
        span.cause = SLOW_BLOCKED;
    else if (faults * FAULT_NS > ns / 2 && span.cause != SLOW_LOAD)
        span.cause = SLOW_FAULT;
    if (span.cause != SLOW_SIZE && span.cause != SLOW_FREE)
        span.size = 0;
    return span;
}

bool recorder_end_span(Recorder *recorder, uint32_t instruction, uint64_t size, Span *span)
{
    Sampler *sampler = &recorder->sampler;
    /* The recorder may have been started inside this span. */
    if (recorder->span_depth == 0 || --recorder->span_depth >= SPAN_DEPTH ||
        is_mere_part(recorder->span_depth, recorder->spans[recorder->span_depth].cause))
        return false;
    SamplerState state = sampler_enter_light_probe(sampler);
    const OpenSpan *open = &recorder->spans[recorder->span_depth];
    Instant end = sampler_now(sampler);
    double ns = end.ns - open->start.ns;
    bool measured = false;
    if (recorder->span_depth > 0) {
        end_inner_span(recorder, open, ns, size);
    } else {
        bool ticked = end.before.ticks != open->start.before.ticks;
        measured = open->cause == SLOW_GC || recorder->span_gc_ns > 0 || recorder->measures_span;
        if (!measured && is_slow(recorder, instruction, ns, ticked)) {
            measured = true;
            end.ns = open->start.ns + fmax(ns, SLOW_NS);
        }
        sampler->in_span = recorder->measures_span = false;
    }
    if (measured) {
        if (is_worth_asking(recorder, instruction, open->cause, ns))
            end = ask_host(sampler, &open->start, end);
        *span = measure(recorder, open, &end, size);
        sampler->sample_count = sampler->first_open_sample;
        sampler_account(sampler, spent_ns(span->spent));
    }
    sampler_leave_light_probe(sampler, state);
    return measured;
}

void recorder_begin_idle(Recorder *recorder)
{
    recorder->idle = sampler_go_blind(&recorder->sampler);
    sampler_pause(&recorder->sampler);
}

double recorder_end_idle(Recorder *recorder)
{
    Sampler *sampler = &recorder->sampler;
    sampler_resume(sampler);
    double ns = fmax(sampler_now(sampler).ns - recorder->idle.start_ns, 0);
    sampler_account(sampler, ns);
    sampler_see_again(sampler, recorder->idle);
    return ns;
}

/* Whether one execution of a line can hold both, as two arms of an `if` cannot. */
static bool lie_on_one_path(const Recorder *recorder, uint32_t a, uint32_t b)
{
    enum { FARTHEST = 200 };
    uint32_t end = a < b ? b : a;
    uint32_t at = LEAST(a, b);
    if (end - at > FARTHEST)
        return false;
    while (at < end) {
        const InstructionTally *tally = &recorder->instructions.at[at];
        at = tally->next > at ? tally->next : tally->is_inner ? at + 1 : NO_INDEX;
    }
    return at == end;
}

/*
 * Nothing numbers a line's executions. But two spans are of one if they follow each other at once,
 * or if both instructions are slow every time, and have run equally often.
 */
static void add_to_line(Recorder *recorder, LineTally *line, const Position *position, bool begins,
                        const Span *span)
{
    uint32_t instruction = position->frames[0];
    const InstructionTally *tally = &recorder->instructions.at[instruction];
    uint64_t ordinal = tally->stepped == 0 ? tally->spanned : 0;
    double end_ns = sampler_now(&recorder->sampler).ns;
    bool follows = instruction > line->span.instruction &&
                   end_ns - spent_ns(span->spent) - line->span.end_ns < SAME_EXECUTION_NS;
    bool joins = instruction == line->span.instruction
                     ? !begins
                     : (follows || (ordinal > 0 && ordinal == line->span.ordinal)) &&
                           lie_on_one_path(recorder, line->span.instruction, instruction);
    line->span.execution += !joins || position->thread != line->span.thread;
    line->span.thread = position->thread;
    line->span.instruction = instruction;
    line->span.ordinal = ordinal;
    line->span.end_ns = end_ns;
    timing_add_span(timing_at(&line->timing), line->span.execution, span);
}

static void add_to_machine(Recorder *recorder, const Span *span)
{
    Timing *steps = &recorder->collector_steps;
    if (span->cause == SLOW_GC)
        timing_add_span(steps, steps->open_execution + 1, span);
    else
        spent_add(&recorder->machine, span->spent);
}

void recorder_add_span(Recorder *recorder, const Position *position, NodeId callers,
                       const Span *span)
{
    if (!position) {
        add_to_machine(recorder, span);
        return;
    }
    uint32_t instruction = position->frames[0];
    InstructionTally *tally = &recorder->instructions.at[instruction];
    bool begins = timing_add_span(timing_at(&tally->timing), position->execution, span);
    tally->spanned += begins;
    spent_add(&tally->measured, span->spent);
    recorder_add_to_run(recorder, instruction, spent_ns(span->spent));
    uint32_t line = recorder->profile->instructions.at[instruction].line;
    if (line != NO_INDEX)
        add_to_line(recorder, &recorder->lines.at[line], position, begins, span);
    if (callers != NO_NODE)
        node_time_add(recorder_time_at(recorder, callers, instruction),
                      &(NodeTime){.measured = span->spent.running_ns,
                                  .collector = span->spent.collector_ns,
                                  .waiting = span->spent.waiting_ns});
}
