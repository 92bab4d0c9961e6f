/* Types: making them, laying them out, comparing them, and the interfaces of modules. */
#pragma once

#include "limbo/tree.h"

enum { WORD_BYTES = 4, LONG_BYTES = 8 };

typedef enum TypeKind {
    TYPE_ERROR, /* agrees with every type, so that one mistake gives one message */
    TYPE_NONE,
    TYPE_BYTE,
    TYPE_INT,
    TYPE_BIG,
    TYPE_REAL,
    TYPE_STRING,
    TYPE_NIL,
    TYPE_REF,
    TYPE_ARRAY,
    TYPE_LIST,
    TYPE_CHAN,
    TYPE_MODULE,
    TYPE_PARAMETER,
    TYPE_EXCEPTION, /* the last of the pointers, which begin with TYPE_STRING */
    TYPE_FIXED,
    TYPE_TUPLE,
    TYPE_ADT,
    TYPE_VARIANT,
    TYPE_FUNCTION,
} TypeKind;

typedef struct Field {
    Type *type;
    Decl *decl;      /* NULL in a tuple */
    uint32_t offset; /* once the type has been laid out */
} Field;

typedef VEC(Field) FieldList;
typedef VEC(Type *) TypeList;
typedef struct Interface Interface;

struct Type {
    TypeKind kind : 8;
    Progress layout : 8;
    bool has_fields : 1; /* an adt's are worked out when first asked for */
    bool has_nil : 1, has_parameters : 1, has_pointers : 1;
    bool is_exposed : 1;
    uint16_t depth;
    uint32_t size, alignment;
    /* What it holds; a function's result; a variant's adt; an exception's values, as a tuple. */
    Type *element;
    Decl *decl;       /* of an adt, a variant, a module or a parameter */
    FieldList fields; /* a variant's begin with its adt's; a function's are its parameters */
    Type *class;      /* see type_class */
    union {
        Type **arguments; /* of an adt: one for each type parameter */
        const Prototype *prototype;
        Interface *interface;
        double scale;
    };
};

typedef struct TypePair {
    Type *first, *second;
} TypePair;

struct Types {
    Type basic[TYPE_NIL + 1];
    PairMap derived;     /* so that a type is made only once from the same parts */
    PairMap comparisons; /* pairs of types that are known, or for the moment assumed, to be equal */
    VEC(TypePair) assumptions;
    PairMap classes;
};

/* Values for type parameters; NULL where there is none yet. */
typedef struct Bindings {
    DeclList parameters;
    Type **values;
} Bindings;

void types_begin(Compiler *compiler);

static inline Type *type_basic(const Compiler *compiler, TypeKind kind)
{
    return &compiler->types->basic[kind];
}

static inline bool type_is_pointer(const Type *type)
{
    return type->kind >= TYPE_STRING && type->kind <= TYPE_EXCEPTION;
}

static inline bool type_is_integer(const Type *type)
{
    return type->kind >= TYPE_BYTE && type->kind <= TYPE_BIG;
}

static inline bool type_is_number(const Type *type)
{
    return type_is_integer(type) || type->kind == TYPE_REAL || type->kind == TYPE_FIXED;
}

static inline bool type_is_aggregate(const Type *type)
{
    return type->kind >= TYPE_TUPLE && type->kind <= TYPE_VARIANT;
}

/* A ref, an array, a list or a channel. */
static inline bool type_is_container(const Type *type)
{
    return type->kind >= TYPE_REF && type->kind <= TYPE_CHAN;
}

/* What a ref refers to; any other type itself. */
static inline Type *type_without_ref(Type *type)
{
    return type->kind == TYPE_REF ? type->element : type;
}

/* A variant's adt; any other type itself. */
static inline Type *type_without_tag(Type *type)
{
    return type->kind == TYPE_VARIANT ? type->element : type;
}

/* An adt with a pick, or one of its variants. */
static inline bool type_is_tagged(const Type *type)
{
    return type->kind == TYPE_VARIANT ||
           (type->kind == TYPE_ADT && type->decl->members->tags.count > 0);
}

/* A ref, array, list, chan or exception. */
Type *type_of(Compiler *compiler, TypeKind kind, Type *element);
Type *type_tuple(Compiler *compiler, const TypeList *items);
/* What a reference to a function holds: a module and an index. */
Type *type_link(Compiler *compiler);
Type *type_fixed(Compiler *compiler, double scale);
Type *type_function(Compiler *compiler, const Prototype *prototype, const TypeList *parameters,
                    Type *result);
/* Of an adt, a module or a type parameter. A polymorphic adt's arguments are its parameters. */
Type *type_declared(Compiler *compiler, Decl *decl);
Type *type_instance(Compiler *compiler, Decl *adt, Type **arguments);
Type *type_variant(Compiler *compiler, Type *adt, Decl *variant);

/* What the arguments of an adt, or of a variant's adt, bind. */
Bindings type_bindings(const Type *adt);
Type *type_substitute(Compiler *compiler, Type *type, const Bindings *bindings);
const FieldList *type_fields(Compiler *compiler, Type *type);
/* Works out its size, alignment and offsets, and returns it. */
Type *type_laid_out(Compiler *compiler, Type *type);
/* As it is written in Limbo, cut short if it is long. */
const char *type_text(Compiler *compiler, const Type *type);

/* Types are equal if they have the same structure, whatever they are called. */
bool type_equal(Compiler *compiler, Type *a, Type *b);
/* The same type for all that are equal. */
Type *type_class(Compiler *compiler, Type *type);
bool type_accepts(Compiler *compiler, Type *to, Type *from);
/* The narrowest type that accepts both, if there is one; else some other type. */
Type *type_join(Compiler *compiler, Type *a, Type *b);
/* Binds the parameters in `formal` to the parts of `actual` that stand in their places. */
void type_infer(Compiler *compiler, Type *formal, Type *actual, const Bindings *bindings);

/* Whether multiplying by `factor` is a shift that a fixed-point instruction can do, and by what. */
bool fixed_shift(double factor, int *shift);
/* The value of one unit of a fixed-point type or an int. */
double type_scale(const Type *type);

typedef struct LinkedMember {
    Decl *decl;
    Type *type;
    bool is_used;
    uint32_t index; /* in the import table */
} LinkedMember;

/* What a module type links by. */
struct Interface {
    VEC(LinkedMember) functions; /* its own and its adts', in order of name */
    PairMap by_decl;
    DeclList data;   /* in order of name; a member's `index` is its place here */
    Type *data_type; /* the same as a tuple */
    bool data_is_used;
    bool is_exposed; /* handles cross to other modules, so all must number the functions alike */
    bool is_numbered;
};

Interface *interface_of(Compiler *compiler, Type *module);
/* The one that records the uses of all equal module types. */
Interface *interface_shared(Compiler *compiler, Type *module);
/* The shared link for a function of this module type, or NULL if it has none. */
LinkedMember *interface_link(Compiler *compiler, Type *module, const Decl *function);
/* Notes that values of the type cross to another module. */
void type_expose(Compiler *compiler, Type *type);

/* The text that a signature is the digest of: of a function type, and of a module's data. */
const Name *signature_text(Compiler *compiler, Type *function);
const Name *signature_data_text(Compiler *compiler, const Interface *interface);
