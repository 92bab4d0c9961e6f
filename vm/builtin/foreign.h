/* C libraries as Limbo modules, through libffi. */
#pragma once

#include "builtin/system.h"

#define FOREIGN_PREFIX "c:"

/* `path` begins with the prefix. Loading it again with the same imports gives the same module. */
const NativeModule *foreign_load(System *system, const char *path, const ImportTable *imports,
                                 Error *error);
void foreign_free(ForeignModule *module);
