/* Fixed-point arithmetic, and division by a reciprocal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint32_t high_product(uint64_t a, uint32_t b)
{
    return (uint32_t)(((unsigned __int128)a * b) >> 64);
}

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
