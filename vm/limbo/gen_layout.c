/* Where the pointers are in values and frames, and the module's type descriptors. */
#include "limbo/gen.h"

enum { BYTES_PER_MAP_BYTE = 8 * WORD_BYTES, RESOURCE_SEARCH_LIMIT = 48 };

uint8_t *map_for_size(Generator *g, uint32_t size)
{
    return ALLOCATE_ARRAY(g->compiler, uint8_t, size / BYTES_PER_MAP_BYTE + 1);
}

void map_add_pointers(uint8_t *map, const Layout *layout, uint32_t offset)
{
    for (uint32_t at = 0; at < layout->descriptor.map_bytes * BYTES_PER_MAP_BYTE;
         at += WORD_BYTES) {
        if (at >= layout->descriptor.size)
            break;
        if (type_has_pointer_at(&layout->descriptor, at))
            map[(offset + at) / BYTES_PER_MAP_BYTE] |= 0x80 >> (offset + at) / WORD_BYTES % 8;
    }
}

TypeDescriptor descriptor_of_map(const uint8_t *map, uint32_t size)
{
    uint32_t length = size / BYTES_PER_MAP_BYTE + 1;
    while (length > 0 && map[length - 1] == 0)
        length--;
    return (TypeDescriptor){size, length, map};
}

static const Name *map_name(Generator *g, TypeDescriptor descriptor)
{
    return name_intern(g->compiler, (const char *)descriptor.map, descriptor.map_bytes);
}

static Layout *new_layout(Generator *g, Type *type)
{
    uint8_t *map = map_for_size(g, type->size);
    uint32_t pointer_count = type_is_pointer(type);
    map[0] = pointer_count ? 0x80 : 0;
    if (type_is_aggregate(type)) {
        VEC_EACH (field, &type->fields) {
            const Layout *part = layout_of(g, field->type);
            map_add_pointers(map, part, field->offset);
            pointer_count += part->pointer_count;
        }
    }
    TypeDescriptor descriptor = descriptor_of_map(map, type->size);
    const Name *name = map_name(g, descriptor);
    uintptr_t shape = (uintptr_t)type->size << 4 | type->alignment;
    Layout *layout = pair_get(&g->layouts, name, shape);
    if (!layout) {
        layout = ALLOCATE(g->compiler, Layout);
        *layout = (Layout){descriptor, type->alignment, .pointer_count = pointer_count};
        pair_put(g->compiler, &g->layouts, name, shape, layout);
    }
    return layout;
}

Layout *layout_of(Generator *g, Type *type)
{
    Layout *layout = pair_get(&g->layouts, type, 0);
    if (!layout) {
        compiler_enter(g->compiler, g->compiler->here);
        layout = new_layout(g, type_laid_out(g->compiler, type));
        compiler_leave(g->compiler);
        pair_put(g->compiler, &g->layouts, type, 0, layout);
    }
    return layout;
}

int32_t descriptor_number(Generator *g, TypeDescriptor descriptor)
{
    const Name *name = map_name(g, descriptor);
    int32_t *number = pair_get(&g->descriptor_numbers, name, descriptor.size);
    if (number)
        return *number;
    if (g->descriptors.count > INT16_MAX)
        compiler_fatal(g->compiler, g->compiler->here,
                       "the module has more than %d shapes of frame and value", INT16_MAX);
    number = ALLOCATE(g->compiler, int32_t);
    *number = (int32_t)g->descriptors.count;
    APPEND(g->compiler, &g->descriptors, descriptor);
    pair_put(g->compiler, &g->descriptor_numbers, name, descriptor.size, number);
    return *number;
}

ValuePlace descriptor_place(Generator *g, Type *type)
{
    return immediate(descriptor_number(g, layout_of(g, type)->descriptor));
}

