/* Comparing types: equality, assignment, and the inference of type arguments. */
#include "limbo/type.h"

static bool equal(Compiler *compiler, Type *a, Type *b);

static bool equal_fields(Compiler *compiler, Type *a, Type *b)
{
    const FieldList *left = type_fields(compiler, a), *right = type_fields(compiler, b);
    if (left->count != right->count)
        return false;
    for (size_t i = 0; i < left->count; i++) {
        const Decl *x = left->at[i].decl, *y = right->at[i].decl;
        if (x && (x->is_self != y->is_self || x->is_cyclic != y->is_cyclic ||
                  (a->kind != TYPE_FUNCTION && x->name != y->name)))
            return false;
        if (!equal(compiler, left->at[i].type, right->at[i].type))
            return false;
    }
    return true;
}

static bool equal_adts(Compiler *compiler, Type *a, Type *b)
{
    const Members *left = a->decl->members, *right = b->decl->members;
    if (left->type_parameters.count != right->type_parameters.count ||
        left->tags.count != right->tags.count)
        return false;
    for (size_t i = 0; i < left->type_parameters.count; i++)
        if (!equal(compiler, a->arguments[i], b->arguments[i]))
            return false;
    if (a->decl == b->decl)
        return true;
    for (size_t i = 0; i < left->tags.count; i++) {
        const Decl *x = left->tags.at[i], *y = right->tags.at[i];
        if (x->name != y->name || !equal(compiler, type_variant(compiler, a, x->target),
                                         type_variant(compiler, b, y->target)))
            return false;
    }
    return equal_fields(compiler, a, b);
}

static bool equal_modules(Compiler *compiler, Type *a, Type *b)
{
    const Interface *left = interface_of(compiler, a), *right = interface_of(compiler, b);
    if (left->functions.count != right->functions.count || left->data.count != right->data.count)
        return false;
    for (size_t i = 0; i < left->data.count; i++)
        if (left->data.at[i]->name != right->data.at[i]->name)
            return false;
    for (size_t i = 0; i < left->functions.count; i++) {
        const LinkedMember *x = &left->functions.at[i], *y = &right->functions.at[i];
        if (x->decl->name != y->decl->name || x->decl->owner->kind != y->decl->owner->kind ||
            !equal(compiler, x->type, y->type))
            return false;
    }
    return equal(compiler, left->data_type, right->data_type);
}

/* The constraints decide which hidden arguments a call passes. */
static bool equal_type_parameters(const DeclList *left, const DeclList *right)
{
    if (left->count != right->count)
        return false;
    for (size_t i = 0; i < left->count; i++) {
        const DeclList *x = &left->at[i]->members->all, *y = &right->at[i]->members->all;
        if (left->at[i]->name != right->at[i]->name || x->count != y->count)
            return false;
        for (size_t j = 0; j < x->count; j++)
            if (x->at[j]->name != y->at[j]->name)
                return false;
    }
    return true;
}

static bool equal_parts(Compiler *compiler, Type *a, Type *b)
{
    switch (a->kind) {
    case TYPE_FIXED:
        return a->scale == b->scale;
    case TYPE_PARAMETER:
        return a->decl->name == b->decl->name;
    case TYPE_MODULE:
        return equal_modules(compiler, a, b);
    case TYPE_ADT:
        return equal_adts(compiler, a, b);
    case TYPE_TUPLE:
        return equal_fields(compiler, a, b);
    case TYPE_FUNCTION:
        return a->prototype->variadic == b->prototype->variadic &&
               equal_type_parameters(&a->prototype->type_parameters,
                                     &b->prototype->type_parameters) &&
               equal_fields(compiler, a, b) && equal(compiler, a->element, b->element);
    case TYPE_VARIANT:
        return equal_fields(compiler, a, b) && equal(compiler, a->element, b->element);
    default:
        return equal(compiler, a->element, b->element);
    }
}

/* Types may be circular, so a pair is assumed equal while its parts are being compared. */
static bool equal(Compiler *compiler, Type *a, Type *b)
{
    if (a == b || a->kind == TYPE_ERROR || b->kind == TYPE_ERROR)
        return true;
    if (a->kind != b->kind)
        return false;
    Types *types = compiler->types;
    if (pair_get(&types->comparisons, a, (uintptr_t)b))
        return true;
    pair_put(compiler, &types->comparisons, a, (uintptr_t)b, a);
    APPEND(compiler, &types->assumptions, (TypePair){a, b});
    compiler_enter(compiler, compiler->here);
    bool result = equal_parts(compiler, a, b);
    compiler_leave(compiler);
    return result;
}

bool type_equal(Compiler *compiler, Type *a, Type *b)
{
    Types *types = compiler->types;
    types->assumptions.count = 0;
    if (equal(compiler, a, b))
        return true;
    VEC_EACH (pair, &types->assumptions)
        pair_put(compiler, &types->comparisons, pair->first, (uintptr_t)pair->second, NULL);
    return false;
}

/* Equal types have equal hashes. It looks only `depth` levels down, as types may be circular. */
static uint32_t hash_shape(Compiler *compiler, Type *type, unsigned depth)
{
    uint32_t hash = type->kind;
    if (depth == 0)
        return hash;
    if (type->kind == TYPE_MODULE) {
        const Interface *interface = interface_of(compiler, type);
        VEC_EACH (link, &interface->functions)
            hash = hash * 31 + link->decl->name->hash;
    } else if (type_is_aggregate(type)) {
        const FieldList *fields = type_fields(compiler, type);
        VEC_EACH (field, fields)
            hash = hash * 31 + (field->decl ? field->decl->name->hash : 0) +
                   hash_shape(compiler, field->type, depth - 1);
    } else if (type->element) {
        hash = hash * 31 + hash_shape(compiler, type->element, depth - 1);
    }
    return hash;
}

