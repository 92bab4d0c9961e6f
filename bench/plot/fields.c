#include "bench/plot/fields.h"

#include "base/text.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

Span span_trimmed(Span span)
{
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

Span span_without_bom(Span span)
{
    span.at += text_mark_length(span.at, span_length(span));
    return span;
}

bool next_line(Span *rest, Span *line)
{
    const char *at = rest->at;
    if (at == rest->end)
        return false;
    while (at < rest->end && *at != '\n' && *at != '\r')
        at++;
    *line = (Span){rest->at, at};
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

bool next_field(Span *rest, char separator, Span *field)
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
    const char *quote = *at == '"' ? memchr(at + 1, '"', (size_t)(rest->end - at - 1)) : NULL;
    for (at = quote ? quote : at; at < rest->end && !separates(*at, separator);)
        at++;
    *field = span_trimmed((Span){start, at});
    if (quote && field->end[-1] == '"')
        *field = span_trimmed((Span){start + 1, field->end - 1});
    rest->at = at + (at < rest->end);
    return true;
}

/* Up to 15 digits and a point: both the digits and the power of ten are exact as doubles, so
 * their quotient is rounded correctly. It is several times faster than strtod. */
static bool short_number(Span field, double *value)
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

bool field_number(Span field, double *value)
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
