/* The formats of print and its kin. */
#pragma once

#include "exec/native.h"

/* Appends UTF-8. The format lies `offset` bytes into the call's frame, and its values follow. */
void format_arguments(const NativeCall *call, uint32_t offset, Buffer *text);
