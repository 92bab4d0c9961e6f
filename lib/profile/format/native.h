/* The views of a profile's native part. */
#pragma once

#include "profile/format/formats.h"

Writer write_native_text, write_native_csv, write_native_callgrind;
/* What the collector took, and how sure the shares are. The caller frees it. */
char *native_notes(const Profile *profile);
