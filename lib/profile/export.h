/* A profile as pages and exports show it. They are made to be passed on, unlike the saved JSON. */
#pragma once

#include "base/error.h"
#include "profile/view.h"

/*
 * A copy without the program's arguments, in which a path is absolute only if the user gave it so.
 * It shares the rest with `profile`, and its own parts lie in `arena`.
 */
Profile profile_for_export(const Profile *profile, Arena *arena);

/*
 * genhtml opens each source that a tracefile covers. This writes the bundled ones into the folder
 * TRACEFILE.sources, and gives their paths to `copy`, which is the view's profile for export.
 */
bool export_bundled_sources(const View *view, Profile *copy, const char *tracefile, Arena *arena,
                            Error *error);
