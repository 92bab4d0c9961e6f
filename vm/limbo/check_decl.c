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
    const Type *type = parameters->at[0].type;
    type = type->kind == TYPE_REF ? type->element : type;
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

/* Resolves what is a matter of types alone, or else the rest. */
static void resolve_all(Checker *checker, const DeclList *decls, bool values)
{
    VEC_EACH (item, decls) {
        Decl *decl = *item;
        if (decl->kind == DECL_TAG && decl->target->name == decl->name)
            resolve_all(checker, &decl->target->members->all, values);
        if (values || (!has_value_syntax(decl) && decl->kind != DECL_IMPORT))
            check_resolve(checker, decl);
        if (decl->members) {
            resolve_all(checker, &decl->members->type_parameters, values);
            resolve_all(checker, &decl->members->all, values);
            resolve_all(checker, &decl->members->tags, values);
        }
        if (values && decl->kind == DECL_ADT)
            type_laid_out(checker->compiler, decl->type);
    }
}

void check_resolve_members(Checker *checker, const Decl *owner)
{
    resolve_all(checker, &owner->members->all, false);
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

/* Binds the names on the left of each ":=" in an assignment to globals. */
static void bind_assigned(Checker *checker, Expr *whole, const Expr *target)
{
    if (target->kind == EXPR_NAME) {
        Decl *decl = decl_new(checker->compiler, DECL_GLOBAL, target->name, target->span);
        decl->syntax = whole;
        scope_bind(checker, decl);
    } else if (target->kind == EXPR_TUPLE) {
        VEC_EACH (item, &target->items)
            bind_assigned(checker, whole, *item);
    }
}

static void bind_globals(Checker *checker)
{
    VEC_EACH (item, &checker->program->declarations) {
        const Stmt *stmt = *item;
        VEC_EACH (decl, &stmt->decls)
            scope_bind(checker, *decl);
        if (stmt->kind != STMT_EXPRESSION)
            continue;
        for (const Expr *expr = stmt->expr; expr->kind == EXPR_ASSIGN; expr = expr->right)
            if (expr->op == TOKEN_DECLARE)
                bind_assigned(checker, stmt->expr, expr->left);
    }
}

/* The members of an implemented module are globals. Several such modules may share one. */
static void bind_implemented(Checker *checker)
{
    VEC_EACH (item, &checker->program->implemented) {
        Decl *module = (*item)->name->binding;
        if (module && module->kind == DECL_ALIAS && module->target)
            module = module->target;
        if (!module || module->kind != DECL_MODULE)
            compiler_fatal(checker->compiler, (*item)->span.start, "no module %s is declared",
                           (*item)->name->text);
        *item = module;
        module->is_implemented = true;
        VEC_EACH (member, &module->members->all) {
            const Decl *old = (*member)->name->binding;
            if (!old || !old->owner || old->kind != (*member)->kind)
                scope_bind(checker, *member);
        }
    }
}

static void check_initial_values(Checker *checker, const Stmt *stmt)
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

static void bind_function(Checker *checker, Function *function)
{
    if (function->adt_name || function->decl->name->binding)
        return;
    Decl *decl = function->decl;
    decl->syntax = expr_new(checker->compiler, EXPR_FUNCTION_TYPE, decl->span);
    decl->syntax->prototype = function->prototype;
    scope_bind(checker, decl);
}

static Decl *find_adt_function(Checker *checker, const Function *function)
{
    Expr name = {.kind = EXPR_NAME, .span = function->decl->span, .name = function->adt_name};
    const Type *adt = check_type(checker, &name);
    if (adt->kind != TYPE_ADT) {
        if (adt->kind != TYPE_ERROR)
            check_fail(checker, name.span, "%s is not an adt", name.name->text);
        return NULL;
    }
    const DeclList *declared = &adt->decl->members->type_parameters;
    bool same = declared->count == function->adt_parameters.count;
    for (size_t i = 0; same && i < declared->count; i++)
        same = declared->at[i]->name == function->adt_parameters.at[i]->name;
    if (!same)
        check_fail(checker, name.span, "the type parameters differ from those of %s",
                   type_text(checker->compiler, adt));
    return scope_member(checker, adt->decl, function->decl->name, name.span);
}

/* A definition need not repeat the constraints of its declaration. */
static void inherit_constraints(const Prototype *defined, const Prototype *declared)
{
    for (size_t i = 0; i < defined->type_parameters.count; i++) {
        Decl *parameter = defined->type_parameters.at[i];
        if (i < declared->type_parameters.count && parameter->members->all.count == 0)
            parameter->members = declared->type_parameters.at[i]->members;
    }
}

/* Nor need it repeat what it raises. */
static bool raises_as_declared(const ExprList *defined, const ExprList *declared)
{
    bool same = defined->count == 0 || defined->count == declared->count;
    for (size_t i = 0; same && i < defined->count; i++)
        same = defined->at[i]->name == declared->at[i]->name;
    return same;
}

static Type *check_definition_type(Checker *checker, Function *function, const Decl *decl)
{
    if (decl == function->decl)
        return decl->type;
    inherit_constraints(function->prototype, decl->type->prototype);
    Scope scope = scope_open(checker, NULL);
    if (function->adt_name)
        VEC_EACH (parameter, &decl->owner->members->type_parameters)
            scope_bind(checker, *parameter);
    Type *type = check_prototype(checker, function->prototype, function->decl->span);
    scope_close(checker, scope);
    if (!type_equal(checker->compiler, type, decl->type))
        check_fail(checker, function->decl->span, "%s is defined as %s, but declared as %s",
                   decl->name->text, type_text(checker->compiler, type),
                   type_text(checker->compiler, decl->type));
    if (!raises_as_declared(&function->prototype->raises, &decl->type->prototype->raises))
        check_fail(checker, function->decl->span,
                   "%s raises other exceptions than it is declared to", decl->name->text);
    return type;
}

/* Joins a definition to its declaration, which becomes function->decl. */
static void check_definition(Checker *checker, Function *function)
{
    Span span = function->decl->span;
    Decl *decl =
        function->adt_name ? find_adt_function(checker, function) : function->decl->name->binding;
    if (!decl)
        return;
    check_resolve(checker, decl);
    if (decl->kind != DECL_FUNCTION || decl->function) {
        check_fail(checker, span, "%s is already %s", decl->name->text,
                   decl->kind == DECL_FUNCTION ? "defined" : "declared, and not as a function");
        return;
    }
    if (function->prototype->variadic)
        check_fail(checker, span, "a function with the parameter * cannot be defined in Limbo");
    function->type = check_definition_type(checker, function, decl);
    function->decl = decl;
    decl->function = function;
}

static void require_definitions(Checker *checker, const DeclList *decls)
{
    VEC_EACH (item, decls) {
        const Decl *decl = *item;
        bool is_shared = decl->owner && decl->owner->kind == DECL_MODULE;
        const Decl *bound = is_shared ? decl->name->binding : decl;
        if (bound != decl) {
            if (!type_equal(checker->compiler, bound->type, decl->type))
                check_fail(checker, decl->span, "%s differs between the implemented modules",
                           decl->name->text);
        } else if (decl->kind == DECL_FUNCTION && !decl->function) {
            check_fail(checker, decl->span, "the function %s is declared but never defined",
                       decl_link_name(checker->compiler, decl)->text);
        } else if (decl->is_implemented ||
                   (decl->kind == DECL_ADT && (decl->is_used || is_shared))) {
            require_definitions(checker, &decl->members->all);
        }
    }
}

static void expose_implemented(Checker *checker)
{
    Compiler *compiler = checker->compiler;
    const Interface *first = interface_of(compiler, checker->program->implemented.at[0]->type);
    VEC_EACH (module, &checker->program->implemented) {
        const Interface *interface = interface_of(compiler, (*module)->type);
        if (interface != first &&
            signature_data_text(compiler, interface) != signature_data_text(compiler, first))
            check_fail(checker, (*module)->span, "the implemented modules must have the same data");
        type_expose(compiler, interface->data_type);
        VEC_EACH (link, &interface->functions)
            type_expose(compiler, link->type);
        VEC_EACH (member, &(*module)->members->all)
            if ((*member)->kind == DECL_ADT)
                type_expose(compiler, (*member)->type);
    }
}

void check_program(Compiler *compiler, Program *program)
{
    Checker checker = {.compiler = compiler, .program = program};
    types_begin(compiler);
    bind_globals(&checker);
    bind_implemented(&checker);
    VEC_EACH (function, &program->functions)
        bind_function(&checker, *function);

    VEC_EACH (stmt, &program->declarations)
        resolve_all(&checker, &(*stmt)->decls, false);
    VEC_EACH (stmt, &program->declarations) {
        resolve_all(&checker, &(*stmt)->decls, true);
        if ((*stmt)->expr)
            check_initial_values(&checker, *stmt);
        VEC_EACH (decl, &(*stmt)->decls)
            if ((*decl)->kind == DECL_IMPORT)
                scope_import(&checker, *decl);
    }

    VEC_EACH (function, &program->functions)
        check_definition(&checker, *function);
    VEC_EACH (function, &program->functions)
        if ((*function)->type)
            check_function_body(&checker, *function);
    VEC_EACH (stmt, &program->declarations)
        require_definitions(&checker, &(*stmt)->decls);
    expose_implemented(&checker);
}
