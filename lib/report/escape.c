#include "report/escape.h"

#include "base/utf8.h"

#include <stdbool.h>
#include <string.h>

enum { TAB_STOP = 8 };

typedef struct RuneRange {
    Rune first, last;
} RuneRange;

static size_t next_rune(const char *text, size_t length, Rune *rune)
{
    size_t size = (uint8_t)text[0] < 0x80 ? 1 : utf8_decode(text, length, rune);
    if (size == 1)
        *rune = (uint8_t)text[0];
    return size;
}

static bool is_among(Rune rune, const RuneRange *ranges, size_t count)
{
    for (size_t i = 0; i < count && rune >= ranges[i].first; i++)
        if (rune <= ranges[i].last)
            return true;
    return false;
}

/* With those that reorder the text around them, and those that XML forbids. */
static bool is_control(Rune rune)
{
    static const RuneRange controls[] = {{0, 0x1F},        {0x7F, 0x9F},     {0x2028, 0x202E},
                                         {0x2066, 0x2069}, {0xD800, 0xDFFF}, {0xFFFE, 0xFFFF}};
    return is_among(rune, controls, COUNT_OF(controls));
}

/* wcwidth would make the answer depend on the locale. */
static size_t rune_width(Rune rune)
{
    static const RuneRange none[] = {{0x300, 0x36F},   {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF},
                                     {0x200B, 0x200F}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F},
                                     {0xFEFF, 0xFEFF}};
    static const RuneRange wide[] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},
                                     {0xF900, 0xFAFF}, {0xFE30, 0xFE6F},   {0xFF00, 0xFF60},
                                     {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};
    return is_among(rune, none, COUNT_OF(none)) ? 0 : 1 + is_among(rune, wide, COUNT_OF(wide));
}

/* What stands for an ASCII character that means something to the format; else NULL. */
static const char *substitute(Escape escape, Rune rune)
{
    static const char *const substitutes[ESCAPE_SCRIPT + 1][128] = {
        [ESCAPE_MARKUP] = {['&'] = "&amp;",
                           ['<'] = "&lt;",
                           ['>'] = "&gt;",
                           ['"'] = "&quot;",
                           ['\''] = "&#39;",
                           ['\t'] = "\t",
                           ['\n'] = "\n"},
        [ESCAPE_CSV] = {['"'] = "\"\"", ['\t'] = "\t", ['\n'] = "\n"},
        [ESCAPE_GRAP] = {['"'] = "\\(dq", ['\\'] = "\\(rs", ['%'] = "\\N'37'", ['$'] = "\\(Do"},
        [ESCAPE_FOLDED] = {[';'] = ":"},
        [ESCAPE_SCRIPT] = {['"'] = "\\\"",
                           ['\\'] = "\\\\",
                           ['<'] = "\\u003c",
                           ['>'] = "\\u003e",
                           ['&'] = "\\u0026",
                           ['\''] = "\\u0027"},
    };
    return rune < 128 ? substitutes[escape][rune] : NULL;
}

static void add_control(Buffer *buffer, Escape escape, Rune rune)
{
    const char *backslash = escape == ESCAPE_GRAP ? substitute(escape, '\\') : "\\";
    if (escape == ESCAPE_SCRIPT || rune > 0xFF)
        buffer_printf(buffer, "%su%04x", backslash, rune);
    else
        buffer_printf(buffer, "%sx%02x", backslash, rune);
}

static void add_rune(Buffer *buffer, Escape escape, Rune rune)
{
    char bytes[UTF8_MAX_BYTES];
    const char *other = substitute(escape, rune);
    if (other)
        buffer_add_text(buffer, other);
    else if (escape != ESCAPE_UTF8 && is_control(rune))
        add_control(buffer, escape, rune);
    else if (escape == ESCAPE_GRAP && rune > 0x7F)
        buffer_printf(buffer, "\\[u%04X]", rune);
    else
        buffer_add(buffer, bytes,
                   utf8_encode(bytes, rune >= 0xD800 && rune <= 0xDFFF ? RUNE_ERROR : rune));
}

static void add_runes(Buffer *buffer, Escape escape, const char *text, size_t length)
{
    size_t stop = buffer->length; /* the last place known to be at a tab stop */
    for (size_t at = 0; at < length;) {
        Rune rune = 0;
        at += next_rune(text + at, length - at, &rune);
        if (rune == '\t' && escape == ESCAPE_TERMINAL) {
            size_t column = text_width(buffer_text(buffer) + stop, buffer->length - stop);
            buffer_printf(buffer, "%*s", (int)(TAB_STOP - column % TAB_STOP), "");
            stop = buffer->length;
        } else {
            add_rune(buffer, escape, rune);
        }
    }
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static void add_csv_field(Buffer *buffer, const char *text, size_t length)
{
    size_t first = 0;
    while (first < length && is_one_of(text[first], " \t\n"))
        first++;
    bool formula = (first < length && is_one_of(text[first], "=+-@")) || (length && *text == '\t');
    bool quoted = first > 0;
    for (size_t i = 0; i < length && !quoted; i++)
        quoted = is_one_of(text[i], ",;\"\t\n");
    buffer_add_text(buffer, quoted ? "\"" : "");
    buffer_add_text(buffer, formula ? "'" : "");
    add_runes(buffer, ESCAPE_CSV, text, length);
    buffer_add_text(buffer, quoted ? "\"" : "");
}

void escape_add(Buffer *buffer, Escape escape, const char *text, size_t length)
{
    if (escape == ESCAPE_CSV)
        add_csv_field(buffer, text, length);
    else
        add_runes(buffer, escape, text, length);
}

void escape_write_bytes(FILE *out, Escape escape, const char *text, size_t length)
{
    Buffer safe = {0};
    escape_add(&safe, escape, text, length);
    fwrite(buffer_text(&safe), 1, safe.length, out);
    buffer_free(&safe);
}

void escape_write(FILE *out, Escape escape, const char *text)
{
    escape_write_bytes(out, escape, text, strlen(text));
}

size_t text_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t at = 0; at < length;) {
        Rune rune = 0;
        at += next_rune(text + at, length - at, &rune);
        width += rune_width(rune);
    }
    return width;
}

size_t text_fit(const char *text, size_t length, size_t width)
{
    size_t at = 0;
    for (size_t used = 0; at < length;) {
        Rune rune = 0;
        size_t size = next_rune(text + at, length - at, &rune);
        used += rune_width(rune);
        if (used > width)
            break;
        at += size;
    }
    return at;
}
