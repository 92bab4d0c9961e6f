/* For --memory: the stack that allocated each object, and the peaks. */
#pragma once

#include "instrument/owners.h"
#include "probe/probe.h"
#include "record/recorder.h"

typedef struct Instrument Instrument;

enum { ALLOCATION_DEPTH = 256 };

/* Of one node of the tree of stacks. */
typedef struct AllocationTally {
    uint64_t objects, bytes;
    uint64_t cyclic_objects, cyclic_bytes; /* that the collector freed */
} AllocationTally;

typedef VEC(uint64_t) Balances;

typedef struct Allocations {
    Listener listener;
    bool counting; /* frees are always followed */
    Owners owners; /* one more than the node that allocated; 0 if that was not measured */
    /* A node's address is its instruction plus one. The root stands for the machine. */
    StackTree tree;
    VEC(AllocationTally) tallies;
    VEC(StackLevel) levels; /* of the last stack, outermost first, with calls as code addresses */

    /* The bytes not yet freed, for the peaks. */
    Balances instructions, lines, functions, modules;
    uint64_t whole;
} Allocations;

/* To the instrument's machine, before it starts. */
void allocations_attach(Instrument *instrument);
void allocations_detach(Instrument *instrument);
/* Forgets all that was measured, and frees its memory. */
void allocations_clear(Allocations *allocations);
