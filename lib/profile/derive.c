/* Adds up instructions and stacks into the totals of lines, functions, modules and threads. */
#include "base/forest.h"
#include "profile/estimate.h"
#include "profile/namesakes.h"

static void clear_totals(Totals *totals)
{
    *totals = (Totals){.memory.peak_bytes = totals->memory.peak_bytes};
}

static void add_instruction(Totals *totals, const ProfileInstruction *instruction)
{
    spent_add(&totals->self, instruction->self);
    totals->executed += instruction->count;
    totals->instructions++;
    totals->self_variance += instruction->self_variance;
    totals->work.allocated_bytes += instruction->work.allocated_bytes;
    totals->work.moved_bytes += instruction->work.moved_bytes;
    totals->instructions_run += instruction->count > 0;
    totals->memory.allocations += instruction->memory.allocations;
    totals->memory.bytes += instruction->memory.bytes;
    totals->memory.live_bytes += instruction->memory.live_bytes;
}

static void take(uint64_t *rest, uint64_t part)
{
    *rest -= part < *rest ? part : *rest;
}

void memory_subtract(Memory *rest, const Memory *part)
{
    take(&rest->allocations, part->allocations);
    take(&rest->bytes, part->bytes);
    take(&rest->live_bytes, part->live_bytes);
    rest->peak_bytes = 0;
}

static void sum_instructions(Profile *profile)
{
    VEC_EACH (module, &profile->modules)
        clear_totals(&module->totals);
    VEC_EACH (function, &profile->functions) {
        clear_totals(&function->totals);
        function->first_line = NO_INDEX;
    }
    VEC_EACH (line, &profile->lines)
        clear_totals(&line->totals);
    profile->executed = 0;
    profile->unplaced_memory = profile->memory;
    profile->spent = profile->machine;
    profile->spent.collector_ns += profile->collector.ns;

    /* Backwards, so that the first instruction of each is the last one seen. */
    for (uint32_t i = (uint32_t)profile->instructions.count; i-- > 0;) {
        ProfileInstruction *instruction = &profile->instructions.at[i];
        ProfileFunction *function = &profile->functions.at[instruction->function];
        ProfileModule *module = &profile->modules.at[function->module];
        instruction->total = (Spent){0};
        function->first_instruction = module->first_instruction = i;
        add_instruction(&function->totals, instruction);
        add_instruction(&module->totals, instruction);
        if (instruction->line != NO_INDEX) {
            ProfileLine *line = &profile->lines.at[instruction->line];
            line->function = instruction->function;
            instruction->next_in_line =
                line->totals.instructions ? line->first_instruction : NO_INDEX;
            line->first_instruction = i;
            add_instruction(&line->totals, instruction);
            if (function->first_line == NO_INDEX ||
                line->number < profile->lines.at[function->first_line].number)
                function->first_line = instruction->line;
        }
        spent_add(&profile->spent, instruction->self);
        profile->executed += instruction->count;
        memory_subtract(&profile->unplaced_memory, &instruction->memory);
    }
}

static int compare_calls(const void *left, const void *right)
{
    const ProfileCall *a = left;
    const ProfileCall *b = right;
    if (a->instruction != b->instruction)
        return a->instruction < b->instruction ? -1 : 1;
    return COMPARE(a->callee, b->callee);
}

uint32_t profile_find_call(const Profile *profile, uint32_t instruction, uint32_t callee)
{
    if (profile->calls.count == 0)
        return NO_INDEX;
    ProfileCall key = {.instruction = instruction, .callee = callee};
    const ProfileCall *found =
        bsearch(&key, profile->calls.at, profile->calls.count, sizeof key, compare_calls);
    return found ? (uint32_t)(found - profile->calls.at) : NO_INDEX;
}

/* A frame and all below it, which in preorder are the `size` frames from its own place on. */
typedef struct Subtree {
    uint32_t frame, size;
    Spent spent;
} Subtree;

