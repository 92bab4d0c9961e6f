/*
 * Finding where a value is. A place is read only by the instruction that uses it, so `x + f()` sees
 * what f has done to x. The address of an element or of another module's data is a bare word that
 * keeps nothing alive, so what it points into must be held while other code runs.
 */
#include "limbo/gen.h"

enum { EXCEPTION_VALUES = 8 };

static bool is_field_by_value(const Expr *expr)
{
    return expr->kind == EXPR_FIELD && expr->left->type->kind != TYPE_REF;
}

static const Expr *whole_of(const Expr *expr)
{
    while (is_field_by_value(expr) || expr->kind == EXPR_RETYPE)
        expr = expr->left;
    return expr;
}

static bool is_through_pointer(const Expr *expr)
{
    return expr->kind == EXPR_FIELD || expr->kind == EXPR_PAYLOAD ||
           (expr->kind == EXPR_UNARY && (expr->op == TOKEN_TIMES || expr->op == TOKEN_TAGOF));
}

bool is_direct(const Expr *expr)
{
    expr = whole_of(expr);
    return expr->kind == EXPR_VARIABLE || expr->kind == EXPR_LINK_INDEX || expr_is_literal(expr);
}

bool is_local(const Expr *expr)
{
    expr = whole_of(expr);
    return expr->kind == EXPR_VARIABLE && expr->decl->kind == DECL_LOCAL;
}

bool is_addressable(const Expr *expr)
{
    expr = whole_of(expr);
    return is_direct(expr) || is_through_pointer(expr) || expr->kind == EXPR_INDEX ||
           expr->kind == EXPR_MODULE_DATA || expr->kind == EXPR_ASSIGN;
}

ValuePlace gen_copy(Generator *g, const Expr *expr)
{
    if (expr->kind == EXPR_POSTFIX)
        return gen_postfix(g, expr);
    ValuePlace copy = temporary_for(g, expr);
    gen_into(g, expr, copy);
    return copy;
}

ValuePlace gen_near(Generator *g, const Expr *expr)
{
    if (!is_direct(expr) && expr->kind != EXPR_ASSIGN)
        return gen_copy(g, expr);
    return near_copy(g, expr->span, expr->type, gen_place(g, expr));
}

ValuePlace gen_before(Generator *g, const Expr *expr, unsigned effects)
{
    const Expr *whole = whole_of(expr);
    bool can_wait = is_direct(whole) || (is_through_pointer(whole) && is_direct(whole->left));
    return effects && !can_wait ? gen_copy(g, expr) : gen_place(g, expr);
}

/* Whether what has these effects could free the thing that `holder` refers to. */
static bool is_threatened(const Expr *holder, unsigned effects)
{
    return effects & (is_local(holder) ? EFFECT_DROP : EFFECT_DROP | EFFECT_WAIT | EFFECT_CALL);
}

static ValuePlace gen_pointer(Generator *g, const Expr *pointer, unsigned effects)
{
    return is_threatened(pointer, effects) ? gen_copy(g, pointer) : gen_near(g, pointer);
}

Opcode index_opcode(Generator *g, Type *element)
{
    switch (type_laid_out(g->compiler, element)->size) {
    case 1:
        return OP_INDB;
    case WORD_BYTES:
        return OP_INDW;
    case LONG_BYTES:
        return element->kind == TYPE_REAL ? OP_INDF : OP_INDL;
    default:
        return OP_INDX;
    }
}

static ValuePlace gen_element(Generator *g, const Expr *expr, unsigned effects)
{
    ValuePlace array = is_threatened(expr->left, effects)
                           ? gen_copy(g, expr->left)
                           : gen_before(g, expr->left, expr->right->effects);
    ValuePlace index = gen_place(g, expr->right);
    ValuePlace address = index.is_private && is_near(index) ? index : word_temporary(g);
    emit(g, expr->span, index_opcode(g, expr->type), array, address, index);
    return indirect(address, 0);
}

/* A module's first word points at its data. */
static ValuePlace gen_module_data(Generator *g, const Expr *expr, unsigned effects)
{
    ValuePlace module = gen_pointer(g, expr->left, effects), data = word_temporary(g);
    emit(g, expr->span, OP_MOVW, indirect(module, 0), NOWHERE, data);
    Type *all = interface_of(g->compiler, expr->left->type)->data_type;
    return indirect(data, type_laid_out(g->compiler, all)->fields.at[expr->decl->index].offset);
}

static ValuePlace gen_field(Generator *g, const Expr *expr, unsigned effects)
{
    bool by_value = is_field_by_value(expr);
    Type *whole = by_value ? expr->left->type : expr->left->type->element;
    uint32_t offset = type_laid_out(g->compiler, whole)->fields.at[expr->integer].offset;
    ValuePlace place = by_value ? place_plus(gen_lasting_place(g, expr->left, effects), offset)
                                : indirect(gen_pointer(g, expr->left, effects), offset);
    place.is_private = false;
    return place;
}

ValuePlace gen_lasting_place(Generator *g, const Expr *expr, unsigned effects)
{
    if (expr_is_literal(expr))
        return constant_place(g, expr);
    switch (expr->kind) {
    case EXPR_VARIABLE:
        return variable_place(g, expr->decl);
    case EXPR_LINK_INDEX:
        return link_index_place(g, expr);
    case EXPR_RETYPE:
        return gen_lasting_place(g, expr->left, effects);
    case EXPR_FIELD:
        return gen_field(g, expr, effects);
    case EXPR_INDEX:
        return gen_element(g, expr, effects);
    case EXPR_MODULE_DATA:
        return gen_module_data(g, expr, effects);
    case EXPR_PAYLOAD:
        return indirect(gen_pointer(g, expr->left, effects), EXCEPTION_VALUES);
    case EXPR_SELF:
        gen_self(g, expr->span);
        return direct(g->self);
    case EXPR_ASSIGN:
        return effects ? gen_copy(g, expr) : gen_assign(g, expr);
    case EXPR_SEND:
        return gen_send(g, expr);
    default:
        return is_through_pointer(expr) ? indirect(gen_pointer(g, expr->left, effects), 0)
                                        : gen_copy(g, expr);
    }
}

ValuePlace gen_place(Generator *g, const Expr *expr)
{
    return gen_lasting_place(g, expr, 0);
}
