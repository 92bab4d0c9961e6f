/* The 32-bit signatures by which modules link. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The four words of the MD5 digest of a type's text, such as "f(s,i)n", combined by xor. */
uint32_t signature_of_text(const char *text, size_t length);
