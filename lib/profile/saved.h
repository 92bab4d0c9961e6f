/* The saved profile: a JSON document, described in docs/cost-formats.md. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

#include <stdio.h>

#define PROFILE_FORMAT "devbench-cost"
#define NATIVE_PROFILE_FORMAT "devbench-kprof" /* the same, with a native part */
enum { PROFILE_VERSION = 2 };

/* By SlowCause; it ends with NULL. */
extern const char *const slow_cause_names[];

/* The profile must be derived. Errors are left in the stream. */
void profile_save(const Profile *profile, FILE *out);
/* As file_write does it: whole or not at all. */
bool profile_save_file(const Profile *profile, const char *path, Error *error);

/* Each gives a derived profile; or NULL, with an error that names file, place and cause. */
Profile *profile_parse(const char *name, const char *bytes, size_t length, Error *error);
Profile *profile_load(const char *path, Error *error);
