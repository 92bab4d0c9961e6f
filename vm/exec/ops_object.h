/* The meanings of the instructions on pointers, adts, arrays and lists. */
#pragma once

#include "exec/instance.h"
#include "exec/registers.h"
#include "heap/array.h"
#include "heap/gc.h"
#include "probe/moved.h"

#include <string.h>

// clang-format off
MEANING(lea) { return put_word(r, d, address_of(r, s)); }
MEANING(movp) { return put_pointer(r, d, retain(r, PTR(s))); }
MEANING(movp_fresh) { return put_word(r, d, retain(r, PTR(s))); }
// clang-format on

/* Most adts and tuples are small. The places may overlap. */
INLINE Outcome copy_bytes(Registers *r, Place to, const uint8_t *from, uint32_t size)
{
    typedef uint8_t __attribute__((vector_size(16), may_alias, aligned(1))) Sixteen;
    if (size - 8 <= 8) {
        int64_t first = BIG(from);
        int64_t last = BIG(from + size - 8);
        BIG(to) = first;
        BIG(to + size - 8) = last;
    } else if (size - 16 <= 16) {
        Sixteen first = *(const Sixteen *)from;
        Sixteen last = *(const Sixteen *)(from + size - 16);
        *(Sixteen *)to = first;
        *(Sixteen *)(to + size - 16) = last;
    } else {
        save_position(r);
        probe_begin_work(&VM(r)->probe, size >= LONG_BLOCK_BYTES);
        memmove(to, from, size);
        probe_end_work(&VM(r)->probe, size >= LONG_BLOCK_BYTES, size);
    }
    return GO_ON;
}

MEANING(movm)
{
    return copy_bytes(r, d, s, UNSIGNED(m));
}

/*
 * A load that spans two recent stores must wait until both reach the cache, so each member moves at
 * the width at which it was probably written.
 */
#define MOVE_MEMBERS(name, count, Member)                                                          \
    MEANING(name)                                                                                  \
    {                                                                                              \
        const Member *from = (const Member *)s;                                                    \
        Member *to = (Member *)d;                                                                  \
        Member first = from[0], second = from[1], last = from[(count)-1];                          \
        if ((count) == 4)                                                                          \
            to[2] = from[2];                                                                       \
        to[0] = first;                                                                             \
        to[1] = second;                                                                            \
        to[(count)-1] = last;                                                                      \
        return GO_ON;                                                                              \
    }
MOVE_MEMBERS(movm_2w, 2, LooseWord)
MOVE_MEMBERS(movm_3w, 3, LooseWord)
MOVE_MEMBERS(movm_4w, 4, LooseWord)
MOVE_MEMBERS(movm_2l, 2, LooseBig)
MOVE_MEMBERS(movm_3l, 3, LooseBig)
MOVE_MEMBERS(movm_4l, 4, LooseBig)

MEANING(movmp)
{
    save_position(r);
    heap_assign(HEAP(r), d, s, HERE(r)->type);
    return GO_ON;
}

/* An instruction holds nothing of its own before it allocates, so a cycle may begin. */
__attribute__((noinline)) static Ptr allocate_cleared(Heap *heap, TypeId type)
{
    gc_safe_point(heap);
    return heap_new(heap, type);
}

/* Of the slot's type, and not cleared. */
INLINE Ptr allocate(Registers *r)
{
    Ptr object = heap_take(HEAP(r), HERE(r)->pool, HERE(r)->type);
    if (LIKELY(object != NIL) || !r->is_general)
        return object;
    save_position(r);
    return allocate_cleared(HEAP(r), HERE(r)->type);
}

INLINE Outcome not_allocated(Registers *r)
{
    return r->is_general ? FAULT_HEAP : RETRIED;
}

/* For one that is too large for a pool. */
MEANING(newz)
{
    save_position(r);
    Ptr object = allocate_cleared(HEAP(r), HERE(r)->type);
    r->base = MEMORY(r) + object;
    return put_new(r, d, object);
}

