/* The options that say what to report and where: `cost` and `cost report` share them. */
#pragma once

#include "base/cli.h"
#include "profile/view.h"
#include "report/destination.h"

typedef struct ReportOptions {
    ViewOptions view;
    Destinations outputs;
    const char *format_name;
} ReportOptions;

enum {
    OPTION_FORMAT = CLI_LONG_ONLY,
    OPTION_FUNCTION,
    OPTION_TOP,
    OPTION_SORT,
    OPTION_BY,
    OPTION_CALLERS,
    OPTION_THREADS,
    OPTION_BLOCKING,
    OPTION_MEMORY,
    OPTION_COVERAGE,
    OPTION_PERCENTILES,
    OPTION_NO_INSTRUCTIONS,
    OPTION_FIRST_FREE
};

/* Rows for a command's CliOption table, and lines for its help. */
// clang-format off
#define REPORT_OPTIONS \
    {'s', "source", NULL}, {'f', "file", "FILE"}, {'m', "module", "MODULE"}, \
    {'o', "output", "FILE"}, {OPTION_FORMAT, "format", "FORMAT"}, \
    {OPTION_FUNCTION, "function", "NAME"}, {OPTION_TOP, "top", "N"}, {OPTION_SORT, "sort", "KEY"}, \
    {OPTION_BY, "by", "ROWS"}, {OPTION_CALLERS, "callers", NULL}, {OPTION_THREADS, "threads", NULL}, \
    {OPTION_MEMORY, "memory", NULL}, {OPTION_COVERAGE, "coverage", NULL}, \
    {OPTION_BLOCKING, "blocking", NULL}, {OPTION_PERCENTILES, "percentiles", NULL}, \
    {OPTION_NO_INSTRUCTIONS, "no-instructions", NULL}

#define REPORT_HELP \
    "What to show (by default the costliest functions, lines and opcodes):\n" \
    "  -s, --source        each source line, and under it its instructions' times\n" \
    "      --no-instructions  the source lines alone, each with its times\n" \
    "      --callers       the callers and callees of the costliest functions\n" \
    "      --threads       the time and life of each thread; leaked and dead ones\n" \
    "      --blocking      where threads waited, for whom, and on which channels\n" \
    "      --memory        who allocates, who holds what is live, and cycles\n" \
    "      --coverage      the lines that never ran, or ran in part\n" \
    "  -f, --file FILE     list this file (default: the program's own); repeatable\n" \
    "  -m, --module MODULE show only this module; repeatable\n" \
    "      --function NAME show only this function, or a pattern like 'Sample.*'\n" \
    "      --top N         rows in each table\n" \
    "      --sort KEY      self, total, count, instructions, mean, max, stddev,\n" \
    "                      source, allocations, bytes, live or peak\n" \
    "      --percentiles   add p50 and p99\n" \
    "\n" \
    "Where to write it (by default as text, to standard output):\n" \
    "  -o, --output FILE   in the format that its ending names; repeatable\n" \
    "      --format FORMAT text (.txt), json, html, csv, pprof, callgrind, folded,\n" \
    "                      svg (a flame graph), lcov or trace (a timeline)\n" \
    "      --by ROWS       a CSV row for each line (the default), function,\n" \
    "                      instruction, opcode or module\n"
// clang-format on

/* Takes the option that cli_next has just given, if it is one of these. Exits on a bad value. */
bool report_option(ReportOptions *options, const Cli *cli);
/*
 * After the last option: settles each output's format, exiting on wrong usage. False, with a
 * message, if a file could not be written.
 */
bool report_options_finish(ReportOptions *options, const char *command, FormatSet offered);
void report_options_free(ReportOptions *options);
