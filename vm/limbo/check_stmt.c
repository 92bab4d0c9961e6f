/* Statements and function bodies. */
#include "limbo/check.h"

static void check_statement(Checker *checker, Stmt *stmt);

static void check_statements(Checker *checker, const StmtList *list)
{
    VEC_EACH (stmt, list)
        check_statement(checker, *stmt);
}

static Expr *check_effect(Checker *checker, const Expr *syntax)
{
    if (!syntax)
        return NULL;
    Expr *expr = check_any(checker, syntax);
    if (expr->kind == EXPR_FUNCTION)
        return check_fail(checker, expr->span, "%s is named but not called",
                          expr->decl->name->text);
    return expr->kind == EXPR_CALL || expr->kind == EXPR_ASSIGN ? expr
                                                                : require_value(checker, expr);
}

static Expr *check_condition(Checker *checker, const Expr *syntax)
{
    checker->guard = syntax;
    return syntax ? check_int(checker, syntax, "a condition") : NULL;
}

/* Afterwards the statement's expr assigns the value, if any, to all of its variables. */
static void check_declaration(Checker *checker, Stmt *stmt)
{
    VEC_EACH (decl, &stmt->decls) {
        check_local_declaration(checker, *decl);
        (*decl)->may_be_unset = true;
    }
    Expr *value =
        stmt->expr ? check_typed(checker, stmt->expr, stmt->decls.at[0]->type, "the initial value")
                   : NULL;
    VEC_EACH (decl, &stmt->decls)
        (*decl)->may_be_unset = false;
    if (!value)
        return;
    if (stmt->decls.count > LIMIT_NESTING)
        compiler_fatal(checker->compiler, stmt->span.start,
                       "more than %d variables share one initial value", LIMIT_NESTING);
    for (size_t i = stmt->decls.count; i-- > 0;)
        value = typed_declaration(checker, stmt->decls.at[i], value, stmt->span);
    stmt->expr = value;
}

/* A branch or a loop's body has no scope of its own unless it is a block. */
static void check_if(Checker *checker, Stmt *stmt)
{
    unsigned conditional = checker->conditional;
    for (; stmt && stmt->kind == STMT_IF; stmt = stmt->otherwise) {
        size_t mark = scope_branch_mark(checker);
        stmt->expr = check_condition(checker, stmt->expr);
        checker->conditional = conditional + 1;
        check_statement(checker, stmt->body);
        scope_branch_end(checker, mark);
    }
    size_t mark = scope_branch_mark(checker);
    if (stmt)
        check_statement(checker, stmt);
    scope_branch_end(checker, mark);
    checker->conditional = conditional;
}

/* What the head declares is in scope in the body, even where it comes after it. */
static void check_loop(Checker *checker, Stmt *stmt)
{
    stmt->start = check_effect(checker, stmt->start);
    bool tests_last = stmt->kind == STMT_DO;
    size_t head = scope_branch_mark(checker);
    checker->conditional += tests_last;
    stmt->expr = check_condition(checker, stmt->expr);
    checker->conditional += !tests_last;
    size_t step = scope_branch_mark(checker);
    stmt->step = check_effect(checker, stmt->step);
    scope_branch_end(checker, tests_last ? head : step);
    check_statement(checker, stmt->body);
    checker->conditional--;
    scope_branch_end(checker, head);
}

static void check_block(Checker *checker, Stmt *block)
{
    Scope scope = scope_open(checker, &block->decls);
    check_statements(checker, &block->statements);
    scope_close(checker, scope);
}

static void check_arm_labels(Checker *checker, const Stmt *stmt)
{
    LabelRanges ranges = {0};
    bool has_default = false;
    for (size_t i = 0; i < stmt->statements.count; i++) {
        const ExprList *labels = &stmt->statements.at[i]->labels;
        check_single_default(checker, labels, &has_default);
        if (stmt->kind != STMT_ALT)
            labels_collect(checker->compiler, labels, i, &ranges);
    }
    check_distinct_labels(checker, &ranges);
}

