/*
 * Finds the garbage that counts cannot: an incremental mark and sweep of a snapshot.
 *
 *   RESTING   every object is black. A cycle begins by swapping the meanings of black and white.
 *   ROOTS     the root table is shaded, a few entries at a time.
 *   MARKING   grey objects are taken from the work stack; their children are shaded.
 *   SWEEPING  white objects are finalised and emptied, and so their counts fall to zero.
 *
 * Invariant, until sweeping: an object that was reachable when the cycle began, and still exists,
 * is black, or grey, or can be reached by white objects from a grey one or an unvisited root. It
 * holds because whatever loses a reference is shaded, and because new objects are black.
 *
 * Counts go on freeing objects throughout. A grey one is on the work stack, so its block is kept,
 * as TYPE_FREE, until its turn comes. The sweeper never frees a block to which a pointer remains:
 * it releases garbage's pointers, which keeps the counts of survivors right, and frees at zero.
 */
#include "heap/internal.h"

enum {
    PIECE_POINTERS = 32,    /* of an array, at a time */
    POINTERS_PER_BLOCK = 2, /* visiting so many counts as visiting a block */
    PAGES_PER_BLOCK = 8,    /* and so does passing over so many pages */
};

RootId heap_add_root(Heap *heap, Ptr object)
{
    if (!heap->free_root) {
        VEC_PUSH(&heap->roots, object);
        return (RootId)heap->roots.count;
    }
    RootId root = heap->free_root;
    heap->free_root = heap->roots.at[root - 1] >> 1;
    heap->roots.at[root - 1] = object;
    return root;
}

void heap_drop_root(Heap *heap, RootId root)
{
    Ptr object = heap->roots.at[root - 1];
    heap->roots.at[root - 1] = heap->free_root << 1 | 1;
    heap->free_root = root;
    heap_release(heap, object);
}

static ALWAYS_INLINE void push_work(Heap *heap, Ptr object, uint32_t next)
{
    VEC_PUSH(&heap->collector.work, (GcWork){object, next});
}

static ALWAYS_INLINE void blacken(Heap *heap, Ptr object)
{
    ObjectHeader *header = heap_header(heap, object);
    header->tag = (header->tag & ~(uint32_t)TAG_COLOUR) | heap->black;
}

/* Objects that cannot be in a cycle are told by their page, without a touch. So is nil. */
static ALWAYS_INLINE void shade(Heap *heap, Ptr object)
{
    if (page_of(heap, object)->traced && heap_is_white(heap, object)) {
        heap_header(heap, object)->tag |= TAG_GREY;
        push_work(heap, object, 0);
    }
}

void heap_shade_slowly(Heap *heap, Ptr object)
{
    if (page_of(heap, object)->traced)
        shade(heap, object);
    else
        blacken(heap, object); /* only so that the barrier does not call again */
}

static void enter_phase(Heap *heap, GcPhase phase)
{
    heap->collector.phase = phase;
    heap->marking = phase == GC_ROOTS || phase == GC_MARKING;
    heap->notable_references = heap->marking ? UINT32_MAX : 1;
    heap->care = (uint8_t)((heap->care & ~CARE_MARKING) | (heap->marking ? CARE_MARKING : 0));
    pools_choose_path(heap);
}

void gc_begin_cycle(Heap *heap)
{
    Collector *collector = &heap->collector;
    heap->black ^= TAG_PARITY;
    collector->next_root = 0;
    collector->root_end = (uint32_t)heap->roots.count;
    collector->sweep_page = FIRST_PAGE;
    collector->sweep_block = 0;
    collector->sweep_end = heap->space.top;
    collector->bytes_at_start = heap->bytes_in_use;
    collector->bytes_swept = 0;
    enter_phase(heap, GC_ROOTS);
}

static NAMED_FUNCTION uint64_t rootset(Heap *heap, uint64_t budget)
{
    Collector *collector = &heap->collector;
    uint64_t visited = 0;
    for (; visited < budget && collector->next_root < collector->root_end; visited++) {
        Ptr object = heap->roots.at[collector->next_root++];
        if (object % 2 == 0)
            shade(heap, object);
    }
    if (collector->next_root == collector->root_end)
        enter_phase(heap, GC_MARKING);
    return visited;
}

/* The values whose pointers are to be visited now: a record, or a piece of an array. */
typedef struct Piece {
    const HeapType *type;
    Address start;
    uint32_t count;
    bool last;
} Piece;

/* Leaves the rest of a long array on the work stack, below the children of this piece. */
static ALWAYS_INLINE Piece take_piece(Heap *heap, GcWork work, const HeapType *type)
{
    if (LIKELY(type->shape != SHAPE_ARRAY))
        return (Piece){type, work.object, 1, true};
    const Array *array = array_at(heap, work.object);
    if (array->root != NIL)
        return (Piece){&heap->types[TYPE_POINTER], work.object + offsetof(Array, root), 1, true};
    const HeapType *element = &heap->types[array->element];
    uint32_t left = owned_elements(heap, array) - work.next;
    uint32_t most = left ? (PIECE_POINTERS - 1) / element->pointer_count + 1 : 0;
    Piece piece = {element, array->data + work.next * element->size, left, left <= most};
    if (!piece.last) {
        piece.count = most;
        push_work(heap, work.object, work.next + most);
    }
    return piece;
}

static ALWAYS_INLINE uint64_t blocks_in(Piece piece)
{
    return 1 + (uint64_t)piece.count * piece.type->pointer_count / POINTERS_PER_BLOCK;
}

/* Shades whatever `count` values in a row point to. */
static NAMED_FUNCTION void markheap(Heap *heap, const uint8_t *value, const HeapType *type,
                                    uint32_t count)
{
    for (; count > 0; count--, value += type->size)
        EACH_POINTER(place, value, type, shade(heap, *place));
}

