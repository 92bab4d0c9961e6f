/* Making types, and laying them out. */
#include "limbo/type.h"

#include <math.h>

void types_begin(Compiler *compiler)
{
    compiler->types = ALLOCATE(compiler, Types);
    for (TypeKind kind = TYPE_ERROR; kind <= TYPE_NIL; kind++)
        *type_basic(compiler, kind) = (Type){.kind = kind, .has_nil = kind == TYPE_NIL};
}

static Type *new_type(Compiler *compiler, TypeKind kind)
{
    Type *type = ALLOCATE(compiler, Type);
    type->kind = kind;
    return type;
}

static void add_part(Compiler *compiler, Type *whole, const Type *part)
{
    if (part->depth >= LIMIT_NESTING)
        compiler_fatal(compiler, compiler->here, "a type is nested more than %d levels deep",
                       LIMIT_NESTING);
    if (whole->depth <= part->depth)
        whole->depth = part->depth + 1;
    whole->has_nil |= part->has_nil;
    whole->has_parameters |= part->has_parameters;
}

/*
 * The place that remembers the type made of `parts`. The keys form a tree: each step leads from a
 * place, by one more part, to another.
 */
static Type **place_for(Compiler *compiler, const void *root, Type *const *parts, size_t count)
{
    PairMap *derived = &compiler->types->derived;
    Type **place = NULL;
    for (size_t i = 0; i <= count; i++, root = place) {
        uintptr_t step = i < count ? (uintptr_t)parts[i] : 0;
        place = pair_get(derived, root, step);
        if (!place)
            pair_put(compiler, derived, root, step, place = ALLOCATE(compiler, Type *));
    }
    return place;
}

Type *type_of(Compiler *compiler, TypeKind kind, Type *element)
{
    if (element->kind == TYPE_ERROR)
        return element;
    Type *type = pair_get(&compiler->types->derived, element, kind);
    if (type)
        return type;
    type = new_type(compiler, kind);
    type->element = element;
    add_part(compiler, type, element);
    pair_put(compiler, &compiler->types->derived, element, kind, type);
    return type;
}

static void set_fields(Compiler *compiler, Type *type, const TypeList *items)
{
    type->has_fields = true;
    type->fields.at = ALLOCATE_ARRAY(compiler, Field, items->count);
    VEC_EACH (item, items) {
        type->fields.at[type->fields.count++].type = *item;
        add_part(compiler, type, *item);
    }
}

Type *type_tuple(Compiler *compiler, const TypeList *items)
{
    Type **place = place_for(compiler, compiler, items->at, items->count);
    if (!*place) {
        *place = new_type(compiler, TYPE_TUPLE);
        set_fields(compiler, *place, items);
    }
    return *place;
}

Type *type_link(Compiler *compiler)
{
    Type *parts[] = {type_basic(compiler, TYPE_NIL), type_basic(compiler, TYPE_INT)};
    return type_tuple(compiler, &(TypeList){parts, 2, 2});
}

Type *type_fixed(Compiler *compiler, double scale)
{
    Type *type = new_type(compiler, TYPE_FIXED);
    type->scale = scale;
    return type;
}

Type *type_function(Compiler *compiler, const Prototype *prototype, const TypeList *parameters,
                    Type *result)
{
    Type *type = new_type(compiler, TYPE_FUNCTION);
    type->prototype = prototype;
    type->element = result;
    add_part(compiler, type, result);
    set_fields(compiler, type, parameters);
    for (size_t i = 0; i < parameters->count; i++)
        type->fields.at[i].decl = prototype->parameters.at[i];
    return type;
}

Type *type_instance(Compiler *compiler, Decl *adt, Type **arguments)
{
    size_t count = adt->members->type_parameters.count;
    Type **place = place_for(compiler, adt, arguments, count);
    if (!*place) {
        *place = new_type(compiler, TYPE_ADT);
        (*place)->decl = adt;
        (*place)->arguments = arguments;
        for (size_t i = 0; i < count; i++)
            add_part(compiler, *place, arguments[i]);
    }
    return *place;
}

Type *type_declared(Compiler *compiler, Decl *decl)
{
    if (decl->type)
        return decl->type;
    const DeclList *parameters = &decl->members->type_parameters;
    if (parameters->count > 0) {
        Type **arguments = ALLOCATE_ARRAY(compiler, Type *, parameters->count);
        for (size_t i = 0; i < parameters->count; i++)
            arguments[i] = type_declared(compiler, parameters->at[i]);
        return decl->type = type_instance(compiler, decl, arguments);
    }
    decl->type = new_type(compiler, decl->kind == DECL_ADT      ? TYPE_ADT
                                    : decl->kind == DECL_MODULE ? TYPE_MODULE
                                                                : TYPE_PARAMETER);
    decl->type->decl = decl;
    decl->type->has_parameters = decl->kind == DECL_TYPE_PARAMETER;
    return decl->type;
}

Type *type_variant(Compiler *compiler, Type *adt, Decl *variant)
{
    Type **place = place_for(compiler, variant, &adt, 1);
    if (!*place) {
        *place = new_type(compiler, TYPE_VARIANT);
        (*place)->decl = variant;
        (*place)->element = adt;
        add_part(compiler, *place, adt);
    }
    return *place;
}

