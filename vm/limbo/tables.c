/* The compiler's containers, all freed with it: vectors, names and maps. */
#include "limbo/compiler.h"

enum { FIRST_ENTRIES = 64, LARGE_BYTES = 64 * 1024 };

struct PairEntry {
    const void *first;
    uintptr_t second;
    void *value;
};

void *compiler_grow(Compiler *compiler, const void *items, size_t *capacity, size_t item_size)
{
    size_t old = *capacity;
    *capacity = old ? 2 * old : 2;
    if (old * item_size >= LARGE_BYTES) {
        void **block = &VEC_LAST(&compiler->large);
        while (*block != items)
            block--;
        return *block = xrealloc(*block, *capacity, item_size);
    }
    size_t size = *capacity * item_size;
    void *grown = size < LARGE_BYTES ? arena_alloc(&compiler->arena, size) : xmalloc(size);
    if (size >= LARGE_BYTES)
        VEC_PUSH(&compiler->large, grown);
    return old ? memcpy(grown, items, old * item_size) : grown;
}

void compiler_free(Compiler *compiler)
{
    VEC_EACH (block, &compiler->large)
        free(*block);
    VEC_FREE(&compiler->large);
    map_free(&compiler->name_index);
    arena_free(&compiler->arena);
    buffer_free(&compiler->text);
    buffer_free(&compiler->path);
}

Name *name_intern(Compiler *compiler, const char *text, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619U;
    /* A name whose hash is taken has the next key that is free. */
    uint64_t key = map_pair(hash, 0);
    for (uint32_t at; (at = map_get(&compiler->name_index, key)) != MAP_ABSENT; key++) {
        Name *name = compiler->names.at[at];
        if (name->length == length && memcmp(name->text, text, length) == 0)
            return name;
    }
    Name *name = ALLOCATE(compiler, Name);
    name->text = arena_strndup(&compiler->arena, text, length);
    name->length = (uint32_t)length;
    name->hash = hash;
    map_put(&compiler->name_index, key, (uint32_t)compiler->names.count);
    APPEND(compiler, &compiler->names, name);
    return name;
}

Name *name_printf(Compiler *compiler, const char *format, ...)
{
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    Name *name = name_intern(compiler, buffer_text(&text), text.length);
    buffer_free(&text);
    return name;
}

/* An entry is vacant if its first key is NULL. */
static PairEntry *pair_find(const PairMap *map, const void *first, uintptr_t second)
{
    uint64_t hash = ((uintptr_t)first * 0x9E3779B97F4A7C15U) ^ second;
    hash = (hash ^ hash >> 32) * 0xBF58476D1CE4E5B9U;
    size_t mask = map->capacity - 1, at = (hash >> 32) & mask;
    while (map->entries[at].first &&
           (map->entries[at].first != first || map->entries[at].second != second))
        at = (at + 1) & mask;
    return &map->entries[at];
}

void *pair_get(const PairMap *map, const void *first, uintptr_t second)
{
    return map->capacity ? pair_find(map, first, second)->value : NULL;
}

static void pair_grow(Compiler *compiler, PairMap *map)
{
    PairMap old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : FIRST_ENTRIES;
    map->entries = ALLOCATE_ARRAY(compiler, PairEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].first)
            *pair_find(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
}

void pair_put(Compiler *compiler, PairMap *map, const void *first, uintptr_t second, void *value)
{
    if (4 * map->count >= 3 * map->capacity)
        pair_grow(compiler, map);
    PairEntry *entry = pair_find(map, first, second);
    map->count += !entry->first;
    *entry = (PairEntry){first, second, value};
}
