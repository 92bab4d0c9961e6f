/*
 * Calls and function references. A function of another module is reached by a link: that module and
 * an index. A ref fn holds a link, and a polymorphic function is passed one for each constraint.
 */
#include "limbo/check.h"

DeclList type_parameters_of(Checker *checker, const Type *type, const Decl *function)
{
    DeclList all = {0};
    VEC_EACH (parameter, &type->prototype->type_parameters)
        APPEND(checker->compiler, &all, *parameter);
    if (function && function->owner && function->owner->kind == DECL_ADT)
        VEC_EACH (parameter, &function->owner->members->type_parameters)
            APPEND(checker->compiler, &all, *parameter);
    return all;
}

/* The link that the running function was passed for a constraint. */
static Expr *passed_link(Checker *checker, const Expr *function)
{
    const Decl *constraint = function->decl;
    const DeclList *arguments = checker->function ? &checker->function->arguments : &(DeclList){0};
    for (size_t i = 0; i < arguments->count; i++) {
        const Decl *passed = arguments->at[i]->owner;
        if (passed && passed->name == constraint->name &&
            passed->owner->name == constraint->owner->name)
            return typed_node(checker, EXPR_LINK, function->type, function->span,
                              typed_variable(checker, arguments->at[i], function->span),
                              typed_variable(checker, arguments->at[i + 1], function->span));
    }
    return check_fail(checker, function->span, "the type that %s stands for is not known here",
                      constraint->owner->name->text);
}

static Expr *make_link(Checker *checker, const Expr *function, Expr *module)
{
    CodeSpan span = function->span;
    Expr *table = module->kind == EXPR_SELF
                      ? module
                      : typed_node(checker, EXPR_TYPE, module->type, span, NULL, NULL);
    Expr *index = typed_node(checker, EXPR_LINK_INDEX, basic(checker, TYPE_INT), span, table, NULL);
    index->decl = function->decl;
    if (checker->function)
        type_expose(checker->compiler, function->type);
    return typed_node(checker, EXPR_LINK, function->type, span, module, index);
}

static Expr *foreign_link(Checker *checker, const Expr *function)
{
    Expr *module = function->left;
    const char *name = function->decl->name->text;
    if (module->kind == EXPR_TYPE)
        return check_fail(checker, function->span,
                          "%s needs a module that is loaded, not the type %s", name,
                          type_text(checker->compiler, module->type));
    if (!checker->function)
        return check_fail(checker, function->span, "this value must be a constant");
    LinkedMember *link = interface_link(checker->compiler, module->type, function->decl);
    if (!link)
        return check_fail(checker, function->span, "%s is not a function of %s", name,
                          type_text(checker->compiler, module->type));
    link->is_used = true;
    return make_link(checker, function, module);
}

/* A link, or for a function of this module just the function. */
static Expr *reach(Checker *checker, const Expr *function)
{
    Decl *decl = function->decl;
    if (decl->owner && decl->owner->kind == DECL_TYPE_PARAMETER)
        return passed_link(checker, function);
    if (function->left)
        return foreign_link(checker, function);
    const Decl *module = decl_module(decl);
    if (module && !module->is_implemented)
        return check_fail(checker, function->span,
                          "to use %s, import %s from a variable of type %s",
                          decl_link_name(checker->compiler, decl)->text, decl->owner->name->text,
                          module->name->text);
    Expr *local = typed_node(checker, EXPR_FUNCTION, function->type, function->span, NULL, NULL);
    local->decl = decl;
    return local;
}

static Expr *link_to(Checker *checker, const Expr *function)
{
    Expr *reached = reach(checker, function);
    if (reached->kind != EXPR_FUNCTION)
        return reached;
    return make_link(
        checker, function,
        typed_node(checker, EXPR_SELF, basic(checker, TYPE_NIL), function->span, NULL, NULL));
}

Expr *check_function_reference(Checker *checker, Expr *function)
{
    if (type_parameters_of(checker, function->type, function->decl).count >
        function->type->prototype->type_parameters.count)
        return check_fail(checker, function->span,
                          "there can be no reference to a function of a polymorphic adt");
    Expr *link = link_to(checker, function);
    if (is_failed(link))
        return link;
    Expr *reference =
        typed_node(checker, EXPR_UNARY, type_of(checker->compiler, TYPE_REF, link->type),
                   function->span, link, NULL);
    reference->op = TOKEN_REF;
    return reference;
}

