#include "record/recorder.h"

#include "record/figures.h"

#include <math.h>

enum { THREADS_WITH_OWN_ROW = 32 };

bool recorder_open(Recorder *recorder, Clock *clock, RecorderOptions options, Error *error)
{
    Sampler *sampler = &recorder->sampler;
    recorder->options = options;
    recorder->profile = profile_new();
    Method *method = &recorder->profile->method;
    method->clock = clock_name(clock);
    method->resolution_ns = clock_resolution_ns(clock);
    method->hz = options.hz ? options.hz : RECORDER_DEFAULT_HZ;
    method->exact = options.exact;
    method->shares = options.exact ? SHARES_TIMED : SHARES_SAMPLED;
    method->raw = sampler->raw = options.raw;
    sampler->rate_is_fixed = options.hz != 0;
    sampler_open(sampler, clock, method->hz);
    recorder->stopped = (Blindness){.outer = SAMPLER_PROGRAM};
    /* A test that scripts the clock gives the ticks as well. */
    if (!options.exact && !options.is_untimed && clock->source != SOURCE_SCRIPT &&
        !sampler_make_timer(sampler, error)) {
        recorder_close(recorder);
        return false;
    }
    sampler->last_tick_ns = 0;
    return true;
}

static void free_timing(Timing *timing)
{
    if (timing)
        timing_free(timing);
    free(timing);
}

static void forget_times(Recorder *recorder)
{
    VEC_EACH (tally, &recorder->instructions) {
        free_timing(tally->timing);
        *tally = (InstructionTally){.is_inner = tally->is_inner, .next = tally->next};
    }
    VEC_EACH (tally, &recorder->lines) {
        free_timing(tally->timing);
        *tally = (LineTally){.first = tally->first, .last = tally->last};
    }
    VEC_EACH (tally, &recorder->functions) {
        free_timing(tally->timing);
        *tally = (FunctionTally){0};
    }
    VEC_FREE(&recorder->levels);
    map_free(&recorder->thread_rows);
    timing_free(&recorder->collector_steps);
    stack_tree_free(&recorder->tree);
}

void recorder_close(Recorder *recorder)
{
    sampler_close(&recorder->sampler);
    forget_times(recorder);
    VEC_FREE(&recorder->instructions);
    VEC_FREE(&recorder->lines);
    VEC_FREE(&recorder->functions);
    profile_free(recorder->profile);
}

void recorder_notice_code(Recorder *recorder)
{
    const Profile *profile = recorder->profile;
    while (recorder->functions.count < profile->functions.count)
        VEC_PUSH(&recorder->functions, (FunctionTally){0});
    while (recorder->lines.count < profile->lines.count)
        VEC_PUSH(&recorder->lines, (LineTally){.first = NO_INDEX});
    for (uint32_t i = (uint32_t)recorder->instructions.count; i < profile->instructions.count;
         i++) {
        VEC_PUSH(&recorder->instructions, (InstructionTally){.next = i + 1});
        if (profile->instructions.at[i].line == NO_INDEX)
            continue;
        LineTally *line = &recorder->lines.at[profile->instructions.at[i].line];
        line->first = LEAST(line->first, i);
        line->last = i;
    }
}

void recorder_clear(Recorder *recorder)
{
    Profile *profile = recorder->profile;
    Sampler *sampler = &recorder->sampler;
    forget_times(recorder);
    recorder->tree_version++;
    recorder->machine = (Spent){0};
    recorder->samples = sampler->machine_samples = 0;
    sampler->machine_ns = sampler->probe_ns = recorder->stalled_ns = 0;
    /* The program's clock starts again from 0. */
    sampler->excluded_ns += recorder->stopped.start_ns;
    recorder->stopped.start_ns = recorder->stopped.accounted_ns = sampler->accounted_ns = 0;
    recorder->runs = (RunTimes){0};
    profile->runs = 1;
    profile->elapsed_ns = profile->descheduled_ns = 0;
    profile->memory = (Memory){0};
    profile->calls.count = profile->threads.count = 0;
    VEC_EACH (module, &profile->modules)
        module->totals.memory = (Memory){0};
    VEC_EACH (function, &profile->functions)
        function->totals.memory = (Memory){0};
    VEC_EACH (line, &profile->lines)
        line->totals.memory = (Memory){0};
    VEC_EACH (instruction, &profile->instructions) {
        instruction->count = 0;
        instruction->work = (Work){0};
        instruction->memory = (Memory){0};
    }
}

static void end_run(RunTimes *runs)
{
    *runs = (RunTimes){.sum = runs->sum + runs->ns, .squares = runs->squares + runs->ns * runs->ns};
}

void recorder_next_run(Recorder *recorder)
{
    VEC_EACH (line, &recorder->lines)
        end_run(&line->runs);
    VEC_EACH (function, &recorder->functions)
        end_run(&function->runs);
    recorder->runs.ns = recorder->stopped.start_ns - recorder->runs.sum;
    end_run(&recorder->runs);
    recorder->profile->runs++;
}

uint32_t recorder_thread_row(Recorder *recorder, uint32_t thread, uint32_t entry)
{
    Profile *profile = recorder->profile;
    uint32_t function = entry == NO_INDEX ? NO_INDEX : profile->instructions.at[entry].function;
    uint64_t key = map_pair(thread <= THREADS_WITH_OWN_ROW ? thread : 0, function);
    uint32_t row = map_get(&recorder->thread_rows, key);
    if (row == MAP_ABSENT) {
        row = (uint32_t)profile->threads.count;
        VEC_PUSH(&profile->threads, (ProfileThread){.id = thread, .function = function});
        map_put(&recorder->thread_rows, key, row);
    }
    return row;
}

