/* Makes a Profile of what a Collection has measured. */
#include "cost/collect/calls.h"
#include "cost/collect/shares.h"
#include "exec/position.h"
#include "module/print.h"
#include "module/symbols.h"

#include <math.h>

typedef struct Description {
    Profile *profile;
    const Collection *collection;
    const Ledger *ledger;
    const Atlas *atlas;
    double ns_per_tick, floor_ticks;
    Buffer text;
} Description;

static const char *take_text(Description *description)
{
    const char *text = arena_strdup(&description->profile->arena, buffer_text(&description->text));
    buffer_clear(&description->text);
    return text;
}

static double net_ns(const Description *description, double ticks, double floor_ticks)
{
    return fmax(ticks - floor_ticks, 0) * description->ns_per_tick;
}

/* The buckets at or below the floor become one. */
static void add_buckets(const Description *description, Times *times, const Histogram *histogram,
                        double floor_ticks)
{
    size_t used = 0;
    for (unsigned i = 0; i < histogram->count; i++)
        used += histogram->weights[i] > 0;
    times->buckets = ARENA_ARRAY(&description->profile->arena, TimeBucket, used);
    for (unsigned i = 0; i < histogram->count; i++) {
        if (histogram->weights[i] <= 0)
            continue;
        unsigned bucket = histogram->first + i;
        double low = net_ns(description, (double)histogram_bucket_low(bucket), floor_ticks);
        double high = net_ns(description, (double)histogram_bucket_high(bucket) + 1, floor_ticks);
        if (low > 0 || times->bucket_count == 0)
            times->buckets[times->bucket_count++] = (TimeBucket){.low_ns = low};
        times->buckets[times->bucket_count - 1].high_ns = high;
        times->buckets[times->bucket_count - 1].weight += histogram->weights[i];
    }
}

static Times to_times(const Description *description, Timing *timing, uint64_t executions,
                      double floor_ticks)
{
    if (!timing || executions == 0)
        return (Times){0};
    Histogram histogram = {0};
    Stats stats = timing_whole(timing, executions, &histogram);
    Times times = {.timed = stats.count < executions ? stats.count : executions,
                   .mean_ns = net_ns(description, stats.mean, floor_ticks),
                   .min_ns = net_ns(description, stats.min, floor_ticks),
                   .max_ns = net_ns(description, stats.max, floor_ticks),
                   .stddev_ns = stats_stddev(&stats) * description->ns_per_tick};
    add_buckets(description, &times, &histogram, floor_ticks);
    histogram_free(&histogram);
    return times;
}

static Memory memory_at(const Memories *memories, size_t index)
{
    return index < memories->count ? memories->at[index] : (Memory){0};
}

static void add_modules(Description *description)
{
    Profile *profile = description->profile;
    const Collection *collection = description->collection;
    VEC_EACH (each, &collection->vm->codes) {
        const Code *code = *each;
        VEC_PUSH(&profile->modules,
                 (ProfileModule){
                     .name = arena_strdup(&profile->arena, code->module->name),
                     .path = arena_strdup(&profile->arena, code->path),
                     .is_program = vm_code_at(collection->vm, collection->program) == code,
                     .has_symbols = code->module->symbols != NULL,
                     .totals.memory = memory_at(&description->ledger->module_memory, code->index)});
    }
}

/* Only the files that gave code are listed. */
static uint32_t file_of(Description *description, Map *known, const AtlasLine *line)
{
    Profile *profile = description->profile;
    uint32_t index = map_get(known, map_pair(line->module, line->file));
    if (index != MAP_ABSENT)
        return index;
    const Module *module = description->collection->vm->codes.at[line->module]->module;
    const SourceFile *source = &module->symbols->files[line->file];
    ProfileFile file = {.module = line->module,
                        .name = arena_strdup(&profile->arena, source->name),
                        .state = source->text ? SOURCE_PRESENT : SOURCE_MISSING};
    if (source->text) {
        file.text = arena_strndup(&profile->arena, source->text, source->length);
        file.length = source->length;
    }
    index = (uint32_t)profile->files.count;
    VEC_PUSH(&profile->files, file);
    map_put(known, map_pair(line->module, line->file), index);
    return index;
}

static uint64_t to_count(int64_t count)
{
    return count > 0 ? (uint64_t)count : 0;
}

