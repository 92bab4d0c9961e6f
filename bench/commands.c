#include "bench/commands.h"

#include <stddef.h>

const BenchCommand bench_commands[] = {
    {NULL, NULL, NULL},
};
