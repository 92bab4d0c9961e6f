/* Assignments, and the declarations that ":=" makes. */
#include "limbo/check.h"

static bool is_assignable(const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_VARIABLE:
        return expr->type->kind != TYPE_EXCEPTION;
    case EXPR_FIELD:
    case EXPR_INDEX:
    case EXPR_MODULE_DATA:
    case EXPR_ERROR:
        return true;
    case EXPR_CHARACTER:
        return !expr_is_literal(expr->left);
    case EXPR_UNARY:
        return expr->op == TOKEN_TIMES;
    case EXPR_SLICE:
        return expr->type->kind == TYPE_ARRAY && !expr->items.at[1];
    default:
        return false;
    }
}

static Expr *check_place(Checker *checker, const Expr *syntax)
{
    Expr *place = check_any(checker, syntax);
    if (is_assignable(place))
        return place;
    if (place->kind == EXPR_SLICE && place->type->kind == TYPE_ARRAY)
        return check_fail(checker, syntax->span, "a slice that is assigned to has no upper bound");
    return check_fail(checker, syntax->span, "cannot assign to %s",
                      expr_is_literal(place) ? "a constant" : "this; it is not a variable");
}

/* A place, nil, or a tuple of those. */
static Expr *check_target(Checker *checker, const Expr *syntax)
{
    if (syntax->kind == EXPR_NIL)
        return check_any(checker, syntax);
    if (syntax->kind != EXPR_TUPLE)
        return check_place(checker, syntax);
    Expr *tuple =
        typed_node(checker, EXPR_TUPLE, basic(checker, TYPE_NONE), syntax->span, NULL, NULL);
    VEC_EACH (item, &syntax->items)
        typed_add_item(checker, tuple, check_target(checker, *item));
    return tuple;
}

/* The fields that a pattern takes apart, or NULL after an error. */
static const FieldList *fields_for(Checker *checker, const Expr *pattern, Type *type)
{
    if (type->kind == TYPE_ERROR)
        return NULL;
    const FieldList *fields = type_fields(checker->compiler, type);
    if (type_is_aggregate(type) && fields->count == pattern->items.count)
        return fields;
    check_fail(checker, pattern->span, "%zu places cannot take a value of type %s",
               pattern->items.count, type_text(checker->compiler, type));
    return NULL;
}

static bool match_target(Checker *checker, const Expr *target, Type *type)
{
    Compiler *compiler = checker->compiler;
    if (target->kind == EXPR_TUPLE) {
        const FieldList *fields = fields_for(checker, target, type);
        bool matched = fields;
        for (size_t i = 0; fields && i < fields->count; i++)
            matched &= match_target(checker, target->items.at[i], fields->at[i].type);
        return matched;
    }
    if (target->kind == EXPR_NIL ||
        (type_accepts(compiler, target->type, type) &&
         (!type_is_tagged(target->type) || target->type->kind == TYPE_VARIANT)))
        return true;
    check_fail(checker, target->span, "cannot assign %s to %s", type_text(compiler, type),
               type_text(compiler, target->type));
    return false;
}

/* Notes the locals that may come to hold the only reference to something. */
static void note_ownership(const Expr *target, const Expr *value)
{
    if (target->kind == EXPR_TUPLE) {
        VEC_EACH (item, &target->items)
            note_ownership(*item, value);
        return;
    }
    while (target->kind == EXPR_FIELD && target->left->type->kind != TYPE_REF)
        target = target->left;
    if (target->kind == EXPR_VARIABLE && !expr_is_copy(value))
        (target->decl->target ? target->decl->target : target->decl)->may_own = true;
}

static Expr *assignment(Checker *checker, TokenKind op, Expr *target, Expr *value, CodeSpan span)
{
    bool target_has_type = target->kind != EXPR_TUPLE && target->kind != EXPR_NIL;
    Type *type = target_has_type && (value->type->has_nil || op == TOKEN_POWER ||
                                     op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT)
                     ? target->type
                     : value->type;
    Expr *expr = typed_node(checker, EXPR_ASSIGN, type, span, target, value);
    expr->op = op;
    expr->effects |= type_is_number(type) ? EFFECT_WRITE : EFFECT_WRITE | EFFECT_DROP;
    note_ownership(target, value);
    return expr;
}

Expr *typed_declaration(Checker *checker, Decl *variable, Expr *value, CodeSpan span)
{
    return assignment(checker, TOKEN_DECLARE, typed_variable(checker, variable, span), value, span);
}

/* `home` is the tuple that it is field `index` of, or NULL. */
static Expr *declare_name(Checker *checker, const Expr *name, Type *type, Decl *home, size_t index)
{
    if (type->has_nil)
        type = check_fail(checker, name->span, "the type of %s cannot be told from %s",
                          name->name->text, type_text(checker->compiler, type))
                   ->type;
    Decl *decl = name->name->binding;
    if (checker->function) {
        decl = decl_new(checker->compiler, DECL_LOCAL, name->name, name->span);
        decl->target = home;
        decl->index = (uint32_t)index;
        scope_add_variable(checker, decl);
    } else if (!decl || decl->type || decl->kind != DECL_GLOBAL) {
        return check_fail(checker, name->span, "%s cannot be declared here", name->name->text);
    }
    decl->type = require_data_type(checker, type, name->span);
    decl->progress = PROGRESS_DONE;
    return typed_variable(checker, decl, name->span);
}

