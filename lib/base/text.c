#include "base/text.h"

#include "base/utf8.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME = 63 };

void text_add_printable(Buffer *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        Rune rune = 0;
        size_t size = utf8_decode(text + at, length - at, &rune);
        if (size == 1)
            rune = (uint8_t)text[at];
        at += size;
        char bytes[UTF8_MAX_BYTES];
        if ((rune < ' ' && rune != '\t' && rune != '\n') || (rune >= 0x7F && rune < 0xA0))
            buffer_printf(out, "\\x%02x", rune);
        else
            buffer_add(out, bytes, utf8_encode(bytes, rune));
    }
}

size_t text_mark_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

bool text_is_utf16(const char *text, size_t length)
{
    return length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0);
}

TextLines text_split_lines(const char *text, size_t length)
{
    TextLines lines = {0};
    size_t at = text_mark_length(text, length);
    while (at < length) {
        const char *newline = memchr(text + at, '\n', length - at);
        TextLine line = {text + at, newline ? (size_t)(newline - text) - at : length - at};
        at += line.length + 1;
        if (line.length && line.start[line.length - 1] == '\r')
            line.length--;
        VEC_PUSH(&lines, line);
    }
    return lines;
}

/* Insertions, deletions, changes and swaps of neighbours each count one; case does not count. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[MAX_NAME + 1][MAX_NAME + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
                best =
                    LEAST(LEAST(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = LEAST(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    return cost[a_length][b_length];
}

void nearest_name_offer(NearestName *nearest, const char *name)
{
    size_t wanted_length = strlen(nearest->wanted);
    size_t length = strlen(name);
    if (wanted_length > MAX_NAME || length > MAX_NAME)
        return;
    size_t distance = edit_distance(nearest->wanted, wanted_length, name, length);
    bool is_start = wanted_length >= 2 && strncmp(name, nearest->wanted, wanted_length) == 0;
    bool is_near = is_start || distance <= (wanted_length + 1) / 3;
    if (is_near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
