#include "library/bundle.h"

#include <string.h>

const BundledFile *bundle_find(const char *name)
{
    for (const BundledFile *file = bundled_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}
