#include "kprof/samples.h"

#include "base/map.h"

#include <stdlib.h>
#include <string.h>

/* Small tables are searched first, so that a short run touches only a few pages of the index. */
enum {
    SMALL_PLACES = 1 << 12,
    MIDDLE_PLACES = 1 << 16,
    NEAR_PLACES = SMALL_PLACES + MIDDLE_PLACES,
    NEAR_TRIES = 4
};

Samples samples_new(uint32_t capacity)
{
    Samples samples = {.capacity = capacity, .frame_count = 1};
    samples.frames = NEW_ARRAY(SampleFrame, capacity);
    samples.sites = NEW_ARRAY(SampleSite, capacity);
    samples.frame_index = NEW_ARRAY(uint32_t, NEAR_PLACES + 2 * (size_t)capacity);
    samples.site_index = NEW_ARRAY(uint32_t, NEAR_PLACES + 2 * (size_t)capacity);
    return samples;
}

void samples_free(Samples *samples)
{
    free(samples->frames);
    free(samples->sites);
    free(samples->frame_index);
    free(samples->site_index);
}

static size_t place_to_try(const Samples *samples, uint32_t hash, uint32_t attempt)
{
    uint32_t place = hash + attempt;
    if (attempt < NEAR_TRIES)
        return place % SMALL_PLACES;
    if (attempt < 2 * NEAR_TRIES)
        return SMALL_PLACES + place % MIDDLE_PLACES;
    return NEAR_PLACES + (place & (2 * samples->capacity - 1));
}

/* False if it is new, and there are `most` already. */
static bool enter_frame(Samples *samples, uint32_t *frame, CodeAddress address, uint32_t most)
{
    uint32_t hash = map_hash(map_pair(*frame, address));
    for (uint32_t attempt = 0;; attempt++) {
        uint32_t *place = &samples->frame_index[place_to_try(samples, hash, attempt)];
        if (*place == 0) {
            if (samples->frame_count >= most)
                return false;
            samples->frames[samples->frame_count++] = (SampleFrame){*frame, address};
            *place = samples->frame_count;
        }
        const SampleFrame *found = &samples->frames[*place - 1];
        if (found->caller == *frame && found->address == address) {
            *frame = *place - 1;
            return true;
        }
    }
}

static SampleSite *find_site(Samples *samples, SampleKey key, uint32_t most)
{
    uint32_t hash = map_hash(key.native_pc ^ map_pair(key.frame, key.activity));
    for (uint32_t attempt = 0;; attempt++) {
        uint32_t *place = &samples->site_index[place_to_try(samples, hash, attempt)];
        if (*place == 0) {
            if (samples->site_count >= most)
                return NULL;
            samples->sites[samples->site_count++].key = key;
            *place = samples->site_count;
        }
        if (memcmp(&samples->sites[*place - 1].key, &key, sizeof key) == 0)
            return &samples->sites[*place - 1];
    }
}

static SampleSite *site_of_stack(Samples *samples, SampleKey key, const CodeAddress *stack,
                                 size_t depth, uint32_t most)
{
    key.frame = 0;
    while (depth > 0)
        if (!enter_frame(samples, &key.frame, stack[--depth], most))
            return NULL;
    return find_site(samples, key, most);
}

void samples_add(Samples *samples, SampleKey key, const CodeAddress *stack, size_t depth,
                 uint64_t ns)
{
    SampleSite *site = site_of_stack(samples, key, stack, depth, samples->capacity / 2);
    if (!site) {
        samples->shortened++;
        site = site_of_stack(samples, key, stack, depth > 0, samples->capacity / 4 * 3);
    }
    if (!site)
        site = site_of_stack(samples, key, stack, 0, samples->capacity);
    if (!site) {
        samples->dropped++;
        return;
    }
    site->count++;
    site->ns += ns;
    site->squares += (double)ns * (double)ns;
}