/* A member of the type if there is one, else whatever has that name here. NULL if nothing has. */
static Expr *find_constraint(Checker *checker, const Expr *call, Type *type, const Name *name)
{
    const Type *holder = type_without_tag(type_without_ref(type));
    Decl *member = NULL;
    if (holder->decl)
        VEC_EACH (candidate, &holder->decl->members->all)
            member = (*candidate)->name == name ? *candidate : member;
    if (!member)
        return name->binding ? typed_decl(checker, name->binding, call->span) : NULL;
    if (type->kind != TYPE_MODULE)
        return typed_member(checker, typed_node(checker, EXPR_TYPE, type, call->span, NULL, NULL),
                            member, call->span);
    VEC_EACH (argument, &call->items) {
        if (member->kind == DECL_FUNCTION && !(*argument)->effects &&
            type_equal(checker->compiler, (*argument)->type, type)) {
            Expr *function = typed_decl(checker, member, call->span);
            function->left = *argument;
            return function;
        }
    }
    return NULL;
}

static Bindings unbound(Checker *checker, DeclList parameters)
{
    return (Bindings){parameters, ALLOCATE_ARRAY(checker->compiler, Type *, parameters.count)};
}

/* Whether the function can stand where one of type `wanted` is called. */
static bool serves_as(Checker *checker, const Expr *function, Type *wanted)
{
    Compiler *compiler = checker->compiler;
    Bindings own = unbound(checker, type_parameters_of(checker, function->type, function->decl));
    type_infer(compiler, function->type, wanted, &own);
    const Type *type = type_substitute(compiler, function->type, &own);
    bool fits = type->fields.count == wanted->fields.count &&
                type_accepts(compiler, wanted->element, type->element);
    for (size_t i = 0; fits && i < type->fields.count; i++)
        fits = type_accepts(compiler, type->fields.at[i].type, wanted->fields.at[i].type);
    return fits;
}

static void pass_constraint(Checker *checker, Expr *call, const Decl *constraint, Type *type,
                            const Bindings *bindings)
{
    Compiler *compiler = checker->compiler;
    if (type->kind == TYPE_ERROR || constraint->type->kind != TYPE_FUNCTION)
        return;
    Type *wanted = type_substitute(compiler, constraint->type, bindings);
    const Expr *function = find_constraint(checker, call, type, constraint->name);
    if (!function || function->kind != EXPR_FUNCTION || !serves_as(checker, function, wanted)) {
        check_fail(checker, call->span, "%s needs a function %s: %s", type_text(compiler, type),
                   constraint->name->text, type_text(compiler, wanted));
        return;
    }
    const Expr *link = link_to(checker, function);
    if (is_failed(link))
        return;
    typed_add_item(checker, call, link->left);
    typed_add_item(checker, call, link->right);
}

static void pass_constraints(Checker *checker, Expr *call, const Bindings *bindings)
{
    for (size_t i = 0; i < bindings->parameters.count; i++) {
        const Decl *parameter = bindings->parameters.at[i];
        Type *type = bindings->values[i] ? bindings->values[i] : parameter->type;
        if (!type_is_pointer(type) && type->kind != TYPE_ERROR)
            check_fail(checker, call->span, "%s must be a reference type or string, not %s",
                       parameter->name->text, type_text(checker->compiler, type));
        else
            VEC_EACH (constraint, &parameter->members->all)
                pass_constraint(checker, call, *constraint, type, bindings);
    }
}

