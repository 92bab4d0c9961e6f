/* Labels that tell apart the modules, and the files, that share a name. */
#pragma once

#include "profile/profile.h"

/* Sets the `label` of every module and file. It is a step of profile_derive. */
void namesakes_label(Profile *profile);
