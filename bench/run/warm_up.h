/* Where a series of calls settles. It works on numbers alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum CostKind {
    COST_NS,
    COST_INSTRUCTIONS,
    COST_BYTES,    /* allocated */
    COST_CLEAN_UP, /* blocks that the collector visited, and words freed */
    COST_KINDS
} CostKind;

/* Of one call of a benchmark, which does `n` operations. */
typedef struct CallCost {
    uint32_t n;
    double of[COST_KINDS];
} CallCost;

typedef struct WarmUp {
    size_t calls; /* before the steady state */
    bool settled;
} WarmUp;

/* `fixed` is the part of each call that does not depend on n. */
WarmUp warm_up_find(const CallCost *calls, size_t count, const CallCost *fixed);

static inline double cost_per_operation(const CallCost *call, const CallCost *fixed, CostKind kind)
{
    return (call->of[kind] - fixed->of[kind]) / call->n;
}
