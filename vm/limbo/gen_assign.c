/* Assignments. Where it can be seen, the target is evaluated before the value. */
#include "limbo/gen.h"

/* Beyond this many items, a tuple is assigned through a copy without looking for clashes. */
enum { MOST_ITEMS_COMPARED = 8 };

static bool is_update(const Expr *expr)
{
    return expr->op != TOKEN_ASSIGN && expr->op != TOKEN_DECLARE;
}

/* In "s = s + a + b", s can grow where it is. */
static bool reads_only_first(const Expr *value, const Decl *variable)
{
    for (; value->kind == EXPR_BINARY && value->op == TOKEN_PLUS; value = value->left)
        if (expr_mentions(value->right, variable))
            return false;
    return value->kind == EXPR_VARIABLE || !expr_mentions(value, variable);
}

/* Whether nothing can see the variable between the first instruction of the value and its last. */
static bool is_unwatched(const Generator *g, const Expr *target, const Expr *value, TokenKind op)
{
    if (target->kind != EXPR_VARIABLE || target->decl->kind != DECL_LOCAL)
        return false;
    if (op == TOKEN_DECLARE && !target->decl->starts_zero)
        return true;
    return !type_is_number(target->type) && !g->frame.function->has_handlers &&
           reads_only_first(value, target->decl);
}

static void declare_target(Generator *g, const Expr *target)
{
    if (target->kind == EXPR_VARIABLE)
        variable_live(g, target->decl);
    else if (target->kind == EXPR_TUPLE)
        VEC_EACH (item, &target->items)
            declare_target(g, *item);
}

/* An element or a slice of a string or an array, up to the instruction that changes it. */
static Operands gen_sequence_and_index(Generator *g, const Expr *target, unsigned effects)
{
    const Expr *index = target->kind == EXPR_SLICE ? target->items.at[0] : target->right;
    ValuePlace sequence = gen_lasting_place(g, target->left, effects | index->effects);
    return (Operands){sequence, gen_near(g, index)};
}

static void emit_insertion(Generator *g, const Expr *target, Operands where, ValuePlace value)
{
    emit(g, target->span, target->kind == EXPR_SLICE ? OP_SLICELA : OP_INSC, value, where.right,
         where.left);
}

static bool is_insertion(const Expr *target)
{
    return target->kind == EXPR_CHARACTER || target->kind == EXPR_SLICE;
}

/* Stores a value that is in a temporary or a variable, where no target can disturb it. */
static void store(Generator *g, const Expr *target, Type *type, ValuePlace value)
{
    size_t mark = temporaries_mark(g);
    if (target->kind == EXPR_TUPLE) {
        const Field *fields = type_laid_out(g->compiler, type)->fields.at;
        for (size_t i = 0; i < target->items.count; i++)
            store(g, target->items.at[i], fields[i].type, place_plus(value, fields[i].offset));
    } else if (is_insertion(target)) {
        emit_insertion(g, target, gen_sequence_and_index(g, target, 0), value);
    } else if (target->kind != EXPR_NIL) {
        emit_move(g, target->span, type, value, gen_place(g, target));
    }
    temporaries_release(g, mark);
}

static ValuePlace assign_simply(Generator *g, TokenKind op, const Expr *target, const Expr *value);

/* Whether item i of "(a, b) = (c, d)" can be assigned before the rest have been evaluated. */
static bool is_independent(const Generator *g, const Expr *targets, const Expr *values, size_t i)
{
    const Expr *target = targets->items.at[i];
    if (target->kind != EXPR_VARIABLE || !is_local(target) || g->frame.function->has_handlers)
        return false;
    for (size_t j = 0; j < targets->items.count; j++)
        if ((j != i && expr_mentions(targets->items.at[j], target->decl)) ||
            (j > i && expr_mentions(values->items.at[j], target->decl)))
            return false;
    return true;
}

static void assign_items(Generator *g, TokenKind op, const Expr *targets, const Expr *values)
{
    ValuePlace copies[MOST_ITEMS_COMPARED] = {0};
    for (size_t i = 0; i < targets->items.count; i++) {
        const Expr *target = targets->items.at[i], *value = values->items.at[i];
        if ((op == TOKEN_DECLARE && target->kind == EXPR_VARIABLE) ||
            is_independent(g, targets, values, i))
            assign_simply(g, op, target, value);
        else
            copies[i] = expr_is_literal(value) ? gen_place(g, value) : gen_copy(g, value);
    }
    for (size_t i = 0; i < targets->items.count; i++)
        if (copies[i].kind != PLACE_NONE)
            store(g, targets->items.at[i], values->items.at[i]->type, copies[i]);
}