/* The tick fell anywhere in a slow execution, so on average in its middle. */
static void add_tail(Recorder *recorder, const Sample *sample)
{
    uint32_t instruction = sample->position.frames[0];
    uint32_t line = recorder->profile->instructions.at[instruction].line;
    Span usual = {.spent.running_ns = 2 * sample->remainder_ns,
                  .cause = sample->was_faulting ? SLOW_FAULT : SLOW_UNKNOWN};
    double weight = fmax(sample->running_ns / usual.spent.running_ns, 1);
    timing_add_tail(timing_at(&recorder->instructions.at[instruction].timing), &usual,
                    sample->remainder_ns, weight);
    if (line != NO_INDEX)
        timing_add_tail(timing_at(&recorder->lines.at[line].timing), &usual, sample->remainder_ns,
                        weight);
}

/* Ticks that find one execution again and again measure it, to within a period. */
static bool is_stall(const Recorder *recorder, const Sample *sample)
{
    double period_ns = (double)recorder->sampler.ticker.mean_period_ns;
    return sample->asleep_ns > 0 || sample->running_ns - sample->first_ns > period_ns / 2;
}

static void add_sample(Recorder *recorder, const Sample *sample)
{
    enum { SHORTEST_REMAINDER_NS = 500 };
    uint32_t instruction = sample->position.frames[0];
    NodeId callers = recorder_enter_stack(recorder, &sample->position);
    recorder->samples += sample->ticks;
    if (is_stall(recorder, sample)) {
        Span span = {.spent = {.running_ns = sample->running_ns, .waiting_ns = sample->asleep_ns},
                     .cause = sample->asleep_ns > sample->running_ns ? SLOW_BLOCKED
                              : sample->faults > 0                   ? SLOW_FAULT
                                                                     : SLOW_UNKNOWN};
        recorder->stalled_ns += spent_ns(span.spent);
        recorder_add_span(recorder, &sample->position, callers, &span);
        return;
    }
    recorder_time_at(recorder, callers, instruction)->sampled += sample->running_ns;
    recorder->instructions.at[instruction].sampled_ns += sample->running_ns;
    recorder->instructions.at[instruction].squares += sample->squares;
    recorder_add_to_run(recorder, instruction, sample->running_ns);
    if (sample->remainder_ns > SHORTEST_REMAINDER_NS)
        add_tail(recorder, sample);
}

static void add_samples(Recorder *recorder)
{
    Sampler *sampler = &recorder->sampler;
    for (size_t i = 0; i < sampler->sample_count; i++)
        add_sample(recorder, &sampler->samples[i]);
    sampler->sample_count = sampler->first_open_sample = 0;
    sampler->has_ticked = false;
}

void recorder_take_samples(Recorder *recorder)
{
    Sampler *sampler = &recorder->sampler;
    Blindness blindness = sampler_go_blind(sampler);
    add_samples(recorder);
    recorder_thin_stacks(recorder, TREE_SLACK);
    sampler_see_again(sampler, blindness);
}

void recorder_start(Recorder *recorder)
{
    Sampler *sampler = &recorder->sampler;
    if (recorder->running)
        return;
    recorder->running = true;
    recorder->started = clock_ticks(sampler->clock);
    sampler_resume(sampler);
    recorder->away_at_start_ns = sampler->seen.away_ns;
    sampler_see_again(sampler, recorder->stopped);
}

void recorder_stop(Recorder *recorder)
{
    Sampler *sampler = &recorder->sampler;
    if (!recorder->running)
        return;
    recorder->running = false;
    sampler_ask_host(sampler);
    recorder->stopped = sampler_go_blind(sampler);
    sampler_pause(sampler);
    add_samples(recorder);
    recorder->profile->descheduled_ns += sampler->seen.away_ns - recorder->away_at_start_ns;
    recorder->profile->elapsed_ns +=
        (double)clock_elapsed(recorder->started, clock_ticks(sampler->clock)) *
        sampler->ns_per_tick;
}

void recorder_count_lines(Recorder *recorder)
{
    Profile *profile = recorder->profile;
    struct {
        uint32_t function;
        uint64_t most, most_inner;
    } *seen = xcalloc(profile->lines.count + 1, sizeof *seen);
    VEC_EACH (line, &profile->lines)
        line->count = 0;
    for (size_t i = 0; i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        uint32_t line = instruction->line;
        if (line == NO_INDEX)
            continue;
        if (seen[line].function != instruction->function)
            seen[line].most = 0;
        seen[line].function = instruction->function;
        uint64_t *most =
            recorder->instructions.at[i].is_inner ? &seen[line].most_inner : &seen[line].most;
        if (instruction->count <= *most)
            continue;
        if (most == &seen[line].most)
            profile->lines.at[line].count += instruction->count - *most;
        *most = instruction->count;
    }
    for (size_t i = 0; i < profile->lines.count; i++)
        if (profile->lines.at[i].count == 0)
            profile->lines.at[i].count = seen[i].most_inner;
    free(seen);
}

void recorder_finish(Recorder *recorder)
{
    recorder->runs.ns = recorder->stopped.start_ns - recorder->runs.sum;
    recorder_thin_stacks(recorder, 1);
    double sampled_ns =
        recorder->stopped.start_ns - recorder->sampler.accounted_ns - recorder->stalled_ns;
    figures_fill(recorder, fmax(sampled_ns, 0));
}
