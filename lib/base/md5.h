/* MD5, as RFC 1321 defines it. Modules link by it; it is no use against an adversary. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MD5_BYTES = 16, MD5_BLOCK_BYTES = 64 };

typedef struct Md5 {
    uint32_t state[4];
    uint64_t length;
    uint8_t block[MD5_BLOCK_BYTES]; /* the last length % MD5_BLOCK_BYTES bytes */
} Md5;

Md5 md5_begin(void);
void md5_add(Md5 *md5, const uint8_t *bytes, size_t length);
void md5_end(Md5 *md5, uint8_t digest[MD5_BYTES]);
