/* Each data item fits where it goes, and only strings and arrays go where pointers are. */
#include "module/verifier.h"

/* What offsets count from: the module's data, or an array from one element to its end. */
typedef struct Area {
    const TypeDescriptor *type;
    uint64_t size;
    const DataItem *last_array;
} Area;

typedef struct Walk {
    const Module *module;
    Area areas[VERIFY_MAX_DATA_DEPTH + 1];
    size_t depth;
} Walk;

static bool is_pointer(const Area *area, uint64_t offset)
{
    return type_has_pointer_at(area->type, (uint32_t)(offset % area->type->size));
}

/* Each of these returns what is wrong, or NULL. */
static const char *check_values(const Area *area, const DataItem *item, uint32_t size)
{
    uint64_t end = item->offset + (uint64_t)item->count * size;
    if (end > area->size)
        return "it does not fit";
    for (uint64_t at = item->offset; at < end; at += size == 1 ? 1 : 4)
        if (is_pointer(area, at))
            return "it puts a number where a pointer belongs";
    return size > 1 && item->offset % 4 ? "it is not aligned" : NULL;
}

static const char *check_pointer(const Area *area, const DataItem *item)
{
    if ((uint64_t)item->offset + 4 > area->size)
        return "it does not fit";
    return item->offset % 4 == 0 && is_pointer(area, item->offset)
               ? NULL
               : "it puts a pointer where a number belongs";
}

static const char *check_array(Walk *walk, const DataItem *item)
{
    if (!verify_is_type(walk->module, item->array.type))
        return "there is no such type";
    int64_t size = (int64_t)item->array.length * walk->module->types[item->array.type].size;
    if (item->array.length < 0 || size > INT32_MAX)
        return "the array's length is out of range";
    walk->areas[walk->depth].last_array = item;
    return check_pointer(&walk->areas[walk->depth], item);
}

static const char *enter(Walk *walk, const DataItem *item)
{
    const DataItem *array = walk->areas[walk->depth].last_array;
    if (!array || array->offset != item->offset)
        return "it does not follow its array";
    if (item->index < 0 || item->index > array->array.length)
        return "the index is out of range";
    _Static_assert(VERIFY_MAX_DATA_DEPTH == 64, "the message names the limit");
    if (walk->depth == VERIFY_MAX_DATA_DEPTH)
        return "arrays are nested too deeply: the limit is 64";
    const TypeDescriptor *type = &walk->module->types[array->array.type];
    uint64_t elements = (uint64_t)(array->array.length - item->index);
    walk->areas[++walk->depth] = (Area){type, elements * type->size, NULL};
    return NULL;
}

static const char *check_item(Walk *walk, const DataItem *item)
{
    Area *area = &walk->areas[walk->depth];
    switch (item->kind) {
    case DATA_BYTES:
        return check_values(area, item, 1);
    case DATA_WORDS:
        return check_values(area, item, 4);
    case DATA_REALS:
    case DATA_BIGS:
        return check_values(area, item, 8);
    case DATA_STRING:
        if (area->last_array && area->last_array->offset == item->offset)
            area->last_array = NULL;
        return check_pointer(area, item);
    case DATA_ARRAY:
        return check_array(walk, item);
    case DATA_ENTER:
        return enter(walk, item);
    case DATA_LEAVE:
        if (walk->depth == 0)
            return "it leaves an array that was not entered";
        walk->depth--;
        return NULL;
    }
    return "its kind is unknown";
}

bool verify_data(const Module *module, Error *error)
{
    Walk walk = {.module = module, .areas = {{module->types, module->data_size, NULL}}};
    for (uint32_t i = 0; i < module->data_count; i++) {
        const char *fault = check_item(&walk, &module->data[i]);
        if (fault)
            return error_set(error, "data item %u, for offset %u: %s", i, module->data[i].offset,
                             fault);
    }
    return true;
}
