#include "record/figures.h"

#include "record/frames.h"

#include <math.h>

static Times describe(Recorder *recorder, Timing *timing, Executions executions)
{
    Timing none = {0};
    return timing_describe(timing ? timing : &none, executions, &recorder->profile->arena);
}

/* The error of the part that was estimated, and that of the clock in the part that was timed. */
static double mean_error(const Recorder *recorder, const Times *times, uint64_t count,
                         double unknown_ns, double evidence)
{
    double step_ns = recorder->profile->method.resolution_ns;
    double clock_variance = fmax(recorder->step_noise, step_ns * step_ns / 6);
    double timed = unknown_ns < times->mean_ns * (double)count ? (double)times->timed : 0;
    return count ? sqrt(unknown_ns * unknown_ns / evidence + timed * clock_variance) / (double)count
                 : 0;
}

static double scatter(const RunTimes *runs, uint32_t count)
{
    double sum = runs->sum + runs->ns;
    return count > 1 ? fmax(runs->squares + runs->ns * runs->ns - sum * sum / count, 0) : 0;
}

static void fill_instructions(Recorder *recorder, const Estimates *estimates)
{
    Profile *profile = recorder->profile;
    for (size_t i = 0; i < profile->instructions.count; i++) {
        ProfileInstruction *instruction = &profile->instructions.at[i];
        const InstructionTally *tally = &recorder->instructions.at[i];
        const Estimate *estimate = &estimates->instructions[i];
        instruction->self = tally->measured;
        instruction->self.running_ns += estimate->running_ns;
        instruction->self_variance =
            tally->squares * estimates->sample_scale * estimates->sample_scale;
        Executions all = {instruction->count, spent_ns(instruction->self), 0, recorder->step_noise};
        instruction->times = describe(recorder, tally->timing, all);
        instruction->times.mean_error_ns = mean_error(recorder, &instruction->times, all.count,
                                                      estimate->unknown_ns, estimate->evidence);
    }
}

static void inherit_cause(Times *whole, const Times *slowest)
{
    if (whole->max_cause == SLOW_UNKNOWN && slowest && slowest->max_ns > whole->max_ns / 2) {
        whole->max_cause = slowest->max_cause;
        whole->max_size = slowest->max_size;
    }
}

static void fill_line(Recorder *recorder, uint32_t index, const Estimates *estimates)
{
    const Profile *profile = recorder->profile;
    ProfileLine *line = &profile->lines.at[index];
    const Times *slowest = NULL;
    double unknown_ns = 0;
    double sampled_ns = 0;
    double squares = 0;
    double steps = 0;
    for (uint32_t i = line->first_instruction; i != NO_INDEX;
         i = profile->instructions.at[i].next_in_line) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        if (!slowest || instruction->times.max_ns > slowest->max_ns)
            slowest = &instruction->times;
        unknown_ns += estimates->instructions[i].unknown_ns;
        sampled_ns += recorder->instructions.at[i].sampled_ns;
        squares += recorder->instructions.at[i].squares;
        steps += (double)instruction->count / fmax((double)line->count, 1);
    }
    Executions all = {line->count, spent_ns(line->totals.self), slowest ? slowest->max_ns : 0,
                      steps * recorder->step_noise};
    line->times = describe(recorder, recorder->lines.at[index].timing, all);
    inherit_cause(&line->times, slowest);
    double samples = squares > 0 ? sampled_ns * sampled_ns / squares : 0;
    line->times.mean_error_ns =
        mean_error(recorder, &line->times, all.count, unknown_ns, samples + 2);
    line->run_scatter = scatter(&recorder->lines.at[index].runs, profile->runs);
}

/* A recursion counts as its outermost call, and only the timed ones say how many those are. */
static uint64_t outermost_calls(const ProfileFunction *function, const FunctionTally *tally)
{
    if (!tally->is_recursive)
        return function->calls;
    if (!tally->timing)
        return function->calls;
    const Timing *timing = tally->timing;
    double timed = timing->measured.weight + timing->drawn.weight + (timing->open_ns > 0);
    double timed_ns = timing->measured.sum + timing->drawn.sum + timing->open_ns;
    double calls = round(timed * spent_ns(function->totals.total) / fmax(timed_ns, 1));
    return (uint64_t)fmin(fmax(calls, timed), (double)function->calls);
}

static void fill_function(Recorder *recorder, uint32_t index, const Estimates *estimates)
{
    const Profile *profile = recorder->profile;
    ProfileFunction *function = &profile->functions.at[index];
    const FunctionTally *tally = &recorder->functions.at[index];
    const Times *slowest = &profile->instructions.at[function->first_instruction].times;
    for (uint32_t i = 1; i < function->totals.instructions; i++)
        if (profile->instructions.at[function->first_instruction + i].times.max_ns >
            slowest->max_ns)
            slowest = &profile->instructions.at[function->first_instruction + i].times;
    Executions all = {outermost_calls(function, tally), spent_ns(function->totals.total),
                      slowest->max_ns, 0};
    function->times = describe(recorder, tally->timing, all);
    inherit_cause(&function->times, slowest);
    function->times.mean_error_ns =
        function->times.mean_ns / sqrt(2 + all.total_ns / estimates->sample_ns);
    if (function->times.timed == all.count)
        function->times.mean_error_ns = mean_error(recorder, &function->times, all.count, 0, 1);
    function->run_scatter = scatter(&tally->runs, profile->runs);
}

static void fill_whole(Recorder *recorder, const Estimates *estimates)
{
    Profile *profile = recorder->profile;
    const Timing *steps = &recorder->collector_steps;
    profile->collector.steps = steps->measured.count + (steps->open_ns > 0);
    profile->collector.ns = steps->measured.sum + steps->open_ns;
    profile->collector.times = describe(
        recorder, &recorder->collector_steps,
        (Executions){.count = profile->collector.steps, .total_ns = profile->collector.ns});
    profile->machine = recorder->machine;
    profile->machine.running_ns += estimates->machine_ns;
    profile->samples = recorder->samples + recorder->sampler.machine_samples;
    profile->run_scatter = scatter(&recorder->runs, profile->runs);
}

void figures_fill(Recorder *recorder, double sampled_ns)
{
    Profile *profile = recorder->profile;
    Estimates estimates = estimate_times(recorder, sampled_ns);
    fill_instructions(recorder, &estimates);
    fill_whole(recorder, &estimates);
    frames_fill(recorder, &estimates);
    profile_derive(profile);
    VEC_EACH (call, &profile->calls)
        recorder->functions.at[call->callee].is_recursive |=
            !call->spawns && profile->instructions.at[call->instruction].function == call->callee;
    for (uint32_t i = 0; i < profile->lines.count; i++)
        fill_line(recorder, i, &estimates);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        fill_function(recorder, i, &estimates);
    free(estimates.instructions);
}