int32_t frame_descriptor(Generator *g, const SlotList *slots, uint32_t size)
{
    /* Each of many handlers in a large frame would otherwise build and compare a large map. */
    Buffer *key = &g->compiler->text;
    buffer_clear(key);
    VEC_EACH (slot, slots) {
        uintptr_t entry[] = {(uintptr_t)(*slot)->layout, (uintptr_t)(*slot)->offset};
        buffer_add(key, entry, (*slot)->layout->pointer_count ? sizeof entry : 0);
    }
    const Name *name = name_intern(g->compiler, buffer_text(key), key->length);
    int32_t *number = pair_get(&g->frame_numbers, name, size);
    if (number)
        return *number;

    uint8_t *map = map_for_size(g, size);
    VEC_EACH (slot, slots)
        map_add_pointers(map, (*slot)->layout, (uint32_t)(*slot)->offset);
    number = ALLOCATE(g->compiler, int32_t);
    *number = descriptor_number(g, descriptor_of_map(map, size));
    pair_put(g->compiler, &g->frame_numbers, name, size, number);
    return *number;
}

uint32_t argument_offset(Generator *g, Type *type, uint32_t *end, CodeSpan span)
{
    uint32_t offset = round_up(*end, type_laid_out(g->compiler, type)->alignment);
    *end = offset + type->size;
    if (*end > FRAME_ARGUMENTS + LIMIT_ARGUMENT_BYTES)
        compiler_fatal(g->compiler, span.start, "the arguments take more than %d bytes",
                       LIMIT_ARGUMENT_BYTES);
    return offset;
}

/* Another module's adt may stand for a file or the like, and so may one that is shaped as an FD. */
static bool may_be_finalised(Generator *g, Type *adt)
{
    const Decl *module = adt->decl->owner;
    const FieldList *fields = type_fields(g->compiler, adt);
    return (module && !module->is_implemented) ||
           (fields->count == 1 && strcmp(fields->at[0].decl->name->text, "fd") == 0);
}

static void add_unseen(Generator *g, TypeList *seen, Type *type)
{
    if (type_is_number(type) || type->kind == TYPE_STRING)
        return;
    for (size_t i = 0; i < seen->count && i <= RESOURCE_SEARCH_LIMIT; i++)
        if (seen->at[i] == type)
            return;
    APPEND(g->compiler, seen, type);
}

/* Whether anything but plain memory can be reached from the type. If in doubt, it can. */
static bool reaches_resource(Generator *g, Type *root)
{
    TypeList *seen = &g->seen;
    seen->count = 0;
    add_unseen(g, seen, root);
    for (size_t i = 0; i < seen->count; i++) {
        Type *type = seen->at[i];
        bool is_memory =
            type_is_aggregate(type) || (type->kind >= TYPE_REF && type->kind <= TYPE_LIST);
        if (!is_memory || seen->count > RESOURCE_SEARCH_LIMIT ||
            (type->kind == TYPE_ADT && may_be_finalised(g, type)))
            return true;
        if (type->element)
            add_unseen(g, seen, type->element);
        const FieldList *fields = type_fields(g->compiler, type);
        VEC_EACH (field, fields)
            add_unseen(g, seen, field->type);
        if (type->kind == TYPE_ADT)
            VEC_EACH (tag, &type->decl->members->tags)
                add_unseen(g, seen, type_variant(g->compiler, type, (*tag)->target));
    }
    return false;
}

/* A string grows in place only while it has one reference, so a stale one would cost copies. */
static bool holds_string(const Type *type)
{
    if (type_is_aggregate(type) && type->has_pointers)
        VEC_EACH (field, &type->fields)
            if (holds_string(field->type))
                return true;
    return type->kind == TYPE_STRING;
}

bool type_needs_prompt_release(Generator *g, Type *type)
{
    if (layout_of(g, type)->pointer_count == 0)
        return false;
    bool *known = pair_get(&g->resources, type, 0);
    if (!known) {
        known = ALLOCATE(g->compiler, bool);
        *known = holds_string(type) || reaches_resource(g, type);
        pair_put(g->compiler, &g->resources, type, 0, known);
    }
    return *known;
}
