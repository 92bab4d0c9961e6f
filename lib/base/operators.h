/* Operators that C does not have as Limbo does, for the compiler to fold and the machine to run. */
#pragma once

#include <stdint.h>

/* Halves round away from zero. What does not fit, and NaN, give the smallest integer. */
static inline int64_t round_to_big(double value)
{
    double moved = value < 0 ? value - 0.5 : value + 0.5;
    return __builtin_fabs(moved) < 0x1p63 ? (int64_t)moved : INT64_MIN;
}

static inline int32_t round_to_word(double value)
{
    double moved = value < 0 ? value - 0.5 : value + 0.5;
    return __builtin_fabs(moved) < 0x1p31 ? (int32_t)moved : INT32_MIN;
}

/* Wraps. A negative power is 0, unless the base is 1 or -1. */
int64_t integer_power(int64_t base, int32_t exponent);
double real_power(double base, int32_t exponent);
