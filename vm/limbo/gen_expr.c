/*
 * Computing an expression into a given place. Unless the place is private, it is written once, by
 * the last instruction: the expression may read it, or raise an exception that leaves it as it was.
 */
#include "limbo/gen.h"

static void gen_length(Generator *g, CodeSpan span, const Type *type, ValuePlace value,
                       ValuePlace destination)
{
    Opcode op = type->kind == TYPE_STRING ? OP_LENC : type->kind == TYPE_ARRAY ? OP_LENA : OP_LENL;
    emit(g, span, op, value, NOWHERE, destination);
}

/* The operand, computed in the destination itself if that saves a temporary of the same kind. */
static ValuePlace gen_operand(Generator *g, const Expr *expr, ValuePlace destination)
{
    const Expr *operand = expr->left;
    if (!destination.is_private || is_addressable(operand) || !type_is_pointer(operand->type) ||
        !type_is_pointer(expr->type))
        return gen_place(g, operand);
    gen_into(g, operand, destination);
    return destination;
}

static void gen_unary(Generator *g, const Expr *expr, ValuePlace destination)
{
    ValuePlace detail = NOWHERE;
    Opcode op = expr->op == TOKEN_TL ? OP_TAIL : OP_NEGF;
    switch (expr->op) {
    case TOKEN_NOT:
        gen_truth(g, expr, destination);
        return;
    case TOKEN_REF:
        gen_object(g, expr, destination);
        return;
    case TOKEN_COMMUNICATE:
        gen_receive(g, expr, destination);
        return;
    case TOKEN_LEN:
        gen_length(g, expr->span, expr->left->type, gen_place(g, expr->left), destination);
        return;
    case TOKEN_HD:
        op = family_opcode(g, FAMILY_HEAD, expr->type, &detail);
        break;
    default:
        break;
    }
    emit(g, expr->span, op, gen_operand(g, expr, destination), detail, destination);
}

static void gen_character(Generator *g, const Expr *expr, ValuePlace destination)
{
    ValuePlace string = gen_before(g, expr->left, expr->right->effects);
    emit(g, expr->span, OP_INDC, string, gen_near(g, expr->right), destination);
}

/* The instruction slices in place, so the whole is first copied to where the slice is wanted. */
static void gen_slice(Generator *g, const Expr *expr, ValuePlace destination)
{
    const Expr *from = expr->items.at[0], *to = expr->items.at[1];
    ValuePlace whole = destination;
    if (destination.is_private && !is_addressable(expr->left))
        gen_into(g, expr->left, destination);
    else
        whole = gen_before(g, expr->left, from->effects | (to ? to->effects : 0));

    ValuePlace start = is_direct(from) ? gen_place(g, from) : gen_copy(g, from);
    ValuePlace end = to ? gen_near(g, to) : word_temporary(g);
    if (!to)
        gen_length(g, expr->span, expr->type, whole, end);
    ValuePlace work = destination.is_private || same_place(whole, destination)
                          ? destination
                          : temporary(g, expr->type);
    emit_move(g, expr->span, expr->type, whole, work);
    emit(g, expr->span, expr->type->kind == TYPE_STRING ? OP_SLICEC : OP_SLICEA, start, end, work);
    emit_move(g, expr->span, expr->type, work, destination);
}

static void gen_new_channel(Generator *g, const Expr *expr, ValuePlace destination)
{
    ValuePlace size = expr->left ? gen_near(g, expr->left) : immediate(0), detail;
    Opcode op = family_opcode(g, FAMILY_CHANNEL, expr->type->element, &detail);
    emit(g, expr->span, op, detail, size, destination);
}

static void gen_computed(Generator *g, const Expr *expr, ValuePlace destination)
{
    switch (expr->kind) {
    case EXPR_UNARY:
        gen_unary(g, expr, destination);
        break;
    case EXPR_BINARY:
        gen_binary(g, expr, destination);
        break;
    case EXPR_CAST:
        gen_cast(g, expr, destination);
        break;
    case EXPR_CHARACTER:
        gen_character(g, expr, destination);
        break;
    case EXPR_SLICE:
        gen_slice(g, expr, destination);
        break;
    case EXPR_CALL:
        gen_call(g, expr, destination);
        break;
    case EXPR_TUPLE:
        gen_tuple(g, expr, destination);
        break;
    case EXPR_LIST:
        gen_list(g, expr, destination);
        break;
    case EXPR_ARRAY:
        gen_array(g, expr, destination);
        break;
    case EXPR_CHANNEL:
        gen_new_channel(g, expr, destination);
        break;
    case EXPR_LOAD:
        emit(g, expr->span, OP_LOAD, gen_place(g, expr->left), import_table_place(g, expr->type),
             destination);
        break;
    case EXPR_RETYPE:
        gen_into(g, expr->left, destination);
        break;
    default:
        emit_move(g, expr->span, expr->type, gen_place(g, expr), destination);
    }
}

void gen_into(Generator *g, const Expr *expr, ValuePlace destination)
{
    size_t mark = temporaries_mark(g);
    if (is_addressable(expr))
        emit_move(g, expr->span, expr->type, gen_place(g, expr), destination);
    else
        gen_computed(g, expr, destination);
    temporaries_release(g, mark);
}

void gen_effect(Generator *g, const Expr *expr)
{
    size_t mark = temporaries_mark(g);
    if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_POSTFIX)
        gen_assign_only(g, expr);
    else if (expr->type->kind == TYPE_NONE)
        gen_call(g, expr, NOWHERE);
    else if (is_direct(expr) || expr->kind == EXPR_SEND)
        gen_place(g, expr);
    else
        gen_copy(g, expr);
    temporaries_release(g, mark);
}
