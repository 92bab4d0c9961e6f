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

/* For each mode: its width in Slot.packed, the least that will do, and the parts that are read. */
#define MODE(letter, bits, least, loads)                                                           \
    BITS_##letter = (bits), LEAST_##letter = (least), LOADS_##letter = (loads),
#define ABSENT(letter) MODE(letter, 0, 0, 0)
#define DIRECT(letter, loads) MODE(letter, NARROW_BITS, NARROW_BITS, loads)
#define INDIRECT(letter, loads) MODE(letter, WIDE_BITS, WIDE_BITS, loads)
// clang-format off
enum {
    ABSENT(_) ABSENT(G) ABSENT(D)
    DIRECT(F, 1) DIRECT(M, 1) DIRECT(A, 0) DIRECT(R, 0) DIRECT(Q, 0) DIRECT(N, 0) DIRECT(T, 0)
    INDIRECT(X, 2) INDIRECT(Y, 2) INDIRECT(P, 1) INDIRECT(B, 1) INDIRECT(E, 0)
    MODE(I, WIDE_BITS, NARROW_BITS, 1)
};
// clang-format on

/* Declares what PART reads. One part alone is cheaper to load by itself. */
#define UNPACK(S, M, D)                                                                            \
    enum {                                                                                         \
        s_from = 0,                                                                                \
        d_from = BITS_##S,                                                                         \
        m_from = BITS_##S + BITS_##D,                                                              \
        s_fits = true,                                                                             \
        d_fits = true,                                                                             \
        m_fits = m_from + LEAST_##M <= PACKED_BITS,                                                \
        has_many_parts = LOADS_##S + LOADS_##D + m_fits * LOADS_##M > 1,                           \
    };                                                                                             \
    uint64_t packed __attribute__((unused)) = has_many_parts ? in_one_load(HERE(r)->packed) : 0

#define PART(x, Type, skipped)                                                                     \
    (!x##_fits        ? *(const Type *)((Place)&HERE(r)->m + (skipped) / 8)                        \
     : has_many_parts ? (Type)(packed >> (x##_from + (skipped)) % PACKED_BITS)                     \
                      : *(const Type *)((Place)&HERE(r)->packed + (x##_from + (skipped)) / 8))
#define OFFSET(x) PART(x, uint16_t, 0)
#define FIELD(x) PART(x, uint16_t, NARROW_BITS)
#define VALUE_OF(x)                                                                                \
    (x##_fits && x##_from + WIDE_BITS > PACKED_BITS ? PART(x, int16_t, 0) : PART(x, LooseWord, 0))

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
