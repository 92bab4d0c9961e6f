/* The checker: finds what each name means, gives each expression its type, and folds constants. */
#pragma once

#include "limbo/type.h"

void check_program(Compiler *compiler, Program *program);

/* The rest is for the checker's own files. */

/* The statements that `break` can leave, innermost first. */
typedef struct Enclosing Enclosing;
struct Enclosing {
    Stmt *stmt;
    const Enclosing *outer;
};

/* A name's binding in an open scope, and what an import there has replaced. */
typedef struct Bound {
    Decl *decl;
    Decl *adt;
    Expr *imported_from;
} Bound;

typedef struct Checker {
    Compiler *compiler;
    Program *program;
    Decl *owner; /* the adt or module whose members are in scope, with its own owners' */
    Function *function;
    VEC(Bound) bound;
    uint16_t depth;       /* of scopes; 0 is global */
    DeclList *variables;  /* of the innermost scope */
    unsigned conditional; /* above 0 in what may be skipped although its scope is entered */
    unsigned must_fold;   /* above 0 where the language wants a constant */
    const Decl *constant; /* the one whose value is being checked, for iota */
    const Expr *guard;    /* a condition: what is checked next after it runs only if it holds */
    const Enclosing *enclosing;
    Decl *exception;  /* the variable of the innermost handler */
    PairMap assigned; /* assignments to globals that have been checked */
    Text joined;      /* the last string made by folding, which may grow in place */
    size_t joined_room, joined_bytes;
} Checker;

typedef struct Scope {
    size_t bound_count;
    DeclList *variables;
    unsigned conditional;
} Scope;

/* check_scope.c */
Scope scope_open(Checker *checker, DeclList *variables);
void scope_close(Checker *checker, Scope scope);
void scope_bind(Checker *checker, Decl *decl);
void scope_add_variable(Checker *checker, Decl *variable);
/* After the end of a branch, the conditional variables declared since its mark may be unset. */
size_t scope_branch_mark(const Checker *checker);
void scope_branch_end(Checker *checker, size_t mark);
/* Makes calls of the functions of an imported adt go to the import's module. */
void scope_import(Checker *checker, const Decl *import);
Decl *scope_find(const Checker *checker, const Name *name, bool wants_type);
/* These report a name that is not there. What they return has been resolved. */
Decl *scope_resolve(Checker *checker, const Expr *name, bool wants_type);
Decl *scope_member(Checker *checker, const Decl *owner, const Name *name, CodeSpan span);

/* check_decl.c */
/* Works out a declaration's type, and a constant's value, unless that has been done. */
void check_resolve(Checker *checker, Decl *decl);
/* Resolves, in these and their members, what is a matter of types alone, or else the rest. */
void check_resolve_all(Checker *checker, const DeclList *decls, bool values);
void check_resolve_members(Checker *checker, const Decl *owner);
void check_local_declaration(Checker *checker, Decl *decl);
/* Of a declaration of globals, or an assignment to them. */
void check_initial_values(Checker *checker, const Stmt *stmt);

/* check_type.c */
Type *check_type(Checker *checker, const Expr *syntax);
/* A type that a variable can have. */
Type *check_data_type(Checker *checker, const Expr *syntax);
Type *require_data_type(Checker *checker, Type *type, CodeSpan span);
Type *check_prototype(Checker *checker, const Prototype *prototype, CodeSpan span);
Type *check_instance(Checker *checker, Type *generic, const Expr *syntax);

/* check_expr.c */
Expr *check_fail(Checker *checker, CodeSpan span, const char *format, ...) PRINTF_LIKE(3, 4);
Expr *check_failed(Checker *checker, CodeSpan span);
Expr *typed_node(Checker *checker, ExprKind kind, Type *type, CodeSpan span, Expr *left,
                 Expr *right);
void typed_add_item(Checker *checker, Expr *expr, Expr *item);
Expr *typed_integer(Checker *checker, Type *type, int64_t value, CodeSpan span);
Expr *typed_string(Checker *checker, const Name *text, CodeSpan span);
/* May give a type, a function or an exception as well as a value. */
Expr *check_any(Checker *checker, const Expr *syntax);
Expr *require_value(Checker *checker, Expr *expr);
Expr *check_value(Checker *checker, const Expr *syntax);
/* `role` completes "... must be int". */
Expr *check_typed(Checker *checker, const Expr *syntax, Type *type, const char *role);
Expr *require_type(Checker *checker, Expr *expr, Type *type, const char *role);
Expr *check_int(Checker *checker, const Expr *syntax, const char *role);
Expr *check_constant(Checker *checker, const Expr *syntax, Type *type, const char *role);
Expr *check_cast(Checker *checker, Expr *value, Type *type, CodeSpan span);
/* Whether the operator applies to these two; reports if not. */
bool check_operands(Checker *checker, TokenKind op, const Expr *left, const Expr *right,
                    CodeSpan span);

static inline bool is_failed(const Expr *expr)
{
    return expr->type->kind == TYPE_ERROR;
}

static inline Type *basic(const Checker *checker, TypeKind kind)
{
    return type_basic(checker->compiler, kind);
}

/* check_name.c */
Expr *check_name(Checker *checker, const Expr *syntax);
Expr *check_dot(Checker *checker, const Expr *syntax);
Expr *check_arrow(Checker *checker, const Expr *syntax);
Expr *typed_variable(Checker *checker, Decl *variable, CodeSpan span);
Expr *typed_field(Checker *checker, Expr *whole, size_t index, CodeSpan span);
Expr *typed_member(Checker *checker, Expr *whole, Decl *member, CodeSpan span);
Expr *typed_decl(Checker *checker, Decl *decl, CodeSpan span);

/* check_assign.c */
Expr *check_assignment(Checker *checker, const Expr *syntax);
Expr *check_step(Checker *checker, const Expr *syntax);
Expr *typed_declaration(Checker *checker, Decl *variable, Expr *value, CodeSpan span);

/* check_aggregate.c */
Expr *check_tuple(Checker *checker, const Expr *syntax);
Expr *check_list(Checker *checker, const Expr *syntax);
Expr *check_array(Checker *checker, const Expr *syntax);
Expr *check_ref(Checker *checker, const Expr *syntax);
Expr *check_construction(Checker *checker, Expr *named, const ExprList *values, CodeSpan span);
Expr *check_raised(Checker *checker, const Expr *named, const ExprList *values, CodeSpan span);
Expr *check_label(Checker *checker, const Expr *syntax, Type *type);
/* Reports labels that overlap. Each item has labels of its own, as an arm or an element does. */
void check_distinct_labels(Checker *checker, LabelRanges *ranges);
void check_single_default(Checker *checker, const ExprList *labels, bool *seen);

/* check_call.c */
Expr *check_call(Checker *checker, const Expr *syntax);
Expr *check_function_reference(Checker *checker, Expr *function);
/* The function's own type parameters, and then its adt's. */
DeclList type_parameters_of(Checker *checker, const Type *type, const Decl *function);

/* check_format.c */
void check_format(Checker *checker, const Expr *text, Expr *const *arguments, size_t count);

/* check_stmt.c */
void check_function_body(Checker *checker, Function *function);

/* fold.c: each returns a constant, or the expression as it was. */
Expr *fold_unary(Checker *checker, Expr *expr);
Expr *fold_binary(Checker *checker, Expr *expr);
Expr *fold_cast(Checker *checker, Expr *expr);
