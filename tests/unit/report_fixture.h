/* Output caught in memory, for the tests of reports. */
#pragma once

#include "report/terminal.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
