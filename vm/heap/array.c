#include "heap/internal.h"

enum { ELEMENTS_OFFSET = (sizeof(Array) + 7) / 8 * 8 };

static Ptr finish_array(Heap *heap, Ptr array, TypeId element, uint32_t length)
{
    if (array != NIL)
        *array_at(heap, array) =
            (Array){length, array + ELEMENTS_OFFSET, heap->types[element].size, element, NIL};
    return array;
}

ALLOCATES void move_many_bytes(Heap *heap, uint8_t *to, const uint8_t *from, size_t count)
{
    probe_begin_work(heap->probe, count >= LONG_BLOCK_BYTES);
    memmove(to, from, count);
    probe_end_work(heap->probe, count >= LONG_BLOCK_BYTES, count);
}

Ptr array_new(Heap *heap, TypeId element, uint32_t length)
{
    const HeapType *type = &heap->types[element];
    uint64_t bytes = (uint64_t)length * type->size;
    Ptr array =
        allocate_cleared(heap, TYPE_ARRAY, ELEMENTS_OFFSET + bytes, type->pointer_count > 0);
    if (array != NIL)
        probe_moved(heap->probe, bytes);
    return finish_array(heap, array, element, length);
}

Ptr array_of_bytes(Heap *heap, const uint8_t *bytes, size_t length)
{
    Ptr array =
        length <= INT32_MAX ? allocate(heap, TYPE_ARRAY, ELEMENTS_OFFSET + length, false) : NIL;
    if (array != NIL)
        move_bytes(heap, HEAP_AT(heap, uint8_t, array + ELEMENTS_OFFSET), bytes, length);
    return finish_array(heap, array, TYPE_BYTE, (uint32_t)length);
}

uint32_t array_slice_pool(const Heap *heap)
{
    return pool_for(heap, sizeof(Array), false);
}

ALLOCATES Ptr array_slice(Heap *heap, Ptr array, uint32_t start, uint32_t end)
{
    Ptr slice = allocate(heap, TYPE_ARRAY, sizeof(Array), array_has_pointers(heap, array));
    if (slice != NIL)
        heap_retain(heap, array_set_slice(heap, slice, array, start, end));
    return slice;
}

void array_copy_into(Heap *heap, Ptr to, uint32_t start, Ptr from)
{
    const Array *target = array_at(heap, to);
    const Array *source = array_at(heap, from);
    uint8_t *place = HEAP_AT(heap, uint8_t, target->data + start * target->element_size);
    const uint8_t *elements = HEAP_AT(heap, uint8_t, source->data);
    if (heap->types[target->element].pointer_count == 0)
        move_bytes(heap, place, elements, (size_t)source->length * target->element_size);
    else
        assign_values(heap, place, elements, target->element, source->length);
}

ALLOCATES Ptr list_cons_pointer(Heap *heap, Ptr head, Ptr tail)
{
    Ptr cell = allocate(heap, TYPE_POINTER_CELL, 2 * sizeof(Ptr), true);
    if (UNLIKELY(cell == NIL)) {
        heap_release(heap, head);
        heap_release(heap, tail);
        return NIL;
    }
    /* The new cell is black, and the caller may have moved these out of an unvisited object. */
    heap_shade(heap, head);
    heap_shade(heap, tail);
    *HEAP_AT(heap, Ptr, cell + CELL_HEAD) = head;
    *HEAP_AT(heap, Ptr, cell + CELL_TAIL) = tail;
    return cell;
}
