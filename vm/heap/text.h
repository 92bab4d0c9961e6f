/* Limbo strings. nil is the empty string, and any function here takes it. */
#pragma once

#include "base/buffer.h"
#include "base/utf8.h"
#include "heap/heap.h"

typedef struct String {
    uint32_t length;        /* in characters */
    uint32_t capacity : 31; /* likewise */
    uint32_t wide : 1;      /* characters are Runes; else one byte each, up to U+00FF */
    uint8_t characters[];
} String;

static inline String *string_at(const Heap *heap, Ptr string)
{
    return HEAP_AT(heap, String, string);
}

static inline Rune string_character(const String *string, uint32_t index)
{
    return UNLIKELY(string->wide) ? ((const Rune *)string->characters)[index]
                                  : string->characters[index];
}

/*
 * These store their result in `place`, releasing what was there, which may be an argument. When the
 * heap is full they change nothing and return false. The caller has checked the bounds.
 */
bool string_from_utf8(Heap *heap, Ptr *place, const char *bytes, size_t length);
/* Appends in place when `place` holds the only reference to `first`, in amortised constant time. */
bool string_join(Heap *heap, Ptr *place, Ptr first, Ptr second);
bool string_slice(Heap *heap, Ptr *place, Ptr string, uint32_t start, uint32_t end);
/* `index` may be the length. A shared string is copied first. */
bool string_set_character(Heap *heap, Ptr *place, uint32_t index, Rune character);
bool string_to_bytes(Heap *heap, Ptr *place, Ptr string);
bool string_from_integer(Heap *heap, Ptr *place, int64_t value);
bool string_from_real(Heap *heap, Ptr *place, double value);

int64_t string_to_integer(const Heap *heap, Ptr string);
double string_to_real(const Heap *heap, Ptr string);
int string_compare(const Heap *heap, Ptr first, Ptr second);
bool string_equal(const Heap *heap, Ptr first, Ptr second);
/* Appends the string as UTF-8, and returns buffer_text(buffer). */
const char *string_to_utf8(const Heap *heap, Ptr string, Buffer *buffer);