/* The adt that a function is selected from gives some type arguments; the values give the rest. */
static Bindings infer_bindings(Checker *checker, const Expr *callee, Type *type, const Expr *call)
{
    const Decl *decl = callee->kind == EXPR_FUNCTION ? callee->decl : NULL;
    Bindings bindings = unbound(checker, type_parameters_of(checker, type, decl));
    if (bindings.parameters.count == 0)
        return bindings;
    if (decl && callee->right && decl->owner->kind == DECL_ADT) {
        Type *adt = type_without_ref(callee->right->type);
        if (adt != decl->owner->type || callee->right->kind != EXPR_TYPE)
            type_infer(checker->compiler, decl->owner->type, adt, &bindings);
    }
    Bindings inferred = unbound(checker, bindings.parameters);
    for (size_t i = 0; i < type->fields.count; i++)
        type_infer(checker->compiler, type->fields.at[i].type, call->items.at[i]->type, &inferred);
    for (size_t i = 0; i < bindings.parameters.count; i++)
        if (!bindings.values[i])
            bindings.values[i] = inferred.values[i];
    return bindings;
}

static void check_arguments(Checker *checker, Expr *call, const Expr *callee, Type *type,
                            size_t implicit)
{
    Compiler *compiler = checker->compiler;
    const char *name = callee->kind == EXPR_FUNCTION ? callee->decl->name->text : "the function";
    size_t wanted = type->fields.count, given = call->items.count;
    if (given < wanted || (given > wanted && !type->prototype->variadic)) {
        check_fail(checker, call->span, "%s takes %zu argument%s, not %zu", name, wanted - implicit,
                   wanted - implicit == 1 ? "" : "s", given - implicit);
        call->type = basic(checker, TYPE_ERROR);
        return;
    }
    Bindings bindings = infer_bindings(checker, callee, type, call);
    for (size_t i = 0; i < wanted; i++) {
        Type *formal = type_substitute(compiler, type->fields.at[i].type, &bindings);
        if (!type_accepts(compiler, formal, call->items.at[i]->type))
            require_type(
                checker, call->items.at[i], formal,
                i < implicit
                    ? "the value before the dot"
                    : name_printf(compiler, "argument %zu of %s", i + 1 - implicit, name)->text);
    }
    if (type->prototype->variadic && wanted > 0)
        check_format(checker, call->items.at[wanted - 1], call->items.at + wanted, given - wanted);
    pass_constraints(checker, call, &bindings);
    call->type = type_substitute(compiler, type->element, &bindings);
}

static bool takes_receiver(const Expr *callee)
{
    const FieldList *parameters = &callee->type->fields;
    return callee->kind == EXPR_FUNCTION && callee->right && parameters->count > 0 &&
           parameters->at[0].decl->is_self;
}

static Expr *check_function_call(Checker *checker, Expr *callee, Type *type, const Expr *syntax)
{
    Expr *target = callee->kind == EXPR_FUNCTION ? reach(checker, callee) : callee;
    Expr *call = typed_node(checker, EXPR_CALL, NULL, syntax->span, target, NULL);
    call->effects |= EFFECT_CALL;
    if (takes_receiver(callee) && callee->right->kind == EXPR_TYPE)
        return check_fail(checker, callee->span, "%s has self, so a value must come before the dot",
                          callee->decl->name->text);
    if (takes_receiver(callee))
        typed_add_item(checker, call, require_value(checker, callee->right));
    size_t implicit = call->items.count;
    VEC_EACH (argument, &syntax->items) {
        bool is_format = type->prototype->variadic && call->items.count + 1 == type->fields.count;
        checker->must_fold += is_format;
        typed_add_item(checker, call, check_value(checker, *argument));
        checker->must_fold -= is_format;
    }
    check_arguments(checker, call, callee, type, implicit);
    return call;
}

Expr *check_call(Checker *checker, const Expr *syntax)
{
    Expr *callee = check_any(checker, syntax->left);
    Type *type = type_without_ref(callee->type);
    if (type->kind == TYPE_FUNCTION && callee->kind != EXPR_TYPE)
        return check_function_call(checker, callee, type, syntax);

    ExprList values = {0};
    VEC_EACH (argument, &syntax->items)
        APPEND(checker->compiler, &values, check_value(checker, *argument));
    if (is_failed(callee))
        return check_failed(checker, syntax->span);
    if (callee->kind == EXPR_TYPE)
        return check_construction(checker, callee, &values, syntax->span);
    if (callee->kind == EXPR_EXCEPTION)
        return check_raised(checker, callee, &values, syntax->span);
    return check_fail(checker, callee->span, "a value of type %s cannot be called",
                      type_text(checker->compiler, callee->type));
}
