#include "report/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum { WITH_GZIP_HEADER = MAX_WBITS + 16, MEMORY_LEVEL = 8, CHUNK = 16384 };

static void *allocate_for_zlib(void *unused, unsigned count, unsigned size)
{
    (void)unused;
    return xcalloc(count, size);
}

Buffer gzip_compress(const Buffer *bytes)
{
    z_stream stream = {.next_in = (const Bytef *)bytes->bytes,
                       .avail_in = (uInt)bytes->length,
                       .zalloc = allocate_for_zlib};
    int state = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, WITH_GZIP_HEADER,
                             MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    Buffer packed = {0};
    Bytef chunk[CHUNK];
    while (state == Z_OK) {
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        state = deflate(&stream, Z_FINISH);
        buffer_add(&packed, chunk, sizeof chunk - stream.avail_out);
    }
    deflateEnd(&stream);
    return packed;
}
