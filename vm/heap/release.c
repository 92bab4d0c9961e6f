/*
 * Reference counts. Objects whose count has reached zero wait their turn on a list that runs
 * through those counts, so that a cascade of any depth needs neither recursion nor memory.
 */
#include "heap/internal.h"

#include <string.h>

/* From any of these on, listeners and samplers are told of a cascade. */
enum { CASCADE_OBJECTS = 32, CASCADE_ELEMENTS = 256, CASCADE_BYTES = 256 << 10 };

#define NOT_ANNOUNCED ACTIVITY_COUNT

FREES void free_block_carefully(Heap *heap, Ptr object)
{
    if (heap->care & CARE_WATCHED) {
        uint32_t block_bytes = page_of(heap, object)->block_bytes;
        heap->live_bytes -= block_bytes;
        probe_event(heap->probe, EVENT_FREE, object, block_bytes);
    }
    ObjectHeader *header = heap_header(heap, object);
    if (header->tag & TAG_GREY)
        header->tag = TYPE_FREE | TAG_GREY;
    else
        free_block(heap, object);
}

void finalise(Heap *heap, Ptr object)
{
    const ObjectClass *object_class = type_of(heap, object)->object_class;
    if (!object_class || !object_class->finalise || heap_header(heap, object)->tag & TAG_EMPTIED)
        return;
    heap->care |= CARE_FINALISING;
    object_class->finalise(heap, object);
    heap->care &= (uint8_t)~CARE_FINALISING;
}

static ALWAYS_INLINE Ptr push_dead(Heap *heap, Ptr object, Ptr dead)
{
    heap_header(heap, object)->references = dead;
    return object;
}

/* Takes a reference from `object`. Returns `dead`, with the object if that was its last. */
static ALWAYS_INLINE Ptr drop(Heap *heap, Ptr object, Ptr dead, bool careful)
{
    if (object == NIL)
        return dead;
    if (--heap_header(heap, object)->references == 0)
        return push_dead(heap, object, dead);
    if (careful)
        heap_shade(heap, object);
    return dead;
}

static ALWAYS_INLINE Ptr drop_pointers(Heap *heap, Address value, const HeapType *type, Ptr dead,
                                       bool careful)
{
    EACH_POINTER(place, HEAP_AT(heap, uint8_t, value), type,
                 dead = drop(heap, *place, dead, careful));
    return dead;
}

/* Backwards, so that the elements come off the list in their own order. */
static ALWAYS_INLINE Ptr drop_elements(Heap *heap, const Array *array, Ptr dead, bool careful)
{
    const HeapType *element = &heap->types[array->element];
    uint32_t i = owned_elements(heap, array);
    if (array->element == TYPE_POINTER) {
        for (const Ptr *pointers = HEAP_AT(heap, Ptr, array->data); i-- > 0;)
            dead = drop(heap, pointers[i], dead, careful);
    } else {
        while (i-- > 0)
            dead = drop_pointers(heap, array->data + i * element->size, element, dead, careful);
    }
    return drop(heap, array->root, dead, careful);
}

static Ptr finalise_and_gather(Heap *heap, Ptr object, Ptr dead)
{
    heap->deferred = dead;
    finalise(heap, object);
    dead = heap->deferred;
    heap->deferred = NIL;
    return dead;
}

/* `outer` is the activity that the cascade interrupted. */
static ALWAYS_INLINE void announce_cascade(Heap *heap, Activity *outer)
{
    if (*outer != NOT_ANNOUNCED)
        return;
    *outer = probe_enter(heap->probe, ACTIVITY_FREEING);
    probe_event(heap->probe, EVENT_CASCADE_BEGIN, 0, 0);
}

static ALWAYS_INLINE bool is_slow_to_free(const Heap *heap, Ptr array)
{
    return owned_elements(heap, array_at(heap, array)) >= CASCADE_ELEMENTS ||
           page_of(heap, array)->block_bytes >= CASCADE_BYTES;
}

/* Frees the first object of a list of the dead, and returns the rest with any that it held. */
static ALWAYS_INLINE Ptr free_first(Heap *heap, Ptr object, Activity *outer, bool careful)
{
    const HeapType *type = type_of(heap, object);
    Ptr dead = heap_header(heap, object)->references;
    if (LIKELY(type->shape == SHAPE_RECORD)) {
        dead = drop_pointers(heap, object, type, dead, careful);
    } else if (type->shape == SHAPE_ARRAY) {
        if (UNLIKELY(is_slow_to_free(heap, object)))
            announce_cascade(heap, outer);
        dead = drop_elements(heap, array_at(heap, object), dead, careful);
    } else if (UNLIKELY(type->shape == SHAPE_CLASS)) {
        dead = drop_pointers(heap, object, type, finalise_and_gather(heap, object, dead), careful);
    }
    if (careful)
        free_block_carefully(heap, object);
    else
        free_block(heap, object);
    return dead;
}

static ALWAYS_INLINE void cascade(Heap *heap, Ptr dead, bool careful)
{
    uint64_t freed = 0;
    Activity outer = NOT_ANNOUNCED;
    do {
        if (UNLIKELY(++freed == CASCADE_OBJECTS))
            announce_cascade(heap, &outer);
        dead = free_first(heap, dead, &outer, careful);
    } while (dead != NIL);
    if (UNLIKELY(outer != NOT_ANNOUNCED)) {
        probe_event(heap->probe, EVENT_CASCADE_END, 0, freed);
        heap->probe->activity = outer;
    }
}

