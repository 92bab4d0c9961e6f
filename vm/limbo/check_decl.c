/*
 * Declarations. A global may be used before the line that declares it, so all globals are bound
 * first, and each is resolved when it is first needed: types, then values, then function bodies.
 */
#include "limbo/check.h"

/* As deep as the arrays in a module's data may nest in a .dis file. */
enum { INITIAL_ARRAY_DEPTH = 4 };
/* The `array_depth` of a constant, which can hold none. */
enum { NO_ARRAYS = INITIAL_ARRAY_DEPTH + 1 };

/* Whether the value can be stored in a .dis file; reports if not. */
static bool require_static(Checker *checker, const Expr *value, unsigned array_depth)
{
    if (expr_is_literal(value) || is_failed(value))
        return true;
    bool is_array = value->kind == EXPR_ARRAY && array_depth != NO_ARRAYS &&
                    value->left->kind == EXPR_INTEGER && value->left->integer >= 0;
    if (is_array && array_depth == INITIAL_ARRAY_DEPTH) {
        check_fail(checker, value->span, "a global's initial value nests arrays more than %d deep",
                   INITIAL_ARRAY_DEPTH);
        return false;
    }
    if (!is_array && value->kind != EXPR_TUPLE) {
        check_fail(checker, value->span, "this value must be a constant");
        return false;
    }
    compiler_enter(checker->compiler, value->span.start);
    bool result = true;
    for (size_t i = 0; result && i < value->items.count; i++) {
        const Expr *item = value->items.at[i];
        result = require_static(checker, is_array ? item->left : item, array_depth + is_array);
    }
    compiler_leave(checker->compiler);
    return result;
}

static void resolve_constant(Checker *checker, Decl *decl)
{
    checker->constant = decl;
    checker->must_fold++;
    decl->value = check_value(checker, decl->syntax);
    checker->must_fold--;
    if (decl->value->kind == EXPR_NIL)
        decl->value = check_fail(checker, decl->value->span, "nil cannot be a constant");
    else if (!require_static(checker, decl->value, NO_ARRAYS))
        decl->value = check_failed(checker, decl->span);
    decl->type = decl->value->type;
}

/* An exception is known at run time by a string that says where it was declared. */
static void resolve_exception(Checker *checker, Decl *decl)
{
    Compiler *compiler = checker->compiler;
    Type *values =
        decl->syntax ? check_type(checker, decl->syntax) : type_tuple(compiler, &(TypeList){0});
    decl->type = type_of(compiler, TYPE_EXCEPTION, values);
    const Name *module = (decl->owner ? decl->owner : checker->program->implemented.at[0])->name;
    const Name *name = checker->function ? name_printf(compiler, "%s.%s.%d.%s", module->text,
                                                       checker->function->decl->name->text,
                                                       decl->depth, decl->name->text)
                                         : name_printf(compiler, "%s.%d.%s", module->text,
                                                       decl->owner != NULL, decl->name->text);
    decl->value = typed_string(checker, name, decl->span);
    decl->value->type = decl->type;
}

static void resolve_import(Checker *checker, Decl *decl)
{
    decl->value = check_any(checker, decl->syntax);
    if (is_failed(decl->value))
        return;
    if (decl->syntax->kind != EXPR_NAME || decl->value->type->kind != TYPE_MODULE) {
        check_fail(checker, decl->syntax->span, "import needs the name of a module");
        return;
    }
    decl->target = scope_member(checker, decl->value->type->decl, decl->name, decl->span);
    if (decl->target)
        decl->type = decl->target->type;
}

static void check_self_parameter(Checker *checker, const Decl *function)
{
    const FieldList *parameters = &function->type->fields;
    if (parameters->count == 0 || !parameters->at[0].decl->is_self)
        return;
    const Decl *owner = function->owner;
    const Type *type = type_without_ref(parameters->at[0].type);
    if (owner && owner->kind == DECL_TYPE_PARAMETER)
        return;
    if (!owner || owner->kind != DECL_ADT)
        check_fail(checker, parameters->at[0].decl->span,
                   "only a function of an adt can have self");
    else if (type->decl != owner && type->kind != TYPE_ERROR)
        check_fail(checker, parameters->at[0].decl->span, "self must be %s or a ref to it",
                   owner->name->text);
}

static void resolve_variable(Checker *checker, Decl *decl)
{
    decl->type = check_type(checker, decl->syntax);
    if (decl->type->kind == TYPE_FUNCTION)
        check_self_parameter(checker, decl);
    bool in_variant = decl->owner && decl->owner->kind == DECL_VARIANT;
    if (decl->type->kind == TYPE_FUNCTION && decl->kind != DECL_LOCAL && !in_variant)
        decl->kind = DECL_FUNCTION;
    else if (decl->kind == DECL_FUNCTION && decl->type->kind != TYPE_ERROR)
        decl->type = check_fail(checker, decl->span, "a constraint must be a function")->type;
    else
        decl->type = require_data_type(checker, decl->type, decl->syntax->span);
    if (decl->kind == DECL_FIELD && decl->follows_pick)
        check_fail(checker, decl->span, "an adt's fields must come before its pick");
}

