#include "base/arena.h"

#include "base/alloc.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A large arena spends more on page faults than on its work, so it goes on in huge pages. */
enum { CHUNK_BYTES = 32 << 10, LARGE_ARENA_BYTES = 8 << 20, HUGE_CHUNK_BYTES = 8 << 20 };

struct ArenaChunk {
    ArenaChunk *older;
    size_t total_bytes; /* with the older ones */
    bool huge;
    _Alignas(8) char bytes[];
};

static char *link_chunk(Arena *arena, ArenaChunk *chunk, size_t size)
{
    chunk->older = arena->chunks;
    chunk->total_bytes = size + (chunk->older ? chunk->older->total_bytes : 0);
    arena->chunks = chunk;
    return chunk->bytes;
}

static char *add_chunk(Arena *arena, size_t size)
{
    return link_chunk(arena, xcalloc(1, sizeof(ArenaChunk) + size), size);
}

static void refill(Arena *arena)
{
    ArenaChunk *chunk = MAP_FAILED;
    if (arena->chunks && arena->chunks->total_bytes >= LARGE_ARENA_BYTES)
        chunk = mmap(NULL, HUGE_CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                     -1, 0);
    if (chunk == MAP_FAILED) {
        arena->left = CHUNK_BYTES;
        arena->next = add_chunk(arena, arena->left);
        return;
    }
    madvise(chunk, HUGE_CHUNK_BYTES, MADV_HUGEPAGE);
    chunk->huge = true;
    arena->left = HUGE_CHUNK_BYTES - sizeof *chunk;
    arena->next = link_chunk(arena, chunk, arena->left);
}

void *arena_alloc(Arena *arena, size_t size)
{
    size = size ? (size + 7) & ~(size_t)7 : 8;
    if (size > arena->left) {
        if (size > CHUNK_BYTES / 4)
            return add_chunk(arena, size);
        refill(arena);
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
        if (arena->chunks->huge)
            munmap(arena->chunks, HUGE_CHUNK_BYTES);
        else
            free(arena->chunks);
        arena->chunks = older;
    }
    *arena = (Arena){0};
}
