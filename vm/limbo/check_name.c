/* Names in expressions, and the members that "." and "->" select. */
#include "limbo/check.h"

/* A constant stands where it is used, so that its instructions get that line. */
static Expr *copy_to(Checker *checker, const Expr *value, CodeSpan span)
{
    compiler_enter(checker->compiler, span.start);
    Expr *copy = ALLOCATE(checker->compiler, Expr);
    *copy = *value;
    copy->span = span;
    if (value->left)
        copy->left = copy_to(checker, value->left, span);
    if (value->kind == EXPR_TUPLE) {
        /* The copy takes memory, so it counts for more than a step. */
        checker->compiler->steps += 16 * value->items.count;
        copy->items = (ExprList){0};
        VEC_EACH (item, &value->items)
            typed_add_item(checker, copy, copy_to(checker, *item, span));
    }
    compiler_leave(checker->compiler);
    return copy;
}

static Expr *with_decl(Checker *checker, ExprKind kind, Decl *decl, Expr *module, CodeSpan span)
{
    Expr *expr = typed_node(checker, kind, decl->type, span, module, NULL);
    expr->decl = decl;
    return expr;
}

Expr *typed_variable(Checker *checker, Decl *variable, CodeSpan span)
{
    Decl *home = variable->target ? variable->target : variable;
    home->starts_zero |= home->may_be_unset;
    return with_decl(checker, EXPR_VARIABLE, variable, NULL, span);
}

static Expr *module_data(Checker *checker, Expr *module, Decl *member, CodeSpan span)
{
    if (module->kind == EXPR_TYPE)
        return check_fail(checker, span, "%s needs a module that is loaded, not the type %s",
                          member->name->text, type_text(checker->compiler, module->type));
    if (checker->function) {
        interface_shared(checker->compiler, module->type)->data_is_used = true;
        type_expose(checker->compiler, interface_of(checker->compiler, module->type)->data_type);
    }
    return with_decl(checker, EXPR_MODULE_DATA, member, module, span);
}

/* What a declaration means, when reached through `module`, which may be NULL. */
static Expr *meaning(Checker *checker, Decl *decl, Expr *module, CodeSpan span)
{
    if (!decl || decl->type->kind == TYPE_ERROR)
        return check_failed(checker, span);
    switch (decl->kind) {
    case DECL_GLOBAL:
    case DECL_LOCAL:
        return module ? module_data(checker, module, decl, span)
                      : typed_variable(checker, decl, span);
    case DECL_CONSTANT:
        return copy_to(checker, decl->value, span);
    case DECL_FUNCTION:
        return with_decl(checker, EXPR_FUNCTION, decl, module, span);
    case DECL_EXCEPTION:
        return with_decl(checker, EXPR_EXCEPTION, decl, NULL, span);
    case DECL_IMPORT:
        return meaning(checker, decl->target, copy_to(checker, decl->value, span), span);
    default:
        return typed_node(checker, EXPR_TYPE, decl->type, span, module, NULL);
    }
}

Expr *typed_decl(Checker *checker, Decl *decl, CodeSpan span)
{
    return meaning(checker, decl, NULL, span);
}

Expr *check_name(Checker *checker, const Expr *syntax)
{
    if (checker->constant && strcmp(syntax->name->text, "iota") == 0)
        return typed_integer(checker, basic(checker, TYPE_INT), checker->constant->index,
                             syntax->span);
    return typed_decl(checker, scope_resolve(checker, syntax, false), syntax->span);
}

Expr *typed_field(Checker *checker, Expr *whole, size_t index, CodeSpan span)
{
    Type *type = type_fields(checker->compiler, type_without_ref(whole->type))->at[index].type;
    if (whole->kind == EXPR_TUPLE && !whole->effects && expr_is_literal(whole->items.at[index])) {
        Expr *item = copy_to(checker, whole->items.at[index], span);
        item->type = type;
        return item;
    }
    if (whole->kind == EXPR_TUPLE && checker->must_fold)
        return whole->items.at[index];
    Expr *field = typed_node(checker, EXPR_FIELD, type, span, whole, NULL);
    field->integer = (int64_t)index;
    return field;
}

/* A tuple's fields are called t0, t1 and so on. */
static Expr *tuple_field(Checker *checker, Expr *whole, const Name *field, CodeSpan span)
{
    const Type *tuple = type_without_ref(whole->type);
    const char *name = field->text;
    size_t index = name[0] == 't' ? strtoul(name + 1, NULL, 10) : SIZE_MAX;
    if (whole->kind != EXPR_TYPE && index < tuple->fields.count &&
        name_printf(checker->compiler, "t%zu", index) == field)
        return typed_field(checker, whole, index, span);
    return check_fail(checker, span, "%s has no member %s", type_text(checker->compiler, tuple),
                      name);
}