/* By line: what all the executions of its instructions come to, at their usual times. */
static double *usual_line_ticks(const Description *description)
{
    const Atlas *atlas = description->atlas;
    double *ticks = NEW_ARRAY(double, atlas->lines.count);
    for (CodeAddress at = 0; at < atlas->sites.count; at++) {
        Timing *timing = description->ledger->tallies.at[at].timing;
        if (timing && atlas->sites.at[at].line != NO_INDEX)
            ticks[atlas->sites.at[at].line] += (timing_usual(timing) - description->floor_ticks) *
                                               (double)description->ledger->counts.at[at];
    }
    return ticks;
}

/*
 * In a deep recursion no execution of the calling line is seen from end to end, only its stalls and
 * collector steps. Those must not stand for the rest, so the sum of its instructions does.
 */
static Times line_times(const Description *description, Timing *timing, uint64_t count,
                        double usual_ticks)
{
    if (!timing || timing->strata[STRATUM_EARLY].stats.count > 0 ||
        timing->strata[STRATUM_RANDOM].stats.count > 0 ||
        timing->strata[STRATUM_SINGULAR].stats.count >= count)
        return to_times(description, timing, count, description->floor_ticks);
    Timing filled = *timing;
    double reading = fmax(usual_ticks / (double)count, 0) + description->floor_ticks;
    timing_add(&filled, STRATUM_EARLY, (uint64_t)llround(reading), 1);
    Times times = to_times(description, &filled, count, description->floor_ticks);
    times.timed--;
    histogram_free(&filled.strata[STRATUM_EARLY].histogram);
    return times;
}

static void add_lines(Description *description, const int64_t *entries)
{
    const Ledger *ledger = description->ledger;
    double *usual_ticks = usual_line_ticks(description);
    Map files = {0};
    for (size_t i = 0; i < description->atlas->lines.count; i++) {
        const AtlasLine *line = &description->atlas->lines.at[i];
        uint64_t count = to_count(entries[i]);
        VEC_PUSH(&description->profile->lines,
                 (ProfileLine){
                     .file = file_of(description, &files, line),
                     .number = line->number,
                     .count = count,
                     .times = line_times(description, ledger->lines.at[i], count, usual_ticks[i]),
                     .totals.memory = memory_at(&ledger->line_memory, i)});
    }
    map_free(&files);
    free(usual_ticks);
}

static void add_functions(Description *description, const int64_t *calls)
{
    const Ledger *ledger = description->ledger;
    for (size_t i = 0; i < description->atlas->functions.count; i++) {
        const AtlasFunction *function = &description->atlas->functions.at[i];
        uint64_t count = to_count(calls[i]);
        code_function_name(function->code, function->extent, &description->text);
        VEC_PUSH(&description->profile->functions,
                 (ProfileFunction){.module = function->code->index,
                                   .name = take_text(description),
                                   .calls = count,
                                   .times = to_times(description, ledger->functions.at[i], count,
                                                     ledger->floor.ticks),
                                   .totals.memory = memory_at(&ledger->function_memory, i)});
    }
}

static void raise_max(Times *whole, const Times *part)
{
    if (whole->timed > 0)
        whole->max_ns = fmax(whole->max_ns, part->max_ns);
}

static void add_instruction(Description *description, CodeAddress address)
{
    Profile *profile = description->profile;
    const Site *site = &description->atlas->sites.at[address];
    const Tally *tally = &description->ledger->tallies.at[address];
    const Code *code = description->atlas->functions.at[site->function].code;
    uint64_t count = to_count(description->ledger->counts.at[address]);
    instruction_print_operands(&code->module->code[address - code->first], &description->text);
    ProfileInstruction instruction = {
        .function = site->function,
        .line = site->line,
        .pc = address - code->first,
        .op = profile_opcode(profile, opcode_table[site->op].name),
        .operands = take_text(description),
        .builtin = tally->builtin ? arena_strdup(&profile->arena, tally->builtin) : NULL,
        .count = count,
        .times = to_times(description, tally->timing, count, description->floor_ticks),
        .memory = memory_at(&description->ledger->site_memory, address)};
    VEC_PUSH(&profile->instructions, instruction);
    /* A stall is seen in an instruction even where its line or its call was not being timed. */
    raise_max(&profile->functions.at[site->function].times, &instruction.times);
    if (site->line != NO_INDEX)
        raise_max(&profile->lines.at[site->line].times, &instruction.times);
}

