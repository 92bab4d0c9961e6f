#include "base/map.h"

#include "base/alloc.h"

#include <stdlib.h>

/* The place that holds the key, or else the free one where it would go. */
static size_t find(const Map *map, uint64_t key)
{
    size_t place = map_hash(key) & map->mask;
    while (map->entries[place].value_plus_one && map->entries[place].key != key)
        place = (place + 1) & map->mask;
    return place;
}

uint32_t map_get(const Map *map, uint64_t key)
{
    return map->count ? map->entries[find(map, key)].value_plus_one - 1 : MAP_ABSENT;
}

static void grow(Map *map)
{
    Map old = *map;
    map->mask = old.entries ? 2 * old.mask + 1 : 15;
    map->entries = NEW_ARRAY(MapEntry, map->mask + 1);
    for (size_t i = 0; old.entries && i <= old.mask; i++)
        if (old.entries[i].value_plus_one)
            map->entries[find(map, old.entries[i].key)] = old.entries[i];
    free(old.entries);
}

void map_put(Map *map, uint64_t key, uint32_t value)
{
    if (!map->entries || 2 * map->count >= map->mask)
        grow(map);
    MapEntry *entry = &map->entries[find(map, key)];
    map->count += !entry->value_plus_one;
    *entry = (MapEntry){key, value + 1};
}

uint32_t map_intern(Map *map, uint64_t key)
{
    uint32_t value = map_get(map, key);
    if (value == MAP_ABSENT)
        map_put(map, key, value = (uint32_t)map->count);
    return value;
}

void map_remove(Map *map, uint64_t key)
{
    if (map_get(map, key) == MAP_ABSENT)
        return;
    /* Later entries of the run move back, unless that would put one before its home. */
    size_t hole = find(map, key);
    for (size_t next = (hole + 1) & map->mask; map->entries[next].value_plus_one;
         next = (next + 1) & map->mask) {
        size_t from_home = (next - map_hash(map->entries[next].key)) & map->mask;
        if (from_home >= ((next - hole) & map->mask)) {
            map->entries[hole] = map->entries[next];
            hole = next;
        }
    }
    map->entries[hole] = (MapEntry){0};
    map->count--;
}

void map_free(Map *map)
{
    free(map->entries);
    *map = (Map){0};
}
