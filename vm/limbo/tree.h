/*
 * A program as a tree. The parser builds it. The checker resolves its declarations, and replaces
 * each expression of a statement with a new one that has a type and no names left to look up.
 */
#pragma once

#include "limbo/lex.h"

typedef struct Type Type;
typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Function Function;
typedef struct FunctionCode FunctionCode;
typedef struct FrameSlot FrameSlot;

typedef VEC(Expr *) ExprList;
typedef VEC(Stmt *) StmtList;
typedef VEC(Decl *) DeclList;

typedef enum ExprKind {
    /* Only from the parser, which writes types as expressions too. */
    EXPR_NAME,          /* name */
    EXPR_DOT,           /* left.name */
    EXPR_ARROW,         /* left->right */
    EXPR_BASIC_TYPE,    /* op */
    EXPR_CONTAINER,     /* op of left: an array, list or chan type */
    EXPR_FIXED_TYPE,    /* fixed(left, right) */
    EXPR_FUNCTION_TYPE, /* prototype */
    EXPR_INSTANCE,      /* left[items]: an instance of a polymorphic adt, or an index */

    /* From both. */
    EXPR_ERROR,
    EXPR_NIL,
    EXPR_INTEGER, /* integer: an int, big, byte or fixed-point constant */
    EXPR_REAL,    /* real */
    EXPR_STRING,  /* text */
    EXPR_UNARY,   /* op left */
    EXPR_BINARY,  /* left op right */
    EXPR_ASSIGN,  /* left op right, where op is "=", ":=" or the operator of an update */
    EXPR_POSTFIX, /* left op; once checked, op is "+" or "-" and right is 1 */
    EXPR_SEND,    /* left <-= right */
    EXPR_CALL,    /* left(items) */
    EXPR_SLICE,   /* left[items[0]:items[1]]; either may be NULL */
    EXPR_TUPLE,   /* (items); once checked also an adt, with its tag in left if it has one */
    EXPR_LIST,    /* items :: right */
    EXPR_ARRAY,   /* array[left] of right, or of {items} */
    EXPR_ELEMENT, /* items => left, in an array's initialiser */
    EXPR_RANGE,   /* left to right */
    EXPR_DEFAULT, /* the label "*" */
    EXPR_CHANNEL, /* chan[left] of right */
    EXPR_CAST,    /* left converted to the type right */
    EXPR_LOAD,    /* load right left */

    /* Only from the checker. */
    EXPR_VARIABLE,    /* decl */
    EXPR_FIELD,       /* field number `integer` of left, or of what left refers to */
    EXPR_INDEX,       /* element right of the array left */
    EXPR_CHARACTER,   /* character right of the string left */
    EXPR_MODULE_DATA, /* the data member decl of the module left */
    EXPR_PAYLOAD,     /* the values of the exception left */
    EXPR_RETYPE,      /* left, as another type with the same representation */
    EXPR_FUNCTION,    /* decl, of the module left (NULL for this one), selected from right */
    EXPR_LINK,        /* the function of the module left that has the index right */
    EXPR_LINK_INDEX,  /* the index of the function decl among those of the module left */
    EXPR_SELF,        /* the running module */
    EXPR_TYPE,        /* a type's name, reached through the module left if any; decl if a tag */
    EXPR_EXCEPTION,   /* the name of the exception decl */
} ExprKind;

/* What evaluating an expression may do besides giving a value or raising an exception. */
typedef enum Effect {
    EFFECT_WRITE = 1 << 0, /* assigns */
    EFFECT_DROP = 1 << 1,  /* assigns to a pointer, and so may free something */
    EFFECT_WAIT = 1 << 2,  /* lets other threads run */
    EFFECT_CALL = 1 << 3,
} Effect;

typedef struct Text {
    const char *bytes;
    size_t length;
} Text;

/* fn[type_parameters](parameters): result raises (raises) */
typedef struct Prototype {
    DeclList type_parameters, parameters;
    Expr *result;
    ExprList raises;
    bool variadic;
} Prototype;

struct Expr {
    ExprKind kind : 8;
    TokenKind op : 8;
    uint8_t effects;
    CodeSpan span;
    Type *type;
    Expr *left, *right;
    union {
        ExprList items;
        Name *name;
        Decl *decl;
        Prototype *prototype;
        int64_t integer;
        double real;
        Text text;
    };
};

typedef enum DeclKind {
    DECL_GLOBAL, /* also a module's data member */
    DECL_LOCAL,  /* also a parameter */
    DECL_FIELD,
    DECL_FUNCTION,
    DECL_CONSTANT,
    DECL_EXCEPTION,
    DECL_IMPORT,
    DECL_ALIAS, /* name: type ... */
    DECL_ADT,
    DECL_MODULE,
    DECL_TYPE_PARAMETER, /* its members are the functions that it must have */
    DECL_TAG,
    DECL_VARIANT, /* the fields that follow "=>" in a pick adt; it has its first tag's name */
    DECL_SCOPE,   /* owns the type parameters of a function type */
} DeclKind;

typedef enum Progress { PROGRESS_NONE, PROGRESS_STARTED, PROGRESS_DONE } Progress;

