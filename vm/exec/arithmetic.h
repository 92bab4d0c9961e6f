/* Arithmetic that C does not do as Dis does. */
#pragma once

#include <stdbool.h>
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

static inline uint32_t high_product(uint64_t a, uint32_t b)
{
    return (uint32_t)(((unsigned __int128)a * b) >> 64);
}

/* Wraps. A negative power is 0, unless the base is 1 or -1. */
int64_t integer_power(int64_t base, int32_t exponent);
double real_power(double base, int32_t exponent);

typedef enum FixedOperation { FIXED_MULTIPLY, FIXED_DIVIDE, FIXED_CONVERT } FixedOperation;

typedef enum FixedMethod {
    FIXED_SHIFTED,   /* the scales differ by a power of two */
    FIXED_SCALED,    /* and by a factor */
    FIXED_CORRECTED, /* likewise, and the two low bits of the shift ask for corrections */
} FixedMethod;

typedef struct FixedScaling {
    FixedMethod method;
    int32_t factor, shift;
} FixedScaling;

typedef struct FixedResult {
    int32_t value;
    bool defined; /* not after a division by zero */
} FixedResult;

/* A conversion is a multiplication by y = 1. */
FixedResult fixed_point(FixedOperation operation, int32_t x, int32_t y, FixedScaling scaling);
