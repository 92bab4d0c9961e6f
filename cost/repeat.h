/* The options that say how to measure. With --repeat and --for, each run gets the same input. */
#pragma once

#include "base/error.h"
#include "cost/options.h"
#include "record/recorder.h"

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

enum { OPTION_EXACT = OPTION_FIRST_FREE, OPTION_RAW, OPTION_HZ, OPTION_REPEAT, OPTION_FOR };

// clang-format off
#define MEASURING_OPTIONS \
    {OPTION_EXACT, "exact", NULL}, {OPTION_RAW, "raw", NULL}, {OPTION_HZ, "hz", "RATE"}, \
    {OPTION_REPEAT, "repeat", "N"}, {OPTION_FOR, "for", "TIME"}

#define MEASURING_HELP \
    "How to measure:\n" \
    "      --repeat N      run the program N times, and add the runs up\n" \
    "      --for TIME      run it again and again for so long, such as 5s\n" \
    "      --exact         time every execution, not a sample of them (much slower)\n" \
    "      --raw           leave the probe's cost and the host's time in the times\n" \
    "      --hz RATE       a fixed number of samples a second\n"
// clang-format on

/* Takes the option that cli_next has just given, if it is one of these. Exits on a bad value. */
bool measuring_option(RecorderOptions *recording, Repeat *repeat, const Cli *cli);

/* Before the first run. It may read a pipe on standard input to its end, and put a file there. */
bool repeat_begin(Repeat *repeat, Error *error);
void repeat_count_run(Repeat *repeat, uint64_t executed);
/* If another run is wanted, it also winds standard input back. */
bool repeat_again(const Repeat *repeat);
void repeat_add_notes(const Repeat *repeat, Profile *profile);