static Subtree *subtrees_in_preorder(const Profile *profile)
{
    uint32_t count = (uint32_t)profile->frames.count;
    Subtree *by_frame = NEW_ARRAY(Subtree, count);
    uint32_t *parents = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = count; i-- > 0;) {
        const ProfileFrame *frame = &profile->frames.at[i];
        parents[i] = frame->parent == NO_INDEX ? NO_PARENT : frame->parent;
        by_frame[i].frame = i;
        by_frame[i].size++;
        spent_add(&by_frame[i].spent, frame->self);
        if (frame->parent != NO_INDEX) {
            by_frame[frame->parent].size += by_frame[i].size;
            spent_add(&by_frame[frame->parent].spent, by_frame[i].spent);
        }
    }
    Subtree *ordered = NEW_ARRAY(Subtree, count);
    uint32_t *order = forest_preorder(parents, count);
    for (uint32_t i = 0; i < count; i++)
        ordered[i] = by_frame[order[i]];
    free(order);
    free(parents);
    free(by_frame);
    return ordered;
}

/* Adds a subtree to a total, unless it lies inside one that was added: recursion counts once. */
static void add_outermost(Spent *total, uint32_t *added_until, const Subtree *tree, uint32_t place)
{
    if (place < *added_until)
        return;
    *added_until = place + tree->size;
    spent_add(total, tree->spent);
}

static void sum_stacks(Profile *profile)
{
    Subtree *trees = subtrees_in_preorder(profile);
    uint32_t *modules = NEW_ARRAY(uint32_t, profile->modules.count);
    uint32_t *functions = NEW_ARRAY(uint32_t, profile->functions.count);
    uint32_t *lines = NEW_ARRAY(uint32_t, profile->lines.count);
    uint32_t *instructions = NEW_ARRAY(uint32_t, profile->instructions.count);
    uint32_t *calls = NEW_ARRAY(uint32_t, profile->calls.count);
    for (uint32_t place = 0; place < profile->frames.count; place++) {
        const Subtree *tree = &trees[place];
        const ProfileFrame *frame = &profile->frames.at[tree->frame];
        if (frame->thread != NO_INDEX)
            spent_add(&profile->threads.at[frame->thread].spent, frame->self);
        if (frame->instruction == NO_INDEX)
            continue;
        uint32_t line = profile->instructions.at[frame->instruction].line;
        uint32_t function = profile->instructions.at[frame->instruction].function;
        uint32_t module = profile->functions.at[function].module;
        bool is_outermost = place >= functions[function];
        add_outermost(&profile->modules.at[module].totals.total, &modules[module], tree, place);
        add_outermost(&profile->functions.at[function].totals.total, &functions[function], tree,
                      place);
        add_outermost(&profile->instructions.at[frame->instruction].total,
                      &instructions[frame->instruction], tree, place);
        if (line != NO_INDEX)
            add_outermost(&profile->lines.at[line].totals.total, &lines[line], tree, place);
        if (frame->parent == NO_INDEX)
            continue;
        uint32_t site = profile->frames.at[frame->parent].instruction;
        uint32_t call = profile_find_call(profile, site, function);
        if (call == NO_INDEX)
            continue;
        add_outermost(&profile->calls.at[call].total, &calls[call], tree, place);
        if (is_outermost)
            spent_add(&profile->calls.at[call].outermost, tree->spent);
    }
    free(calls);
    free(instructions);
    free(lines);
    free(functions);
    free(modules);
    free(trees);
}

void profile_derive(Profile *profile)
{
    threading_derive(&profile->threading);
    namesakes_label(profile);
    native_derive(profile);
    sum_instructions(profile);
    if (profile->calls.count > 0)
        qsort(profile->calls.at, profile->calls.count, sizeof(ProfileCall), compare_calls);
    VEC_EACH (call, &profile->calls)
        call->total = call->outermost = (Spent){0};
    VEC_EACH (thread, &profile->threads)
        thread->spent = (Spent){0};
    if (profile->frames.count == 0)
        estimate_stacks(profile);
    sum_stacks(profile);
}
