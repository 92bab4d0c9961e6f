/* Samples, added up by where they fell. Adding one is safe in a signal handler. */
#pragma once

#include "probe/probe.h"

#include <stdbool.h>

/* A Limbo instruction below its callers. Frame 0 is the empty stack. */
typedef struct SampleFrame {
    uint32_t caller; /* an earlier frame */
    CodeAddress address;
} SampleFrame;

typedef struct SampleKey {
    uint64_t native_pc;
    uint32_t frame;
    uint16_t activity;
    uint16_t cause; /* a GcCause, if the activity is the collector's */
} SampleKey;

typedef struct SampleSite {
    SampleKey key;
    uint64_t count, ns;
    double squares; /* of each sample's time */
} SampleSite;

/* Of a fixed size. As it fills, new stacks keep only their innermost frame, and at last none. */
typedef struct Samples {
    uint32_t capacity;
    uint32_t frame_count, site_count;
    SampleFrame *frames;
    SampleSite *sites;
    uint32_t *frame_index, *site_index; /* hash tables of an index plus one */
    uint64_t shortened;                 /* samples that lost frames that way */
    uint64_t dropped;                   /* samples for which there was no room at all */
} Samples;

/* `capacity` is a power of two. Memory is touched only as it is used. */
Samples samples_new(uint32_t capacity);
void samples_free(Samples *samples);
/* `stack` is innermost first; `key.frame` is made from it. */
void samples_add(Samples *samples, SampleKey key, const CodeAddress *stack, size_t depth,
                 uint64_t ns);
