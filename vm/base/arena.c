#include "base/arena.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 32 * 1024 };

struct ArenaChunk {
    ArenaChunk *older;
    _Alignas(8) char bytes[];
};

static char *add_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = xcalloc(1, sizeof *chunk + size);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t size)
{
    size = size ? (size + 7) & ~(size_t)7 : 8;
    if (size > arena->left) {
        if (size > CHUNK_BYTES / 4)
            return add_chunk(arena, size);
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->left = CHUNK_BYTES;
    }
    char *piece = arena->next;
    arena->next += size;
    arena->left -= size;
    return piece;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

void arena_free(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *older = arena->chunks->older;
        free(arena->chunks);
        arena->chunks = older;
    }
    *arena = (Arena){0};
}
