/*
 * Sending, receiving, and alt. An alt's table holds the numbers of sends and of receives, and then
 * a channel and the address of a value for each, the sends first.
 */
#include "limbo/gen.h"

enum { ALT_HEADER = 2 * WORD_BYTES, ALT_ENTRY = 2 * WORD_BYTES };

/* A value is read only when a receiver comes, so other threads must not be able to change it. */
static ValuePlace gen_value_to_send(Generator *g, const Expr *value)
{
    return is_local(value) || expr_is_literal(value) ? gen_place(g, value) : gen_copy(g, value);
}

ValuePlace gen_send(Generator *g, const Expr *expr)
{
    ValuePlace channel = gen_before(g, expr->left, expr->right->effects);
    ValuePlace value = gen_value_to_send(g, expr->right);
    emit(g, expr->span, OP_SEND, value, NOWHERE, channel);
    return value;
}

/* One send or receive of an alt. */
typedef struct Choice {
    Expr *label, *communication;
    Stmt *arm;
    ValuePlace value;
    Label entry;
} Choice;

typedef VEC(Choice) Choices;

/*
 * From an array of channels, the machine stores an index and straight after it the value. Where the
 * value must be aligned to 8 bytes, the index therefore arrives a word late.
 */
static uint32_t index_offset(Generator *g, const Expr *communication)
{
    if (communication->left->type->kind != TYPE_ARRAY)
        return 0;
    return type_laid_out(g->compiler, communication->type)->fields.at[1].offset - WORD_BYTES;
}

static void settle_index(Generator *g, const Choice *choice)
{
    uint32_t offset = index_offset(g, choice->communication);
    if (offset)
        emit(g, choice->communication->span, OP_MOVW, place_plus(choice->value, offset), NOWHERE,
             choice->value);
}

/* A channel that a local variable keeps alive goes in the table as a bare word. */
static ValuePlace new_table(Generator *g, const Choices *choices, bool may_borrow)
{
    Type *word = type_basic(g->compiler, TYPE_INT), *pointer = type_basic(g->compiler, TYPE_NIL);
    TypeList types = {0};
    APPEND(g->compiler, &types, word);
    APPEND(g->compiler, &types, word);
    for (int sends = 1; sends >= 0; sends--) {
        VEC_EACH (choice, choices) {
            if ((choice->communication->kind == EXPR_SEND) != sends)
                continue;
            APPEND(g->compiler, &types,
                   may_borrow && is_local(choice->communication->left) ? word : pointer);
            APPEND(g->compiler, &types, word);
        }
    }
    return temporary(g, type_tuple(g->compiler, &types));
}

static void fill_entry(Generator *g, Choice *choice, ValuePlace entry, bool may_borrow)
{
    const Expr *communication = choice->communication, *channel = communication->left;
    CodeSpan span = communication->span;
    size_t dirty = g->frame.dirty.count;
    if (may_borrow && is_local(channel))
        emit(g, span, OP_MOVW, gen_place(g, channel), NOWHERE, entry);
    else
        gen_into(g, channel, entry);
    clear_dirty(g, span, dirty);
    if (communication->kind == EXPR_SEND) {
        const Expr *value = communication->right;
        choice->value =
            value->kind == EXPR_INTEGER ? gen_copy(g, value) : gen_value_to_send(g, value);
    } else if (choice->value.kind == PLACE_NONE) {
        choice->value = temporary(g, communication->type);
    }
    clear_dirty(g, span, dirty);
    emit(g, span, OP_LEA, place_plus(choice->value, index_offset(g, communication)), NOWHERE,
         place_plus(entry, WORD_BYTES));
}

/* Gives the table. Sets each choice's entry to its number in it. */
static ValuePlace gen_table(Generator *g, CodeSpan span, const Choices *choices)
{
    bool may_borrow = true;
    uint32_t send_count = 0;
    VEC_EACH (choice, choices) {
        may_borrow &= !(choice->communication->effects & EFFECT_DROP);
        send_count += choice->communication->kind == EXPR_SEND;
    }
    ValuePlace table = new_table(g, choices, may_borrow);
    uint32_t next_send = 0, next_receive = send_count;
    VEC_EACH (choice, choices) {
        choice->entry = choice->communication->kind == EXPR_SEND ? next_send++ : next_receive++;
        fill_entry(g, choice, place_plus(table, ALT_HEADER + choice->entry * ALT_ENTRY),
                   may_borrow);
    }
    emit(g, span, OP_MOVW, immediate((int32_t)send_count), NOWHERE, table);
    emit(g, span, OP_MOVW, immediate((int32_t)(choices->count - send_count)), NOWHERE,
         place_plus(table, WORD_BYTES));
    return table;
}

void gen_receive(Generator *g, const Expr *expr, ValuePlace destination)
{
    if (!can_take_result(g, expr->type, destination)) {
        emit_move(g, expr->span, expr->type, gen_copy(g, expr), destination);
    } else if (expr->left->type->kind == TYPE_CHAN) {
        emit(g, expr->span, OP_RECV, gen_place(g, expr->left), NOWHERE, destination);
    } else {
        Expr receive = *expr;
        Choice choice = {.communication = &receive, .value = destination};
        ValuePlace table = gen_table(g, expr->span, &(Choices){&choice, 1, 1});
        emit(g, expr->span, OP_ALT, table, NOWHERE, word_temporary(g));
        settle_index(g, &choice);
    }
}

