/* A hash table from 64-bit keys to indices. A zeroed Map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX

typedef struct MapEntry {
    uint64_t key;
    uint32_t value_plus_one; /* 0 if the place is free */
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    size_t count, mask;
} Map;

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint32_t map_hash(uint64_t key)
{
    return (uint32_t)(((key ^ key >> 29) * 0x9E3779B97F4A7C15U) >> 32);
}

/* A key for any bytes (FNV-1a). Different bytes seldom share one, but they can. */
static inline uint64_t map_text_key(const char *bytes, size_t length)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * UINT64_C(0x100000001B3);
    return hash;
}

uint32_t map_get(const Map *map, uint64_t key);
void map_put(Map *map, uint64_t key, uint32_t value);
/* Numbers the keys as they come: a new one gets the count of those before it. */
uint32_t map_intern(Map *map, uint64_t key);
void map_remove(Map *map, uint64_t key);
void map_free(Map *map);

/*
 * For keys that are hashes: where two things share one, the later takes the next key that is free.
 * Sets `index` to the value for which `matches` holds; or to MAP_ABSENT, with `key` at a free one.
 */
#define MAP_SEARCH(map, key, index, matches)                                                       \
    while (((index) = map_get(map, key)) != MAP_ABSENT && !(matches))                              \
    (key)++
