/* Divides the run's time among instructions and stacks. */
#pragma once

#include "cost/collect/collection.h"

/*
 * Fills `frames`, `threads`, `machine`, `collector.ns`, `method.shares` and each instruction's
 * `self`. The instructions must be there.
 */
void shares_fill(Profile *profile, Collection *collection, double ns_per_tick);
