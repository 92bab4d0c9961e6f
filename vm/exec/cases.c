#include "exec/cases.h"

#include "exec/values.h"
#include "heap/text.h"
#include "module/jump_table.h"

enum { DENSE_SPAN = 256, DENSE_SPAN_PER_RANGE = 8 };

uint32_t case_of_big(const uint8_t *start, int64_t value)
{
    JumpTable table = {jump_layout(OP_CASEL), start, UNSIGNED(start)};
    for (uint32_t low = 0, high = table.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint8_t *entry = jump_table_entry(&table, middle);
        if (value < BIG(entry))
            high = middle;
        else if ((uint64_t)value - (uint64_t)BIG(entry) <
                 (uint64_t)BIG(entry + 8) - (uint64_t)BIG(entry))
            return (uint32_t)jump_table_target(&table, middle);
        else
            low = middle + 1;
    }
    return (uint32_t)jump_table_target(&table, table.count);
}

uint32_t case_of_string(const Heap *heap, const uint8_t *start, Ptr value)
{
    JumpTable table = {jump_layout(OP_CASEC), start, UNSIGNED(start)};
    for (uint32_t low = 0, high = table.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint8_t *entry = jump_table_entry(&table, middle);
        int order = string_compare(heap, value, PTR(entry));
        if (order < 0)
            high = middle;
        else if (order == 0 || (PTR(entry + 4) && string_compare(heap, value, PTR(entry + 4)) <= 0))
            return (uint32_t)jump_table_target(&table, middle);
        else
            low = middle + 1;
    }
    return (uint32_t)jump_table_target(&table, table.count);
}

static Slot *target_of(const Code *code, const JumpTable *table, uint32_t index)
{
    int32_t pc = jump_table_target(table, index);
    return pc == NO_DEFAULT ? NULL : code->slots + pc;
}

static Slot **make_dense(Code *code, Slot *slot, int32_t low, uint32_t span, Slot *otherwise)
{
    span = span < FEW_CASES ? FEW_CASES : span;
    slot_note(slot)->form = span == FEW_CASES ? FORM_CASE_FEW : FORM_CASE_DENSE;
    Slot **targets = ARENA_ARRAY(&code->module->arena, Slot *, span + 1);
    for (uint32_t i = 0; i <= span; i++)
        targets[i] = otherwise;
    slot->span = (CaseSpan){(uint32_t)low, span};
    slot->targets = targets;
    return targets;
}

static void decode_goto(Code *code, Slot *slot, const JumpTable *table)
{
    Slot **targets = make_dense(code, slot, 0, table->count, NULL);
    for (uint32_t i = 0; i < table->count; i++)
        targets[i] = target_of(code, table, i);
}

static void decode_case(Code *code, Slot *slot, const JumpTable *table)
{
    uint32_t count = table->count;
    CaseRange *ranges = ARENA_ARRAY(&code->module->arena, CaseRange, count + 1);
    int64_t end = INT32_MIN;
    bool rising = count > 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *entry = jump_table_entry(table, i);
        ranges[i] = (CaseRange){WORD(entry), UNSIGNED(entry + 4) - UNSIGNED(entry),
                                target_of(code, table, i)};
        rising &= ranges[i].low >= end;
        end = (int64_t)ranges[i].low + ranges[i].width;
    }
    ranges[count].target = target_of(code, table, count);
    slot->ranges = ranges;
    slot->span.count = count;

    int32_t low = ranges[0].low;
    if (!rising || end - low > DENSE_SPAN + (int64_t)count * DENSE_SPAN_PER_RANGE)
        return;
    Slot **targets = make_dense(code, slot, low, (uint32_t)(end - low), ranges[count].target);
    for (const CaseRange *range = ranges; range < ranges + count; range++)
        for (uint32_t i = 0; i < range->width; i++)
            targets[(uint32_t)range->low - (uint32_t)low + i] = range->target;
}

static void decode_table(Code *code, Slot *slot, const JumpTable *table)
{
    for (uint32_t i = 0; i <= table->count; i++) {
        const Slot *target = target_of(code, table, i);
        if (target)
            slot_note(target)->marks |= MARK_LEADER | MARK_UNFORESEEN;
    }
    if (slot_note(slot)->form == OP_CASE)
        decode_case(code, slot, table);
    else if (slot_note(slot)->form == OP_GOTO)
        decode_goto(code, slot, table);
}

void cases_decode(Code *code)
{
    JumpTables tables = {.module = code->module};
    for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
        if (opcode_table[code->module->code[pc].op].flow != FLOW_TABLE)
            continue;
        JumpTable table;
        jump_tables_find(&tables, pc, &table);
        decode_table(code, &code->slots[pc], &table);
    }
    jump_tables_free(&tables);
}