static void set_initial_value(Checker *checker, const Expr *target, Expr *value)
{
    if (target->kind == EXPR_TUPLE && value->kind == EXPR_TUPLE) {
        for (size_t i = 0; i < target->items.count; i++)
            set_initial_value(checker, target->items.at[i], value->items.at[i]);
    } else if (target->kind == EXPR_VARIABLE) {
        if (target->decl->value)
            check_fail(checker, target->span, "%s already has an initial value",
                       target->decl->name->text);
        target->decl->value = value;
    } else if (target->kind != EXPR_NIL && !is_failed(value)) {
        check_fail(checker, target->span, "only a global variable can be assigned to here");
    }
}

/* Returns the value, or NULL after an error. */
static Expr *initialise(Checker *checker, Expr *expr)
{
    if (expr->kind != EXPR_ASSIGN || (expr->op != TOKEN_ASSIGN && expr->op != TOKEN_DECLARE))
        return require_static(checker, expr, 0) ? expr : NULL;
    Expr *value = initialise(checker, expr->right);
    if (value)
        set_initial_value(checker, expr->left, value);
    return value;
}

static void check_global_assignment(Checker *checker, const Expr *syntax)
{
    if (pair_get(&checker->assigned, syntax, 0))
        return;
    pair_put(checker->compiler, &checker->assigned, syntax, 0, checker);
    checker->must_fold++;
    if (syntax->kind == EXPR_ASSIGN)
        initialise(checker, check_any(checker, syntax));
    else
        check_fail(checker, syntax->span, "expected a declaration");
    checker->must_fold--;
}

static void resolve(Checker *checker, Decl *decl)
{
    switch (decl->kind) {
    case DECL_CONSTANT:
        resolve_constant(checker, decl);
        break;
    case DECL_EXCEPTION:
        resolve_exception(checker, decl);
        break;
    case DECL_IMPORT:
        resolve_import(checker, decl);
        break;
    case DECL_ALIAS:
        decl->type = decl->target ? type_declared(checker->compiler, decl->target)
                                  : check_type(checker, decl->syntax);
        break;
    case DECL_ADT:
    case DECL_MODULE:
    case DECL_TYPE_PARAMETER:
        type_declared(checker->compiler, decl);
        break;
    case DECL_TAG:
        decl->type = basic(checker, TYPE_INT);
        break;
    default:
        if (decl->syntax->kind == EXPR_ASSIGN)
            check_global_assignment(checker, decl->syntax);
        else
            resolve_variable(checker, decl);
    }
}

void check_resolve(Checker *checker, Decl *decl)
{
    if (decl->progress == PROGRESS_DONE)
        return;
    if (decl->progress == PROGRESS_STARTED) {
        decl->value =
            check_fail(checker, decl->span, "%s is defined in terms of itself", decl->name->text);
    } else {
        Decl *owner = checker->owner;
        const Decl *constant = checker->constant;
        checker->owner = decl->owner;
        checker->constant = NULL;
        decl->progress = PROGRESS_STARTED;
        resolve(checker, decl);
        checker->owner = owner;
        checker->constant = constant;
    }
    decl->progress = PROGRESS_DONE;
    if (!decl->type)
        decl->type = basic(checker, TYPE_ERROR);
}

static bool has_value_syntax(const Decl *decl)
{
    return decl->kind == DECL_CONSTANT || (decl->syntax && decl->syntax->kind == EXPR_ASSIGN);
}

void check_resolve_all(Checker *checker, const DeclList *decls, bool values)
{
    VEC_EACH (item, decls) {
        Decl *decl = *item;
        if (decl->kind == DECL_TAG && decl->target->name == decl->name)
            check_resolve_all(checker, &decl->target->members->all, values);
        if (values || (!has_value_syntax(decl) && decl->kind != DECL_IMPORT))
            check_resolve(checker, decl);
        if (decl->members) {
            check_resolve_all(checker, &decl->members->type_parameters, values);
            check_resolve_all(checker, &decl->members->all, values);
            check_resolve_all(checker, &decl->members->tags, values);
        }
        if (values && decl->kind == DECL_ADT)
            type_laid_out(checker->compiler, decl->type);
    }
}

void check_resolve_members(Checker *checker, const Decl *owner)
{
    check_resolve_all(checker, &owner->members->all, false);
}

void check_local_declaration(Checker *checker, Decl *decl)
{
    if (decl->kind == DECL_ADT || decl->kind == DECL_MODULE)
        compiler_fatal(checker->compiler, decl->span.start,
                       "an adt or a module cannot be declared in a function");
    bool is_variable = decl->kind == DECL_GLOBAL;
    if (is_variable)
        decl->kind = DECL_LOCAL;
    decl->depth = checker->depth;
    check_resolve(checker, decl);
    if (is_variable)
        scope_add_variable(checker, decl);
    else
        scope_bind(checker, decl);
    if (decl->kind == DECL_IMPORT)
        scope_import(checker, decl);
}

void check_initial_values(Checker *checker, const Stmt *stmt)
{
    if (stmt->kind == STMT_EXPRESSION) {
        check_global_assignment(checker, stmt->expr);
        return;
    }
    checker->must_fold++;
    Expr *value = check_typed(checker, stmt->expr, stmt->decls.at[0]->type, "the initial value");
    checker->must_fold--;
    if (stmt->decls.at[0]->kind == DECL_FUNCTION)
        check_fail(checker, value->span, "a function cannot have an initial value");
    else if (require_static(checker, value, 0))
        VEC_EACH (decl, &stmt->decls)
            set_initial_value(checker, typed_variable(checker, *decl, (*decl)->span), value);
}