static ALWAYS_INLINE uint64_t mark(Heap *heap, uint64_t budget)
{
    Collector *collector = &heap->collector;
    uint64_t visited = 0;
    while (visited < budget && collector->work.count > 0) {
        GcWork work = VEC_POP(&collector->work);
        const HeapType *type = type_of(heap, work.object);
        if (UNLIKELY(heap_type_of(heap, work.object) == TYPE_FREE)) {
            free_block(heap, work.object);
            visited++;
            continue;
        }
        Piece piece = take_piece(heap, work, type);
        if (piece.last)
            blacken(heap, work.object);
        markheap(heap, HEAP_AT(heap, uint8_t, piece.start), piece.type, piece.count);
        visited += blocks_in(piece);
        if (UNLIKELY(type->shape == SHAPE_CLASS) && type->object_class->trace)
            visited += type->object_class->trace(heap, work.object) / POINTERS_PER_BLOCK;
    }
    if (collector->work.count == 0)
        enter_phase(heap, GC_SWEEPING);
    return visited;
}

static void free_garbage(Heap *heap, Ptr object)
{
    heap->collector.bytes_swept += page_of(heap, object)->block_bytes;
    heap->collector.objects_collected++;
    free_block_carefully(heap, object);
}

/* The work stack holds a reference to garbage until it has been emptied. */
static ALWAYS_INLINE void condemn(Heap *heap, Ptr object)
{
    heap_header(heap, object)->references++;
    push_work(heap, object, 0);
}

/* As heap_release, but a cascade goes on the work stack, to be spread over many steps. */
static ALWAYS_INLINE void release_garbage(Heap *heap, Ptr object)
{
    if (object == NIL || --heap_header(heap, object)->references > 0)
        return;
    if (heap_header(heap, object)->tag & TAG_EMPTIED || type_of(heap, object)->shape == SHAPE_PLAIN)
        free_garbage(heap, object);
    else
        condemn(heap, object);
}

static void finalise_garbage(Heap *heap, Ptr object)
{
    finalise(heap, object);
    while (heap->deferred != NIL) {
        Ptr released = heap->deferred;
        heap->deferred = heap_header(heap, released)->references;
        heap_header(heap, released)->references = 1;
        release_garbage(heap, released);
    }
}

static ALWAYS_INLINE void empty_place(Heap *heap, Ptr *place)
{
    Ptr child = *place;
    *place = NIL;
    release_garbage(heap, child);
}

static ALWAYS_INLINE uint64_t empty_garbage(Heap *heap, GcWork work)
{
    const HeapType *type = type_of(heap, work.object);
    if (UNLIKELY(type->shape == SHAPE_CLASS))
        finalise_garbage(heap, work.object);
    Piece piece = take_piece(heap, work, type);
    uint8_t *value = HEAP_AT(heap, uint8_t, piece.start);
    for (uint32_t i = 0; i < piece.count; i++, value += piece.type->size)
        EACH_POINTER(place, value, piece.type, empty_place(heap, place));
    if (piece.last) {
        blacken(heap, work.object);
        heap_header(heap, work.object)->tag |= TAG_EMPTIED;
        release_garbage(heap, work.object);
    }
    return blocks_in(piece);
}

/*
 * Looks through a page up to its next white object. The page may have been freed and used again
 * since the last step, but then all its objects are black, and the place in it does not matter.
 */
static ALWAYS_INLINE uint64_t sweep_page(Heap *heap, uint64_t budget)
{
    Collector *collector = &heap->collector;
    const Page *page = &heap->pages[collector->sweep_page];
    uint32_t first = collector->sweep_block;
    if (!page->traced || first >= page->carved) {
        collector->sweep_block = 0;
        return ++collector->sweep_page % PAGES_PER_BLOCK == 0;
    }
    uint32_t end = page->carved - first < budget ? page->carved : first + (uint32_t)budget;
    uint32_t block = first;
    Ptr object = page_first_object(collector->sweep_page) + first * page->block_bytes;
    for (; block < end; object += page->block_bytes) {
        block++;
        if (heap_is_white(heap, object) && heap_type_of(heap, object) != TYPE_FREE) {
            /* Emptied a cycle ago and still here: its count was too high, and nothing holds it. */
            if (heap_header(heap, object)->tag & TAG_EMPTIED)
                free_garbage(heap, object);
            else
                condemn(heap, object);
            break;
        }
    }
    collector->sweep_block = block;
    return block - first;
}

static ALWAYS_INLINE uint64_t sweep(Heap *heap, uint64_t budget)
{
    Collector *collector = &heap->collector;
    uint64_t visited = 0;
    while (visited < budget) {
        if (collector->work.count > 0) {
            visited += empty_garbage(heap, VEC_POP(&collector->work));
        } else if (collector->sweep_page < collector->sweep_end) {
            visited += sweep_page(heap, budget - visited);
        } else {
            collector->cycles++;
            enter_phase(heap, GC_RESTING);
            break;
        }
    }
    return visited;
}

NAMED_FUNCTION uint64_t rungc(Heap *heap, uint64_t budget)
{
    uint64_t visited = 0;
    while (visited < budget) {
        switch (heap->collector.phase) {
        case GC_RESTING:
            return visited;
        case GC_ROOTS:
            heap->probe->activity = ACTIVITY_ROOTS;
            visited += rootset(heap, budget - visited);
            break;
        case GC_MARKING:
            heap->probe->activity = ACTIVITY_MARKING;
            visited += mark(heap, budget - visited);
            break;
        case GC_SWEEPING:
            heap->probe->activity = ACTIVITY_SWEEPING;
            visited += sweep(heap, budget - visited);
            break;
        }
    }
    return visited;
}
