#include "base/utf8.h"

size_t utf8_sequence_length(uint8_t first)
{
    return first < 0xC0 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : first < 0xF8 ? 4 : 1;
}

size_t utf8_decode(const char *bytes, size_t length, Rune *rune)
{
    uint8_t first = (uint8_t)bytes[0];
    size_t needed = utf8_sequence_length(first);
    *rune = first < 0x80 ? first : RUNE_ERROR;
    if (needed == 1 || needed > length)
        return 1;
    Rune value = first & (0x7FU >> needed);
    for (size_t i = 1; i < needed; i++) {
        if (((uint8_t)bytes[i] & 0xC0) != 0x80)
            return 1;
        value = value << 6 | ((uint8_t)bytes[i] & 0x3F);
    }
    if (value > RUNE_MAX || utf8_rune_length(value) != needed)
        return 1;
    *rune = value;
    return needed;
}

size_t utf8_encode(char *bytes, Rune rune)
{
    if (rune > RUNE_MAX)
        rune = RUNE_ERROR;
    size_t length = utf8_rune_length(rune);
    for (size_t i = length - 1; i > 0; i--, rune >>= 6)
        bytes[i] = (char)(0x80 | (rune & 0x3F));
    bytes[0] = (char)(length == 1 ? rune : (0xFF00U >> length) | rune);
    return length;
}
