/* A profile from a kpdata dump and the ELF file that it was taken of. */
#pragma once

#include "kprof/image.h"
#include "kprof/profile.h"
#include "probe/kpdata.h"

typedef struct DumpOptions {
    const char *text; /* the image's path */
    bool handlers;
    bool force; /* read a dump that does not fit the text */
} DumpOptions;

/* Whether the dump has just as many buckets as this text needs. */
bool dump_fits_exactly(const Kpdata *data, const Image *image);
/* False, with nothing to free, if the dump cannot belong to the text. */
bool profile_from_dump(KernelProfile *profile, const Kpdata *data, const Image *image,
                       const DumpOptions *options, Error *error);
