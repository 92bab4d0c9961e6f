/* UTF-8, as Limbo reads and writes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint32_t Rune;

enum { UTF8_MAX_BYTES = 4, RUNE_MAX = 0x10FFFF, RUNE_ERROR = 0xFFFD };

/* Reads one rune from `length` > 0 bytes. A bad or cut sequence is RUNE_ERROR, one byte long. */
size_t utf8_decode(const char *bytes, size_t length, Rune *rune);
/* Writes at most UTF8_MAX_BYTES. A rune past RUNE_MAX is written as RUNE_ERROR. */
size_t utf8_encode(char *bytes, Rune rune);
/* How long a sequence that starts with this byte is; 1 if none can. */
size_t utf8_sequence_length(uint8_t first);

static inline size_t utf8_rune_length(Rune rune)
{
    return rune < 0x80 ? 1 : rune < 0x800 ? 2 : rune < 0x10000 || rune > RUNE_MAX ? 3 : 4;
}
