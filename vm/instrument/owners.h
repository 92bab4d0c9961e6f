/* A number for each object of the region, such as who allocated it. A zeroed Owners is all 0. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* Objects lie at least 8 bytes apart. A page is made when an object first lies in it. */
enum { OWNERS_GRAIN_BITS = 3, OWNERS_PAGE_BITS = 16, OWNERS_PAGES = 1 << (32 - OWNERS_PAGE_BITS) };

typedef struct Owners {
    uint32_t **pages;
} Owners;

static inline uint32_t *owners_at(Owners *owners, uint32_t object)
{
    if (UNLIKELY(!owners->pages))
        owners->pages = NEW_ARRAY(uint32_t *, OWNERS_PAGES);
    uint32_t **page = &owners->pages[object >> OWNERS_PAGE_BITS];
    if (UNLIKELY(!*page))
        *page = NEW_ARRAY(uint32_t, 1 << (OWNERS_PAGE_BITS - OWNERS_GRAIN_BITS));
    return &(*page)[(object & ((1 << OWNERS_PAGE_BITS) - 1)) >> OWNERS_GRAIN_BITS];
}

/* Of an object that has a number. */
static inline uint32_t owners_get(const Owners *owners, uint32_t object)
{
    return owners->pages[object >> OWNERS_PAGE_BITS]
                        [(object & ((1 << OWNERS_PAGE_BITS) - 1)) >> OWNERS_GRAIN_BITS];
}

/* Moves on to the first object, from this one on, whose number is not 0. False if there is none. */
static inline bool owners_next(const Owners *owners, uint64_t *object)
{
    while (owners->pages && *object >> OWNERS_PAGE_BITS < OWNERS_PAGES) {
        if (!owners->pages[*object >> OWNERS_PAGE_BITS])
            *object = ((*object >> OWNERS_PAGE_BITS) + 1) << OWNERS_PAGE_BITS;
        else if (owners_get(owners, (uint32_t)*object) == 0)
            *object += 1 << OWNERS_GRAIN_BITS;
        else
            return true;
    }
    return false;
}

static inline void owners_free(Owners *owners)
{
    for (size_t i = 0; owners->pages && i < OWNERS_PAGES; i++)
        free(owners->pages[i]);
    free(owners->pages);
    owners->pages = NULL;
}