Bindings type_bindings(const Type *adt)
{
    if (adt->kind == TYPE_VARIANT)
        adt = adt->element;
    return (Bindings){adt->decl->members->type_parameters, adt->arguments};
}

static TypeList substitute_fields(Compiler *compiler, const Type *type, const Bindings *bindings)
{
    TypeList items = {0};
    VEC_EACH (field, &type->fields)
        APPEND(compiler, &items, type_substitute(compiler, field->type, bindings));
    return items;
}

static Type *substitute_parts(Compiler *compiler, Type *type, const Bindings *bindings)
{
    TypeList items = {0};
    switch (type->kind) {
    case TYPE_PARAMETER:
        for (size_t i = 0; i < bindings->parameters.count; i++)
            if (bindings->parameters.at[i] == type->decl && bindings->values[i])
                return bindings->values[i];
        return type;
    case TYPE_ADT:
        for (size_t i = 0; i < type->decl->members->type_parameters.count; i++)
            APPEND(compiler, &items, type_substitute(compiler, type->arguments[i], bindings));
        return type_instance(compiler, type->decl, items.at);
    case TYPE_VARIANT:
        return type_variant(compiler, type_substitute(compiler, type->element, bindings),
                            type->decl);
    case TYPE_TUPLE:
        items = substitute_fields(compiler, type, bindings);
        return type_tuple(compiler, &items);
    case TYPE_FUNCTION:
        items = substitute_fields(compiler, type, bindings);
        return type_function(compiler, type->prototype, &items,
                             type_substitute(compiler, type->element, bindings));
    default:
        return type_of(compiler, type->kind, type_substitute(compiler, type->element, bindings));
    }
}

Type *type_substitute(Compiler *compiler, Type *type, const Bindings *bindings)
{
    if (!type->has_parameters || bindings->parameters.count == 0)
        return type;
    compiler_enter(compiler, compiler->here);
    type = substitute_parts(compiler, type, bindings);
    compiler_leave(compiler);
    return type;
}

const FieldList *type_fields(Compiler *compiler, Type *type)
{
    if (type->has_fields || (type->kind != TYPE_ADT && type->kind != TYPE_VARIANT))
        return &type->fields;
    type->has_fields = true;
    if (type->kind == TYPE_VARIANT) {
        const FieldList *common = type_fields(compiler, type->element);
        VEC_EACH (field, common)
            APPEND(compiler, &type->fields, *field);
    }
    Bindings bindings = type_bindings(type);
    VEC_EACH (item, &type->decl->members->all) {
        Decl *member = *item;
        if (member->kind != DECL_FIELD)
            continue;
        if (!member->type)
            compiler_fatal(compiler, compiler->here, "%s is used before its fields are known",
                           type->decl->name->text);
        member->index = (uint32_t)type->fields.count;
        APPEND(compiler, &type->fields,
               (Field){type_substitute(compiler, member->type, &bindings), member, 0});
    }
    return &type->fields;
}

static void lay_out_fields(Compiler *compiler, Type *type)
{
    TextPosition at = type->decl ? type->decl->span.start : compiler->here;
    compiler_enter(compiler, at);
    uint32_t size = type_is_tagged(type) ? WORD_BYTES : 0;
    type->alignment = size ? size : 1;
    type_fields(compiler, type);
    VEC_EACH (field, &type->fields) {
        const Type *part = type_laid_out(compiler, field->type);
        field->offset = round_up(size, part->alignment);
        size = field->offset + part->size;
        if (size > LIMIT_TYPE_BYTES)
            compiler_fatal(compiler, at, "a value of this type is larger than %d bytes",
                           LIMIT_TYPE_BYTES);
        if (type->alignment < part->alignment)
            type->alignment = part->alignment;
        type->has_pointers |= part->has_pointers;
    }
    type->size = round_up(size, type->alignment);
    compiler_leave(compiler);
}

Type *type_laid_out(Compiler *compiler, Type *type)
{
    if (type->layout == PROGRESS_DONE)
        return type;
    if (type->layout == PROGRESS_STARTED)
        compiler_fatal(compiler, type->decl ? type->decl->span.start : compiler->here,
                       "%s contains itself; it needs a ref", type_text(compiler, type));
    type->layout = PROGRESS_STARTED;
    if (type_is_aggregate(type)) {
        lay_out_fields(compiler, type);
    } else {
        bool is_long = type->kind == TYPE_BIG || type->kind == TYPE_REAL;
        type->size = type->alignment = is_long                   ? LONG_BYTES
                                       : type->kind == TYPE_BYTE ? 1
                                                                 : WORD_BYTES;
        type->has_pointers = type_is_pointer(type);
    }
    type->layout = PROGRESS_DONE;
    return type;
}

bool fixed_shift(double factor, int *shift)
{
    bool is_power = frexp(factor, shift) == 0.5;
    --*shift;
    return is_power && abs(*shift) < 32;
}

double type_scale(const Type *type)
{
    return type->kind == TYPE_FIXED ? type->scale : 1.0;
}
