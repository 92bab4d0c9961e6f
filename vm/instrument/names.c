#include "instrument/names.h"

#include "heap/array.h"

/* Symbols may be damaged, so nothing here trusts a type to end. */
enum { DEEPEST_FIELD = 64, DEEPEST_NAME = 8, LONGEST_NAME = 120 };

static bool is_array(const Vm *vm, Ptr object)
{
    return heap_type_of(&vm->heap, object) == TYPE_ARRAY;
}

static bool fits(const Vm *vm, Ptr object, const SymbolType *type)
{
    TypeId id = heap_type_of(&vm->heap, object);
    if (id == TYPE_STRING)
        return type->kind == SYMBOL_STRING;
    if (id == TYPE_ARRAY)
        return type->kind == SYMBOL_ARRAY;
    if (id == vm->channel_type)
        return type->kind == SYMBOL_CHANNEL;
    if (id == vm->instance_type)
        return type->kind == SYMBOL_MODULE;
    return type->kind == SYMBOL_REF || type->kind == SYMBOL_LIST;
}

static const SymbolType *tag_of(const Vm *vm, const SymbolType *type, Address value)
{
    if (type->kind != SYMBOL_PICK)
        return NULL;
    uint32_t tag = *HEAP_AT(&vm->heap, uint32_t, value);
    return tag < type->tag_count ? &type->tags[tag] : NULL;
}

/* Goes into the adts and tuples of a value, down to the pointer at `place`. */
static Typed descend(const Vm *vm, const SymbolType *type, Address value, Address place,
                     Buffer *path)
{
    Ptr object = *HEAP_AT(&vm->heap, Ptr, place);
    for (int depth = 0; type && depth < DEEPEST_FIELD; depth++) {
        if (type->kind != SYMBOL_ADT && type->kind != SYMBOL_PICK && type->kind != SYMBOL_TUPLE)
            return (Typed){object, value == place && fits(vm, object, type) ? type : NULL};
        const SymbolVariable *field = variable_at(type->fields, place - value);
        const SymbolType *tag = field ? NULL : tag_of(vm, type, value);
        if (tag)
            field = variable_at(tag->fields, place - value);
        if (!field)
            break;
        if (path)
            buffer_printf(path, ".%s", field->name);
        value += field->offset;
        type = field->type;
    }
    if (path && (!type || value != place))
        buffer_printf(path, ".@%u", place - value);
    return (Typed){object, NULL};
}

Typed names_follow_variable(const Vm *vm, const SymbolVariable *variable, Address base,
                            Address place, Buffer *path)
{
    if (path)
        buffer_add_text(path, variable->name);
    return descend(vm, variable->type, base + variable->offset, place, path);
}

static Typed follow_whole(const Vm *vm, Typed from, Address place, const char *step, Buffer *path)
{
    if (path)
        buffer_add_text(path, step);
    return (Typed){*HEAP_AT(&vm->heap, Ptr, place), from.type};
}

static Typed follow_element(const Vm *vm, Typed from, Address place, Buffer *path)
{
    const Array *array = array_at(&vm->heap, from.object);
    if (array->root != NIL)
        return follow_whole(vm, from, place, ".(whole array)", path);
    uint32_t index = (place - array->data) / array->element_size;
    if (path)
        buffer_printf(path, "[%u]", index);
    if (!from.type)
        return (Typed){*HEAP_AT(&vm->heap, Ptr, place), NULL};
    return descend(vm, from.type->element, array->data + index * array->element_size, place, path);
}

Typed names_follow(const Vm *vm, Typed from, Address place, Buffer *path)
{
    if (is_array(vm, from.object))
        return follow_element(vm, from, place, path);
    if (heap_type_of(&vm->heap, from.object) == vm->channel_type)
        return follow_whole(vm, from, place, ".(buffer)", path);
    if (!from.type || from.type->kind != SYMBOL_LIST)
        return descend(vm, from.type ? from.type->element : NULL, from.object, place, path);
    if (place == from.object + CELL_TAIL)
        return follow_whole(vm, from, place, ".tl", path);
    if (path)
        buffer_add_text(path, ".hd");
    return descend(vm, from.type->element, from.object + CELL_HEAD, place, path);
}

