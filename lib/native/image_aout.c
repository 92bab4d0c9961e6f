/* The executables of Plan 9 and Inferno: a header, text, data and symbols, all big-endian. */
#include "native/image.h"

#include <inttypes.h>
#include <string.h>

enum { TEXT_AT = 4, DATA_AT = 8, SYMBOLS_AT = 16, ENTRY_AT = 20, HEADER_BYTES = 32 };
/* With this bit in the magic number, addresses have 8 bytes, and the entry follows the header. */
enum { WIDE = 0x8000, FIRST_PROCESSOR = 8, LAST_PROCESSOR = 30 };
enum { TYPE_MARK = 0x80 };

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

bool image_is_aout(const uint8_t magic[4])
{
    for (uint64_t processor = FIRST_PROCESSOR; processor <= LAST_PROCESSOR; processor++)
        if ((number_at(magic, 4) & ~(uint64_t)WIDE) == 4 * processor * processor + 7)
            return true;
    return false;
}

/* NULL if it is cut short. The name of a source file is a list of 16-bit numbers, ended by 0. */
static const uint8_t *after_name(const uint8_t *name, const uint8_t *end, char type)
{
    const uint8_t *at = memchr(name, 0, (size_t)(end - name));
    if (!at || (type != 'z' && type != 'Z'))
        return at ? at + 1 : NULL;
    for (at++; end - at >= 2; at += 2)
        if (number_at(at, 2) == 0)
            return at + 2;
    return NULL;
}

bool image_read_aout(Image *image, const uint8_t *bytes, size_t length, Error *error)
{
    size_t width = number_at(bytes, 4) & WIDE ? 8 : 4;
    size_t header_bytes = HEADER_BYTES + (width == 8 ? 8 : 0);
    if (length < header_bytes)
        return error_set(error, "the a.out file is truncated in its header");
    uint64_t text_bytes = number_at(bytes + TEXT_AT, 4);
    uint64_t first = header_bytes + text_bytes + number_at(bytes + DATA_AT, 4);
    uint64_t last = first + number_at(bytes + SYMBOLS_AT, 4);
    if (last > length)
        return error_set(error, "the a.out file is truncated: it has %zu bytes of %" PRIu64, length,
                         last);
    for (const uint8_t *at = bytes + first, *next = NULL; at < bytes + last; at = next) {
        bool is_whole = (size_t)(bytes + last - at) > width && at[width] & TYPE_MARK;
        char type = (char)(is_whole ? at[width] & ~TYPE_MARK : 0);
        if (!type || !(next = after_name(at + width + 1, bytes + last, type)))
            return error_set(error, "the a.out file has a damaged symbol at byte %td", at - bytes);
        TextRange symbol = {number_at(at, width), 0, (const char *)at + width + 1, 0, false};
        if (strcmp(symbol.name, "etext") == 0)
            image->etext = symbol.address;
        else if (strchr("TtLl", type))
            image_add(image, &image->symbols, symbol);
    }
    image_sort(image);
    image->stripped = image->symbols.count == 0;
    image->start = image->stripped
                       ? number_at(bytes + (width == 8 ? HEADER_BYTES : ENTRY_AT), width)
                       : image->symbols.at[0].address;
    image->end = image->start + text_bytes;
    image->etext = image->etext ? image->etext : image->end;
    /* A symbol has no size, and lasts until the next one. */
    VEC_EACH (symbol, &image->symbols)
        symbol->end = image->etext;
    return true;
}
