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

static Slot *target_at(const Code *code, const uint8_t *place)
{
    return WORD(place) < 0 ? NULL : code->slots + WORD(place);
}

static Slot **make_dense(Code *code, Slot *slot, int32_t low, uint32_t span, Slot *otherwise)
{
    Slot **targets = ARENA_ARRAY(&code->module->arena, Slot *, span + 1);
    for (uint32_t i = 0; i <= span; i++)
        targets[i] = otherwise;
    slot->form = FORM_CASE_DENSE;
    slot->m.value = low;
    slot->d.offset = span;
    slot->targets = targets;
    return targets;
}

static void decode_goto(Code *code, Slot *slot, const uint8_t *table, uint32_t count)
{
    Slot **targets = make_dense(code, slot, 0, count, NULL);
    for (uint32_t i = 0; i < count; i++)
        targets[i] = target_at(code, entry_at(table, &goto_layout, i));
}

static void decode_case(Code *code, Slot *slot, const uint8_t *table, uint32_t count)
{
    CaseRange *ranges = ARENA_ARRAY(&code->module->arena, CaseRange, count + 1);
    int64_t end = INT32_MIN;
    bool rising = count > 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *entry = entry_at(table, &word_layout, i);
        ranges[i] = (CaseRange){WORD(entry), UNSIGNED(entry + 4) - UNSIGNED(entry),
                                target_at(code, entry + word_layout.pc_at)};
        rising &= ranges[i].low >= end;
        end = (int64_t)ranges[i].low + ranges[i].width;
    }
    ranges[count].target = target_at(code, entry_at(table, &word_layout, count));
    slot->ranges = ranges;
    slot->m.offset = count;

    int32_t low = ranges[0].low;
    if (!rising || end - low > DENSE_SPAN + (int64_t)count * DENSE_SPAN_PER_RANGE)
        return;
    Slot **targets = make_dense(code, slot, low, (uint32_t)(end - low), ranges[count].target);
    for (const CaseRange *range = ranges; range < ranges + count; range++)
        for (uint32_t i = 0; i < range->width; i++)
            targets[(uint32_t)range->low - (uint32_t)low + i] = range->target;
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
        decode_case(code, slot, table, count);
    else if (slot->form == OP_GOTO)
        decode_goto(code, slot, table, count);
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
