/* Enters executions that the client has timed one by one. */
#include "record/recorder.h"

#include <math.h>

/* A first execution that reads longer than this ran cold, and stands for itself alone. */
#define COLD_NS 25
/* Likewise a call that takes so many times as long as the others. */
enum { OUTLIER_RATIO = 20 };

void recorder_begin_steps(Recorder *recorder)
{
    recorder->step_series++;
}

static void end_line(LineTally *line)
{
    if (line->steps.is_whole)
        timing_draw(timing_at(&line->timing), line->steps.ns, line->steps.weight);
    line->steps.series = 0;
}

/*
 * An execution of a line goes on for as long as its instructions come in order, whatever runs in
 * between. It is drawn if it was timed from its beginning to its end.
 */
static ALWAYS_INLINE void add_to_line(Recorder *recorder, uint32_t instruction, double ns,
                                      double weight)
{
    uint32_t index = recorder->profile->instructions.at[instruction].line;
    if (index == NO_INDEX)
        return;
    LineTally *line = &recorder->lines.at[index];
    bool is_open = line->steps.series == recorder->step_series;
    bool is_inner = recorder->instructions.at[instruction].is_inner;
    if (!is_open || (instruction <= line->steps.instruction && !is_inner)) {
        if (is_open)
            end_line(line);
        line->steps.series = recorder->step_series;
        line->steps.is_whole = is_open || instruction == line->first;
        line->steps.ns = 0;
        line->steps.weight = weight;
    }
    line->steps.instruction = instruction;
    line->steps.ns += ns;
    line->steps.is_whole &= weight > 0;
    if (instruction == line->last && !is_inner)
        end_line(line);
}

void recorder_add_step(Recorder *recorder, uint32_t thread, uint32_t instruction, double ns,
                       double weight)
{
    InstructionTally *tally = &recorder->instructions.at[instruction];
    if (UNLIKELY(!tally->timing && ns >= COLD_NS)) {
        recorder_add_slow_step(recorder, thread, instruction, &(Span){.spent.running_ns = ns});
        return;
    }
    sampler_account(&recorder->sampler, ns);
    tally->stepped++;
    tally->stepped_ns += ns;
    if (weight > 0)
        timing_draw(timing_at(&tally->timing), ns, weight);
    add_to_line(recorder, instruction, ns, weight);
}

void recorder_add_slow_step(Recorder *recorder, uint32_t thread, uint32_t instruction,
                            const Span *span)
{
    Position position = {.thread = thread,
                         .frames = &instruction,
                         .depth = 1,
                         .execution = ~recorder->instructions.at[instruction].spanned};
    sampler_account(&recorder->sampler, spent_ns(span->spent));
    recorder_add_span(recorder, &position, NO_NODE, span);
    recorder_skip_step(recorder, instruction);
}

void recorder_guess_step(Recorder *recorder, uint32_t thread, uint32_t instruction)
{
    const Timing *timing = recorder->instructions.at[instruction].timing;
    if (timing && timing->drawn.count > 0)
        recorder_add_step(recorder, thread, instruction, stratum_mean(&timing->drawn), 0);
    else
        recorder_skip_step(recorder, instruction);
}

void recorder_skip_step(Recorder *recorder, uint32_t instruction)
{
    add_to_line(recorder, instruction, 0, 0);
}

void recorder_add_visit(Recorder *recorder, uint32_t instruction, double ns)
{
    recorder_time_at(recorder, VEC_LAST(&recorder->levels).callers, instruction)->visits +=
        fmax(ns, 1);
}

void recorder_add_call(Recorder *recorder, uint32_t function, double ns)
{
    bool is_first = !recorder->functions.at[function].timing;
    Timing *timing = timing_at(&recorder->functions.at[function].timing);
    bool is_outlier =
        timing->drawn.count > 0 && ns > fmax(OUTLIER_RATIO * stratum_mean(&timing->drawn), SLOW_NS);
    if (is_first || is_outlier)
        timing_add_span(timing, timing->open_execution + 1,
                        &(Span){.spent.running_ns = fmax(ns, 1)});
    else
        timing_draw(timing, ns, 1);
}
