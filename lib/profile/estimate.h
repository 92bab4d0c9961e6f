/* What was not measured by stack, shared out among callers by the number of their calls. */
#pragma once

#include "profile/profile.h"

/*
 * Fills `frames` by sharing out each function's time among its callers in proportion to their
 * calls, and sets `frames_estimated`. The functions' own totals must be derived, and `calls`
 * sorted.
 */
void estimate_stacks(Profile *profile);

/*
 * Given each function's own amount of something, how much of it lies below each of the profile's
 * calls. The caller frees the result. `function_amounts` gain the amounts of their callees.
 */
double *estimate_call_amounts(const Profile *profile, double *function_amounts);
