/* The pointers that an object holds, for those who walk the heap without changing it. */
#pragma once

#include "heap/array.h"

/* Values of one type, end to end, and a place among their pointers. */
typedef struct Pointers {
    const HeapType *type;
    Address value;
    uint32_t values_left, next;
} Pointers;

static inline Pointers pointers_in_value(const Heap *heap, Address value, TypeId type)
{
    return (Pointers){&heap->types[type], value, heap->types[type].pointer_count > 0, 0};
}

/* A slice holds only its array. What an ObjectClass traces is left out. */
static inline Pointers pointers_in_object(const Heap *heap, Ptr object)
{
    if (heap_type_of(heap, object) != TYPE_ARRAY)
        return pointers_in_value(heap, object, heap_type_of(heap, object));
    const Array *array = array_at(heap, object);
    if (array->root != NIL)
        return pointers_in_value(heap, object + offsetof(Array, root), TYPE_POINTER);
    Pointers pointers = pointers_in_value(heap, array->data, array->element);
    pointers.values_left *= array->length;
    return pointers;
}

/* The address of the next pointer that is not nil, or 0 after the last. */
static inline Address pointers_next(const Heap *heap, Pointers *pointers)
{
    while (pointers->values_left > 0) {
        Address place = pointers->value + pointers->type->pointers[pointers->next++];
        if (pointers->next == pointers->type->pointer_count) {
            pointers->next = 0;
            pointers->value += pointers->type->size;
            pointers->values_left--;
        }
        if (*HEAP_AT(heap, Ptr, place) != NIL)
            return place;
    }
    return 0;
}

/* A bit for each object that a walk has come to. */
typedef struct Visited {
    uint8_t *bits;
} Visited;

static inline Visited visited_new(const Heap *heap)
{
    return (Visited){NEW_ARRAY(uint8_t, ((size_t)heap->space.highest_top << PAGE_BITS) / 64 + 1)};
}

static inline bool visited_has(Visited visited, Ptr object)
{
    return visited.bits[object / 64] >> (object / 8 % 8) & 1;
}

/* Says whether the object is new. */
static inline bool visited_add(Visited visited, Ptr object)
{
    bool is_new = !visited_has(visited, object);
    visited.bits[object / 64] |= (uint8_t)(1U << (object / 8 % 8));
    return is_new;
}

/* Says whether it was there. */
static inline bool visited_remove(Visited visited, Ptr object)
{
    bool was_there = visited_has(visited, object);
    visited.bits[object / 64] &= (uint8_t) ~(1U << (object / 8 % 8));
    return was_there;
}
