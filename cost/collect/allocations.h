/* For --memory: who allocated each object, and how much of it is still alive. */
#pragma once

#include "cost/collect/sampler.h"
#include "probe/owners.h"

typedef struct Allocations {
    Listener listener;
    Sampler *sampler;
    Owners owners; /* one more than the address that allocated; 0 if that was not measured */
    bool counting; /* frees are always followed */
} Allocations;

void allocations_init(Allocations *allocations, Sampler *sampler);
/* Makes room in the ledger for what the atlas has gained. */
void allocations_grow(Ledger *ledger, size_t modules);
