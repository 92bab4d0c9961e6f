/* How a handler finds the places of an instruction's operands, in the modes of handlers.tab. */
#pragma once

#include "exec/registers.h"

/* NULL for a field of nil. */
INLINE Place locate(Registers *r, AddressMode mode, SlotOperand *operand)
{
    Place base = mode == ADDRESS_FP || mode == ADDRESS_FP_INDIRECT ? FP(r) : MP(r);
    if (mode == ADDRESS_FP || mode == ADDRESS_MP)
        return base + operand->offset;
    if (mode == ADDRESS_IMMEDIATE)
        return (Place)operand;
    Address object = UNSIGNED(base + operand->base);
    return object ? MEMORY(r) + object + operand->field : NULL;
}

/*
 * For each mode: its width in Slot.packed, the least that will do, and a mask of the 16-bit parts
 * that are read as offsets.
 */
#define MODE(letter, bits, least, parts)                                                           \
    BITS_##letter = (bits), LEAST_##letter = (least), PARTS_##letter = (parts),
#define ABSENT(letter) MODE(letter, 0, 0, 0)
#define DIRECT(letter, parts) MODE(letter, NARROW_BITS, NARROW_BITS, parts)
#define INDIRECT(letter, parts) MODE(letter, WIDE_BITS, WIDE_BITS, parts)
// clang-format off
enum {
    ABSENT(_) ABSENT(G) ABSENT(D)
    DIRECT(F, 1) DIRECT(M, 1) DIRECT(A, 0) DIRECT(R, 0) DIRECT(Q, 0) DIRECT(N, 0) DIRECT(T, 0)
    INDIRECT(X, 3) INDIRECT(Y, 3) INDIRECT(P, 2) INDIRECT(B, 2) INDIRECT(E, 0)
    INDIRECT(Z, 2) INDIRECT(C, 0) INDIRECT(O, 0)
    MODE(I, WIDE_BITS, NARROW_BITS, 0)
};
// clang-format on

/* Whether both parts in one half of Slot.packed are read. They then come in one load. */
#define IS_PAIR(half) ((parts >> 2 * (half)&3) == 3)
#define PAIR(half)                                                                                 \
    (IS_PAIR(half) ? pair_in_one_load((Place)&HERE(r)->packed + 4 * (half)) : (Pair){0})

typedef struct Pair {
    uint64_t low, high;
} Pair;

/* The empty statements keep to one load, and to the order that needs no copy of it. */
INLINE Pair pair_in_one_load(Place place)
{
    uint32_t both = UNSIGNED(place);
    __asm__("" : "+r"(both));
    uint64_t low = (uint16_t)both;
    __asm__("" : "+r"(low), "+r"(both));
    return (Pair){low, both >> NARROW_BITS};
}

/* Declares what PART reads. */
#define UNPACK(S, M, D)                                                                            \
    enum {                                                                                         \
        s_from = 0,                                                                                \
        d_from = BITS_##S,                                                                         \
        m_from = BITS_##S + BITS_##D,                                                              \
        s_fits = true,                                                                             \
        d_fits = true,                                                                             \
        m_fits = m_from + LEAST_##M <= PACKED_BITS,                                                \
        parts = PARTS_##S | PARTS_##D << d_from / NARROW_BITS |                                    \
                m_fits * PARTS_##M << m_from / NARROW_BITS,                                        \
    };                                                                                             \
    Pair pairs[] __attribute__((unused)) = {PAIR(0), PAIR(1)}

#define STORED(x) (x##_fits ? (Place)&HERE(r)->packed + x##_from / 8 : (Place)&HERE(r)->m)
#define HALF(x, skipped) ((x##_from + (skipped)) / WIDE_BITS % 2)
#define PART(x, skipped)                                                                           \
    (!x##_fits || !IS_PAIR(HALF(x, skipped)) ? (uint16_t)SHORT(STORED(x) + (skipped) / 8)          \
     : (x##_from + (skipped)) % WIDE_BITS    ? pairs[HALF(x, skipped)].high                        \
                                             : pairs[HALF(x, skipped)].low)
#define OFFSET(x) PART(x, 0)
#define FIELD(x) PART(x, NARROW_BITS)
#define VALUE_OF(x)                                                                                \
    (x##_fits && x##_from + WIDE_BITS > PACKED_BITS ? SHORT(STORED(x)) : WORD(STORED(x)))

/* Each of these declares the place `x`. */
#define THROUGH(x, address)                                                                        \
    Address x##_object = address;                                                                  \
    if (UNLIKELY(x##_object == NIL))                                                               \
        return FAULT_NIL;                                                                          \
    r->base = MEMORY(r) + x##_object;                                                              \
    Place x = r->base + FIELD(x)
#define HOLDING(x, Type, value)                                                                    \
    Type x##_value = value;                                                                        \
    Place x = (Place)&x##_value
#define PLACE__(x) Place x = NULL
#define PLACE_F(x) Place x = FP(r) + OFFSET(x)
#define PLACE_M(x) Place x = MP(r) + OFFSET(x)
#define PLACE_I(x) HOLDING(x, int32_t, VALUE_OF(x))
#define PLACE_X(x) THROUGH(x, UNSIGNED(FP(r) + OFFSET(x)))
#define PLACE_Y(x) THROUGH(x, UNSIGNED(MP(r) + OFFSET(x)))
#define PLACE_P(x) THROUGH(x, (Address)r->word)
#define PLACE_E(x) Place x = MEMORY(r) + (Address)r->word
#define PLACE_B(x) Place x = base + FIELD(x)
#define PLACE_Z(x) THROUGH(x, UNSIGNED(FP(r) + FRAME_RESULT))
#define PLACE_C(x) Place x = base + FRAME_RESULT
#define PLACE_O(x) Place x = base + FRAME_ARGUMENTS
#define PLACE_D(x) Place x = d
#define PLACE_A(x) HOLDING(x, uint64_t, r->word)
#define PLACE_R(x) HOLDING(x, double, r->real)
#define PLACE_Q(x) HOLDING(x, double, r->earlier_real)
#define PLACE_N(x) HOLDING(x, Address, address_of(r, base))
#define PLACE_T(x) HOLDING(x, uint64_t, 0)
#define PLACE_G(x)                                                                                 \
    Place x = locate(r, NOTE(r)->x##_mode, &NOTE(r)->x);                                           \
    if (UNLIKELY(!x))                                                                              \
    return FAULT_NIL
