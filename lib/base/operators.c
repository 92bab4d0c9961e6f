#include "base/operators.h"

#include <stdlib.h>

int64_t integer_power(int64_t base, int32_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    uint64_t power = 1;
    uint64_t square = (uint64_t)base;
    for (int64_t bits = llabs(exponent); bits; bits /= 2, square *= square)
        if (bits % 2)
            power *= square;
    return (int64_t)power;
}

double real_power(double base, int32_t exponent)
{
    double power = 1;
    for (int64_t bits = llabs(exponent); bits; bits /= 2, base *= base)
        if (bits % 2)
            power *= base;
    return exponent < 0 ? 1 / power : power;
}