/* decode.c leaves the size, in whole 8-byte words, in m. */
MEANING(new)
{
    Ptr object = allocate(r);
    if (UNLIKELY(object == NIL))
        return not_allocated(r);
    r->base = MEMORY(r) + object;
    uint32_t at = HERE(r)->m.offset;
    do {
        at -= 8;
        BIG(r->base + at) = 0;
        __asm__(""); /* or the loop becomes a call of memset */
    } while (at);
    return put_pointer(r, d, object);
}

MEANING(mnewz)
{
    const Instance *instance = instance_at(VM(r), PTR(s));
    if (instance->data == NIL)
        return FAULT_NO_MODULE;
    const Code *code = VM(r)->codes_by_id.at[instance->code_id];
    if (UNSIGNED(m) >= code->module->type_count)
        return FAULT_TYPE;
    save_position(r);
    return put_new(r, d, allocate_cleared(HEAP(r), code->types[UNSIGNED(m)]));
}

MEANING(tcmp)
{
    if (PTR(s) == NIL)
        return GO_ON;
    bool alike = PTR(d) != NIL && heap_type_of(HEAP(r), PTR(s)) == heap_type_of(HEAP(r), PTR(d));
    return alike ? GO_ON : FAULT_TYPE;
}

MEANING(newa)
{
    if (WORD(s) < 0)
        return FAULT_NEGATIVE_SIZE;
    save_position(r);
    gc_safe_point(HEAP(r));
    return put_new(r, d, array_new(HEAP(r), HERE(r)->type, UNSIGNED(s)));
}

/* nil reads as an empty array, so the one test covers it. */
INLINE Outcome index_array(Registers *r, Place s, Place m, Place d, uint32_t element_size)
{
    _Static_assert(offsetof(Array, length) == 0 && offsetof(Array, data) == 4, "they are a pair");
    TwoWords extent = AT_ONCE(TwoWords, array_at(HEAP(r), PTR(s)));
    if (UNLIKELY(UNSIGNED(d) >= extent.first))
        return FAULT_BOUNDS;
    return put_word(r, m, extent.second + UNSIGNED(d) * element_size);
}

// clang-format off
MEANING(newaz) { return do_newa(r, s, m, d); }
MEANING(indb) { return index_array(r, s, m, d, 1); }
MEANING(indw) { return index_array(r, s, m, d, 4); }
MEANING(indl) { return index_array(r, s, m, d, 8); }
MEANING(indf) { return index_array(r, s, m, d, 8); }
MEANING(indx) { return index_array(r, s, m, d, array_at(HEAP(r), PTR(s))->element_size); }
MEANING(lena) { return put_word(r, d, array_at(HEAP(r), PTR(s))->length); }
// clang-format on

MEANING(slicea)
{
    Ptr whole = PTR(d);
    uint32_t start = UNSIGNED(s), end = UNSIGNED(m);
    if (UNLIKELY(whole == NIL))
        return start == end ? put_word(r, d, NIL) : FAULT_NIL;
    if (UNLIKELY(start > end || end > array_at(HEAP(r), whole)->length))
        return FAULT_BOUNDS;
    if (r->is_general) {
        save_position(r);
        return put_new(r, d, array_slice(HEAP(r), whole, start, end));
    }
    Ptr slice = heap_take(HEAP(r), HERE(r)->pool + array_has_pointers(HEAP(r), whole), TYPE_ARRAY);
    if (UNLIKELY(slice == NIL))
        return RETRIED;
    if (UNLIKELY(VM(r)->probe.work_distance))
        probe_work_counts(&VM(r)->probe, HERE(r))->allocated_bytes += sizeof(Array);
    Ptr root = array_set_slice(HEAP(r), slice, whole, start, end);
    /* The reference in d can move to the slice, unless the collector must hear of that. */
    if (root == whole && LIKELY(!HEAP(r)->marking))
        return put_word(r, d, slice);
    heap_retain(HEAP(r), root);
    return put_pointer(r, d, slice);
}

