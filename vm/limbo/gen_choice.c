/* The statements that choose an arm from a table: case, pick and exception handlers. */
#include "limbo/gen.h"

void table_add_number(Generator *g, CaseTable *table, int64_t number, size_t arm)
{
    Expr *label = expr_new(g->compiler, EXPR_INTEGER, (CodeSpan){0});
    label->integer = number;
    APPEND(g->compiler, &table->ranges, (LabelRange){label, label, arm});
}

/* Makes a target for each arm, and one more for the default. */
static CaseTable *table_for_arms(Generator *g, Opcode op, const Stmt *stmt, bool *has_default)
{
    CaseTable *table = table_new(g, op, stmt->statements.count + 1);
    *has_default = false;
    for (size_t i = 0; i < stmt->statements.count; i++) {
        if (labels_collect(g->compiler, &stmt->statements.at[i]->labels, i, &table->ranges)) {
            VEC_LAST(&table->targets) = table->targets.at[i];
            *has_default = true;
        }
    }
    labels_sort(&table->ranges);
    return table;
}

/* A table holds one past the end of each range, so the greatest value of all is tested apart. */
static void test_greatest(Generator *g, CodeSpan span, CaseTable *table, Type *type,
                          ValuePlace selector)
{
    LabelRange *last = &VEC_LAST(&table->ranges);
    if (last->high->integer != (table->op == OP_CASE ? INT32_MAX : INT64_MAX))
        return;
    emit(g, span, table->op == OP_CASE ? OP_BEQW : OP_BEQL, constant_place(g, last->high),
         near_copy(g, span, type, selector), label_place(table->targets.at[last->arm]));
    Expr *high = arena_copy(&g->compiler->arena, last->high, sizeof *high);
    high->integer--;
    last->high = high;
    table->ranges.count -= high->integer < last->low->integer;
}

/* Neighbouring labels of one arm become one range. */
static void merge_ranges(LabelRanges *ranges)
{
    size_t kept = 1;
    for (size_t i = 1; i < ranges->count; i++) {
        LabelRange *last = &ranges->at[kept - 1], range = ranges->at[i];
        if (range.arm == last->arm && range.low->integer - 1 == last->high->integer)
            last->high = range.high;
        else
            ranges->at[kept++] = range;
    }
    ranges->count = kept;
}

static void gen_dispatch(Generator *g, CodeSpan span, CaseTable *table, Type *type,
                         ValuePlace selector)
{
    if (table->ranges.count == 0) {
        emit_jump(g, span, VEC_LAST(&table->targets));
        return;
    }
    if (table->op != OP_CASEC) {
        merge_ranges(&table->ranges);
        test_greatest(g, span, table, type, selector);
    }
    emit_table_jump(g, span, selector, table);
}

/* `dirty` holds what choosing the arm has left to be cleared. */
static void gen_arms(Generator *g, const Stmt *stmt, const CaseTable *table, bool has_default,
                     const SlotList *dirty)
{
    Exit exit;
    exit_enter(g, &exit, stmt);
    for (size_t i = 0; i < stmt->statements.count; i++) {
        Stmt *arm = stmt->statements.at[i];
        label_here(g, table->targets.at[i]);
        emit_clears(g, arm->span, dirty, 0);
        gen_statement(g, arm);
        emit_jump(g, closing_span(arm), exit.on_break);
    }
    if (!has_default) {
        label_here(g, VEC_LAST(&table->targets));
        emit_clears(g, stmt->span, dirty, 0);
    }
    exit_leave(g, &exit);
}

void gen_case(Generator *g, const Stmt *stmt)
{
    Type *type = stmt->expr->type;
    Opcode op = type->kind == TYPE_STRING ? OP_CASEC : type->kind == TYPE_BIG ? OP_CASEL : OP_CASE;
    bool has_default;
    CaseTable *table = table_for_arms(g, op, stmt, &has_default);
    size_t mark = temporaries_mark(g);
    gen_dispatch(g, stmt->span, table, type, gen_place(g, stmt->expr));
    temporaries_release(g, mark);
    SlotList dirty = take_dirty(g);
    gen_arms(g, stmt, table, has_default, &dirty);
}

