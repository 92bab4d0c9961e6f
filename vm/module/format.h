/* The object file (.dis) and the symbol file (.sbl), read from and written to memory. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "module/module.h"

enum { MODULE_MAX_FILE_BYTES = 64 << 20 };

bool module_has_magic(const void *bytes, size_t length);
/* Returns NULL on failure. `name` is for messages. The module has yet to be verified. */
Module *module_read(const char *name, const void *bytes, size_t length, Error *error);
/* Appends to `out`. Fails only if a number does not fit the format. */
bool module_write(const Module *module, Buffer *out, Error *error);

/* Sets module->symbols, unless the text is malformed or was made for another module. */
bool symbols_read(Module *module, const char *name, const char *text, size_t length, Error *error);
/* Appends version 2.1 to `out`. The module must have symbols. */
void symbols_write(const Module *module, Buffer *out);
