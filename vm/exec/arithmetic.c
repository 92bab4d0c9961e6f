#include "exec/arithmetic.h"

static uint32_t magnitude(int32_t value)
{
    return value < 0 ? -(uint32_t)value : (uint32_t)value;
}

static int64_t shifted(int64_t value, int32_t shift)
{
    uint32_t places = magnitude(shift) & 63;
    return shift < 0 ? value >> places : (int64_t)((uint64_t)value << places);
}

static FixedResult quotient(int64_t dividend, int64_t divisor, int32_t adjustment)
{
    if (divisor == 0)
        return (FixedResult){0, false};
    uint64_t value = divisor == -1 ? -(uint64_t)dividend : (uint64_t)(dividend / divisor);
    return (FixedResult){(int32_t)(value + (uint64_t)adjustment), true};
}

/*
 * Shifting right rounds down and dividing rounds towards zero. One correction adds the bits that
 * the shift will drop, so that it rounds up; the other makes the division round away from zero.
 */
FixedResult fixed_point(FixedOperation operation, int32_t x, int32_t y, FixedScaling scaling)
{
    bool corrected = scaling.method == FIXED_CORRECTED;
    bool round_shift = corrected && scaling.shift & 1;
    bool away = corrected && scaling.shift & 2;
    int32_t shift = corrected ? scaling.shift >> 2 : scaling.shift;
    int64_t factor = scaling.method == FIXED_SHIFTED ? 1 : scaling.factor;
    int64_t dropped = round_shift ? (int64_t)((UINT64_C(1) << (magnitude(shift) & 63)) - 1) : 0;
    int32_t sign = (x < 0) != (y < 0) ? -1 : 1;

    if (operation == FIXED_DIVIDE) {
        int64_t dividend = shifted(factor * x + (x < 0 ? dropped : 0), shift);
        return quotient(dividend, y, away && x != 0 ? sign : 0);
    }
    if (x == 0 || y == 0)
        return (FixedResult){0, true};
    int64_t product = shifted((int64_t)x * y + ((sign > 0) == away ? dropped : 0), shift);
    return quotient(product + (away ? sign * (factor - 1) : 0), factor, 0);
}