/* A thread that was stopped after a jump has left one instruction, and not yet run the next. */
static int64_t *count_reached(const Description *description)
{
    const Vm *vm = description->collection->vm;
    int64_t *reached = NEW_ARRAY(int64_t, description->atlas->sites.count);
    for (size_t at = 0; at < description->atlas->sites.count; at++)
        reached[at] = description->ledger->counts.at[at];
    if (description->collection->bounded)
        return reached;
    VEC_EACH (each, &vm->threads) {
        const Thread *thread = *each;
        CodeAddress next = 0;
        if (thread->state == THREAD_READY && !thread->in_builtin && !thread->interrupted_at &&
            position_thread_stack(vm, thread, &next, 1) == 1 && atlas_has(description->atlas, next))
            reached[next]++;
    }
    return reached;
}

static void add_code(Description *description)
{
    const Atlas *atlas = description->atlas;
    int64_t *entries = NEW_ARRAY(int64_t, atlas->lines.count);
    int64_t *calls = NEW_ARRAY(int64_t, atlas->functions.count);
    int64_t *reached = count_reached(description);
    const Ledger *ledger = description->ledger;
    Flows flows = {ledger->counts.at, ledger->taken.at, ledger->picked.at, reached};
    atlas_count_entries(atlas, &flows, entries, calls);
    free(reached);
    add_modules(description);
    add_lines(description, entries);
    add_functions(description, calls);
    for (CodeAddress at = 0; at < atlas->sites.count; at++)
        if (atlas_has(atlas, at))
            add_instruction(description, at);
    free(calls);
    free(entries);
}

static void add_note(Description *description, const char *format, ...) PRINTF_LIKE(2, 3);

static void add_note(Description *description, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&description->text, format, arguments);
    va_end(arguments);
    VEC_PUSH(&description->profile->notes, take_text(description));
}

static void add_caveats(Description *description)
{
    const Collection *collection = description->collection;
    if (collection->bounded)
        add_note(description, "The program bounded this profile with `dis timer`.");
    if (collection->options.exact)
        add_note(description, "Timing every instruction makes the cheap ones look dearer: "
                              "take shares from a run without --exact.");
    double stall_ns = sampler_surest_stall_ns(&collection->sampler);
    if (!collection->options.exact && !collection->options.only_counts && stall_ns > STALL_NS)
        add_note(description,
                 "At %u Hz, an execution shorter than %.0f ms may be missing from max.",
                 collection->options.hz, ceil(stall_ns / 1e6));
}

/* The time off the processor that was not spent waiting. */
static double descheduled_ns(const Profile *profile, const Collection *collection)
{
    double ns = collection->off_processor_ns - profile->machine.waiting_ns;
    VEC_EACH (instruction, &profile->instructions)
        ns -= instruction->self.waiting_ns;
    return collection->vm->clock.source == SOURCE_SCRIPT ? 0 : fmax(ns, 0);
}

Profile *collect_profile(Collection *collection)
{
    Clock *clock = &collection->vm->clock;
    const CollectOptions *options = &collection->options;
    Ledger *ledger = &collection->ledger;
    /* The program may still be reading this clock, and must not see it step. */
    Clock calibrated = *clock;
    clock_calibrate(&calibrated);
    Description description = {.profile = profile_new(),
                               .collection = collection,
                               .ledger = ledger,
                               .atlas = &collection->atlas,
                               .ns_per_tick = clock_ns_per_tick(&calibrated),
                               .floor_ticks = options->raw ? 0 : ledger->floor.ticks};
    Profile *profile = description.profile;
    profile->method.clock = clock_name(clock);
    profile->method.resolution_ns = clock_resolution_ns(clock);
    profile->method.floor_ns = ledger->floor.ticks * description.ns_per_tick;
    profile->method.hz = options->hz;
    profile->method.exact = options->exact;
    profile->method.raw = options->raw;
    profile->method.memory = options->memory;
    profile->samples = ledger->samples;
    profile->elapsed_ns = ledger->elapsed_ticks * description.ns_per_tick;
    profile->memory = ledger->memory;
    profile->collector.steps = ledger->collector_steps.strata[STRATUM_SINGULAR].stats.count;
    profile->collector.times =
        to_times(&description, &ledger->collector_steps, profile->collector.steps, 0);

    add_code(&description);
    shares_fill(profile, collection, description.ns_per_tick);
    if (!calls_fill(profile, ledger))
        add_note(&description, "Where one mcall reaches several functions, "
                               "its calls of each are estimated.");
    add_caveats(&description);
    profile->descheduled_ns = descheduled_ns(profile, collection);
    buffer_free(&description.text);
    return profile;
}
