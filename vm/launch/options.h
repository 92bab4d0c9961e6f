/* The options that every command which runs Limbo takes. */
#pragma once

#include "base/cli.h"
#include "exec/vm.h"
#include "launch/search.h"

/* --module PATH=FILE */
typedef struct Substitute {
    char *path;
    const char *file;
} Substitute;

typedef struct LaunchOptions {
    SearchPath search;
    VmConfig config;
    VEC(const char *) files; /* cost's -f: a PROGRAM without an ending is sought among them first */
    const char *gc_log;      /* a file, or NULL */
    VEC(Substitute) substitutes;
    bool no_folding;
    bool prebuilt;       /* no source ever takes the place of a .dis file */
    bool needs_no_lines; /* the command is no profiler */
} LaunchOptions;

enum {
    LAUNCH_ROOT = CLI_SHARED,
    LAUNCH_PREBUILT,
    LAUNCH_MODULE,
    LAUNCH_UNTIL,
    LAUNCH_HEAP,
    LAUNCH_GC,
    LAUNCH_GC_LOG,
    LAUNCH_NO_FUSION,
    LAUNCH_NO_FOLDING
};

/* Rows for a command's CliOption table, and lines for its help. */
// clang-format off
#define LAUNCH_OPTIONS \
    {'I', "include", "DIR"}, {LAUNCH_ROOT, "root", "DIR"}, {LAUNCH_HEAP, "heap", "SIZE"}, \
    {LAUNCH_GC, "gc", "SETTINGS"}, {LAUNCH_GC_LOG, "gc-log", "FILE"}, \
    {LAUNCH_NO_FUSION, "no-fusion", NULL}, {LAUNCH_UNTIL, "until", "WHEN"}, \
    {LAUNCH_PREBUILT, "prebuilt", NULL}, {LAUNCH_MODULE, "module", "PATH=FILE"}, \
    {LAUNCH_NO_FOLDING, "no-folding", NULL}

#define LAUNCH_HELP \
    "VM options:\n" \
    "  -I, --include DIR   also look in DIR for included files, modules, source and .sbl files\n" \
    "      --root DIR      make DIR the program's /, for an Inferno tree\n" \
    "      --prebuilt      run .dis files as they are, and never their source instead\n" \
    "      --module PATH=FILE\n" \
    "                      load FILE, such as an edited copy, wherever PATH is asked for\n" \
    "      --until WHEN    end the run when no thread can run again (all, the default),\n" \
    "                      or with the first thread (init)\n" \
    "      --heap SIZE     limit the heap, such as 64M\n" \
    "      --gc SETTINGS   a preset (default, inferno, stress), or KEY=VALUE,... with\n" \
    "                      the keys policy=paced|quantum|off, budget, growth, pace,\n" \
    "                      quantum, idle=none|yield|hold, tick and visit=cyclic|all\n" \
    "      --gc-log FILE   write a row of CSV there for each cycle of the collector\n" \
    "      --no-fusion     give every instruction a handler of its own\n" \
    "      --no-folding    leave arithmetic on constants to the machine\n"
// clang-format on

LaunchOptions launch_options_default(void);
/* Takes the option that cli_next has just given, if it is one of these. Exits on a bad value. */
bool launch_option(LaunchOptions *options, const Cli *cli);
void launch_options_free(LaunchOptions *options);
