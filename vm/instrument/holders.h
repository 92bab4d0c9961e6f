/* Who holds the live heap: what would be freed with each global variable and group of threads. */
#pragma once

#include "exec/vm.h"
#include "heap/pointers.h"
#include "profile/heap.h"

/* A zeroed one is empty. */
typedef struct Holders {
    Arena arena;
    VEC(ProfileHolder) all; /* the greatest first */
    VEC(ProfileHolding) holdings;
    uint64_t bytes; /* of all of them */
} Holders;

/* Between two instructions. It gives the live objects, and takes time in proportion to them. */
Visited holders_find(Holders *holders, const Vm *vm);
/* Rows of the same names become one. */
void holders_add(Holders *sum, const Holders *part);
void holders_free(Holders *holders);