/* True if it is a slice of an array that lives on, and so now holds nothing. */
static ALWAYS_INLINE bool leave_shared_root(Heap *heap, Ptr array)
{
    Ptr root = array_at(heap, array)->root;
    if (root == NIL || heap_header(heap, root)->references == 1)
        return false;
    heap_header(heap, root)->references--;
    return true;
}

/* These are out of line so that the short paths of destroy need no native frame. */
FREES static NAMED_FUNCTION void destroy_cascade(Heap *heap, Ptr object)
{
    cascade(heap, object, false);
}

FREES static NAMED_FUNCTION void destroy_carefully(Heap *heap, Ptr object)
{
    cascade(heap, object, true);
}

FREES NAMED_FUNCTION void destroy(Heap *heap, Ptr object)
{
    if (LIKELY(!heap->care)) {
        TypeId type = heap_type_of(heap, object);
        if (type == TYPE_ARRAY ? leave_shared_root(heap, object)
                               : type == TYPE_STRING || heap->types[type].shape == SHAPE_PLAIN)
            free_block(heap, object);
        else
            destroy_cascade(heap, object);
    } else if (heap->care & CARE_FINALISING) {
        heap->deferred = push_dead(heap, object, heap->deferred);
    } else {
        destroy_carefully(heap, object);
    }
}

FREES NAMED_FUNCTION void freeptrs(Heap *heap, uint8_t *value, TypeId type)
{
    EACH_POINTER(place, value, &heap->types[type], heap_store(heap, place, NIL));
}

void heap_retain_pointers(Heap *heap, const uint8_t *value, TypeId type)
{
    EACH_POINTER(place, value, &heap->types[type], heap_retain(heap, *place));
}

void heap_shade_pointers(Heap *heap, const uint8_t *value, TypeId type)
{
    if (heap->marking)
        EACH_POINTER(place, value, &heap->types[type], heap_shade(heap, *place));
}

FREES static __attribute__((noinline)) void destroy_each(Heap *heap, Ptr dead)
{
    while (dead != NIL) {
        Ptr object = dead;
        dead = heap_header(heap, object)->references;
        heap_header(heap, object)->references = 0;
        destroy(heap, object);
    }
}

/* Nothing is freed until the bytes have moved, since either side may be what is freed. */
static ALWAYS_INLINE void assign(Heap *heap, uint8_t *to, const uint8_t *from, TypeId id,
                                 size_t count)
{
    const HeapType *type = &heap->types[id];
    size_t bytes = count * type->size;
    Ptr dead = NIL;
    bool is_long = count * type->pointer_count >= LONG_ELEMENTS;
    probe_begin_work(heap->probe, is_long);
    if (id == TYPE_POINTER) {
        for (size_t i = 0; i < count; i++)
            if (((const Ptr *)from)[i] != NIL)
                heap_retain(heap, ((const Ptr *)from)[i]);
        for (size_t i = 0; i < count; i++)
            dead = drop(heap, ((const Ptr *)to)[i], dead, true);
    } else if (type->pointer_count > 0) {
        for (size_t at = 0; at < bytes; at += type->size)
            EACH_POINTER(place, from + at, type, heap_retain(heap, *place));
        for (size_t at = 0; at < bytes; at += type->size)
            dead = drop_pointers(heap, heap_address(heap, to + at), type, dead, true);
    }
    move_bytes(heap, to, from, bytes);
    if (dead != NIL)
        destroy_each(heap, dead);
    probe_end_work(heap->probe, is_long, bytes);
}

/*
 * Most tuples and adts are a few words, written just now. A wider load would have to wait until
 * those stores reach the cache.
 */
void heap_assign(Heap *heap, uint8_t *to, const uint8_t *from, TypeId type)
{
    typedef uint32_t __attribute__((may_alias, aligned(1))) Word;
    size_t size = heap->types[type].size;
    bool overlap = (uintptr_t)to - (uintptr_t)from + size < 2 * size;
    if (UNLIKELY(size > FEW_WORDS * sizeof(Word) || size % sizeof(Word) || overlap ||
                 heap->marking)) {
        assign_values(heap, to, from, type, 1);
        return;
    }
    uint32_t map = heap->types[type].word_map;
    Ptr dead = NIL;
#pragma GCC unroll 8
    for (size_t i = 0; i < FEW_WORDS; i++) {
        if (i * sizeof(Word) >= size)
            break;
        Word word = ((const Word *)from)[i];
        if (map >> i & 1) {
            Ptr old = ((const Word *)to)[i];
            heap_retain(heap, word);
            dead = drop(heap, old, dead, false);
        }
        ((Word *)to)[i] = word;
    }
    probe_moved(heap->probe, size);
    if (dead != NIL)
        destroy_each(heap, dead);
}

void assign_values(Heap *heap, uint8_t *to, const uint8_t *from, TypeId type, uint32_t count)
{
    assign(heap, to, from, type, count);
}
