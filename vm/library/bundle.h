/* The Limbo sources that are built into the programs: the library, and the benchmarks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct BundledFile {
    const char *name; /* without a folder */
    const char *text;
    size_t length;
    bool is_library;
} BundledFile;

/* Made by embed.sh from the make variable BUNDLED_FILES. The last has no name. */
extern const BundledFile bundled_files[];

/* NULL if there is none. */
const BundledFile *bundle_find(const char *name);
