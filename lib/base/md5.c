#include "base/md5.h"

#include <string.h>

enum { LENGTH_BYTES = 8 };

/* Entry i is the integer part of 2^32 * |sin(i + 1)|. */
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

static const uint8_t rotations[4][4] = {
    {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

static uint32_t word_at(const uint8_t *block, size_t index)
{
    const uint8_t *bytes = block + 4 * (index % 16);
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static void digest_block(uint32_t state[4], const uint8_t *block)
{
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (size_t i = 0; i < 64; i++) {
        uint32_t sum = a + sines[i];
        if (i < 16)
            sum += ((b & c) | (~b & d)) + word_at(block, i);
        else if (i < 32)
            sum += ((d & b) | (~d & c)) + word_at(block, 5 * i + 1);
        else if (i < 48)
            sum += (b ^ c ^ d) + word_at(block, 3 * i + 5);
        else
            sum += (c ^ (b | ~d)) + word_at(block, 7 * i);
        unsigned rotation = rotations[i / 16][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << rotation | sum >> (32 - rotation);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

Md5 md5_begin(void)
{
    return (Md5){.state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}};
}

void md5_add(Md5 *md5, const uint8_t *bytes, size_t length)
{
    while (length > 0) {
        size_t used = md5->length % MD5_BLOCK_BYTES, room = MD5_BLOCK_BYTES - used;
        size_t count = length < room ? length : room;
        memcpy(md5->block + used, bytes, count);
        if (count == room)
            digest_block(md5->state, md5->block);
        md5->length += count;
        bytes += count;
        length -= count;
    }
}

void md5_end(Md5 *md5, uint8_t digest[MD5_BYTES])
{
    uint8_t tail[MD5_BLOCK_BYTES + LENGTH_BYTES] = {0x80};
    size_t padding = MD5_BLOCK_BYTES - (md5->length + LENGTH_BYTES) % MD5_BLOCK_BYTES;
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        tail[padding + i] = (uint8_t)(md5->length * 8 >> 8 * i);
    md5_add(md5, tail, padding + LENGTH_BYTES);
    for (size_t i = 0; i < MD5_BYTES; i++)
        digest[i] = (uint8_t)(md5->state[i / 4] >> 8 * (i % 4));
}
