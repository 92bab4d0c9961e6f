/* How memory changed between two profiles that both have it. Its figures are of a mean run. */
#pragma once

#include "profile/diff.h"

/* Of a line, or of what a holder has of one type. A side that lacks it has NO_INDEX and zeros. */
typedef struct MemoryChange {
    uint32_t index[VERSIONS]; /* into `lines`, or into `heap.holdings` */
    uint64_t live_bytes[VERSIONS];
    uint64_t live_objects[VERSIONS]; /* only of a holding */
    uint64_t bytes[VERSIONS];        /* allocated; only of a line */
} MemoryChange;

typedef VEC(MemoryChange) MemoryChanges;

/* Only what changed, the greatest change of live bytes first. */
typedef struct Growth {
    MemoryChanges holdings, lines;
} Growth;

/* False, with nothing to free, unless both profiles have memory. */
bool growth_init(Growth *growth, const Diff *diff);
void growth_free(Growth *growth);

static inline Version memory_change_side(const MemoryChange *change)
{
    return change->index[VERSION_NEW] == NO_INDEX ? VERSION_OLD : VERSION_NEW;
}
