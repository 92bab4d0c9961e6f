#include "profile/growth.h"

#include <string.h>

static uint64_t distance(const uint64_t values[VERSIONS])
{
    return values[1] > values[0] ? values[1] - values[0] : values[0] - values[1];
}

static int compare_changes(const void *left, const void *right)
{
    const MemoryChange *a = left;
    const MemoryChange *b = right;
    if (distance(a->live_bytes) != distance(b->live_bytes))
        return COMPARE(distance(b->live_bytes), distance(a->live_bytes));
    if (distance(a->bytes) != distance(b->bytes))
        return COMPARE(distance(b->bytes), distance(a->bytes));
    return COMPARE(map_pair(a->index[0], a->index[1]), map_pair(b->index[0], b->index[1]));
}

static void keep_changed(MemoryChanges *changes)
{
    size_t kept = 0;
    VEC_EACH (change, changes)
        if (distance(change->live_bytes) || distance(change->bytes))
            changes->at[kept++] = *change;
    changes->count = kept;
    if (kept > 0)
        qsort(changes->at, kept, sizeof(MemoryChange), compare_changes);
}

static void compare_lines(const Diff *diff, MemoryChanges *changes)
{
    VEC_EACH (pair, &diff->matching.lines) {
        MemoryChange change = {.index = {pair->old, pair->new}};
        bool chosen = false;
        for (Version side = 0; side < VERSIONS; side++) {
            if (change.index[side] == NO_INDEX)
                continue;
            uint32_t runs = diff->views[side]->profile->runs;
            const ProfileLine *line = &diff->views[side]->profile->lines.at[change.index[side]];
            change.live_bytes[side] = line->totals.memory.live_bytes / runs;
            change.bytes[side] = line->totals.memory.bytes / runs;
            chosen |= diff->views[side]->chosen_functions[line->function];
        }
        if (chosen)
            VEC_PUSH(changes, change);
    }
}

static char *holding_key(const ProfileHeap *heap, uint32_t index)
{
    const ProfileHolder *holder = &heap->holders.at[heap->holdings.at[index].holder];
    return xsprintf("%d %s\n%s", holder->kind, holder->name, heap->holdings.at[index].type);
}

static void compare_holdings(const Diff *diff, MemoryChanges *changes)
{
    VEC(char *) keys = {0};
    Map places = {0};
    for (Version side = 0; side < VERSIONS; side++) {
        const ProfileHeap *heap = &diff->views[side]->profile->heap;
        uint32_t runs = diff->views[side]->profile->runs;
        for (uint32_t i = 0; i < heap->holdings.count; i++) {
            char *key = holding_key(heap, i);
            uint64_t hash = map_text_key(key, strlen(key));
            uint32_t place;
            MAP_SEARCH(&places, hash, place, strcmp(keys.at[place], key) == 0);
            if (place < keys.count) {
                free(key);
            } else {
                map_put(&places, hash, place = (uint32_t)keys.count);
                VEC_PUSH(&keys, key);
                VEC_PUSH(changes, (MemoryChange){.index = {NO_INDEX, NO_INDEX}});
            }
            changes->at[place].index[side] = i;
            changes->at[place].live_bytes[side] += heap->holdings.at[i].bytes / runs;
            changes->at[place].live_objects[side] += heap->holdings.at[i].objects / runs;
        }
    }
    VEC_EACH (key, &keys)
        free(*key);
    VEC_FREE(&keys);
    map_free(&places);
}

bool growth_init(Growth *growth, const Diff *diff)
{
    const Profile *old = diff->views[VERSION_OLD]->profile;
    const Profile *new = diff->views[VERSION_NEW]->profile;
    *growth = (Growth){0};
    if (!old->method.memory || !new->method.memory)
        return false;
    compare_lines(diff, &growth->lines);
    /* A profile of format version 1 has no holders, which is not the same as holding nothing. */
    if (old->heap.holders.count > 0 && new->heap.holders.count > 0)
        compare_holdings(diff, &growth->holdings);
    keep_changed(&growth->lines);
    keep_changed(&growth->holdings);
    return true;
}

void growth_free(Growth *growth)
{
    VEC_FREE(&growth->holdings);
    VEC_FREE(&growth->lines);
}
