/* The meanings of the instructions on numbers. Integers wrap, and shifts count modulo the width. */
#pragma once

#include "base/operators.h"
#include "exec/arithmetic.h"
#include "exec/registers.h"
#include "exec/thread.h"

// clang-format off
#define UBIG(place) ((uint64_t)BIG(place))

MEANING(movb) { return put_byte(r, d, BYTE(s)); }
MEANING(movw) { return put_word(r, d, UNSIGNED(s)); }
MEANING(movl) { return put_big(r, d, UBIG(s)); }
MEANING(movf) { return put_real(r, d, REAL(s)); }
MEANING(movpc) { return put_word(r, d, UNSIGNED(s)); }

#define INTEGER_OPERATOR(name, operator) \
    MEANING(name##b) { return put_byte(r, d, (uint32_t)BYTE(m) operator BYTE(s)); } \
    MEANING(name##w) { return put_word(r, d, UNSIGNED(m) operator UNSIGNED(s)); } \
    MEANING(name##l) { return put_big(r, d, UBIG(m) operator UBIG(s)); }
INTEGER_OPERATOR(add, +)
INTEGER_OPERATOR(sub, -)
INTEGER_OPERATOR(mul, *)
INTEGER_OPERATOR(and, &)
INTEGER_OPERATOR(or, |)
INTEGER_OPERATOR(xor, ^)

MEANING(shlb) { return put_byte(r, d, (uint32_t)BYTE(m) << (WORD(s) & 31)); }
MEANING(shlw) { return put_word(r, d, UNSIGNED(m) << (WORD(s) & 31)); }
MEANING(shll) { return put_big(r, d, UBIG(m) << (WORD(s) & 63)); }
MEANING(shrb) { return put_byte(r, d, (uint32_t)BYTE(m) >> (WORD(s) & 31)); }
MEANING(shrw) { return put_word(r, d, (uint32_t)(WORD(m) >> (WORD(s) & 31))); }
MEANING(shrl) { return put_big(r, d, (uint64_t)(BIG(m) >> (WORD(s) & 63))); }
MEANING(lsrw) { return put_word(r, d, UNSIGNED(m) >> (WORD(s) & 31)); }
MEANING(lsrl) { return put_big(r, d, UBIG(m) >> (WORD(s) & 63)); }

/* The processor traps on the smallest integer divided by -1. */
#define DIVISION(name, put, VALUE, result, by_minus_one) \
    MEANING(name) \
    { \
        if (UNLIKELY(VALUE(s) == 0)) \
            return FAULT_ZERO_DIVIDE; \
        return UNLIKELY(VALUE(s) == -1) ? put(r, d, by_minus_one) : put(r, d, result); \
    }
DIVISION(divw, put_word, WORD, WORD(m) / WORD(s), -UNSIGNED(m))
DIVISION(modw, put_word, WORD, WORD(m) % WORD(s), 0)
DIVISION(divl, put_big, BIG, BIG(m) / BIG(s), -UBIG(m))
DIVISION(modl, put_big, BIG, BIG(m) % BIG(s), 0)
MEANING(divb) { return BYTE(s) ? put_byte(r, d, BYTE(m) / BYTE(s)) : FAULT_ZERO_DIVIDE; }
MEANING(modb) { return BYTE(s) ? put_byte(r, d, BYTE(m) % BYTE(s)) : FAULT_ZERO_DIVIDE; }

MEANING(addf) { return put_real(r, d, REAL(m) + REAL(s)); }
MEANING(subf) { return put_real(r, d, REAL(m) - REAL(s)); }
MEANING(mulf) { return put_real(r, d, REAL(m) * REAL(s)); }
MEANING(negf) { return put_real(r, d, -REAL(s)); }
MEANING(expf) { save_position(r); return put_real(r, d, real_power(REAL(m), WORD(s))); }

MEANING(cvtbw) { return put_word(r, d, BYTE(s)); }
MEANING(cvtwb) { return put_byte(r, d, UNSIGNED(s)); }
MEANING(cvtwl) { return put_big(r, d, (uint64_t)(int64_t)WORD(s)); }
MEANING(cvtlw) { return put_word(r, d, (uint32_t)BIG(s)); }
MEANING(cvtwf) { return put_real(r, d, WORD(s)); }
MEANING(cvtlf) { return put_real(r, d, (double)BIG(s)); }
MEANING(cvtfw) { return put_word(r, d, (uint32_t)round_to_word(REAL(s))); }
MEANING(cvtfl) { return put_big(r, d, (uint64_t)round_to_big(REAL(s))); }
MEANING(cvtsw) { return put_word(r, d, (uint32_t)(int32_t)SHORT(s)); }
MEANING(cvtws) { SHORT(d) = (int16_t)WORD(s); return GO_ON; }
MEANING(cvtrf) { return put_real(r, d, FLOAT(s)); }
MEANING(cvtfr) { FLOAT(d) = (float)REAL(s); return put_word(r, d, UNSIGNED(d)); }
MEANING(cvtfx) { return put_word(r, d, (uint32_t)round_to_word(REAL(s) * REAL(m))); }
MEANING(cvtxf) { return put_real(r, d, WORD(s) * REAL(m)); }

#define COMPARISON(name, operator) \
    MEANING(name##b) { return branch(r, BYTE(s) operator BYTE(m)); } \
    MEANING(name##w) { return branch(r, WORD(s) operator WORD(m)); } \
    MEANING(name##l) { return branch(r, BIG(s) operator BIG(m)); } \
    MEANING(name##f) { return branch(r, REAL(s) operator REAL(m)); }
COMPARISON(beq, ==)
COMPARISON(bne, !=)
COMPARISON(blt, <)
COMPARISON(ble, <=)
COMPARISON(bgt, >)
COMPARISON(bge, >=)
// clang-format on

MEANING(divf)
{
    if (UNLIKELY(REAL(s) == 0) && !VM(r)->current->zero_divide_masked)
        return FAULT_ZERO_DIVIDE;
    return put_real(r, d, REAL(m) / REAL(s));
}

/* The reciprocal is 2^64 / divisor, rounded up: the product is then the quotient, point, a
 * fraction. */
MEANING(divw_by)
{
    if (UNLIKELY(WORD(m) < 0))
        return put_word(r, d, (uint32_t)(WORD(m) / WORD(s)));
    return put_word(r, d, high_product(HERE(r)->reciprocal, UNSIGNED(m)));
}

MEANING(modw_by)
{
    if (UNLIKELY(WORD(m) < 0))
        return put_word(r, d, (uint32_t)(WORD(m) % WORD(s)));
    return put_word(r, d, high_product(HERE(r)->reciprocal * UNSIGNED(m), UNSIGNED(s)));
}

MEANING(expw)
{
    if (WORD(m) == 0 && WORD(s) < 0)
        return FAULT_ZERO_DIVIDE;
    save_position(r);
    return put_word(r, d, (uint32_t)integer_power(WORD(m), WORD(s)));
}

MEANING(expl)
{
    if (BIG(m) == 0 && WORD(s) < 0)
        return FAULT_ZERO_DIVIDE;
    save_position(r);
    return put_big(r, d, (uint64_t)integer_power(BIG(m), WORD(s)));
}

/* Compiled code leaves the scaling in the frame's temporaries; a conversion has its shift in m. */
INLINE Outcome fixed(Registers *r, FixedOperation operation, FixedMethod method, Place s, Place m,
                     Place d)
{
    bool converting = operation == FIXED_CONVERT;
    FixedScaling scaling = {
        .method = method,
        .factor = WORD(FP(r) + FRAME_TEMPORARIES),
        .shift = WORD(converting ? m : FP(r) + FRAME_TEMPORARIES + 8),
    };
    save_position(r);
    FixedResult result = converting ? fixed_point(operation, WORD(s), 1, scaling)
                                    : fixed_point(operation, WORD(m), WORD(s), scaling);
    return result.defined ? put_word(r, d, (uint32_t)result.value) : FAULT_ZERO_DIVIDE;
}

// clang-format off
#define FIXED_OPERATION(name, operation) \
    MEANING(name) { return fixed(r, operation, FIXED_SHIFTED, s, m, d); } \
    MEANING(name##0) { return fixed(r, operation, FIXED_SCALED, s, m, d); } \
    MEANING(name##1) { return fixed(r, operation, FIXED_CORRECTED, s, m, d); }
FIXED_OPERATION(mulx, FIXED_MULTIPLY)
FIXED_OPERATION(divx, FIXED_DIVIDE)
FIXED_OPERATION(cvtxx, FIXED_CONVERT)
// clang-format on
