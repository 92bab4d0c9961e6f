/* bench run: a program's bench_ functions, timed in fresh processes; or two programs', in turns. */
#pragma once

#include "bench/compare/compare.h"
#include "bench/run/plan.h"
#include "launch/options.h"
#include "report/terminal.h"

#define RUN_COMMAND "bench run"
/* The chance that a comparison finds any difference where there is none. */
#define RUN_LEVEL 0.01

/* One function of one program. */
typedef struct Subject {
    bool exists;
    Plan plan;
    Series times;               /* of one operation: a value for each process */
    double instructions, bytes; /* of one operation */
} Subject;

typedef struct Benchmark {
    char *name;
    Subject of[2]; /* by program */
    bool has_failed, is_decided;
    size_t next_look; /* the number of runs at which to ask again whether it is decided */
    Interval change;
} Benchmark;

typedef struct BenchRun {
    LaunchOptions options;
    char *programs[2];
    size_t program_count;
    uint64_t limit_ns;
    bool limit_was_given;
    double threshold, fail_over; /* fractions */

    VEC(Benchmark) benchmarks;
    bool would_overwrite; /* the output is a file that the program uses */
} BenchRun;

static inline bool benchmark_has_runs(const Benchmark *benchmark)
{
    return !benchmark->has_failed && benchmark->of[0].times.values.count > 0;
}

/* Measures until every benchmark is decided, the limit or a stop. Failures go to standard error. */
void run_take_turns(BenchRun *run);

/* Of two programs. It points into `run`, and sets each benchmark's `change`. */
ResultComparison run_compare(BenchRun *run);
void run_write(const BenchRun *run, const ResultComparison *comparison, const Terminal *terminal);
void run_save(const BenchRun *run, const ResultComparison *comparison, json_t *document);