static Expr *member_function(Checker *checker, Expr *whole, Decl *member, CodeSpan span)
{
    Expr *function = with_decl(checker, EXPR_FUNCTION, member, NULL, span);
    function->right = whole;
    const Decl *adt = member->owner;
    if (adt->kind != DECL_ADT)
        return function;
    if (whole->kind == EXPR_TYPE && whole->left && whole->left->kind != EXPR_TYPE)
        function->left = whole->left;
    else if (adt->imported_from)
        function->left = copy_to(checker, adt->imported_from, span);
    return function;
}

Expr *typed_member(Checker *checker, Expr *whole, Decl *member, CodeSpan span)
{
    Type *type = type_without_ref(whole->type);
    bool is_type = whole->kind == EXPR_TYPE;
    if (!member || member->type->kind == TYPE_ERROR)
        return check_failed(checker, span);
    if (member->kind == DECL_FUNCTION)
        return member_function(checker, whole, member, span);
    if (member->kind == DECL_FIELD && is_type)
        return check_fail(checker, span, "the field %s needs a value, not the type %s",
                          member->name->text, type_text(checker->compiler, type));
    if (member->kind == DECL_FIELD) {
        type_fields(checker->compiler, type);
        return typed_field(checker, whole, member->index, span);
    }
    if (member->kind != DECL_TAG)
        return typed_decl(checker, member, span);
    if (!is_type || type->kind != TYPE_ADT)
        return check_fail(checker, span, "the tag %s must follow the name of its adt",
                          member->name->text);
    Expr *tag = with_decl(checker, EXPR_TYPE, member, whole->left, span);
    tag->type = type_variant(checker->compiler, type, member->target);
    return tag;
}

static Expr *select_member(Checker *checker, Expr *whole, const Name *name, CodeSpan span)
{
    if (is_failed(whole))
        return whole;
    if (whole->kind == EXPR_VARIABLE && whole->type->kind == TYPE_EXCEPTION)
        whole = typed_node(checker, EXPR_PAYLOAD, whole->type->element, whole->span, whole, NULL);
    const Type *type = type_without_ref(whole->type);
    if (type->kind == TYPE_TUPLE)
        return tuple_field(checker, whole, name, span);
    if (type->kind != TYPE_ADT && type->kind != TYPE_VARIANT && type->kind != TYPE_PARAMETER)
        return check_fail(checker, span, "%s has no member %s%s",
                          type_text(checker->compiler, whole->type), name->text,
                          type->kind == TYPE_MODULE ? " to select with '.'; use '->'" : "");

    /* A parameter that has inherited its constraints does not own them. */
    const DeclList *constraints = &type->decl->members->all;
    const Decl *owner =
        type->kind == TYPE_PARAMETER && constraints->count ? constraints->at[0]->owner : type->decl;
    CodeSpan last = {span.end, span.end};
    if (last.start.column >= name->length)
        last.start.column -= name->length;
    return typed_member(checker, whole, scope_member(checker, owner, name, last), span);
}

Expr *check_dot(Checker *checker, const Expr *syntax)
{
    return select_member(checker, check_any(checker, syntax->left), syntax->name, syntax->span);
}

static const Expr *selection_root(const Expr *syntax)
{
    while (syntax->kind == EXPR_DOT)
        syntax = syntax->left;
    return syntax;
}

/* In "m->a.f", a is one of m's members unless it is a variable here whose function m supplies. */
static bool selects_member(Checker *checker, const Decl *module, const Expr *selection)
{
    const Expr *root = selection_root(selection);
    if (root->kind != EXPR_NAME)
        return false;
    const Decl *local = scope_find(checker, root->name, false);
    bool is_variable = local && (local->kind == DECL_LOCAL || local->kind == DECL_GLOBAL);
    return !local || (!is_variable && decl_member(checker->compiler, module, root->name));
}

static Expr *select_from(Checker *checker, Expr *module, const Expr *selection, CodeSpan span)
{
    const Decl *owner = module->type->decl;
    if (selection->kind == EXPR_NAME)
        return meaning(checker, scope_member(checker, owner, selection->name, selection->span),
                       module, span);
    compiler_enter(checker->compiler, span.start);
    Expr *whole = select_from(checker, module, selection->left, span);
    compiler_leave(checker->compiler);
    return select_member(checker, whole, selection->name, span);
}

Expr *check_arrow(Checker *checker, const Expr *syntax)
{
    Expr *module = check_any(checker, syntax->left);
    if (is_failed(module))
        return module;
    if (module->type->kind != TYPE_MODULE)
        return check_fail(checker, syntax->span, "'->' needs a module, not %s",
                          type_text(checker->compiler, module->type));
    const Expr *selection = syntax->right;
    if (selection->kind == EXPR_NAME || selects_member(checker, module->type->decl, selection))
        return select_from(checker, module, selection, syntax->span);

    Expr *function = check_any(checker, selection);
    if (is_failed(function))
        return function;
    if (function->kind != EXPR_FUNCTION || function->decl->owner == NULL)
        return check_fail(checker, selection->span, "this is not a member of %s",
                          type_text(checker->compiler, module->type));
    function->left = module;
    return function;
}
