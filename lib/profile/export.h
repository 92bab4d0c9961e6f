/* A profile as pages and exports show it. They are made to be passed on, unlike the saved JSON. */
#pragma once

#include "profile/profile.h"

/*
 * A copy without the program's arguments, in which a path is absolute only if the user gave it so.
 * It shares the rest with `profile`, and its own parts lie in `arena`.
 */
Profile profile_for_export(const Profile *profile, Arena *arena);
