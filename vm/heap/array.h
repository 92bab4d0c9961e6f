/* Arrays, their slices, and list cells. */
#pragma once

#include "heap/heap.h"

typedef struct Array {
    uint32_t length;
    Address data;
    uint32_t element_size;
    TypeId element;
    Ptr root; /* of a slice: the array that owns the elements */
} Array;

/* Byte offsets in a list cell. A big or a real there is aligned to only four bytes. */
enum { CELL_TAIL = 0, CELL_HEAD = 4 };

static inline Array *array_at(const Heap *heap, Ptr array)
{
    return HEAP_AT(heap, Array, array);
}

static inline bool array_has_pointers(const Heap *heap, Ptr array)
{
    /* The branch lets the processor go on before it has found the type. */
    TypeId element = array_at(heap, array)->element;
    return UNLIKELY(element != TYPE_BYTE) && heap->types[element].pointer_count > 0;
}

/* Fills a new object. It gives the slice's root, for which the caller must find a reference. */
static inline Ptr array_set_slice(Heap *heap, Ptr slice, Ptr array, uint32_t start, uint32_t end)
{
    const Array *whole = array_at(heap, array);
    Ptr root = whole->root != NIL ? whole->root : array;
    *array_at(heap, slice) = (Array){end - start, whole->data + start * whole->element_size,
                                     whole->element_size, whole->element, root};
    return root;
}

/* For heap_take. Slices of arrays with pointers come from the next pool. */
uint32_t array_slice_pool(const Heap *heap);

/* Those that give a Ptr give NIL when the heap is full. The caller has checked the bounds. */
Ptr array_new(Heap *heap, TypeId element, uint32_t length); /* cleared */
Ptr array_of_bytes(Heap *heap, const uint8_t *bytes, size_t length);
Ptr array_slice(Heap *heap, Ptr array, uint32_t start, uint32_t end);
/* to[start:] = from; they may overlap. */
void array_copy_into(Heap *heap, Ptr to, uint32_t start, Ptr from);
/* Takes over the references to both; when the heap is full it releases them. */
Ptr list_cons_pointer(Heap *heap, Ptr head, Ptr tail);
