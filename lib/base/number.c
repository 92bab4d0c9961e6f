#include "base/number.h"

#include "base/alloc.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXACT_DIGITS = 15,     /* any so many digits survive a trip through a double */
    ENOUGH_DIGITS = 17,    /* and any double survives a trip through so many */
    DECIDING_DIGITS = 800, /* beyond these, it matters only whether any digit is not zero */
    EXPONENT_MAX = 100000000,
    PLAIN_ZEROS_BEFORE = 3,
    PLAIN_ZEROS_AFTER = 5,
};

/* All that a double holds exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

size_t number_format_integer(char *text, int64_t value)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    size_t length = (value < 0) + 1U;
    for (uint64_t bound = 10; bound <= magnitude; bound *= 10)
        length++;
    char *at = text + length;
    *at = '\0';
    text[0] = '-';
    do {
        *--at = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    return length;
}

/* digits * 10^exponent */
static Decimal make_decimal(int64_t digits, int exponent)
{
    Decimal decimal;
    decimal.count = (int)number_format_integer(decimal.digits, digits);
    decimal.point = decimal.count + exponent;
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    return decimal;
}

/* With no decimal point in its text, strtod does not depend on the locale. */
static double scale_digits(char *digits, size_t count, int64_t exponent)
{
    digits[count] = 'e';
    number_format_integer(digits + count + 1, exponent);
    return strtod(digits, NULL);
}

static double value_of(int64_t digits, int exponent)
{
    char text[2 * NUMBER_TEXT_MAX];
    return scale_digits(text, number_format_integer(text, digits), exponent);
}

static int64_t round_to_digits(double value, int count, int *exponent)
{
    char text[2 * NUMBER_TEXT_MAX];
    snprintf(text, sizeof text, "%.*e", count - 1, value);
    int64_t digits = 0;
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            digits = digits * 10 + (*at - '0');
    *exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return digits;
}

Decimal number_shortest_digits(double value)
{
    value = fabs(value);
    for (int places = 0; places < (int)COUNT_OF(powers_of_ten); places++) {
        double scaled = value * powers_of_ten[places];
        if (scaled >= powers_of_ten[EXACT_DIGITS])
            break;
        int64_t digits = (int64_t)(scaled + 0.5);
        if ((double)digits / powers_of_ten[places] == value)
            return make_decimal(digits, -places);
    }
    for (int count = value < DBL_MIN ? 1 : EXACT_DIGITS;; count++) {
        int exponent = 0;
        int64_t digits = round_to_digits(value, count, &exponent);
        double back = count < ENOUGH_DIGITS ? value_of(digits, exponent) : value;
        if (back == value)
            return make_decimal(digits, exponent);
        /* Above a power of two the gap is twice as wide, so the further neighbour may do. */
        if (count > EXACT_DIGITS && back < value && value_of(digits + 1, exponent) == value)
            return make_decimal(digits + 1, exponent);
    }
}

/* The digits from `first` to `end`, with zeros wherever there are none. */
static char *add_digits(char *at, const Decimal *decimal, int first, int end)
{
    for (int i = first; i < end; i++)
        *at++ = (char)(i >= 0 && i < decimal->count ? decimal->digits[i] : '0');
    return at;
}

size_t number_format_real(char *text, double value, char exponent_letter)
{
    char *at = text;
    if (signbit(value) && !isnan(value))
        *at++ = '-';
    if (!isfinite(value))
        return (size_t)(stpcpy(at, isnan(value) ? "NaN" : "Infinity") - text);
    Decimal decimal = number_shortest_digits(value);
    bool plain =
        decimal.point >= -PLAIN_ZEROS_BEFORE && decimal.point <= decimal.count + PLAIN_ZEROS_AFTER;
    int point = plain ? decimal.point : 1;
    at = add_digits(at, &decimal, 0, point);
    if (point < decimal.count) {
        *at++ = '.';
        at = add_digits(at, &decimal, point, decimal.count);
    }
    *at = '\0';
    if (!plain)
        at += snprintf(at, (size_t)(text + NUMBER_TEXT_MAX - at), "%c%+03d", exponent_letter,
                       decimal.point - 1);
    return (size_t)(at - text);
}

typedef struct DigitReader {
    const char *text;
    size_t length, at;
} DigitReader;

static int peek(const DigitReader *reader)
{
    return reader->at < reader->length ? (uint8_t)reader->text[reader->at] : 0;
}

static bool take(DigitReader *reader, int character)
{
    if (peek(reader) != character)
        return false;
    reader->at++;
    return true;
}

/* In either case. */
static bool take_word(DigitReader *reader, const char *word)
{
    DigitReader ahead = *reader;
    for (; *word; word++)
        if (!take(&ahead, *word) && !take(&ahead, *word - 'a' + 'A'))
            return false;
    *reader = ahead;
    return true;
}

static bool take_digit(DigitReader *reader, unsigned *digit)
{
    *digit = (unsigned)(peek(reader) - '0');
    if (*digit > 9)
        return false;
    reader->at++;
    return true;
}

/* True for a minus. */
static inline bool take_sign(DigitReader *reader)
{
    return !take(reader, '+') && take(reader, '-');
}

static DigitReader skip_space(const char *text, size_t length)
{
    DigitReader reader = {text, length, 0};
    while (peek(&reader) == ' ' || (peek(&reader) >= '\t' && peek(&reader) <= '\r'))
        reader.at++;
    return reader;
}

static inline int64_t take_integer(DigitReader *reader, uint64_t most)
{
    bool negative = take_sign(reader);
    most += negative;
    uint64_t magnitude = 0;
    for (unsigned digit = 0; take_digit(reader, &digit);)
        magnitude = LIKELY(magnitude <= INT64_MAX / 10) ? magnitude * 10 + digit : UINT64_MAX;
    magnitude = magnitude < most ? magnitude : most;
    return (int64_t)(negative ? -magnitude : magnitude);
}

int64_t number_read_integer(const char *text, size_t length)
{
    DigitReader reader = skip_space(text, length);
    return take_integer(&reader, INT64_MAX);
}

static double take_magnitude(DigitReader *reader)
{
    char digits[DECIDING_DIGITS + 2 * NUMBER_TEXT_MAX];
    size_t count = 0;
    uint64_t whole = 0;
    int64_t exponent = 0;
    bool in_fraction = false;
    for (unsigned digit = 0;;) {
        if (!in_fraction && take(reader, '.'))
            in_fraction = true;
        if (!take_digit(reader, &digit))
            break;
        exponent -= in_fraction;
        if (count == DECIDING_DIGITS) {
            exponent++;
            digits[count - 1] = (char)(digit ? '1' : digits[count - 1]);
        } else if (count > 0 || digit > 0) {
            digits[count++] = (char)('0' + digit);
            whole = whole * 10 + digit;
        }
    }
    if (count == 0)
        return 0;
    if (take_word(reader, "e"))
        exponent += take_integer(reader, EXPONENT_MAX);
    if (count > EXACT_DIGITS || llabs(exponent) >= (int64_t)COUNT_OF(powers_of_ten))
        return scale_digits(digits, count, exponent);
    return exponent < 0 ? (double)whole / powers_of_ten[-exponent]
                        : (double)whole * powers_of_ten[exponent];
}

double number_read_real(const char *text, size_t length)
{
    DigitReader reader = skip_space(text, length);
    bool negative = take_sign(&reader);
    if (take_word(&reader, "nan"))
        return NAN;
    double magnitude = take_word(&reader, "inf") ? INFINITY : take_magnitude(&reader);
    return negative ? -magnitude : magnitude;
}
