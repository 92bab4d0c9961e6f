/* Why something failed, in words for the user: the file, the place and the cause. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>

typedef struct Error {
    char text[1024];
} Error;

typedef enum ExitStatus { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_USAGE = 2 } ExitStatus;

/* Always returns false, for `return error_set(...)`. The arguments may include error->text. */
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
