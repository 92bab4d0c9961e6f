/* $Keyring and $Crypt. */
#pragma once

#include "builtin/system.h"

/* `module`, or a copy that also has the functions in `imports` which are not provided. */
const NativeModule *crypt_load(System *system, const NativeModule *module,
                               const ImportTable *imports);
void crypt_free(PartialModule *module);
