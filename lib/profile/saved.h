/* The saved profile: a JSON document, described in docs/cost-formats.md. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"
#include "report/document.h"

#include <stdio.h>

#define PROFILE_FORMAT "devbench-cost"
enum { PROFILE_VERSION = 2, PROFILE_MOST_BYTES = 1 << 30 };

/* By SourceState, ShareSource and SlowCause; each ends with NULL. */
extern const char *const source_state_names[];
extern const char *const share_source_names[];
extern const char *const slow_cause_names[];

/* How it was measured, for a JSON document. */
DocumentHeader profile_header(const Profile *profile);
/* The profile must be derived. Errors are left in the stream. */
void profile_save(const Profile *profile, FILE *out);

/* These give a derived profile; or NULL, with an error that names the file, the place and the
 * cause. */
Profile *profile_parse(const char *name, const char *bytes, size_t length, Error *error);
Profile *profile_load(const char *path, Error *error);
