/* Where a subcommand's result goes: a report on standard output and, with -o, JSON in a file. */
#pragma once

#include "base/clock.h"
#include "report/document.h"

typedef struct BenchOutput {
    const char *name; /* "bench noise" */
    char *command;    /* as it was typed */
    const char *path; /* set it from -o; "-" puts the JSON in the report's place */
} BenchOutput;

#define OUTPUT_OPTION                                                                              \
    {                                                                                              \
        'o', "output", "FILE"                                                                      \
    }

/* Call it before cli_next reorders argv. argv[0] is the subcommand's name. */
BenchOutput bench_output_begin(const char *name, int argc, char **argv);
/* Before the run: exits if the path names another format than JSON, or cannot be written. */
void bench_output_check(const BenchOutput *output);
bool bench_output_wants_report(const BenchOutput *output);
/* The common header, for version 1 of `format`, and whether the run was interrupted. */
json_t *bench_output_document(const BenchOutput *output, const char *format, Clock *clock,
                              double floor_ns);
/* Saves the document if asked to, frees it and `output`, and returns the exit status. */
int bench_output_end(BenchOutput *output, json_t *document);
/* Frees `output`, reports the error, and returns the exit status. */
int bench_output_fail(BenchOutput *output, const Error *error);