static Expr *declare(Checker *checker, const Expr *syntax, Type *type)
{
    if (syntax->kind == EXPR_NAME)
        return declare_name(checker, syntax, type, NULL, 0);
    if (syntax->kind == EXPR_NIL)
        return check_any(checker, syntax);
    if (syntax->kind != EXPR_TUPLE)
        return check_fail(checker, syntax->span, "only names can be declared with ':='");
    const FieldList *fields = fields_for(checker, syntax, type);
    Expr *tuple = typed_node(checker, EXPR_TUPLE, fields ? type : basic(checker, TYPE_ERROR),
                             syntax->span, NULL, NULL);
    for (size_t i = 0; i < syntax->items.count; i++)
        typed_add_item(checker, tuple,
                       declare(checker, syntax->items.at[i],
                               fields ? fields->at[i].type : basic(checker, TYPE_ERROR)));
    return tuple;
}

/* Whether "(a, b) := value" can keep the value whole, with a and b as names for its fields. */
static bool can_keep_whole(Checker *checker, const Expr *pattern, const Expr *value)
{
    if (!checker->function || pattern->kind != EXPR_TUPLE || value->kind == EXPR_TUPLE ||
        !type_is_aggregate(value->type) || type_is_tagged(value->type) || value->type->has_nil)
        return false;
    const FieldList *fields = type_fields(checker->compiler, value->type);
    if (fields->count != pattern->items.count)
        return false;
    for (size_t i = 0; i < fields->count; i++) {
        ExprKind kind = pattern->items.at[i]->kind;
        if (kind != EXPR_NAME && (kind != EXPR_NIL || !type_is_number(fields->at[i].type)))
            return false;
    }
    return true;
}

static Expr *declare_whole(Checker *checker, const Expr *pattern, Type *type)
{
    Decl *home = decl_new(checker->compiler, DECL_LOCAL, NULL, pattern->span);
    home->type = type;
    scope_add_variable(checker, home);
    for (size_t i = 0; i < pattern->items.count; i++)
        if (pattern->items.at[i]->kind == EXPR_NAME)
            declare_name(checker, pattern->items.at[i], type->fields.at[i].type, home, i);
    return typed_variable(checker, home, pattern->span);
}

/* A variant is a value only where it is copied or taken apart at once. */
static Expr *check_assigned(Checker *checker, const Expr *syntax)
{
    Expr *value = check_any(checker, syntax);
    bool is_variant = value->type->kind == TYPE_VARIANT && value->kind != EXPR_TYPE;
    return is_variant ? value : require_value(checker, value);
}

static Expr *check_declaration(Checker *checker, const Expr *syntax)
{
    Expr *value = check_assigned(checker, syntax->right);
    Expr *target = can_keep_whole(checker, syntax->left, value)
                       ? declare_whole(checker, syntax->left, value->type)
                       : declare(checker, syntax->left, value->type);
    if (is_failed(target) || is_failed(value))
        return check_failed(checker, syntax->span);
    return assignment(checker, TOKEN_DECLARE, target, value, syntax->span);
}

Expr *check_assignment(Checker *checker, const Expr *syntax)
{
    TokenKind op = syntax->op;
    if (op == TOKEN_DECLARE)
        return check_declaration(checker, syntax);
    Expr *target = op == TOKEN_ASSIGN ? check_target(checker, syntax->left)
                                      : check_place(checker, syntax->left);
    Expr *value = check_assigned(checker, syntax->right);
    bool fits = op == TOKEN_ASSIGN ? match_target(checker, target, value->type)
                                   : check_operands(checker, op, target, value, syntax->span);
    if (!fits || is_failed(target) || is_failed(value))
        return check_failed(checker, syntax->span);
    return assignment(checker, op, target, value, syntax->span);
}

Expr *check_step(Checker *checker, const Expr *syntax)
{
    Expr *target = check_place(checker, syntax->left);
    if (is_failed(target))
        return target;
    if (!type_is_integer(target->type) && target->type->kind != TYPE_REAL)
        return check_fail(checker, syntax->span, "'%s' does not apply to %s",
                          token_table[syntax->op].text, type_text(checker->compiler, target->type));
    checker->must_fold++;
    Expr *one = typed_integer(checker, basic(checker, TYPE_INT), 1, syntax->span);
    one = check_cast(checker, one, target->type, syntax->span);
    checker->must_fold--;
    TokenKind op = syntax->op == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS;
    Expr *expr = assignment(checker, op, target, one, syntax->span);
    if (syntax->kind == EXPR_POSTFIX)
        expr->kind = EXPR_POSTFIX;
    return expr;
}
