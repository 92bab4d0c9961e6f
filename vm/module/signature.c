#include "module/signature.h"

#include "base/md5.h"

uint32_t signature_of_text(const char *text, size_t length)
{
    Md5 md5 = md5_begin();
    md5_add(&md5, (const uint8_t *)text, length);
    uint8_t digest[MD5_BYTES];
    md5_end(&md5, digest);
    uint32_t signature = 0;
    for (size_t i = 0; i < MD5_BYTES; i++)
        signature ^= (uint32_t)digest[i] << 8 * (i % 4);
    return signature;
}
