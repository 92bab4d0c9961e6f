/* For tests in C: cmocka, and the checks that it lacks. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_within(found, wanted, tolerance)                                                    \
    assert_within_at(found, wanted, tolerance, __FILE__, __LINE__)
/* Equal but for rounding. */
#define assert_near(found, wanted)                                                                 \
    assert_within(found, wanted, 1e-9 * fmax(fabs((double)(wanted)), 1))
#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)

static inline void assert_within_at(double found, double wanted, double tolerance, const char *file,
                                    int line)
{
    if (!(fabs(found - wanted) <= tolerance))
        fail_msg("%s:%d: %.15g is not within %g of %.15g", file, line, found, tolerance, wanted);
}

static inline void assert_contains_at(const char *text, const char *part, const char *file,
                                      int line)
{
    if (!strstr(text, part))
        fail_msg("%s:%d: '%s' is not in:\n%s", file, line, part, text);
}