static void check_case(Checker *checker, Stmt *stmt)
{
    stmt->expr = check_value(checker, stmt->expr);
    Type *type = stmt->expr->type;
    if (type->kind != TYPE_INT && type->kind != TYPE_BIG && type->kind != TYPE_STRING &&
        type->kind != TYPE_ERROR)
        type = check_fail(checker, stmt->expr->span, "case needs an int, a big or a string, not %s",
                          type_text(checker->compiler, type))
                   ->type;
    VEC_EACH (arm, &stmt->statements) {
        VEC_EACH (label, &(*arm)->labels)
            *label = check_label(checker, *label, type);
        check_block(checker, *arm);
    }
}

/* Turns a tag's name into its number. Gives the type that the label shows the value to have. */
static Type *check_tag(Checker *checker, Expr **label, Type *adt)
{
    const Expr *syntax = *label;
    if (syntax->kind == EXPR_DEFAULT)
        return adt;
    const Decl *tag = syntax->kind == EXPR_NAME && adt->kind == TYPE_ADT
                          ? decl_member(checker->compiler, adt->decl, syntax->name)
                          : NULL;
    if (tag && tag->kind == DECL_TAG) {
        *label = typed_integer(checker, basic(checker, TYPE_INT), tag->index, syntax->span);
        return type_variant(checker->compiler, adt, tag->target);
    }
    *label = adt->kind == TYPE_ERROR ? check_failed(checker, syntax->span)
                                     : check_fail(checker, syntax->span, "expected a tag of %s",
                                                  type_text(checker->compiler, adt));
    return (*label)->type;
}

static void check_pick(Checker *checker, Stmt *stmt)
{
    Compiler *compiler = checker->compiler;
    stmt->expr = check_value(checker, stmt->expr);
    Type *type = stmt->expr->type;
    Type *adt = type->kind == TYPE_REF && type_is_tagged(type->element) ? type->element : NULL;
    if (!adt)
        adt = is_failed(stmt->expr) ? type
                                    : check_fail(checker, stmt->expr->span,
                                                 "pick needs a ref to an adt with a pick, not %s",
                                                 type_text(compiler, type))
                                          ->type;
    adt = type_without_tag(adt);

    Decl *variable = stmt->decls.at[0];
    Scope scope = scope_open(checker, &(DeclList){0});
    scope_add_variable(checker, variable);
    variable->may_own = !expr_is_copy(stmt->expr);
    VEC_EACH (arm, &stmt->statements) {
        Type *shown = NULL;
        VEC_EACH (label, &(*arm)->labels) {
            Type *variant = check_tag(checker, label, adt);
            if (shown && !type_equal(compiler, shown, variant))
                check_fail(checker, (*label)->span,
                           "the tags of one arm must have the same fields");
            shown = variant;
        }
        variable->type = type_of(compiler, TYPE_REF, shown ? shown : adt);
        check_block(checker, *arm);
    }
    variable->type = type;
    scope_close(checker, scope);
}

static void check_alt(Checker *checker, Stmt *stmt)
{
    VEC_EACH (item, &stmt->statements) {
        Stmt *arm = *item;
        Scope scope = scope_open(checker, &arm->decls);
        checker->conditional = arm->labels.count > 1;
        VEC_EACH (label, &arm->labels) {
            if ((*label)->kind == EXPR_DEFAULT)
                continue;
            size_t declared = arm->decls.count;
            *label = check_effect(checker, *label);
            scope_branch_end(checker, declared);
            const Expr *communication = expr_communication(*label);
            if (!is_failed(*label) && !communication)
                check_fail(checker, (*label)->span, "a label of an alt must send or receive");
            for (size_t i = declared; i < arm->decls.count; i++)
                if (expr_mentions(communication, arm->decls.at[i]))
                    check_fail(checker, arm->decls.at[i]->span,
                               "a variable cannot be declared within an alt's send or receive");
        }
        checker->conditional = 0;
        check_statements(checker, &arm->statements);
        scope_close(checker, scope);
    }
}

