/* Values as users type them. Each takes the whole of `text`; an error quotes it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* "1000000", or "1e6". */
bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value, Error *error);
bool parse_real(const char *text, double least, double most, double *value, Error *error);
/* "4096", "64k", "1.5G", "32MB" or "32MiB": all in powers of 1024. */
bool parse_size(const char *text, uint64_t least, uint64_t most, uint64_t *bytes, Error *error);
/* A number and ns, us, ms, s, m or h; seconds without a unit. At least 1 ns. */
bool parse_duration(const char *text, uint64_t *nanoseconds, Error *error);
/* The index of `word` in `names`, which ends with NULL; or -1. `what` is for the message. */
int parse_choice(const char *word, const char *const *names, const char *what, Error *error);
