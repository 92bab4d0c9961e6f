/*
 * Tells a tracer where observations begin and end, if they lie between the program's timestamps.
 *
 * Timestamps are paired by their site, which is the line and the calls that led to it. Until a site
 * has a role, the interval after each of its timestamps is held. Roles are given out when a thread
 * comes back to such a site, since it has then been once round the loop that it is timing.
 */
#pragma once

#include "base/map.h"
#include "bench/explain/tracer.h"

enum { STAMP_DEPTH = 6 };

typedef enum StampRole {
    STAMP_UNKNOWN,
    STAMP_FIRST,
    STAMP_SECOND,
    STAMP_LAP, /* alone in its loop, it ends one and begins the next, unless there are true pairs */
    STAMP_EXTRA,
} StampRole;

typedef struct StampSite {
    CodeAddress stack[STAMP_DEPTH]; /* innermost first */
    size_t depth;
    uint64_t reads;
    StampRole role;
} StampSite;

/* Sites are known by their index. */
typedef struct StampPair {
    uint32_t first, second;
    uint64_t count;
} StampPair;

typedef struct HeldInterval {
    uint32_t first, second;
    Account *account;
} HeldInterval;

typedef struct Pairing {
    Tracer *tracer;
    Listener listener;
    VEC(StampSite) sites;
    VEC(StampPair) pairs; /* that were observed */
    Map site_index, pair_index;
    VEC(HeldInterval) held; /* oldest first */
    bool has_true_pairs;
} Pairing;

void pairing_attach(Pairing *pairing, Tracer *tracer);
/* When the run has ended: pairs the timestamps of a program that has no loop. */
void pairing_finish(Pairing *pairing);
void pairing_detach(Pairing *pairing);

/* The instruction that tells a site from the other of its pair: a wrapper's call, not the wrapper.
 */
CodeAddress pairing_address(const Pairing *pairing, uint32_t site, uint32_t other);
/* How many timestamps were read at sites that are in no pair. */
uint64_t pairing_unpaired(const Pairing *pairing);
