#include "base/forest.h"

#include "base/alloc.h"

#include <stdlib.h>

uint32_t *forest_preorder(const uint32_t *parents, uint32_t count)
{
    uint32_t *sizes = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = count; i-- > 0;) {
        sizes[i]++;
        if (parents[i] != NO_PARENT)
            sizes[parents[i]] += sizes[i];
    }
    uint32_t *order = NEW_ARRAY(uint32_t, count);
    uint32_t *next_child = NEW_ARRAY(uint32_t, count);
    uint32_t next_root = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *place = parents[i] == NO_PARENT ? &next_root : &next_child[parents[i]];
        order[*place] = i;
        next_child[i] = *place + 1;
        *place += sizes[i];
    }
    free(next_child);
    free(sizes);
    return order;
}
