/* For --memory: what is live, who holds it, and what is garbage that counts could not free. */
#pragma once

#include "instrument/holders.h"

typedef struct Instrument Instrument;

/* Of one node of the tree of allocating stacks. */
typedef struct Remains {
    uint64_t live_bytes;
    uint64_t garbage_objects, garbage_bytes;
} Remains;

/* The heap at one moment, or at the ends of several runs, added up. A zeroed one is empty. */
typedef struct Census {
    Holders holders;
    VEC(Remains) nodes;
    uint64_t live_bytes;
} Census;

typedef struct Censuses {
    Census greatest; /* of those that were taken as a thread ended */
    uint64_t unfreed_then;
    Census earlier_runs;
} Censuses;

/* Before the machine releases what the running thread holds. */
void census_at_thread_end(Instrument *instrument);
/* Before the machine goes, and another runs the program again. */
void census_end_run(Instrument *instrument);
/* Gives the profile its live bytes, holders, cycles and allocating stacks. */
void census_fill(Instrument *instrument);
void census_clear(Censuses *censuses);