static bool is_slice(const Vm *vm, Ptr object)
{
    return is_array(vm, object) && array_at(&vm->heap, object)->root != NIL;
}

static const SymbolType *tag_behind(const Vm *vm, Typed typed)
{
    return typed.type->kind == SYMBOL_REF ? tag_of(vm, typed.type->element, typed.object) : NULL;
}

/* A type's address is even, which leaves its low bits to tell the cases apart. */
uint64_t names_type_key(const Vm *vm, Typed typed)
{
    uint64_t sort = is_slice(vm, typed.object) ? 2 : is_array(vm, typed.object) ? 4 : 0;
    if (!typed.type)
        return (uint64_t)heap_type_of(&vm->heap, typed.object) << 3 | sort | 1;
    const SymbolType *tag = tag_behind(vm, typed);
    return (uintptr_t)(tag ? tag : typed.type) | sort;
}

static const char *word_for(SymbolKind kind)
{
    static const char *const words[UINT8_MAX + 1] = {
        [SYMBOL_BIG] = "big",         [SYMBOL_BYTE] = "byte",        [SYMBOL_INT] = "int",
        [SYMBOL_REAL] = "real",       [SYMBOL_STRING] = "string",    [SYMBOL_FUNCTION] = "fn",
        [SYMBOL_ARRAY] = "array of ", [SYMBOL_CHANNEL] = "chan of ", [SYMBOL_LIST] = "list of ",
        [SYMBOL_REF] = "ref ",        [SYMBOL_POLYMORPHIC] = "T"};
    return words[(uint8_t)kind] ? words[(uint8_t)kind] : "?";
}

static void add_declared(const SymbolType *type, int depth, Buffer *name)
{
    if (depth == DEEPEST_NAME || name->length > LONGEST_NAME) {
        buffer_add_text(name, "...");
    } else if (type->kind == SYMBOL_TUPLE) {
        buffer_add_byte(name, '(');
        for (uint32_t i = 0; i < type->fields.count && name->length <= LONGEST_NAME; i++) {
            buffer_add_text(name, i > 0 ? ", " : "");
            add_declared(type->fields.at[i].type, depth + 1, name);
        }
        buffer_add_byte(name, ')');
    } else {
        buffer_add_text(name, type->name ? type->name : word_for(type->kind));
        if (type->element)
            add_declared(type->element, depth + 1, name);
    }
}

static void add_undeclared(const Vm *vm, TypeId id, Buffer *name)
{
    const char *word = id == TYPE_STRING         ? "string"
                       : id == TYPE_ARRAY        ? "array"
                       : id == vm->channel_type  ? "chan"
                       : id == vm->instance_type ? "module"
                       : id == vm->segment_type  ? "(stack)"
                                                 : NULL;
    if (word)
        buffer_add_text(name, word);
    else
        buffer_printf(name, "(object of %u bytes)", vm->heap.types[id].size);
}

void names_add_type(const Vm *vm, Typed typed, Buffer *name)
{
    const SymbolType *type = typed.type;
    if (is_slice(vm, typed.object))
        buffer_add_text(name, "slice of ");
    if (!type) {
        add_undeclared(vm, heap_type_of(&vm->heap, typed.object), name);
        return;
    }
    if (type->kind == SYMBOL_CHANNEL && is_array(vm, typed.object))
        buffer_add_text(name, "buffer of ");
    add_declared(type->kind == SYMBOL_REF ? type->element : type, 0, name);
    const SymbolType *tag = tag_behind(vm, typed);
    if (tag)
        buffer_printf(name, ".%s", tag->name);
}
