/* The compiler's containers, all freed with it: vectors, names and maps. */
#include "limbo/compiler.h"

enum { LARGE_BYTES = 64 * 1024 };

typedef struct PairEntry {
    const void *first;
    uintptr_t second;
    void *value;
} PairEntry;

struct PairTable {
    Map index;
    VEC(PairEntry) entries;
    PairTable *older;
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
    for (PairTable *table = compiler->pair_tables; table; table = table->older)
        map_free(&table->index);
    arena_free(&compiler->arena);
    buffer_free(&compiler->text);
    buffer_free(&compiler->path);
}

Name *name_intern(Compiler *compiler, const char *text, size_t length)
{
    uint64_t hash = map_text_key(text, length), key = hash;
    Name *const *names = compiler->names.at;
    uint32_t at;
    MAP_SEARCH(&compiler->name_index, key, at,
               names[at]->length == length && memcmp(names[at]->text, text, length) == 0);
    if (at != MAP_ABSENT)
        return names[at];
    Name *name = ALLOCATE(compiler, Name);
    name->text = arena_strndup(&compiler->arena, text, length);
    name->length = (uint32_t)length;
    name->hash = map_hash(hash);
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

/* NULL if there is none, and then `key` is where it would go. */
static PairEntry *pair_find(const PairTable *table, const void *first, uintptr_t second,
                            uint64_t *key)
{
    PairEntry *entries = table->entries.at;
    uint32_t at;
    *key = (uintptr_t)first * UINT64_C(0xBF58476D1CE4E5B9) ^ second;
    MAP_SEARCH(&table->index, *key, at, entries[at].first == first && entries[at].second == second);
    return at == MAP_ABSENT ? NULL : &entries[at];
}

void *pair_get(const PairMap *map, const void *first, uintptr_t second)
{
    uint64_t key;
    const PairEntry *entry = map->table ? pair_find(map->table, first, second, &key) : NULL;
    return entry ? entry->value : NULL;
}

void pair_put(Compiler *compiler, PairMap *map, const void *first, uintptr_t second, void *value)
{
    if (!map->table) {
        map->table = ALLOCATE(compiler, PairTable);
        map->table->older = compiler->pair_tables;
        compiler->pair_tables = map->table;
    }
    uint64_t key;
    PairEntry *entry = pair_find(map->table, first, second, &key);
    if (entry) {
        entry->value = value;
        return;
    }
    map_put(&map->table->index, key, (uint32_t)map->table->entries.count);
    APPEND(compiler, &map->table->entries, ((PairEntry){first, second, value}));
}