/* A declared exception becomes its name, as a string that keeps the exception's type. */
static Expr *check_handler_label(Checker *checker, const Expr *syntax, Type *unknown)
{
    if (syntax->kind == EXPR_DEFAULT)
        return check_label(checker, syntax, unknown);
    checker->must_fold++;
    Expr *label = check_any(checker, syntax);
    checker->must_fold--;
    if (label->kind == EXPR_EXCEPTION) {
        label->kind = EXPR_STRING;
        label->text = label->decl->value->text;
    }
    if (label->kind != EXPR_STRING)
        return is_failed(label) ? check_failed(checker, syntax->span)
                                : check_fail(checker, syntax->span,
                                             "expected a constant string or an exception");
    if (memchr(label->text.bytes, '\0', label->text.length))
        return check_fail(checker, syntax->span, "an exception's pattern cannot hold a NUL");
    return label;
}

static void check_handler(Checker *checker, Stmt *stmt)
{
    Compiler *compiler = checker->compiler;
    Type *unknown = type_of(compiler, TYPE_EXCEPTION, type_tuple(compiler, &(TypeList){0}));
    Decl *variable = stmt->decls.at[0], *outer = checker->exception;
    Scope scope = scope_open(checker, &(DeclList){0});
    variable->type = unknown;
    variable->may_own = true;
    scope_add_variable(checker, variable);
    checker->exception = variable;
    VEC_EACH (arm, &stmt->statements) {
        Type *shown = NULL;
        VEC_EACH (label, &(*arm)->labels) {
            *label = check_handler_label(checker, *label, unknown);
            shown =
                !shown || type_equal(compiler, shown, (*label)->type) ? (*label)->type : unknown;
        }
        variable->type = shown;
        check_block(checker, *arm);
    }
    variable->type = basic(checker, TYPE_STRING);
    checker->exception = outer;
    scope_close(checker, scope);
}

/* The guarded block of a handler lies outside what `break` can leave. */
static void check_breakable(Checker *checker, Stmt *stmt)
{
    if (stmt->kind == STMT_HANDLER) {
        checker->function->has_handlers = true;
        check_statement(checker, stmt->body);
    }
    for (const Enclosing *outer = checker->enclosing; outer && stmt->label; outer = outer->outer)
        if (outer->stmt->label == stmt->label)
            check_fail(checker, stmt->span, "the label %s is already in use", stmt->label->text);
    Enclosing enclosing = {stmt, checker->enclosing};
    checker->enclosing = &enclosing;
    if (stmt->kind == STMT_CASE)
        check_case(checker, stmt);
    else if (stmt->kind == STMT_PICK)
        check_pick(checker, stmt);
    else if (stmt->kind == STMT_ALT)
        check_alt(checker, stmt);
    else if (stmt->kind == STMT_HANDLER)
        check_handler(checker, stmt);
    else
        check_loop(checker, stmt);
    check_arm_labels(checker, stmt);
    checker->enclosing = enclosing.outer;
}

static void check_jump(Checker *checker, Stmt *stmt)
{
    bool is_break = stmt->kind == STMT_BREAK;
    for (const Enclosing *outer = checker->enclosing; outer; outer = outer->outer) {
        bool is_loop = outer->stmt->kind == STMT_FOR || outer->stmt->kind == STMT_DO;
        if ((is_break || is_loop) && (!stmt->label || stmt->label == outer->stmt->label)) {
            stmt->target = outer->stmt;
            return;
        }
    }
    check_fail(checker, stmt->span, "%s is not inside a %s%s%s", is_break ? "break" : "continue",
               is_break ? "loop, case, pick or alt" : "loop", stmt->label ? " labelled " : "",
               stmt->label ? stmt->label->text : "");
}

