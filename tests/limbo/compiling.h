/* What the compiler's tests share. */
#pragma once

#include "base/error.h"
#include "limbo/compile.h"

/* Includes come from the bundled library, but "self.m" is a file that includes itself. */
Module *compile_text(const char *text, size_t length, bool no_folding, Buffer *diagnostics);

/*
 * NULL if the module verifies, and comes back unchanged from being written and read, with its
 * symbols. Otherwise what is wrong, which may be the text of `error`.
 */
const char *module_fault(Module *module, Error *error);
