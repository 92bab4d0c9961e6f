/* Carries the machine's exact counts into the profile: instructions, work, calls and lines. */
#include "instrument/code_map.h"

#include "exec/counts.h"

static void add_edge(CodeMap *map, ProfileCall edge)
{
    uint64_t key = map_pair(edge.instruction, edge.callee);
    uint32_t index = map_get(&map->edge_index, key);
    if (index != MAP_ABSENT) {
        map->edges.at[index].count += edge.count;
        return;
    }
    map_put(&map->edge_index, key, (uint32_t)map->edges.count);
    VEC_PUSH(&map->edges, edge);
}

void counts_add_thread(CodeMap *map, uint32_t instruction, uint32_t function)
{
    add_edge(map, (ProfileCall){instruction, function, .count = 1, .spawns = true});
}

void counts_take_calls(CodeMap *map, const Vm *vm, CodeAddress address)
{
    CodeAddress callee = 0;
    uint64_t count = code_take_calls(vm, address, &callee);
    uint32_t entry = count ? code_map_instruction(map, callee) : NO_INDEX;
    if (entry != NO_INDEX)
        add_edge(map, (ProfileCall){code_map_instruction(map, address),
                                    map->profile->instructions.at[entry].function, .count = count});
}

/* Counts only grow, so unsigned sums that pass below 0 on the way come right. */
static void add_counts(CodeMap *map, const Vm *vm, const Code *code, int64_t sign)
{
    uint32_t length = code->module->code_count;
    int64_t *counts = NEW_ARRAY(int64_t, length);
    code_counts(vm, code, counts);
    ProfileInstruction *rows =
        &map->profile->instructions.at[code_map_instruction(map, code->first)];
    for (uint32_t pc = 0; pc < length; pc++) {
        CodeAddress unused;
        if (code->module->code[pc].op == OP_MCALL && map->owns_work && sign > 0)
            counts_take_calls(map, vm, code->first + pc);
        else if (code->module->code[pc].op == OP_MCALL && map->owns_work)
            code_take_calls(vm, code->first + pc, &unused);
        if (counts[pc] == 0)
            continue;
        uint64_t count = (uint64_t)(sign * counts[pc]);
        WorkCounts each = code_fixed_work(vm, code, pc);
        WorkCounts told =
            sign > 0 && map->owns_work ? code_told_work(vm, code, pc) : (WorkCounts){0};
        rows[pc].count += count;
        rows[pc].work.allocated_bytes += count * each.allocated_bytes + told.allocated_bytes;
        rows[pc].work.moved_bytes += count * each.moved_bytes + told.moved_bytes;
    }
    free(counts);
}

/* Calls and work are taken from the machine, so of two instruments only the first gets them. */
void counts_begin(CodeMap *map, Vm *vm)
{
    map->owns_work = counts_begin_work(vm);
    VEC_EACH (code, &vm->codes)
        add_counts(map, vm, *code, -1);
}

/* An mcall knows its callee by address, and that is about to be another's. */
void counts_take_code(CodeMap *map, const Vm *vm, const Code *code)
{
    add_counts(map, vm, code, 1);
    VEC_EACH (caller, &vm->codes)
        for (uint32_t pc = 0; map->owns_work && pc < (*caller)->module->code_count; pc++)
            if ((*caller)->module->code[pc].op == OP_MCALL)
                counts_take_calls(map, vm, (*caller)->first + pc);
}

void counts_end(CodeMap *map, Vm *vm)
{
    VEC_EACH (code, &vm->codes)
        add_counts(map, vm, *code, 1);
    if (map->owns_work)
        counts_end_work(vm);
    map->owns_work = false;
}

static void fill_calls(const CodeMap *map)
{
    Profile *profile = map->profile;
    profile->calls.count = 0;
    VEC_EACH (function, &profile->functions)
        function->calls = 0;
    VEC_EACH (edge, &map->edges) {
        profile->functions.at[edge->callee].calls += edge->count;
        if (edge->instruction != NO_INDEX)
            VEC_PUSH(&profile->calls, *edge);
    }
    for (uint32_t i = 0; i < map->sites.count; i++) {
        ProfileCall call = {i, map->sites.at[i].callee, .count = profile->instructions.at[i].count};
        if (call.callee == NO_INDEX || call.count == 0)
            continue;
        profile->functions.at[call.callee].calls += call.count;
        VEC_PUSH(&profile->calls, call);
    }
    /* A thread may not have begun its function yet. */
    VEC_EACH (function, &profile->functions)
        function->calls =
            LEAST(function->calls, profile->instructions.at[function->first_instruction].count);
}

/* The arms of one table that share a line exclude each other, so their counts add up. */
static void count_arms(const CodeMap *map)
{
    Profile *profile = map->profile;
    Map index = {0};
    VEC(uint64_t) sums = {0};
    for (uint32_t i = 0; i < map->sites.count; i++) {
        const ProfileInstruction *arm = &profile->instructions.at[i];
        if (map->sites.at[i].table == NO_INDEX || arm->line == NO_INDEX)
            continue;
        uint64_t key = map_pair(map->sites.at[i].table, arm->line);
        if (map_get(&index, key) == MAP_ABSENT) {
            map_put(&index, key, (uint32_t)sums.count);
            VEC_PUSH(&sums, 0);
        }
        uint64_t sum = sums.at[map_get(&index, key)] += arm->count;
        sum = LEAST(sum, profile->instructions.at[map->sites.at[i].table].count);
        if (sum > profile->lines.at[arm->line].count)
            profile->lines.at[arm->line].count = sum;
    }
    map_free(&index);
    VEC_FREE(&sums);
}

void counts_fill(const CodeMap *map)
{
    fill_calls(map);
    count_arms(map);
}

void counts_clear(CodeMap *map)
{
    VEC_FREE(&map->edges);
    map_free(&map->edge_index);
}
