/* --repeat and --for: when to run the program again, and how each run gets the same input. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

#include <sys/types.h>

/* Set at most one of the first two. A zeroed one runs the program once. */
typedef struct Repeat {
    uint32_t wanted_runs;
    uint64_t wanted_ns;

    uint32_t runs;
    uint64_t began_ns;
    off_t input_start; /* -1 if standard input cannot be read again */
    uint64_t least_executed, most_executed;
} Repeat;

/* Before the first run. It may read a pipe on standard input to its end, and put a file there. */
bool repeat_begin(Repeat *repeat, Error *error);
void repeat_count_run(Repeat *repeat, uint64_t executed);
/* If another run is wanted, it also winds standard input back. */
bool repeat_again(const Repeat *repeat);
void repeat_add_notes(const Repeat *repeat, Profile *profile);
