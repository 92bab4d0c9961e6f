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

/* Those that give a Ptr give NIL when the heap is full. The caller has checked the bounds. */
Ptr array_new(Heap *heap, TypeId element, uint32_t length); /* cleared */
Ptr array_of_bytes(Heap *heap, const uint8_t *bytes, size_t length);
Ptr array_slice(Heap *heap, Ptr array, uint32_t start, uint32_t end);
/* to[start:] = from; they may overlap. */
void array_copy_into(Heap *heap, Ptr to, uint32_t start, Ptr from);
/* Takes over the references to both; when the heap is full it releases them. */
Ptr list_cons_pointer(Heap *heap, Ptr head, Ptr tail);
