/* Carries the machine's exact counts into the profile: instructions, work, calls and lines. */
#include "instrument/code_map.h"

#include "exec/slot.h"

#include <string.h>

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
    const Slot *slot = slot_at(vm, address);
    SlotNote *note = slot_note(slot);
    uint32_t entry =
        note->taken ? code_map_instruction(map, slot_address(vm, slot->target)) : NO_INDEX;
    if (entry != NO_INDEX)
        add_edge(map, (ProfileCall){code_map_instruction(map, address),
                                    map->profile->instructions.at[entry].function,
                                    .count = (uint64_t)note->taken});
    note->taken = 0;
}

/* The work of one execution, where the handler does it in line and tells nobody. */
static Work work_in_line(const Vm *vm, const Slot *slot)
{
    switch (slot->form) {
    case OP_NEW:
    case OP_CONSB:
    case OP_CONSW:
    case OP_CONSL:
    case OP_CONSF:
    case OP_CONSP:
        return (Work){.allocated_bytes = vm->heap.types[slot->type].size};
    case OP_MOVM:
    case OP_HEADM:
        return (Work){.moved_bytes = slot->m_mode == ADDRESS_IMMEDIATE ? slot->m.offset : 0};
    default:
        return (Work){0};
    }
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
        const Slot *slot = &code->slots[pc];
        if (slot->form == OP_MCALL && map->work && sign > 0)
            counts_take_calls(map, vm, code->first + pc);
        else if (slot->form == OP_MCALL && map->work)
            slot_note(slot)->taken = 0;
        if (counts[pc] == 0)
            continue;
        uint64_t count = (uint64_t)(sign * counts[pc]);
        Work each = work_in_line(vm, slot);
        rows[pc].count += count;
        rows[pc].work.allocated_bytes += count * each.allocated_bytes;
        rows[pc].work.moved_bytes += count * each.moved_bytes;
        if (sign < 0 || !map->work)
            continue;
        WorkCounts *told = probe_work_counts(&vm->probe, slot);
        rows[pc].work.allocated_bytes += each.allocated_bytes ? 0 : told->allocated_bytes;
        rows[pc].work.moved_bytes += told->moved_bytes;
        if (told->allocated_bytes || told->moved_bytes)
            *told = (WorkCounts){0};
    }
    free(counts);
}

/* The pages are touched now, or the first instruction to do work would be charged a page fault. */
void counts_add_code(const CodeMap *map, const Vm *vm, const Code *code)
{
    if (map->work)
        memset(probe_work_counts(&vm->probe, code->slots), 0,
               code->module->code_count * sizeof(Slot));
}

/* Calls and work are taken from the machine, so of two instruments only the first gets them. */
void counts_begin(CodeMap *map, Vm *vm)
{
    if (!vm->probe.work_distance) {
        /* Only the pages that are used are ever touched. */
        map->work = xcalloc(CODE_LIMIT, sizeof(Slot));
        vm->probe.ip = vm->probe.ip ? vm->probe.ip : slot_at(vm, 0);
        vm->probe.work_distance = (intptr_t)map->work - (intptr_t)slot_at(vm, 0);
    }
    VEC_EACH (code, &vm->codes) {
        counts_add_code(map, vm, *code);
        add_counts(map, vm, *code, -1);
    }
}

/* An mcall knows its callee by address, and that is about to be another's. */
void counts_take_code(CodeMap *map, const Vm *vm, const Code *code)
{
    add_counts(map, vm, code, 1);
    VEC_EACH (caller, &vm->codes)
        for (uint32_t pc = 0; map->work && pc < (*caller)->module->code_count; pc++) {
            const Slot *slot = &(*caller)->slots[pc];
            if (slot->form == OP_MCALL && slot_note(slot)->taken > 0)
                counts_take_calls(map, vm, (*caller)->first + pc);
        }
}

void counts_end(CodeMap *map, Vm *vm)
{
    VEC_EACH (code, &vm->codes)
        add_counts(map, vm, *code, 1);
    if (map->work)
        vm->probe.work_distance = 0;
    free(map->work);
    map->work = NULL;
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
