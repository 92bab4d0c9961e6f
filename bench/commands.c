#include "bench/commands.h"

#include <stddef.h>

const BenchCommand bench_commands[] = {
    {"run", "time a program's bench_ functions, or compare two programs", bench_run_main},
    {"explain", "name the cause of every outlier", bench_explain_main},
    {"sweep", "measure what the collector's settings do to noise", bench_sweep_main},
    {"ops", "measure what each Dis instruction costs", bench_ops_main},
    {"call", "time single calls of a C function", bench_call_main},
    {"clocks", "show what each clock costs and resolves", bench_clocks_main},
    {"noise", "show the time that the system takes from a running thread", bench_noise_main},
    {"compare", "compare two saved results", bench_compare_main},
    {NULL, NULL, bench_suite_main},
};
