#include "limbo/tree.h"

Expr *expr_new(Compiler *compiler, ExprKind kind, CodeSpan span)
{
    Expr *expr = ALLOCATE(compiler, Expr);
    expr->kind = kind;
    expr->span = span;
    return expr;
}

Decl *decl_new(Compiler *compiler, DeclKind kind, Name *name, CodeSpan span)
{
    Decl *decl = ALLOCATE(compiler, Decl);
    decl->kind = kind;
    decl->name = name;
    decl->span = span;
    return decl;
}

Decl *decl_member(const Compiler *compiler, const Decl *owner, const Name *name)
{
    return pair_get(&compiler->members, owner, (uintptr_t)name);
}

void decl_add_member(Compiler *compiler, Decl *owner, Decl *member)
{
    member->owner = owner;
    const Decl *old = decl_member(compiler, owner, member->name);
    if (!old && owner->kind == DECL_VARIANT)
        old = decl_member(compiler, owner->owner, member->name);
    if (old)
        compiler_error(compiler, member->span.start, "%s is already declared on line %u",
                       member->name->text, (unsigned)old->span.start.line);
    else
        pair_put(compiler, &compiler->members, owner, (uintptr_t)member->name, member);
}

Decl *decl_module(const Decl *decl)
{
    Decl *owner = decl->owner;
    while (owner && owner->kind != DECL_MODULE)
        owner = owner->owner;
    return owner;
}

Name *decl_link_name(Compiler *compiler, const Decl *function)
{
    if (!function->owner || function->owner->kind != DECL_ADT)
        return function->name;
    return name_printf(compiler, "%s.%s", function->owner->name->text, function->name->text);
}

static bool expr_has_items(const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_INSTANCE:
    case EXPR_CALL:
    case EXPR_SLICE:
    case EXPR_TUPLE:
    case EXPR_LIST:
    case EXPR_ARRAY:
    case EXPR_ELEMENT:
        return true;
    default:
        return false;
    }
}

bool expr_is_literal(const Expr *expr)
{
    return expr->kind == EXPR_INTEGER || expr->kind == EXPR_REAL || expr->kind == EXPR_STRING ||
           expr->kind == EXPR_NIL;
}

bool expr_is_copy(const Expr *expr)
{
    while (expr->kind == EXPR_FIELD || expr->kind == EXPR_INDEX || expr->kind == EXPR_RETYPE ||
           (expr->kind == EXPR_UNARY &&
            (expr->op == TOKEN_HD || expr->op == TOKEN_TL || expr->op == TOKEN_TIMES)))
        expr = expr->left;
    return expr->kind == EXPR_VARIABLE || expr_is_literal(expr);
}

int expr_compare(const Expr *a, const Expr *b)
{
    if (a->kind == EXPR_INTEGER)
        return COMPARE(a->integer, b->integer);
    size_t shared = a->text.length < b->text.length ? a->text.length : b->text.length;
    int order = shared ? memcmp(a->text.bytes, b->text.bytes, shared) : 0;
    return order ? order : (a->text.length > shared) - (b->text.length > shared);
}

Expr *expr_communication(Expr *expr)
{
    if (!expr || !(expr->effects & EFFECT_WAIT))
        return NULL;
    if (expr->kind == EXPR_SEND || (expr->kind == EXPR_UNARY && expr->op == TOKEN_COMMUNICATE))
        return expr;
    Expr *found = expr_communication(expr->left);
    for (size_t i = 0; !found && expr_has_items(expr) && i < expr->items.count; i++)
        found = expr_communication(expr->items.at[i]);
    return found ? found : expr_communication(expr->right);
}

bool expr_mentions(const Expr *expr, const Decl *variable)
{
    if (!expr)
        return false;
    if (expr->kind == EXPR_VARIABLE)
        return expr->decl == variable;
    for (size_t i = 0; expr_has_items(expr) && i < expr->items.count; i++)
        if (expr_mentions(expr->items.at[i], variable))
            return true;
    return expr_mentions(expr->left, variable) || expr_mentions(expr->right, variable);
}

bool labels_collect(Compiler *compiler, const ExprList *labels, size_t arm, LabelRanges *ranges)
{
    bool has_default = false;
    VEC_EACH (item, labels) {
        const Expr *label = *item;
        if (label->kind == EXPR_DEFAULT)
            has_default = true;
        else if (label->kind == EXPR_RANGE)
            APPEND(compiler, ranges, (LabelRange){label->left, label->right, arm});
        else if (label->kind != EXPR_ERROR)
            APPEND(compiler, ranges, (LabelRange){label, label, arm});
    }
    return has_default;
}

static int compare_ranges(const void *a, const void *b)
{
    const LabelRange *first = a, *second = b;
    int order = expr_compare(first->low, second->low);
    return order ? order : COMPARE(first->arm, second->arm);
}

void labels_sort(LabelRanges *ranges)
{
    if (ranges->count > 1)
        qsort(ranges->at, ranges->count, sizeof ranges->at[0], compare_ranges);
}
