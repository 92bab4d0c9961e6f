/* Random Limbo programs that are well typed, end, and print the same however they are run. */
#pragma once

#include "base/buffer.h"

void generate_program(uint64_t seed, Buffer *out);