Type *type_class(Compiler *compiler, Type *type)
{
    if (type->class)
        return type->class;
    PairMap *classes = &compiler->types->classes;
    uint32_t hash = hash_shape(compiler, type, 2);
    TypeList *similar = pair_get(classes, compiler, hash);
    if (!similar)
        pair_put(compiler, classes, compiler, hash, similar = ALLOCATE(compiler, TypeList));
    VEC_EACH (other, similar)
        if (type_equal(compiler, type, *other))
            return type->class = *other;
    APPEND(compiler, similar, type);
    return type->class = type;
}

/* A tuple converts to and from an adt or a tuple with the same fields. */
static bool match_by_field(const Type *a, const Type *b)
{
    return type_is_aggregate(a) && type_is_aggregate(b) && !type_is_tagged(a) &&
           !type_is_tagged(b) && (a->kind == TYPE_TUPLE || b->kind == TYPE_TUPLE);
}

/* Inside an array or a channel, which can be written to, a variant does not pass for its adt. */
static bool accepts(Compiler *compiler, Type *to, Type *from, bool is_shared)
{
    if (to == from)
        return true;
    if (to->kind == TYPE_NIL || from->kind == TYPE_NIL) {
        const Type *other = to->kind == TYPE_NIL ? from : to;
        return type_is_pointer(other) || other->kind == TYPE_ERROR;
    }
    if (type_is_container(to) && to->kind == from->kind)
        return accepts(compiler, to->element, from->element,
                       is_shared || to->kind == TYPE_ARRAY || to->kind == TYPE_CHAN);
    if (to->kind == TYPE_ADT && from->kind == TYPE_VARIANT && !is_shared)
        return type_equal(compiler, to, from->element);
    if (!match_by_field(to, from))
        return type_equal(compiler, to, from);

    const FieldList *left = type_fields(compiler, to), *right = type_fields(compiler, from);
    bool result = left->count == right->count;
    compiler_enter(compiler, compiler->here);
    for (size_t i = 0; result && i < left->count; i++)
        result = accepts(compiler, left->at[i].type, right->at[i].type, is_shared);
    compiler_leave(compiler);
    return result;
}

bool type_accepts(Compiler *compiler, Type *to, Type *from)
{
    return accepts(compiler, to, from, false);
}

Type *type_join(Compiler *compiler, Type *a, Type *b)
{
    if (a->kind == TYPE_NIL)
        return b;
    if (a == b || b->kind == TYPE_NIL)
        return a;
    if (a->kind == TYPE_VARIANT)
        return type_equal(compiler, a, b) ? a : a->element;
    if (type_is_container(a) && a->kind == b->kind)
        return type_of(compiler, a->kind, type_join(compiler, a->element, b->element));
    if (a->kind != TYPE_TUPLE || !match_by_field(a, b) ||
        a->fields.count != type_fields(compiler, b)->count)
        return a;
    TypeList items = {0};
    compiler_enter(compiler, compiler->here);
    for (size_t i = 0; i < a->fields.count; i++)
        APPEND(compiler, &items, type_join(compiler, a->fields.at[i].type, b->fields.at[i].type));
    compiler_leave(compiler);
    return type_tuple(compiler, &items);
}

static void infer_parameter(Compiler *compiler, const Decl *parameter, Type *actual,
                            const Bindings *bindings)
{
    for (size_t i = 0; i < bindings->parameters.count; i++) {
        Type **value = &bindings->values[i];
        if (bindings->parameters.at[i] == parameter)
            *value = *value ? type_join(compiler, *value, actual) : actual;
    }
}

static void infer_parts(Compiler *compiler, Type *formal, Type *actual, const Bindings *bindings)
{
    if (formal->kind == TYPE_ADT && actual->kind == TYPE_VARIANT)
        actual = actual->element;
    if (formal->kind == TYPE_ADT && actual->kind == TYPE_ADT) {
        size_t count = formal->decl->members->type_parameters.count;
        for (size_t i = 0; i < count && i < actual->decl->members->type_parameters.count; i++)
            type_infer(compiler, formal->arguments[i], actual->arguments[i], bindings);
        return;
    }
    if (formal->kind != actual->kind && !match_by_field(formal, actual))
        return;
    if (formal->element)
        type_infer(compiler, formal->element, actual->element, bindings);
    const FieldList *left = type_fields(compiler, formal), *right = type_fields(compiler, actual);
    for (size_t i = 0; i < left->count && i < right->count; i++)
        type_infer(compiler, left->at[i].type, right->at[i].type, bindings);
}

void type_infer(Compiler *compiler, Type *formal, Type *actual, const Bindings *bindings)
{
    if (!formal->has_parameters || actual->kind == TYPE_NIL)
        return;
    compiler_enter(compiler, compiler->here);
    if (formal->kind == TYPE_PARAMETER)
        infer_parameter(compiler, formal->decl, actual, bindings);
    else
        infer_parts(compiler, formal, actual, bindings);
    compiler_leave(compiler);
}
