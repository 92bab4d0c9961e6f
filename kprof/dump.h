/* A profile from a kpdata dump and the executable that it was taken of. */
#pragma once

#include "native/image.h"
#include "native/kpdata.h"
#include "profile/profile.h"

/* Where our machine's instruction handlers lie, and the one name that the paper has for them. */
#define HANDLERS_SECTION "dis_handlers"
#define HANDLERS_NAME "xec"

/* Whether the dump has just as many buckets as this text needs. */
bool dump_fits_exactly(const Kpdata *data, const Image *image);
/* False if the dump cannot belong to the text. */
bool dump_check_fit(const Kpdata *data, const Image *image, Error *error);
/* It is not yet derived, and borrows `text`, which is the image's path, and the image's names. */
Profile *dump_profile(const Kpdata *data, const Image *image, const char *text, bool handlers);
