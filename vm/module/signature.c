#include "module/signature.h"

#include <nettle/md5.h>

uint32_t signature_of_text(const char *text, size_t length)
{
    struct md5_ctx md5;
    uint8_t digest[MD5_DIGEST_SIZE];
    md5_init(&md5);
    md5_update(&md5, length, (const uint8_t *)text);
    md5_digest(&md5, sizeof digest, digest);
    uint32_t signature = 0;
    for (size_t i = 0; i < sizeof digest; i++)
        signature ^= (uint32_t)digest[i] << 8 * (i % 4);
    return signature;
}
