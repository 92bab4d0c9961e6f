#include "bench/plot/fields.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

TextSpan span_trimmed(TextSpan span)
{
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

TextSpan span_without_bom(TextSpan span)
{
    span.at += text_mark_length(span.at, span_length(span));
    return span;
}

bool next_line(TextSpan *rest, TextSpan *line)
{
    const char *at = rest->at;
    if (at == rest->end)
        return false;
    while (at < rest->end && *at != '\n' && *at != '\r')
        at++;
    *line = (TextSpan){rest->at, at};
    if (at < rest->end && *at == '\r')
        at++;
    if (at < rest->end && *at == '\n')
        at++;
    rest->at = at;
    return true;
}

static bool separates(char c, char separator)
{
    return separator == BLANKS ? is_blank(c) : c == separator;
}

/* Within quotes, two quotes stand for one. NULL if there is no end. */
static const char *closing_quote(const char *opening, const char *end)
{
    for (const char *at = opening + 1; (at = memchr(at, '"', (size_t)(end - at))); at += 2)
        if (at + 1 == end || at[1] != '"')
            return at;
    return NULL;
}

bool span_ends_in_quotes(TextSpan line, char separator)
{
    for (const char *at = line.at; (at = memchr(at, '"', (size_t)(line.end - at))); at++)
        if ((at == line.at || at[-1] == separator) && !(at = closing_quote(at, line.end)))
            return true;
    return false;
}

bool next_field(TextSpan *rest, char separator, TextSpan *field)
{
    /* Trimming the end first keeps a line of nothing but separators linear. */
    while (rest->at < rest->end && (is_blank(rest->end[-1]) || rest->end[-1] == separator))
        rest->end--;
    const char *at = rest->at;
    if (at == rest->end)
        return false;
    while (is_blank(*at) && (separator == BLANKS || *at != separator))
        at++;
    const char *start = at;
    const char *quote = *at == '"' ? closing_quote(at, rest->end) : NULL;
    for (at = quote ? quote : at; at < rest->end && !separates(*at, separator);)
        at++;
    *field = span_trimmed((TextSpan){start, at});
    if (quote && field->end[-1] == '"')
        *field = span_trimmed((TextSpan){start + 1, field->end - 1});
    rest->at = at + (at < rest->end);
    return true;
}

/* Up to 15 digits and a point: both the digits and the power of ten are exact as doubles, so
 * their quotient is rounded correctly. It is several times faster than strtod. */
static bool short_number(TextSpan field, double *value)
{
    enum { EXACT_DIGITS = 15 };
    uint64_t digits = 0, scale = 0;
    if (span_length(field) > EXACT_DIGITS)
        return false;
    for (const char *at = field.at; at < field.end; at++) {
        if (*at >= '0' && *at <= '9') {
            digits = 10 * digits + (uint64_t)(*at - '0');
            scale *= 10;
        } else if (*at == '.' && scale == 0 && span_length(field) > 1) {
            scale = 1;
        } else {
            return false;
        }
    }
    *value = scale ? (double)digits / (double)scale : (double)digits;
    return true;
}

bool field_number(TextSpan field, double *value)
{
    char text[400];
    size_t length = span_length(field);
    if (length == 0 || length >= sizeof text)
        return false;
    if (short_number(field, value))
        return true;
    memcpy(text, field.at, length);
    text[length] = '\0';
    char *end = NULL;
    *value = strtod(text, &end);
    return strspn(text, "0123456789+-.eE") == length && *end == '\0' && fabs(*value) <= 1e100;
}

bool field_is_among(TextSpan field, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == span_length(field) &&
            strncasecmp(field.at, *words, span_length(field)) == 0)
            return true;
    return false;
}

static TextSpan after_any(TextSpan span, const char *characters)
{
    while (span.at < span.end && strchr(characters, *span.at))
        span.at++;
    return span;
}

/* A date or a version, such as 01.02.2024, and not 1.234.567. */
static bool is_dotted(TextSpan field)
{
    const char *first = memchr(field.at, '.', span_length(field));
    const char *last = memrchr(field.at, '.', span_length(field));
    return first != last && field.end - last != 4 && !span_holds(field, ',');
}

CellKind field_kind(TextSpan field)
{
    static const char *const missing[] = {"", "nan", "inf", "infinity", "n/a", "na", "?", NULL};
    static const char *const units[] = {"ns", "us", "\u00B5s", "\u03BCs", "ms",  "s",   "sec",
                                        "KB", "MB", "GB",      "KiB",     "MiB", "GiB", NULL};
    double ignored = 0;
    if (span_length(field) == 0)
        return CELL_EMPTY;
    if (field_number(field, &ignored))
        return CELL_NUMBER;
    bool is_formula_error = *field.at == '#' && (field.end[-1] == '!' || span_holds(field, '/'));
    if (is_formula_error || field_is_among(after_any(field, "+-."), missing))
        return CELL_MISSING;
    if (field_is_among(field, units))
        return CELL_UNIT;
    /* The bytes past ASCII are those of the minus sign, other spaces, and the euro and pound. */
    TextSpan digits = after_any(field, "+-.,'($<>~ \xE2\x88\x92\x82\xAC\xC2\xA3");
    if (digits.at == digits.end || !isdigit((uint8_t)*digits.at))
        return CELL_WORD;
    TextSpan rest = after_any(digits, "0123456789.,' %)*\xC2\xA0\xE2\x80\xAF\x82\xAC");
    TextSpan power = rest.at < rest.end && tolower((uint8_t)*rest.at) == 'e'
                         ? after_any((TextSpan){rest.at + 1, rest.end}, "+-0123456789")
                         : rest;
    bool is_micro = span_length(rest) == 2 && memcmp(rest.at, "\xB5s", 2) == 0;
    return (power.at == power.end && !is_dotted(field)) || is_micro || field_is_among(rest, units)
               ? CELL_GARBLED
               : CELL_CODE;
}
