/* What the tests of reports share: output caught in memory, and comparisons. */
#pragma once

#include "report/terminal.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct Capture {
    Terminal terminal; /* 80 by 24, without colour or Unicode */
    char *text;
    size_t length;
} Capture;

static inline FILE *capture_begin(Capture *capture)
{
    *capture = (Capture){.terminal = {.width = 80, .height = 24}};
    return capture->terminal.out = open_memstream(&capture->text, &capture->length);
}

static inline const char *capture_text(Capture *capture)
{
    fflush(capture->terminal.out);
    return capture->text;
}

static inline void capture_end(Capture *capture)
{
    fclose(capture->terminal.out);
    free(capture->text);
}

#define assert_near(value, expected)                                                               \
    do {                                                                                           \
        double value_ = (value), expected_ = (expected);                                           \
        if (!(fabs(value_ - expected_) <= 1e-9 * fmax(fabs(expected_), 1)))                        \
            fail_msg("%s is %.15g, not %.15g", #value, value_, expected_);                         \
    } while (0)

#define assert_holds(text, part)                                                                   \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("no '%s' in:\n%s", part, text);                                               \
    } while (0)
