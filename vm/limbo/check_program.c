/* The program as a whole: its globals, and each definition against its declaration. */
#include "limbo/check.h"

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
    CodeSpan span = function->decl->span;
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
        check_resolve_all(&checker, &(*stmt)->decls, false);
    VEC_EACH (stmt, &program->declarations) {
        check_resolve_all(&checker, &(*stmt)->decls, true);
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
