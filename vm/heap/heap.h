/*
 * All Dis memory: one reserved region, in which a pointer is a 32-bit offset.
 *
 * The Heap itself lies just below the region, so that the interpreter reaches both through one
 * register. The region's first 64 KB are never given out and read as zero, so nil has the length of
 * an empty array or string.
 */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/map.h"
#include "base/stats_histogram.h"
#include "base/vec.h"
#include "heap/settings.h"
#include "probe/probe.h"

typedef uint32_t Ptr;     /* an object, just past its header */
typedef uint32_t Address; /* any byte of the region */
typedef uint32_t TypeId;
typedef uint32_t RootId;
typedef struct Heap Heap;

#define NIL ((Ptr)0)

/* The heap makes these first, with these numbers. */
enum {
    TYPE_FREE,
    TYPE_STRING,
    TYPE_ARRAY,
    TYPE_BYTE,
    TYPE_WORD,
    TYPE_LONG, /* a big or a real */
    TYPE_POINTER,
    TYPE_BYTE_CELL, /* the list cells of those four */
    TYPE_WORD_CELL,
    TYPE_LONG_CELL,
    TYPE_POINTER_CELL,
};

typedef struct ObjectHeader {
    uint32_t references; /* once it is zero: the next block of whatever list this one is on */
    uint32_t tag;        /* the type, and the collector's colour */
} ObjectHeader;

enum {
    TYPE_LIMIT = 1 << 18,
    TAG_TYPE = TYPE_LIMIT - 1,
    TAG_PARITY = 1 << 28, /* black in one cycle is white in the next */
    TAG_GREY = 1 << 29,
    TAG_COLOUR = TAG_PARITY | TAG_GREY,
    TAG_EMPTIED = 1 << 30, /* garbage that is finalised, and that other garbage still points to */
};

enum {
    PAGE_BITS = 14,
    PAGE_BYTES = 1 << PAGE_BITS,
    SMALL_BLOCK_MAX = PAGE_BYTES / 2, /* with its header; a larger block is a run of whole pages */
    SIZE_CLASS_COUNT = 42,
    POOL_COUNT = 2 * SIZE_CLASS_COUNT, /* the odd ones hold what may be part of a cycle */
    RUN_BIN_COUNT = 64,
};

/* What a higher layer's objects need beyond their pointer map. Either function may be NULL. */
typedef struct ObjectClass {
    /* Calls heap_shade on each further pointer that the object holds; returns about how many. */
    uint32_t (*trace)(Heap *heap, Ptr object);
    /* Runs once, before the object's pointers are released. It may release, but not allocate. */
    void (*finalise)(Heap *heap, Ptr object);
} ObjectClass;

typedef enum Shape { SHAPE_PLAIN, SHAPE_RECORD, SHAPE_ARRAY, SHAPE_CLASS } Shape;

typedef struct HeapType {
    uint32_t size;
    uint32_t pointer_count;
    const uint32_t *pointers; /* byte offsets, rising */
    const ObjectClass *object_class;
    uint8_t pool;     /* for heap_take; NO_POOL if objects of this type are large */
    uint8_t word_map; /* a bit for each pointer among its first FEW_WORDS words */
    uint8_t shape;
    bool cyclic;                    /* whether an object of this type may be part of a cycle */
    uint8_t early_map, early_count; /* of the pointers among its first four words */
} HeapType;

enum { NO_POOL = UINT8_MAX, FEW_WORDS = 8 };

typedef uint32_t PageNumber; /* 0 is none */

typedef struct Pool {
    Ptr withheld; /* its free blocks, while every allocation must take the slow path */
    uint32_t block_bytes;
    PageNumber current, partial;
} Pool;

/* Which pages are in use. See pages.c. */
typedef struct PageSpace {
    PageNumber top, highest_top, end, rover;
    uint32_t held, peak_held, most_held, resident;
    bool can_give_back;
    uint64_t filled_bins;
    PageNumber bins[RUN_BIN_COUNT];
} PageSpace;

