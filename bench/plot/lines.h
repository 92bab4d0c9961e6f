/* The lines of a filter's input, of any length, one at a time. */
#pragma once

#include "base/error.h"
#include "bench/plot/fields.h"

#include <stdio.h>

/* Set the first three fields. With no paths, and for "-", it reads standard input. */
typedef struct Lines {
    const char *command; /* for messages */
    char *const *paths;
    int path_count;

    int opened;
    FILE *file;
    char *buffer;
    size_t capacity;
    char *rest, *end;  /* of the buffer, not yet given out; `rest` is NULL if there is none */
    ExitStatus status; /* STATUS_FAILED once a file could not be read, which it reports */
} Lines;

/* The line has no BOM and no line end, and a NUL follows it. */
bool lines_next(Lines *lines, TextSpan *line);
void lines_close(Lines *lines);
