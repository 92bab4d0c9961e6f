/* Places, labels, and adding steps to the function. */
#include "limbo/gen.h"

ValuePlace immediate(int32_t value)
{
    return (ValuePlace){.kind = PLACE_IMMEDIATE, .value = value};
}

ValuePlace direct(FrameSlot *slot)
{
    return (ValuePlace){.kind = PLACE_DIRECT, .slot = slot};
}

ValuePlace indirect(ValuePlace pointer, uint32_t field)
{
    pointer.kind = PLACE_INDIRECT;
    pointer.field = (uint16_t)field;
    pointer.is_private = false;
    return pointer;
}

ValuePlace place_plus(ValuePlace place, uint32_t offset)
{
    if (place.kind == PLACE_INDIRECT)
        place.field += offset;
    else
        place.value += (int32_t)offset;
    return place;
}

bool same_place(ValuePlace a, ValuePlace b)
{
    return a.kind == b.kind && a.slot == b.slot && a.value == b.value && a.field == b.field;
}

bool is_near(ValuePlace place)
{
    if (place.kind == PLACE_IMMEDIATE)
        return place.value >= INT16_MIN && place.value <= INT16_MAX;
    return place.kind == PLACE_DIRECT && !place.slot->is_far;
}

Step *emit(Generator *g, CodeSpan span, Opcode op, ValuePlace source, ValuePlace middle,
           ValuePlace destination)
{
    if (++g->step_count > LIMIT_INSTRUCTIONS)
        compiler_fatal(g->compiler, span.start, "the module has more than %d instructions",
                       LIMIT_INSTRUCTIONS);
    APPEND(g->compiler, &g->frame.steps,
           (Step){.op = op,
                  .statement = g->statement,
                  .source = source,
                  .middle = middle,
                  .destination = destination,
                  .span = span});
    return &VEC_LAST(&g->frame.steps);
}

Opcode family_opcode(Generator *g, Family family, Type *type, ValuePlace *detail)
{
    enum { BYTE, WORD, BIG, REAL, POINTER, BYTES, MIXED, SHAPES };
    static const Opcode opcodes[][SHAPES] = {
        [FAMILY_MOVE] = {OP_MOVB, OP_MOVW, OP_MOVL, OP_MOVF, OP_MOVP, OP_MOVM, OP_MOVMP},
        [FAMILY_CONS] = {OP_CONSB, OP_CONSW, OP_CONSL, OP_CONSF, OP_CONSP, OP_CONSM, OP_CONSMP},
        [FAMILY_HEAD] = {OP_HEADB, OP_HEADW, OP_HEADL, OP_HEADF, OP_HEADP, OP_HEADM, OP_HEADMP},
        [FAMILY_CHANNEL] = {OP_NEWCB, OP_NEWCW, OP_NEWCL, OP_NEWCF, OP_NEWCP, OP_NEWCM, OP_NEWCMP},
    };
    *detail = NOWHERE;
    if (!type_is_aggregate(type))
        return opcodes[family][type_is_pointer(type)     ? POINTER
                               : type->kind == TYPE_BYTE ? BYTE
                               : type->kind == TYPE_BIG  ? BIG
                               : type->kind == TYPE_REAL ? REAL
                                                         : WORD];
    bool is_plain = !type_laid_out(g->compiler, type)->has_pointers && type->size <= INT16_MAX;
    *detail = is_plain ? immediate((int32_t)type->size) : descriptor_place(g, type);
    return opcodes[family][is_plain ? BYTES : MIXED];
}

void emit_move(Generator *g, CodeSpan span, Type *type, ValuePlace source, ValuePlace destination)
{
    if (same_place(source, destination) || type_laid_out(g->compiler, type)->size == 0)
        return;
    ValuePlace detail;
    Opcode op = family_opcode(g, FAMILY_MOVE, type, &detail);
    emit(g, span, op, source, detail, destination);
}

ValuePlace near_copy(Generator *g, CodeSpan span, Type *type, ValuePlace place)
{
    if (is_near(place))
        return place;
    ValuePlace copy = temporary(g, type);
    copy.slot->lingers = !type_needs_prompt_release(g, type);
    emit_move(g, span, type, place, copy);
    return copy;
}

Label label_new(Generator *g)
{
    APPEND(g->compiler, &g->frame.labels, 0);
    return (Label)g->frame.labels.count - 1;
}

void label_here(Generator *g, Label label)
{
    g->frame.labels.at[label] = (uint32_t)g->frame.steps.count;
}

ValuePlace label_place(Label label)
{
    return (ValuePlace){.kind = PLACE_LABEL, .value = (int32_t)label};
}

void emit_jump(Generator *g, CodeSpan span, Label label)
{
    emit(g, span, OP_JMP, NOWHERE, NOWHERE, label_place(label));
}

CaseTable *table_new(Generator *g, Opcode op, size_t target_count)
{
    CaseTable *table = ALLOCATE(g->compiler, CaseTable);
    table->op = op;
    table->function = g->frame.function->code;
    table->slot = ALLOCATE(g->compiler, FrameSlot);
    table->slot->in_data = true;
    for (size_t i = 0; i < target_count; i++)
        APPEND(g->compiler, &table->targets, label_new(g));
    return table;
}

void emit_table_jump(Generator *g, CodeSpan span, ValuePlace selector, CaseTable *table)
{
    /* A `goto` points past the count with which its table begins. */
    ValuePlace place = place_plus(direct(table->slot), table->op == OP_GOTO ? WORD_BYTES : 0);
    emit(g, span, table->op, selector, NOWHERE, place)->table = table;
}
