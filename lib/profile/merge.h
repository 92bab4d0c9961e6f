/* Adding one profile to another. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/*
 * Both must be derived, and `into` is derived again. If the sums would mean nothing, `into` is left
 * as it was and the error gives the reason.
 */
bool profile_merge(Profile *into, const Profile *from, Error *error);
