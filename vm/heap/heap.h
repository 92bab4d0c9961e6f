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
    uint32_t references;
    uint32_t tag; /* the type, and the collector's colour */
} ObjectHeader;

/* What a higher layer's objects need beyond their pointer map. Either function may be NULL. */
typedef struct ObjectClass {
    /* Calls heap_shade on each further pointer that the object holds; returns about how many. */
    uint32_t (*trace)(Heap *heap, Ptr object);
    /* Runs once, before the object's pointers are released. It may release, but not allocate. */
    void (*finalise)(Heap *heap, Ptr object);
} ObjectClass;

typedef struct HeapType {
    uint32_t size;
    uint32_t pointer_count;
    const uint32_t *pointers; /* byte offsets, rising */
    const ObjectClass *object_class;
    uint32_t pool; /* for heap_take; NO_POOL if objects of this type are large */
} HeapType;

#define NO_POOL UINT32_MAX

struct Heap {
    HeapType *types; /* by TypeId; never moves */
    Probe *probe;
    bool marking;
    ObjectHeader nil_header; /* last, so that heap_retain need not test for nil */
};

/*
 * Reserves the region and, below the Heap, `prefix` bytes of zeroed memory for the caller (touched
 * only as they are used). `limit` is --heap, or 0 for as much as the region holds.
 */
Heap *heap_open(size_t prefix, uint64_t limit, const GcSettings *settings, Error *error);
/* Before any other use. They may lie in the prefix. */
void heap_attach(Heap *heap, Probe *probe, Clock *clock);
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

static inline ObjectHeader *heap_header(const Heap *heap, Ptr object)
{
    return HEAP_AT(heap, ObjectHeader, object) - 1;
}

/* Types last as long as the heap; equal ones are one. The map is as in a TypeDescriptor. */
TypeId heap_type(Heap *heap, uint32_t size, const uint8_t *map, uint32_t map_bytes,
                 const ObjectClass *object_class);
/* The type of a list cell: the tail, then one `element`. */
TypeId heap_cell_type(Heap *heap, TypeId element);
TypeId heap_type_of(const Heap *heap, Ptr object);

/*
 * Each gives an object with one reference, or NIL when the heap is full. They may take a step of a
 * cycle of collection, but never begin one, so an object that only C code holds is safe until the
 * next gc_safe_point.
 */
Ptr heap_new(Heap *heap, TypeId type); /* cleared */
/* Not cleared, and `size` may be more than the type's. Set its pointers before allocating again. */
Ptr heap_new_sized(Heap *heap, TypeId type, uint32_t size);
/* Inline: the next free block of a pool, not cleared; or NIL, and then use heap_new. */
Ptr heap_take(Heap *heap, uint32_t pool, TypeId type);

/*
 * The write barrier keeps a snapshot: while marking, whatever loses a reference is shaded. Release
 * does that itself. Code that moves a pointer to another object without a release must shade it.
 */
void heap_shade_slowly(Heap *heap, Ptr object);

static inline void heap_shade(Heap *heap, Ptr object)
{
    if (UNLIKELY(heap->marking) && object != NIL)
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