typedef enum GcCause { GC_BY_ALLOCATION, GC_BY_QUANTUM, GC_BY_IDLENESS, GC_BY_REQUEST } GcCause;
typedef enum GcPhase { GC_RESTING, GC_ROOTS, GC_MARKING, GC_SWEEPING } GcPhase;

/* An object whose pointers the collector has yet to visit, from the element `next` on. */
typedef struct GcWork {
    Ptr object;
    uint32_t next;
} GcWork;

typedef struct Collector {
    GcSettings settings;
    GcPhase phase;
    volatile GcCause cause; /* of the latest step */
    bool disabled;
    VEC(GcWork) work;
    uint32_t next_root, root_end;
    PageNumber sweep_page, sweep_end;
    uint32_t sweep_block;

    uint64_t trigger_bytes; /* a cycle is due once this much is in use */
    uint64_t debt;          /* hundredths of a block, to visit for what this cycle saw allocated */
    uint64_t bytes_at_start, bytes_swept;
    uint64_t survived_bytes; /* of the last cycle */

    uint64_t cycles, steps, blocks_visited, objects_collected;
    uint64_t total_ticks, longest_ticks;
    Histogram pause_ticks;
    struct GcLog *log; /* or NULL */
} Collector;

/* Reasons for destroy to look twice at each object. */
enum { CARE_MARKING = 1, CARE_WATCHED = 2, CARE_FINALISING = 4 };

struct Heap {
    uint8_t *mapping;
    size_t mapping_bytes;
    Clock *clock;
    Map type_index; /* from the hash of a type to its id */
    uint32_t type_count;
    VEC(Ptr) roots; /* an odd entry is free, and holds the next free one */
    RootId free_root;
    PageSpace space;
    Collector collector;
    Pool pools[POOL_COUNT];
    uint8_t size_classes[SMALL_BLOCK_MAX / 8 + 1]; /* by a block's size in eights */

    /* These count a block from when it goes to its pool's free list. */
    uint64_t blocks_supplied, bytes_supplied, bytes_in_use;
    bool counts_live, withholding;
    uint64_t live_bytes, peak_live_bytes; /* only if counts_live */
    Ptr deferred;                         /* what finalisers have released, for their caller */

    Ptr free_blocks[POOL_COUNT];
    HeapType *types; /* by TypeId; never moves */
    struct Page *pages;
    Probe *probe;
    uint32_t black;
    uint32_t notable_references; /* a release from this count or less frees or shades */
    bool marking;
    bool safe_point_wanted;
    uint8_t care;
    _Alignas(8) ObjectHeader nil_header; /* last, so that heap_retain need not test for nil */
};

/*
 * Reserves the region and, below the Heap, `prefix` bytes of zeroed memory for the caller (touched
 * only as they are used). `limit` is --heap, or 0 for as much as the region holds.
 */
Heap *heap_open(size_t prefix, uint64_t limit, const GcSettings *settings, Error *error);
/* Before any other use. They may lie in the prefix. */
void heap_attach(Heap *heap, Probe *probe, Clock *clock);
/* Call after adding a listener to EVENT_ALLOCATE or EVENT_FREE once something is allocated. */
void heap_notice_listeners(Heap *heap);
/* How much address space, at least, the region left for malloc. */
size_t heap_room_outside(const Heap *heap);
/* Unmaps everything, without running finalisers. */
void heap_close(Heap *heap);

static inline uint8_t *heap_base(const Heap *heap)
{
    return (uint8_t *)(heap + 1);
}

#define HEAP_AT(heap, Type, address) ((Type *)(heap_base(heap) + (address)))

static inline Address heap_address(const Heap *heap, const uint8_t *place)
{
    return (Address)(place - heap_base(heap));
}

/* Whether so many bytes there lie in pages that have been given out, and so can be read. */
static inline bool heap_contains(const Heap *heap, const uint8_t *place, size_t bytes)
{
    uintptr_t offset = (uintptr_t)place - (uintptr_t)heap_base(heap);
    uintptr_t end = (uintptr_t)heap->space.highest_top << PAGE_BITS;
    return offset <= end && bytes <= end - offset;
}