/* What an adt, a module or the like contains. */
typedef struct Members {
    DeclList all, type_parameters, tags;
} Members;

struct Decl {
    DeclKind kind : 8;
    Progress progress : 8; /* towards knowing its type and value */
    bool is_self : 1, is_cyclic : 1, follows_pick : 1, is_implemented : 1;
    bool is_used : 1;        /* an adt that is named other than by a member of an adt or a module */
    bool is_conditional : 1; /* a local whose declaration may be skipped within its scope... */
    bool may_be_unset : 1;   /* ...at the point that is being checked... */
    bool starts_zero : 1;    /* ...and that is used at such a point */
    bool may_own : 1;        /* a local that may hold the only reference to something */
    uint16_t depth;          /* of the scope that binds it */
    uint32_t index;          /* a field's or a tag's number, or a constant's iota */
    Name *name;              /* NULL for a parameter called nil */
    CodeSpan span;
    Decl *owner;
    Expr *syntax; /* its type; a constant's value; an import's module; a global's ":=" */
    Type *type;
    Expr *value; /* of a constant or a global; an import's module; an exception's full name */
    /* What an import stands for; a tag's variant; the tuple of which a local is field `index`. */
    Decl *target;
    Decl *shadowed;
    Members *members;
    union {
        FrameSlot *slot;     /* of a variable */
        Function *function;  /* of a function that is defined here */
        Expr *imported_from; /* the module that an adt's functions are called in, just now */
    };
};

typedef enum StmtKind {
    STMT_EXPRESSION,  /* expr, or nothing if it is NULL */
    STMT_DECLARATION, /* decls; variables take the value expr if there is one */
    STMT_BLOCK,       /* statements */
    STMT_IF,          /* if (expr) body else otherwise */
    STMT_FOR,         /* for (start; expr; step) body, and while */
    STMT_DO,          /* do body while (expr) */
    STMT_CASE,        /* case expr { statements }, which are arms, as in the next three */
    STMT_PICK,        /* pick decls[0] := expr { statements } */
    STMT_ALT,         /* alt { statements } */
    STMT_HANDLER,     /* body exception decls[0] { statements } */
    STMT_ARM,         /* labels => statements */
    STMT_BREAK,       /* label; once checked, target */
    STMT_CONTINUE,
    STMT_RETURN, /* expr, which may be NULL */
    STMT_SPAWN,  /* expr */
    STMT_RAISE,  /* expr, which the checker supplies if it is NULL */
    STMT_EXIT,
} StmtKind;

struct Stmt {
    StmtKind kind;
    CodeSpan span; /* of a compound statement: its head; of a block: its closing brace */
    Name *label;
    Expr *expr;
    Stmt *body;
    StmtList statements;
    DeclList decls; /* of a block or an arm, once checked: the variables of its scope */
    union {
        struct {
            Expr *start, *step;
        };
        Stmt *otherwise, *target;
        ExprList labels;
    };
};

struct Function {
    Decl *decl;
    Name *adt_name; /* or NULL */
    DeclList adt_parameters;
    Prototype *prototype;
    Stmt *body;

    /* From the checker. */
    Type *type;
    DeclList arguments; /* the parameters, then a module and an index for each constraint */
    DeclList locals;
    bool has_handlers;

    FunctionCode *code; /* from the generator */
};

typedef struct Program {
    DeclList implemented;  /* as named after `implement`; once checked, the modules themselves */
    StmtList declarations; /* and assignments to globals */
    VEC(Function *) functions;
} Program;

Expr *expr_new(Compiler *compiler, ExprKind kind, CodeSpan span);
Decl *decl_new(Compiler *compiler, DeclKind kind, Name *name, CodeSpan span);
/* The member or type parameter of that name, or NULL. */
Decl *decl_member(const Compiler *compiler, const Decl *owner, const Name *name);
void decl_add_member(Compiler *compiler, Decl *owner, Decl *member);
/* The module whose declaration holds this one, or NULL. */
Decl *decl_module(const Decl *decl);
/* A function's name as it is exported: "step", or "Sample.add" in an adt. */
Name *decl_link_name(Compiler *compiler, const Decl *function);

/* A number, a string or nil. */
bool expr_is_literal(const Expr *expr);
/* Whether a checked expression only copies a value that something else holds. */
bool expr_is_copy(const Expr *expr);
/* Orders two integer or two string literals, as strcmp does. */
int expr_compare(const Expr *a, const Expr *b);
/* The first send or receive in a checked expression, or NULL. */
Expr *expr_communication(Expr *expr);
/* Whether a checked expression, which may be NULL, names the variable. */
bool expr_mentions(const Expr *expr, const Decl *variable);

/* The values from low to high, both literals, select the arm or element number `arm`. */
typedef struct LabelRange {
    const Expr *low, *high;
    size_t arm;
} LabelRange;

typedef VEC(LabelRange) LabelRanges;

/* Adds checked labels to `ranges`. Returns whether "*" is among them. */
bool labels_collect(Compiler *compiler, const ExprList *labels, size_t arm, LabelRanges *ranges);
void labels_sort(LabelRanges *ranges);
