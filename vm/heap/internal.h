/* What the heap's own files share. */
#pragma once

#include "heap/array.h"
#include "heap/gc.h"
#include "heap/pages.h"
#include "probe/moved.h"

#include <string.h>

/* Stays one function under its own name, so that profilers can show it. */
#if defined(__clang__)
#define NAMED_FUNCTION __attribute__((noinline))
#else
#define NAMED_FUNCTION __attribute__((noipa))
#endif
/* A short path has no time to announce its Activity, so a sampler knows it by its section. */
#define ALLOCATES __attribute__((section("dis_allocates")))
#define FREES __attribute__((section("dis_frees")))

enum {
    SMALL_OBJECT_MAX = SMALL_BLOCK_MAX - sizeof(ObjectHeader),
    EARLY_WORDS = 4,
};

/* types.c */
void types_open(Heap *heap);
void types_close(Heap *heap);

static inline const HeapType *type_of(const Heap *heap, Ptr object)
{
    return &heap->types[heap_type_of(heap, object)];
}

/*
 * Runs `action` with `place` at each pointer of a value. The first words are tested one by one: the
 * processor predicts those tests, and so follows a list without waiting to look up each cell's
 * type.
 */
#define EACH_POINTER(place, value, type, action)                                                   \
    do {                                                                                           \
        Ptr *const words_ = (Ptr *)(value);                                                        \
        const unsigned map_ = (type)->early_map;                                                   \
        _Pragma("GCC unroll 4") for (unsigned word_ = 0; word_ < EARLY_WORDS; word_++)             \
        {                                                                                          \
            Ptr *const place = words_ + word_;                                                     \
            if (map_ >> word_ & 1)                                                                 \
                action;                                                                            \
        }                                                                                          \
        if (map_ >> EARLY_WORDS) {                                                                 \
            const uint32_t *end_ = (type)->pointers + (type)->pointer_count;                       \
            for (const uint32_t *at_ = (type)->pointers + (type)->early_count; at_ < end_;         \
                 at_++) {                                                                          \
                Ptr *const place = (Ptr *)((uint8_t *)words_ + *at_);                              \
                action;                                                                            \
            }                                                                                      \
        }                                                                                          \
    } while (0)

/* How many of an array's elements hold pointers for which it answers; a slice answers for none. */
static inline uint32_t owned_elements(const Heap *heap, const Array *array)
{
    return array->root == NIL && heap->types[array->element].pointer_count ? array->length : 0;
}

/* pools.c */
void pools_open(Heap *heap);
/* Sends every allocation by the slow path or ends that, as listeners and the collector now need. */
void pools_choose_path(Heap *heap);
/* Blocks that are counted as supplied, but that no allocation has taken yet. */
void pools_count_unused(const Heap *heap, uint64_t *blocks, uint64_t *bytes);
void pools_page_reached_goal(Heap *heap, Page *page);
Ptr allocate_slowly(Heap *heap, TypeId type, uint64_t size, bool cyclic, bool cleared);

static inline uint32_t pool_for(const Heap *heap, uint64_t size, bool cyclic)
{
    return 2U * heap->size_classes[(size + sizeof(ObjectHeader) + 7) / 8] + cyclic;
}

/* Not cleared. */
static ALWAYS_INLINE Ptr allocate(Heap *heap, TypeId type, uint64_t size, bool cyclic)
{
    probe_allocated(heap->probe, size);
    Ptr object =
        size <= SMALL_OBJECT_MAX ? heap_take(heap, pool_for(heap, size, cyclic), type) : NIL;
    return LIKELY(object != NIL) ? object : allocate_slowly(heap, type, size, cyclic, false);
}

Ptr allocate_cleared(Heap *heap, TypeId type, uint64_t size, bool cyclic);

static ALWAYS_INLINE void free_block(Heap *heap, Ptr object)
{
    Page *page = page_of(heap, object);
    *heap_header(heap, object) = (ObjectHeader){page->free, TYPE_FREE};
    page->free = object;
    heap->bytes_in_use -= page->block_bytes;
    if (UNLIKELY(--page->awaited == 0))
        pools_page_reached_goal(heap, page);
}

/* Moves the first and the last `width` bytes, which between them are all. */
static ALWAYS_INLINE void move_ends(uint8_t *to, const uint8_t *from, size_t count, size_t width)
{
    uint8_t first[16], last[16];
    memcpy(first, from, width);
    memcpy(last, from + count - width, width);
    memcpy(to, first, width);
    memcpy(to + count - width, last, width);
}

void move_many_bytes(Heap *heap, uint8_t *to, const uint8_t *from, size_t count);

/* As memmove. Most strings and values are short, and for those two moves beat a call. */
static ALWAYS_INLINE void move_bytes(Heap *heap, uint8_t *to, const uint8_t *from, size_t count)
{
    probe_moved(heap->probe, count);
    if (count > 32) {
        move_many_bytes(heap, to, from, count);
    } else if (count >= 8) {
        if (count > 16)
            move_ends(to, from, count, 16);
        else
            move_ends(to, from, count, 8);
    } else if (count >= 4) {
        move_ends(to, from, count, 4);
    } else if (count >= 2) {
        move_ends(to, from, count, 2);
    } else if (count == 1) {
        *to = *from;
    }
}

/* release.c */
/* Tells listeners, and frees the block unless the collector still has it to visit. */
void free_block_carefully(Heap *heap, Ptr object);
/* Runs the finaliser, if any. What that frees is left on heap->deferred. */
void finalise(Heap *heap, Ptr object);
/* heap_assign, for `count` values in a row. */
void assign_values(Heap *heap, uint8_t *to, const uint8_t *from, TypeId type, uint32_t count);

/* gc.c */
void gc_begin_cycle(Heap *heap);
/* Visits about `budget` blocks, or fewer if the cycle ends. Returns how many. */
uint64_t rungc(Heap *heap, uint64_t budget);

/* pace.c */
void pace_open(Heap *heap, const GcSettings *settings);
/* Before an allocation of a block of `bytes` by the slow path. */
void pace_allocation(Heap *heap, uint64_t bytes);