MEANING(slicela)
{
    if (PTR(s) == NIL)
        return GO_ON;
    if (PTR(d) == NIL)
        return FAULT_NIL;
    uint64_t end = (uint64_t)UNSIGNED(m) + array_at(HEAP(r), PTR(s))->length;
    if (end > array_at(HEAP(r), PTR(d))->length)
        return FAULT_BOUNDS;
    save_position(r);
    array_copy_into(HEAP(r), PTR(d), UNSIGNED(m), PTR(s));
    return GO_ON;
}

/* The reference to the list moves from d into the new cell. */
INLINE Outcome link_cell(Registers *r, Ptr cell, Place d, bool may_be_marking)
{
    Ptr tail = PTR(d);
    PTR(MEMORY(r) + cell + CELL_TAIL) = tail;
    put_word(r, d, cell);
    if (may_be_marking)
        shade(r, tail);
    return GO_ON;
}

#define CONS(name, VALUE, value)                                                                   \
    MEANING(name)                                                                                  \
    {                                                                                              \
        __typeof__(+VALUE(s)) element = VALUE(s);                                                  \
        if (!r->is_general && UNLIKELY(HEAP(r)->marking))                                          \
            return RETRIED;                                                                        \
        Ptr cell = allocate(r);                                                                    \
        if (UNLIKELY(cell == NIL))                                                                 \
            return not_allocated(r);                                                               \
        VALUE(MEMORY(r) + cell + CELL_HEAD) = value;                                               \
        return link_cell(r, cell, d, r->is_general);                                               \
    }
CONS(consb, BYTE, (uint8_t)element)
CONS(consw, WORD, element)
CONS(consl, BIG, element)
CONS(consf, REAL, element)
CONS(consp, PTR, heap_retain(HEAP(r), element))

/* decode.c leaves the cell's type in the slot, and the element's in m. */
MEANING(consmp)
{
    save_position(r);
    const HeapType *element = &HEAP(r)->types[HERE(r)->m.offset];
    gc_safe_point(HEAP(r));
    Ptr cell = heap_new_sized(HEAP(r), HERE(r)->type, HEAP(r)->types[HERE(r)->type].size);
    if (UNLIKELY(cell == NIL))
        return FAULT_HEAP;
    if (element->pointer_count)
        heap_retain_pointers(HEAP(r), s, HERE(r)->m.offset);
    copy_bytes(r, MEMORY(r) + cell + CELL_HEAD, s, element->size);
    return link_cell(r, cell, d, true);
}

#define LIST_PART(name, part)                                                                      \
    MEANING(name)                                                                                  \
    {                                                                                              \
        if (UNLIKELY(PTR(s) == NIL))                                                               \
            return FAULT_NIL;                                                                      \
        Place cell = MEMORY(r) + PTR(s);                                                           \
        return part;                                                                               \
    }
LIST_PART(headb, do_movb(r, cell + CELL_HEAD, m, d))
LIST_PART(headw, do_movw(r, cell + CELL_HEAD, m, d))
LIST_PART(headl, do_movl(r, cell + CELL_HEAD, m, d))
LIST_PART(headf, do_movf(r, cell + CELL_HEAD, m, d))
LIST_PART(headp, do_movp(r, cell + CELL_HEAD, m, d))
LIST_PART(headm, do_movm(r, cell + CELL_HEAD, m, d))
LIST_PART(headmp, do_movmp(r, cell + CELL_HEAD, m, d))
LIST_PART(tail, do_movp(r, cell + CELL_TAIL, m, d))

MEANING(consm)
{
    return do_consmp(r, s, m, d);
}

MEANING(lenl)
{
    uint32_t length = 0;
    save_position(r);
    for (Ptr cell = PTR(s); cell != NIL; cell = PTR(MEMORY(r) + cell + CELL_TAIL))
        probe_begin_work(&VM(r)->probe, ++length == LONG_ELEMENTS);
    uint64_t bytes = (uint64_t)length * 2 * sizeof(Ptr);
    probe_end_work(&VM(r)->probe, length >= LONG_ELEMENTS, bytes);
    probe_moved(&VM(r)->probe, bytes);
    return put_word(r, d, length);
}