/* "x := <-c" and "x = <-c" receive straight into a local x. */
static void aim_at_variable(Generator *g, Choice *choice)
{
    const Expr *label = choice->label;
    if (label->kind != EXPR_ASSIGN || label->right != choice->communication ||
        label->right->kind == EXPR_SEND || label->left->kind != EXPR_VARIABLE ||
        !is_local(label->left) || (label->op != TOKEN_ASSIGN && label->op != TOKEN_DECLARE))
        return;
    if (label->op == TOKEN_DECLARE)
        variable_open(g, label->span, label->left->decl);
    choice->value = gen_place(g, label->left);
}

static Choices collect_choices(Generator *g, const Stmt *stmt, bool *has_default)
{
    Choices choices = {0};
    VEC_EACH (item, &stmt->statements) {
        Stmt *arm = *item;
        /* An arm with several labels has several ways in, so its variables are made ready here. */
        VEC_EACH (variable, &arm->decls)
            if (arm->labels.count > 1)
                variable_open(g, stmt->span, *variable);
        VEC_EACH (label, &arm->labels) {
            *has_default |= (*label)->kind == EXPR_DEFAULT;
            if ((*label)->kind == EXPR_DEFAULT)
                continue;
            APPEND(
                g->compiler, &choices,
                (Choice){.label = *label, .communication = expr_communication(*label), .arm = arm});
            aim_at_variable(g, &VEC_LAST(&choices));
        }
    }
    return choices;
}

/* The rest of a label is evaluated with a variable in the place of its communication. */
static void gen_label(Generator *g, const Choice *choice)
{
    Expr *communication = choice->communication;
    bool was_received = communication->kind != EXPR_SEND;
    settle_index(g, choice);
    if (was_received && !choice->value.slot->is_temporary) {
        if (choice->label->op == TOKEN_DECLARE)
            variable_live(g, choice->label->left->decl);
        return;
    }
    if (choice->label != communication) {
        if (was_received || choice->value.is_private) {
            Decl *value = decl_new(g->compiler, DECL_LOCAL, NULL, communication->span);
            value->slot = choice->value.slot;
            *communication = (Expr){EXPR_VARIABLE, .span = communication->span,
                                    .type = communication->type, .decl = value};
        } else {
            *communication = *communication->right;
        }
        gen_effect(g, choice->label);
        clear_dirty(g, communication->span, 0);
    }
    if (was_received)
        emit_clear(g, communication->span, choice->value.slot);
}

typedef struct Alt {
    Choices choices;
    size_t next_choice;
    CaseTable *jumps;
    SlotList held; /* what must be let go of whichever arm is taken */
    Label end;
} Alt;

static void gen_alt_arm(Generator *g, Alt *alt, const Stmt *arm)
{
    Label body = label_new(g);
    size_t mark = 0;
    g->statement++;
    for (size_t i = 0; i < arm->labels.count; i++) {
        bool is_default = arm->labels.at[i]->kind == EXPR_DEFAULT;
        const Choice *choice = is_default ? NULL : &alt->choices.at[alt->next_choice++];
        label_here(g, alt->jumps->targets.at[choice ? choice->entry : alt->choices.count]);
        if (i == 0)
            mark = variables_open(g, arm->span, &arm->decls);
        if (choice)
            gen_label(g, choice);
        emit_jump(g, arm->span, body);
    }
    label_here(g, body);
    VEC_EACH (slot, &alt->held)
        emit_clear(g, arm->span, *slot);
    gen_scope_rest(g, arm, mark);
    emit_jump(g, closing_span(arm), alt->end);
}

void gen_alt(Generator *g, Stmt *stmt)
{
    size_t mark = temporaries_mark(g);
    bool has_default = false;
    Alt alt = {.choices = collect_choices(g, stmt, &has_default)};
    ValuePlace table = gen_table(g, stmt->span, &alt.choices), which = word_temporary(g);
    emit(g, stmt->span, has_default ? OP_NBALT : OP_ALT, table, NOWHERE, which);
    alt.jumps = table_new(g, OP_GOTO, alt.choices.count + has_default);
    for (size_t i = 0; i < alt.jumps->targets.count; i++)
        table_add_number(g, alt.jumps, (int64_t)i, i);
    emit_table_jump(g, stmt->span, which, alt.jumps);

    APPEND(g->compiler, &alt.held, table.slot);
    VEC_EACH (choice, &alt.choices)
        if (choice->communication->kind == EXPR_SEND && choice->value.is_private &&
            choice->value.slot->layout->pointer_count)
            APPEND(g->compiler, &alt.held, choice->value.slot);
    Exit exit;
    exit_enter(g, &exit, stmt);
    alt.end = exit.on_break;
    VEC_EACH (arm, &stmt->statements)
        gen_alt_arm(g, &alt, *arm);
    exit_leave(g, &exit);
    temporaries_release(g, mark);
    g->frame.dirty.count = 0;
}
