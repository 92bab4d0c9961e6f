#include "profile/merge.h"

#include "base/random.h"
#include "profile/times.h"

#include <string.h>

/* Where each of `from`'s things stands in `into`. */
typedef struct Merge {
    Profile *into;
    const Profile *from;
    uint32_t *modules, *files, *lines, *functions, *instructions, *threads;
} Merge;

static const char *copy_text(Profile *into, const char *text)
{
    return text ? arena_strdup(&into->arena, text) : NULL;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static uint32_t line_number(const Profile *profile, const ProfileInstruction *instruction)
{
    return instruction->line == NO_INDEX ? 0 : profile->lines.at[instruction->line].number;
}

static bool same_code(const Merge *merge, const ProfileModule *own, const ProfileModule *other)
{
    if (own->totals.instructions != other->totals.instructions)
        return false;
    for (uint32_t i = 0; i < own->totals.instructions; i++) {
        const ProfileInstruction *a = &merge->into->instructions.at[own->first_instruction + i];
        const ProfileInstruction *b = &merge->from->instructions.at[other->first_instruction + i];
        if (!same_text(profile_op_name(merge->into, a), profile_op_name(merge->from, b)) ||
            !same_text(a->operands, b->operands) ||
            line_number(merge->into, a) != line_number(merge->from, b) ||
            !same_text(merge->into->functions.at[a->function].name,
                       merge->from->functions.at[b->function].name))
            return false;
    }
    return true;
}

static bool match_module(Merge *merge, uint32_t index, Error *error)
{
    const ProfileModule *other = &merge->from->modules.at[index];
    bool changed = false;
    merge->modules[index] = NO_INDEX;
    for (uint32_t i = 0; i < merge->into->modules.count; i++) {
        const ProfileModule *own = &merge->into->modules.at[i];
        if (!profile_same_module(own, other))
            continue;
        if (same_code(merge, own, other)) {
            merge->modules[index] = i;
            return true;
        }
        changed = true;
    }
    if (changed)
        return error_set(error,
                         "the code of module %s (%s) is not the same in both; "
                         "`cost diff` compares two versions",
                         other->name, other->path);
    return true;
}

static bool check_methods(const Method *a, const Method *b, Error *error)
{
    if (a->raw != b->raw)
        return error_set(error, "only one was measured with --raw, so their times differ in kind");
    if (a->memory != b->memory)
        return error_set(error, "only one was measured with --memory");
    return true;
}

static void add_memory(Memory *into, const Memory *from)
{
    into->allocations += from->allocations;
    into->bytes += from->bytes;
    into->live_bytes += from->live_bytes;
    if (from->peak_bytes > into->peak_bytes)
        into->peak_bytes = from->peak_bytes;
}

static void copy_source(Profile *into, ProfileFile *file, const ProfileFile *from)
{
    file->path = copy_text(into, from->path);
    file->state = from->state;
    file->text = from->text ? arena_strndup(&into->arena, from->text, from->length) : NULL;
    file->length = from->length;
}

/* Appends the line and its file if they are new, with nothing measured. */
static uint32_t adopt_line(Merge *merge, uint32_t index, uint32_t module)
{
    if (index == NO_INDEX || merge->lines[index] != NO_INDEX)
        return index == NO_INDEX ? NO_INDEX : merge->lines[index];
    Profile *into = merge->into;
    const ProfileLine *line = &merge->from->lines.at[index];
    if (merge->files[line->file] == NO_INDEX) {
        const ProfileFile *file = &merge->from->files.at[line->file];
        merge->files[line->file] = (uint32_t)into->files.count;
        VEC_PUSH(&into->files,
                 (ProfileFile){.module = module, .name = copy_text(into, file->name)});
        copy_source(into, &VEC_LAST(&into->files), file);
    }
    VEC_PUSH(&into->lines, (ProfileLine){.file = merge->files[line->file], .number = line->number});
    return merge->lines[index] = (uint32_t)into->lines.count - 1;
}

/* Appends a module that only `from` has, with nothing measured. */
static uint32_t adopt_module(Merge *merge, const ProfileModule *module)
{
    Profile *into = merge->into;
    uint32_t index = (uint32_t)into->modules.count;
    VEC_PUSH(&into->modules,
             (ProfileModule){.name = copy_text(into, module->name),
                             .path = copy_text(into, module->path),
                             .has_symbols = module->has_symbols,
                             .first_instruction = (uint32_t)into->instructions.count});
    for (uint32_t i = 0; i < module->totals.instructions; i++) {
        const ProfileInstruction *from =
            &merge->from->instructions.at[module->first_instruction + i];
        if (i == 0 || from->function != from[-1].function) {
            const char *name = copy_text(into, merge->from->functions.at[from->function].name);
            VEC_PUSH(&into->functions, (ProfileFunction){.module = index, .name = name});
        }
        VEC_PUSH(
            &into->instructions,
            (ProfileInstruction){.function = (uint32_t)into->functions.count - 1,
                                 .line = adopt_line(merge, from->line, index),
                                 .pc = from->pc,
                                 .op = profile_opcode(into, profile_op_name(merge->from, from)),
                                 .operands = copy_text(into, from->operands)});
    }
    return index;
}

static void add_module(Merge *merge, ProfileModule *module, const ProfileModule *other)
{
    Profile *into = merge->into;
    module->is_program |= other->is_program;
    add_memory(&module->totals.memory, &other->totals.memory);
    for (uint32_t i = 0; i < other->totals.instructions; i++) {
        ProfileInstruction *own = &into->instructions.at[module->first_instruction + i];
        const ProfileInstruction *from =
            &merge->from->instructions.at[other->first_instruction + i];
        merge->instructions[other->first_instruction + i] = module->first_instruction + i;
        merge->functions[from->function] = own->function;
        if (from->line != NO_INDEX)
            merge->lines[from->line] = own->line;
        times_merge(&into->arena, &own->times, own->count, &from->times, from->count);
        own->count += from->count;
        spent_add(&own->self, from->self);
        own->self_variance += from->self_variance;
        own->work.allocated_bytes += from->work.allocated_bytes;
        own->work.moved_bytes += from->work.moved_bytes;
        if (!own->names)
            own->names = copy_text(into, from->names);
        add_memory(&own->memory, &from->memory);
        if (!own->builtin)
            own->builtin = copy_text(into, from->builtin);
    }
}

/* What the distance between the two sides' mean runs adds to the scatter of all runs. */
static double scatter_between(const Merge *merge, Spent own, Spent other)
{
    double own_runs = merge->into->runs;
    double other_runs = merge->from->runs;
    double distance = spent_ns(own) / own_runs - spent_ns(other) / other_runs;
    return distance * distance * own_runs * other_runs / (own_runs + other_runs);
}

static void add_lines_and_functions(Merge *merge)
{
    Profile *into = merge->into;
    for (size_t i = 0; i < merge->from->lines.count; i++) {
        const ProfileLine *from = &merge->from->lines.at[i];
        if (merge->lines[i] == NO_INDEX)
            continue;
        ProfileLine *own = &into->lines.at[merge->lines[i]];
        times_merge(&into->arena, &own->times, own->count, &from->times, from->count);
        own->count += from->count;
        own->run_scatter +=
            from->run_scatter + scatter_between(merge, own->totals.self, from->totals.self);
        add_memory(&own->totals.memory, &from->totals.memory);
        if (!into->files.at[own->file].text && merge->from->files.at[from->file].text)
            copy_source(into, &into->files.at[own->file], &merge->from->files.at[from->file]);
    }
    for (size_t i = 0; i < merge->from->functions.count; i++) {
        const ProfileFunction *from = &merge->from->functions.at[i];
        ProfileFunction *own = &into->functions.at[merge->functions[i]];
        times_merge(&into->arena, &own->times, own->calls, &from->times, from->calls);
        own->calls += from->calls;
        own->run_scatter +=
            from->run_scatter + scatter_between(merge, own->totals.self, from->totals.self);
        add_memory(&own->totals.memory, &from->totals.memory);
    }
}

static uint32_t translate(const uint32_t *places, uint32_t index)
{
    return index == NO_INDEX ? NO_INDEX : places[index];
}

static void add_calls(Merge *merge)
{
    /* The new ones wait, since the search needs the old ones in order. */
    VEC(ProfileCall) added = {0};
    VEC_EACH (from, &merge->from->calls) {
        ProfileCall call = {.instruction = merge->instructions[from->instruction],
                            .callee = merge->functions[from->callee],
                            .count = from->count,
                            .spawns = from->spawns};
        uint32_t own = profile_find_call(merge->into, call.instruction, call.callee);
        if (own == NO_INDEX)
            VEC_PUSH(&added, call);
        else
            merge->into->calls.at[own].count += call.count;
    }
    VEC_EACH (call, &added)
        VEC_PUSH(&merge->into->calls, *call);
    VEC_FREE(&added);
}

static void add_threads(Merge *merge)
{
    Profile *into = merge->into;
    for (size_t i = 0; i < merge->from->threads.count; i++) {
        const ProfileThread *from = &merge->from->threads.at[i];
        uint32_t function = translate(merge->functions, from->function);
        uint32_t own = 0;
        while (own < into->threads.count &&
               (into->threads.at[own].id != from->id || into->threads.at[own].function != function))
            own++;
        if (own == into->threads.count)
            VEC_PUSH(&into->threads, (ProfileThread){.id = from->id, .function = function});
        into->threads.at[own].threads += from->threads;
        merge->threads[i] = own;
    }
}

static uint32_t *new_places(size_t count)
{
    uint32_t *places = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        places[i] = NO_INDEX;
    return places;
}

/* The slot of an open hash table of frames that holds this frame's like, or is free for it. */
static uint32_t *slot_of(const Profile *profile, uint32_t *slots, size_t size,
                         const ProfileFrame *frame)
{
    Random hash = {((uint64_t)frame->parent << 32 | frame->instruction) * 31 + frame->thread};
    for (size_t i = random_next(&hash) % size;; i = (i + 1) % size) {
        if (slots[i] == NO_INDEX)
            return &slots[i];
        const ProfileFrame *own = &profile->frames.at[slots[i]];
        if (own->parent == frame->parent && own->instruction == frame->instruction &&
            own->thread == frame->thread)
            return &slots[i];
    }
}

static void add_frames(Merge *merge)
{
    Profile *into = merge->into;
    size_t size = 2 * (into->frames.count + merge->from->frames.count) + 1;
    uint32_t *slots = new_places(size);
    uint32_t *places = new_places(merge->from->frames.count);
    for (uint32_t i = 0; i < into->frames.count; i++)
        *slot_of(into, slots, size, &into->frames.at[i]) = i;
    for (size_t i = 0; i < merge->from->frames.count; i++) {
        const ProfileFrame *from = &merge->from->frames.at[i];
        ProfileFrame frame = {.parent = translate(places, from->parent),
                              .instruction = translate(merge->instructions, from->instruction),
                              .thread = translate(merge->threads, from->thread)};
        uint32_t *slot = slot_of(into, slots, size, &frame);
        if (*slot == NO_INDEX) {
            *slot = (uint32_t)into->frames.count;
            VEC_PUSH(&into->frames, frame);
        }
        places[i] = *slot;
        spent_add(&into->frames.at[*slot].self, from->self);
    }
    into->frames_estimated |= merge->from->frames_estimated;
    free(places);
    free(slots);
}

static void add_note(Profile *profile, const char *note)
{
    VEC_EACH (own, &profile->notes)
        if (strcmp(*own, note) == 0)
            return;
    VEC_PUSH(&profile->notes, copy_text(profile, note));
}

static void add_method(Profile *into, const Method *from)
{
    Method *own = &into->method;
    if (strcmp(own->command, from->command) != 0)
        add_note(into, "The merged runs had different commands; the first is shown.");
    if (strcmp(own->host, from->host) != 0 || strcmp(own->clock, from->clock) != 0)
        add_note(into, "The merged runs had different hosts or clocks; the first is shown.");
    if (strcmp(own->gc, from->gc) != 0)
        add_note(into, "The merged runs had different collector settings; the first is shown.");
    if (own->hz != from->hz)
        add_note(into, "The merged runs had different sampling rates; the first is shown.");
    if (own->shares != from->shares) {
        add_note(into, "Some merged runs were too short to sample, and gave timed executions.");
        own->shares = SHARES_SAMPLED;
    }
    if (from->resolution_ns > own->resolution_ns)
        own->resolution_ns = from->resolution_ns;
    own->exact &= from->exact;
    own->timed_means |= from->timed_means;
}

static void add_whole(Profile *into, const Profile *from)
{
    add_method(into, &from->method);
    VEC_EACH (note, &from->notes)
        add_note(into, *note);
    if (!into->partial)
        into->partial = copy_text(into, from->partial);
    into->runs += from->runs;
    into->samples += from->samples;
    into->elapsed_ns += from->elapsed_ns;
    into->descheduled_ns += from->descheduled_ns;
    times_merge(&into->arena, &into->collector.times, into->collector.steps, &from->collector.times,
                from->collector.steps);
    into->collector.steps += from->collector.steps;
    into->collector.ns += from->collector.ns;
    spent_add(&into->machine, from->machine);
    add_memory(&into->memory, &from->memory);
}

static void add_all(Merge *merge)
{
    for (size_t i = 0; i < merge->from->modules.count; i++) {
        const ProfileModule *other = &merge->from->modules.at[i];
        if (merge->modules[i] == NO_INDEX)
            merge->modules[i] = adopt_module(merge, other);
        add_module(merge, &merge->into->modules.at[merge->modules[i]], other);
    }
    add_lines_and_functions(merge);
    add_calls(merge);
    add_threads(merge);
    add_frames(merge);
    merge->into->run_scatter +=
        merge->from->run_scatter + scatter_between(merge, merge->into->spent, merge->from->spent);
    add_whole(merge->into, merge->from);
    profile_derive(merge->into);
}

bool profile_merge(Profile *into, const Profile *from, Error *error)
{
    Merge merge = {.into = into,
                   .from = from,
                   .modules = new_places(from->modules.count),
                   .files = new_places(from->files.count),
                   .lines = new_places(from->lines.count),
                   .functions = new_places(from->functions.count),
                   .instructions = new_places(from->instructions.count),
                   .threads = new_places(from->threads.count)};
    bool possible = check_methods(&into->method, &from->method, error);
    for (uint32_t i = 0; possible && i < from->modules.count; i++)
        possible = match_module(&merge, i, error);
    if (possible)
        add_all(&merge);
    free(merge.modules);
    free(merge.files);
    free(merge.lines);
    free(merge.functions);
    free(merge.instructions);
    free(merge.threads);
    return possible;
}
