#include "exec/cases.h"

#include "exec/values.h"
#include "heap/text.h"

#include <string.h>

/*
 * A table is a count, that many entries in rising order, and the default pc. An entry is a low
 * bound, a high bound and a pc. A number's high bound lies just past the range, so it may have
 * wrapped; a string's lies in the range, or is nil. goto has the count before its table of pcs.
 */
typedef struct TableLayout {
    int32_t count_at;
    uint32_t first, entry_bytes, pc_at;
    bool has_default;
} TableLayout;

static const TableLayout word_layout = {0, 4, 12, 8, true};
static const TableLayout big_layout = {0, 8, 24, 16, true};
static const TableLayout goto_layout = {-4, 0, 4, 0, false};

enum { DENSE_SPAN = 256, DENSE_SPAN_PER_RANGE = 8 };

static const uint8_t *entry_at(const uint8_t *table, const TableLayout *layout, uint32_t index)
{
    return table + layout->first + (size_t)index * layout->entry_bytes;
}

uint32_t case_of_big(const uint8_t *table, int64_t value)
{
    for (uint32_t low = 0, high = UNSIGNED(table); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint8_t *entry = entry_at(table, &big_layout, middle);
        if (value < BIG(entry))
            high = middle;
        else if ((uint64_t)value - (uint64_t)BIG(entry) <
                 (uint64_t)BIG(entry + 8) - (uint64_t)BIG(entry))
            return UNSIGNED(entry + big_layout.pc_at);
        else
            low = middle + 1;
    }
    return UNSIGNED(entry_at(table, &big_layout, UNSIGNED(table)));
}

uint32_t case_of_string(const Heap *heap, const uint8_t *table, Ptr value)
{
    for (uint32_t low = 0, high = UNSIGNED(table); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint8_t *entry = entry_at(table, &word_layout, middle);
        int order = string_compare(heap, value, PTR(entry));
        if (order < 0)
            high = middle;
        else if (order == 0 || (PTR(entry + 4) && string_compare(heap, value, PTR(entry + 4)) <= 0))
            return UNSIGNED(entry + word_layout.pc_at);
        else
            low = middle + 1;
    }
    return UNSIGNED(entry_at(table, &word_layout, UNSIGNED(table)));
}

/* The numbers that the module's data starts with. */
static uint8_t *initial_data(const Module *module)
{
    uint8_t *data = xcalloc(module->data_size, 1);
    uint32_t depth = 0;
    for (const DataItem *item = module->data; item < module->data + module->data_count; item++) {
        depth += (uint32_t)((item->kind == DATA_ENTER) - (item->kind == DATA_LEAVE));
        if (depth == 0 && item->kind == DATA_WORDS)
            memcpy(data + item->offset, item->words, item->count * sizeof *item->words);
    }
    return data;
}

static int32_t jump_to(const Code *code, const Slot *slot, int32_t pc)
{
    return pc < 0 ? NO_JUMP : (int32_t)((code->slots + pc - (slot + 1)) * (int32_t)sizeof *slot);
}

static void make_dense(Arena *arena, Slot *slot, uint32_t span)
{
    const CaseTable *sparse = slot->cases;
    CaseTable *dense = arena_alloc(arena, sizeof *dense + span * sizeof dense->jumps[0]);
    *dense = (CaseTable){sparse->ranges[0].low, span, sparse->default_jump, NULL};
    for (uint32_t i = 0; i < span; i++)
        dense->jumps[i] = dense->default_jump;
    for (const CaseRange *range = sparse->ranges; range < sparse->ranges + sparse->count; range++)
        for (uint32_t i = 0, at = (uint32_t)range->low - (uint32_t)dense->low;
             i < range->width && at < span; i++, at++)
            dense->jumps[at] = range->jump;
    slot->cases = dense;
    slot->form = FORM_CASE_DENSE;
}

static void decode_case(Code *code, Slot *slot, const uint8_t *table)
{
    Arena *arena = &code->module->arena;
    uint32_t count = UNSIGNED(table);
    CaseRange *ranges = ARENA_ARRAY(arena, CaseRange, count + 1);
    uint64_t covered = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *entry = entry_at(table, &word_layout, i);
        ranges[i] = (CaseRange){WORD(entry), UNSIGNED(entry + 4) - UNSIGNED(entry),
                                jump_to(code, slot, WORD(entry + word_layout.pc_at))};
        covered += ranges[i].width;
    }
    CaseTable *sparse = ARENA_NEW(arena, CaseTable);
    int32_t default_pc = WORD(entry_at(table, &word_layout, count));
    *sparse = (CaseTable){0, count, jump_to(code, slot, default_pc), ranges};
    slot->cases = sparse;

    int64_t span =
        count ? (int64_t)ranges[count - 1].low + ranges[count - 1].width - ranges[0].low : 0;
    bool small = span > 0 && span <= DENSE_SPAN + (int64_t)count * DENSE_SPAN_PER_RANGE;
    if (small && covered <= (uint64_t)span && (default_pc >= 0 || covered == (uint64_t)span))
        make_dense(arena, slot, (uint32_t)span);
}

static bool decode_table(Code *code, uint32_t pc, const uint8_t *data, Error *error)
{
    Slot *slot = &code->slots[pc];
    const TableLayout *layout = slot->form == OP_GOTO    ? &goto_layout
                                : slot->form == OP_CASEL ? &big_layout
                                                         : &word_layout;
    int64_t room = (int64_t)code->module->data_size - slot->d.offset;
    if (slot->d_mode != ADDRESS_MP || room < 4 || (int64_t)slot->d.offset + layout->count_at < 0)
        return error_set(error, "pc %u: its jump table is not in the module's data", pc);
    const uint8_t *table = data + slot->d.offset;
    uint32_t count = UNSIGNED(table + layout->count_at);
    if (layout->first + (int64_t)count * layout->entry_bytes + (layout->has_default ? 4 : 0) > room)
        return error_set(error, "pc %u: its jump table runs past the module's data", pc);

    const FunctionExtent *function = code_function_at(code, pc);
    for (uint32_t i = 0; i < count + layout->has_default; i++) {
        int32_t target = WORD(entry_at(table, layout, i) + (i < count ? layout->pc_at : 0));
        if (i == count && target == -1)
            continue;
        if ((uint32_t)target < function->first_pc || (uint32_t)target >= function->end_pc)
            return error_set(error, "pc %u: its jump table leads out of the function", pc);
        code->notes[target].marks |= MARK_LEADER;
    }
    if (slot->form == OP_CASE)
        decode_case(code, slot, table);
    return true;
}

bool cases_decode(Code *code, Error *error)
{
    uint8_t *data = NULL;
    bool decoded = true;
    for (uint32_t pc = 0; decoded && pc < code->module->code_count; pc++) {
        if (opcode_table[code->module->code[pc].op].flow != FLOW_TABLE)
            continue;
        data = data ? data : initial_data(code->module);
        decoded = decode_table(code, pc, data, error);
    }
    free(data);
    return decoded;
}