void gen_pick(Generator *g, const Stmt *stmt)
{
    Decl *variable = stmt->decls.at[0];
    variable_open(g, stmt->span, variable);
    ValuePlace object = direct(variable->slot);
    object.is_private = true;
    gen_into(g, stmt->expr, object);
    size_t live = g->frame.live.count, mark = temporaries_mark(g);
    variable_live(g, variable);

    bool has_default;
    CaseTable *table = table_for_arms(g, OP_CASE, stmt, &has_default);
    const Type *adt = type_without_tag(variable->type->element);
    if (table->ranges.count == adt->decl->members->tags.count) {
        /* Every tag has an arm, so the default is never taken. */
        VEC_LAST(&table->targets) = table->targets.at[0];
        has_default = true;
    }
    ValuePlace tag = indirect(near_copy(g, stmt->span, variable->type, object), 0);
    emit_table_jump(g, stmt->span, tag, table);
    temporaries_release(g, mark);
    SlotList dirty = take_dirty(g);
    gen_arms(g, stmt, table, has_default, &dirty);
    variables_close(g, stmt->span, &stmt->decls, live);
}

/* Declared exceptions are tried first, then whole strings, then prefixes from the longest down. */
static size_t pattern_rank(const Expr *pattern)
{
    Text text = pattern->text;
    if (pattern->type->kind == TYPE_EXCEPTION)
        return 0;
    return text.length > 0 && text.bytes[text.length - 1] == '*' ? SIZE_MAX - text.length : 1;
}

static int compare_patterns(const void *a, const void *b)
{
    const Expr *first = ((const LabelRange *)a)->low, *second = ((const LabelRange *)b)->low;
    size_t x = pattern_rank(first), y = pattern_rank(second);
    return x == y ? expr_compare(first, second) : x < y ? -1 : 1;
}

/* The slots that the guarded block has used were all free before it, so none is wanted after. */
static SlotList slots_taken_since(Generator *g, size_t first)
{
    SlotList slots = {0};
    g->visit++;
    for (size_t i = first; i < g->frame.taken.count; i++) {
        FrameSlot *slot = g->frame.taken.at[i];
        if (slot->visit != g->visit)
            APPEND(g->compiler, &slots, slot);
        slot->visit = g->visit;
    }
    return slots;
}

void gen_handler(Generator *g, const Stmt *stmt)
{
    Decl *variable = stmt->decls.at[0];
    variable_open(g, stmt->span, variable);
    Handler handler = {.first = label_new(g), .variable = variable->slot};
    CaseTable *arms = table_for_arms(g, OP_NOP, stmt, &handler.has_default);
    if (arms->ranges.count > 1)
        qsort(arms->ranges.at, arms->ranges.count, sizeof arms->ranges.at[0], compare_patterns);
    handler.arms = arms;
    handler.end = label_new(g);

    size_t taken = g->frame.taken.count, live = g->frame.live.count;
    Label done = label_new(g);
    emit(g, stmt->span, OP_NOP, NOWHERE, NOWHERE, NOWHERE)->table = arms;
    label_here(g, handler.first);
    gen_statement(g, stmt->body);
    label_here(g, handler.end);
    emit_jump(g, closing_span(stmt->body), done);
    handler.cleared = slots_taken_since(g, taken);
    APPEND(g->compiler, &g->frame.handlers, handler);

    variable_live(g, variable);
    if (!handler.has_default)
        VEC_LAST(&arms->targets) = arms->targets.at[0];
    gen_arms(g, stmt, arms, true, &(SlotList){0});
    variables_close(g, stmt->span, &stmt->decls, live);
    label_here(g, done);
}