static inline ObjectHeader *heap_header(const Heap *heap, Ptr object)
{
    return HEAP_AT(heap, ObjectHeader, object) - 1;
}

/* Types last as long as the heap; equal ones are one. The map is as in a TypeDescriptor. */
TypeId heap_type(Heap *heap, uint32_t size, const uint8_t *map, uint32_t map_bytes,
                 const ObjectClass *object_class);
/* The type of a list cell: the tail, then one `element`. */
TypeId heap_cell_type(Heap *heap, TypeId element);

static inline TypeId heap_type_of(const Heap *heap, Ptr object)
{
    return heap_header(heap, object)->tag & TAG_TYPE;
}

/*
 * Each gives an object with one reference, or NIL when the heap is full. They may take a step of a
 * cycle of collection, but never begin one, so an object that only C code holds is safe until the
 * next gc_safe_point.
 */
Ptr heap_new(Heap *heap, TypeId type); /* cleared */
/* Not cleared, and `size` may be more than the type's. Set its pointers before allocating again. */
Ptr heap_new_sized(Heap *heap, TypeId type, uint32_t size);
/* How many bytes the object's block has room for, which may be more than was asked for. */
uint32_t heap_capacity(const Heap *heap, Ptr object);

/* The next free block of a pool, not cleared; or NIL, and then use heap_new. */
static inline Ptr heap_take(Heap *heap, uint32_t pool, TypeId type)
{
    Ptr object = heap->free_blocks[pool];
    if (UNLIKELY(object == NIL))
        return NIL;
    ObjectHeader *header = heap_header(heap, object);
    heap->free_blocks[pool] = header->references;
    *header = (ObjectHeader){1, type | heap->black};
    return object;
}

/*
 * The write barrier keeps a snapshot: while marking, whatever loses a reference is shaded. Release
 * does that itself. Code that moves a pointer to another object without a release must shade it.
 */
void heap_shade_slowly(Heap *heap, Ptr object);

static inline bool heap_is_white(const Heap *heap, Ptr object)
{
    return ((heap_header(heap, object)->tag ^ heap->black) & TAG_COLOUR) == TAG_PARITY;
}

static inline void heap_shade(Heap *heap, Ptr object)
{
    if (UNLIKELY(heap->marking) && object != NIL && heap_is_white(heap, object))
        heap_shade_slowly(heap, object);
}

/* Frees an object whose count has reached zero, and whatever only it held. */
void destroy(Heap *heap, Ptr object);

static inline Ptr heap_retain(Heap *heap, Ptr object)
{
    heap_header(heap, object)->references++;
    return object;
}

static inline void heap_release(Heap *heap, Ptr object)
{
    if (object == NIL)
        return;
    if (--heap_header(heap, object)->references == 0)
        destroy(heap, object);
    else
        heap_shade(heap, object);
}

/* Hands the caller's reference to `object` over to `place`, and releases what was there. */
static inline void heap_store(Heap *heap, Ptr *place, Ptr object)
{
    Ptr old = *place;
    *place = object;
    heap_release(heap, old);
}

/* On a value of `type`, anywhere in the region. freeptrs releases its pointers and leaves nil. */
void freeptrs(Heap *heap, uint8_t *value, TypeId type);
void heap_retain_pointers(Heap *heap, const uint8_t *value, TypeId type);
void heap_shade_pointers(Heap *heap, const uint8_t *value, TypeId type);
/* Copies over an old value, with the counts kept right; the two may overlap or own each other. */
void heap_assign(Heap *heap, uint8_t *to, const uint8_t *from, TypeId type);

/* A root takes over the caller's reference; dropping it releases that. Both take constant time. */
RootId heap_add_root(Heap *heap, Ptr object);
void heap_drop_root(Heap *heap, RootId root);
