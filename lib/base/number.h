/* Numbers to and from text as Limbo's casts have them, in any locale. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NUMBER_TEXT_MAX = 40 };

/* The value 0.DIGITS times ten to the power `point`. Zero is the digit 0, with `point` 1. */
typedef struct Decimal {
    char digits[NUMBER_TEXT_MAX]; /* ends with a NUL */
    int count, point;
} Decimal;

/* The fewest digits that read back as the magnitude of a finite value. */
Decimal number_shortest_digits(double value);

/* Each writes at most NUMBER_TEXT_MAX bytes, the last a NUL, and returns the length without it. */
size_t number_format_integer(char *text, int64_t value);
/* As `string` of a real, and a bare %g: ".5", "100000", "1e+06", "-Infinity", "NaN". */
size_t number_format_real(char *text, double value, char exponent_letter);

/* These skip white space, and read as much as makes a decimal number: 0 if nothing does. */
int64_t number_read_integer(const char *text, size_t length); /* stops at the limits of a big */
double number_read_real(const char *text, size_t length);