static void check_return(Checker *checker, Stmt *stmt)
{
    Type *result = checker->function->type->element;
    const char *name = checker->function->decl->name->text;
    if (result->kind == TYPE_NONE && stmt->expr) {
        stmt->expr = check_effect(checker, stmt->expr);
        if (stmt->expr->type->kind != TYPE_NONE && !is_failed(stmt->expr))
            check_fail(checker, stmt->expr->span, "%s returns no value", name);
    } else if (stmt->expr) {
        stmt->expr = check_typed(checker, stmt->expr, result, "the value returned");
    } else if (result->kind != TYPE_NONE) {
        check_fail(checker, stmt->span, "%s must return %s", name,
                   type_text(checker->compiler, result));
    }
}

static void check_spawn(Checker *checker, Stmt *stmt)
{
    Expr *call = stmt->expr = check_any(checker, stmt->expr);
    if (!is_failed(call) && (call->kind != EXPR_CALL || call->type->kind != TYPE_NONE))
        check_fail(checker, call->span, "spawn needs a call of a function that returns no value");
}

static void check_raise(Checker *checker, Stmt *stmt)
{
    if (!stmt->expr) {
        stmt->expr = checker->exception
                         ? typed_variable(checker, checker->exception, stmt->span)
                         : check_fail(checker, stmt->span, "raise needs a value outside a handler");
        return;
    }
    Expr *raised = check_any(checker, stmt->expr);
    if (raised->kind == EXPR_EXCEPTION)
        raised = check_raised(checker, raised, &(ExprList){0}, raised->span);
    else if (raised->type->kind != TYPE_EXCEPTION)
        raised = require_type(checker, require_value(checker, raised), basic(checker, TYPE_STRING),
                              "what is raised, unless it is an exception,");
    stmt->expr = raised;
}

static void check_statement(Checker *checker, Stmt *stmt)
{
    compiler_enter(checker->compiler, stmt->span.start);
    switch (stmt->kind) {
    case STMT_EXPRESSION:
        stmt->expr = check_effect(checker, stmt->expr);
        break;
    case STMT_DECLARATION:
        check_declaration(checker, stmt);
        break;
    case STMT_BLOCK:
        check_block(checker, stmt);
        break;
    case STMT_IF:
        check_if(checker, stmt);
        break;
    case STMT_BREAK:
    case STMT_CONTINUE:
        check_jump(checker, stmt);
        break;
    case STMT_RETURN:
        check_return(checker, stmt);
        break;
    case STMT_SPAWN:
        check_spawn(checker, stmt);
        break;
    case STMT_RAISE:
        check_raise(checker, stmt);
        break;
    case STMT_EXIT:
        break;
    default:
        check_breakable(checker, stmt);
    }
    compiler_leave(checker->compiler);
}

static void add_argument(Checker *checker, Decl *argument, Type *type)
{
    argument->type = type;
    argument->progress = PROGRESS_DONE;
    scope_bind(checker, argument);
    APPEND(checker->compiler, &checker->function->arguments, argument);
}

/* The argument that holds a constraint's module has that constraint as its owner. */
static void add_hidden_arguments(Checker *checker, const Decl *parameter)
{
    VEC_EACH (constraint, &parameter->members->all) {
        Decl *module = decl_new(checker->compiler, DECL_LOCAL, NULL, parameter->span);
        module->owner = *constraint;
        add_argument(checker, module, basic(checker, TYPE_NIL));
        add_argument(checker, decl_new(checker->compiler, DECL_LOCAL, NULL, parameter->span),
                     basic(checker, TYPE_INT));
    }
}

void check_function_body(Checker *checker, Function *function)
{
    checker->function = function;
    Scope scope = scope_open(checker, &function->body->decls);
    DeclList parameters = type_parameters_of(checker, function->type, function->decl);
    for (size_t i = parameters.count; i-- > 0;) {
        const Decl *outer = parameters.at[i]->name->binding;
        if (!outer || outer->depth != checker->depth)
            scope_bind(checker, parameters.at[i]);
    }
    VEC_EACH (field, &function->type->fields)
        add_argument(checker, field->decl, field->type);
    VEC_EACH (parameter, &parameters)
        add_hidden_arguments(checker, *parameter);
    check_statements(checker, &function->body->statements);
    scope_close(checker, scope);
    checker->function = NULL;
}
