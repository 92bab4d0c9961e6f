/* Stacks for a run that has no sampled ones. */
#pragma once

#include "cost/profile.h"

/*
 * Fills `frames` by sharing out each function's time among its callers in proportion to their
 * calls, and sets `frames_estimated`. The functions' own totals must be derived, and `calls`
 * sorted.
 */
void estimate_stacks(Profile *profile);
