/* Who called whom, and how often. */
#pragma once

#include "cost/collect/ledger.h"

/*
 * Fills `calls`. The functions' `calls` must be there. False if some count is an estimate, since
 * an instruction was seen to call several functions.
 */
bool calls_fill(Profile *profile, const Ledger *ledger);
