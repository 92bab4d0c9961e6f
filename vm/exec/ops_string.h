/* The meanings of the instructions on strings. nil reads as an empty one. */
#pragma once

#include "exec/registers.h"
#include "heap/array.h"
#include "heap/text.h"

MEANING(lenc)
{
    return put_word(r, d, string_at(HEAP(r), PTR(s))->length);
}

MEANING(indc)
{
    const String *string = string_at(HEAP(r), PTR(s));
    if (UNLIKELY(UNSIGNED(m) >= string->length))
        return PTR(s) == NIL ? FAULT_NIL : FAULT_BOUNDS;
    return put_word(r, d, string_character(string, UNSIGNED(m)));
}

MEANING(insc)
{
    String *string = string_at(HEAP(r), PTR(d));
    uint32_t index = UNSIGNED(m);
    Rune character = UNSIGNED(s);
    if (UNLIKELY(index > string->length))
        return FAULT_BOUNDS;
    if (LIKELY(index < string->capacity && !string->wide && character <= UINT8_MAX &&
               heap_header(HEAP(r), PTR(d))->references == 1)) {
        string->length += index == string->length;
        string->characters[index] = (uint8_t)character;
        return stored(r, d, true);
    }
    if (!r->is_general)
        return RETRIED;
    save_position(r);
    return stored(r, d, string_set_character(HEAP(r), (Ptr *)d, index, character));
}

MEANING(slicec)
{
    if (UNSIGNED(s) > UNSIGNED(m) || UNSIGNED(m) > string_at(HEAP(r), PTR(d))->length)
        return FAULT_BOUNDS;
    save_position(r);
    return stored(r, d, string_slice(HEAP(r), (Ptr *)d, PTR(d), UNSIGNED(s), UNSIGNED(m)));
}

MEANING(cvtac)
{
    const Array *bytes = array_at(HEAP(r), PTR(s));
    const char *text = (const char *)MEMORY(r) + bytes->data;
    save_position(r);
    return stored(r, d, string_from_utf8(HEAP(r), (Ptr *)d, text, bytes->length));
}

// clang-format off
#define CALLING(name, outcome) MEANING(name) { save_position(r); return outcome; }
CALLING(addc, stored(r, d, string_join(HEAP(r), (Ptr *)d, PTR(m), PTR(s))))
CALLING(cvtca, stored(r, d, string_to_bytes(HEAP(r), (Ptr *)d, PTR(s))))
CALLING(cvtwc, stored(r, d, string_from_integer(HEAP(r), (Ptr *)d, WORD(s))))
CALLING(cvtlc, stored(r, d, string_from_integer(HEAP(r), (Ptr *)d, BIG(s))))
CALLING(cvtfc, stored(r, d, string_from_real(HEAP(r), (Ptr *)d, REAL(s))))
CALLING(cvtcw, put_word(r, d, (uint32_t)string_to_integer(HEAP(r), PTR(s))))
CALLING(cvtcl, put_big(r, d, (uint64_t)string_to_integer(HEAP(r), PTR(s))))
CALLING(cvtcf, put_real(r, d, string_to_real(HEAP(r), PTR(s))))
CALLING(bltc, string_compare(HEAP(r), PTR(s), PTR(m)) < 0 ? jump(r) : GO_ON)
CALLING(blec, string_compare(HEAP(r), PTR(s), PTR(m)) <= 0 ? jump(r) : GO_ON)
CALLING(bgtc, string_compare(HEAP(r), PTR(s), PTR(m)) > 0 ? jump(r) : GO_ON)
CALLING(bgec, string_compare(HEAP(r), PTR(s), PTR(m)) >= 0 ? jump(r) : GO_ON)
// clang-format on

INLINE bool same_text(Registers *r, Ptr first, Ptr second)
{
    if (first == second)
        return true;
    if (string_at(HEAP(r), first)->length != string_at(HEAP(r), second)->length)
        return false;
    save_position(r);
    return string_equal(HEAP(r), first, second);
}

// clang-format off
MEANING(beqc) { return same_text(r, PTR(s), PTR(m)) ? jump(r) : GO_ON; }
MEANING(bnec) { return same_text(r, PTR(s), PTR(m)) ? GO_ON : jump(r); }
// clang-format on