static ValuePlace assign_tuple(Generator *g, const Expr *expr)
{
    const Expr *target = expr->left, *value = expr->right;
    bool is_stable =
        expr->op == TOKEN_DECLARE ||
        (value->kind == EXPR_VARIABLE && is_local(value) && !expr_mentions(target, value->decl));
    ValuePlace place = is_stable ? gen_place(g, value) : gen_copy(g, value);
    store(g, target, value->type, place);
    return place;
}

static ValuePlace assign_insertion(Generator *g, const Expr *expr, ValuePlace old)
{
    const Expr *target = expr->left;
    Operands where = gen_sequence_and_index(g, target, expr->right->effects);
    ValuePlace value = gen_place(g, expr->right);
    if (is_update(expr)) {
        ValuePlace character = word_temporary(g);
        emit(g, target->span, OP_INDC, where.left, where.right, character);
        if (old.kind != PLACE_NONE)
            emit_move(g, expr->span, expr->type, character, old);
        emit_operation(g, expr->span, expr->op, expr->type, (Operands){character, value},
                       character);
        value = character;
    }
    emit_insertion(g, target, where, value);
    return target->kind == EXPR_SLICE ? where.left : value;
}

/* `old`, unless it is nowhere, gets the value from before. */
static ValuePlace update(Generator *g, const Expr *expr, ValuePlace old)
{
    if (is_insertion(expr->left))
        return assign_insertion(g, expr, old);
    Operands operands;
    if (expr->left->effects) {
        operands.left = gen_lasting_place(g, expr->left, expr->right->effects);
        operands.right = gen_place(g, expr->right);
    } else {
        operands.right = gen_place(g, expr->right);
        operands.left = gen_place(g, expr->left);
    }
    if (old.kind != PLACE_NONE)
        emit_move(g, expr->span, expr->type, operands.left, old);
    emit_operation(g, expr->span, expr->op, expr->type, operands, operands.left);
    return operands.left;
}

/* With no effects on either side, an element's address is found last, just before the store. */
static ValuePlace assign_late(Generator *g, const Expr *target, const Expr *value)
{
    if (!is_plain_operation(value)) {
        ValuePlace source = gen_place(g, value), place = gen_place(g, target);
        emit_move(g, target->span, value->type, source, place);
        return place;
    }
    Operands operands = gen_operands(g, value, NOWHERE);
    ValuePlace place = gen_place(g, target);
    emit_operation(g, value->span, value->op, value->type, operands, place);
    return place;
}

static ValuePlace assign_simply(Generator *g, TokenKind op, const Expr *target, const Expr *value)
{
    if (!target->effects && !value->effects && !is_direct(target) &&
        (is_plain_operation(value) || is_addressable(value)))
        return assign_late(g, target, value);
    /* In "p.x = 1 + f()", p is followed only at the end. A call needs the address first. */
    bool is_found_last =
        target->kind == EXPR_FIELD && is_direct(target->left) && value->kind != EXPR_CALL;
    ValuePlace place = gen_lasting_place(g, target, is_found_last ? 0 : value->effects);
    place.is_private = is_unwatched(g, target, value, op);
    gen_into(g, value, place);
    place.is_private = false;
    return place;
}

ValuePlace gen_assign(Generator *g, const Expr *expr)
{
    const Expr *target = expr->left;
    if (is_update(expr))
        return update(g, expr, NOWHERE);
    if (expr->op == TOKEN_DECLARE)
        declare_target(g, target);
    if (target->kind == EXPR_NIL)
        return gen_place(g, expr->right);
    if (target->kind == EXPR_TUPLE)
        return assign_tuple(g, expr);
    if (is_insertion(target))
        return assign_insertion(g, expr, NOWHERE);
    return assign_simply(g, expr->op, target, expr->right);
}

void gen_assign_only(Generator *g, const Expr *expr)
{
    const Expr *target = expr->left, *value = expr->right;
    if (target->kind != EXPR_TUPLE || value->kind != EXPR_TUPLE ||
        target->items.count > MOST_ITEMS_COMPARED) {
        gen_assign(g, expr);
        return;
    }
    if (expr->op == TOKEN_DECLARE)
        declare_target(g, target);
    assign_items(g, expr->op, target, value);
}

ValuePlace gen_postfix(Generator *g, const Expr *expr)
{
    ValuePlace old = temporary(g, expr->type);
    size_t mark = temporaries_mark(g);
    update(g, expr, old);
    temporaries_release(g, mark);
    return old;
}
