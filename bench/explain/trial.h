/* One run of a program under observation: what bench explain reports, and bench sweep repeats. */
#pragma once

#include "bench/explain/observer.h"
#include "bench/explain/pairing.h"
#include "launch/launch.h"

typedef struct TrialPlan {
    LaunchOptions options;
    const char *function; /* NULL for pairs of timestamps */
    bool no_perf;
    int64_t live;   /* objects to keep alive; -1 for the program's default */
    int64_t count;  /* observations of a test of the suite; 0 for the default */
    char **program; /* and its arguments; with none, it is BASE */
    int program_count;
    const char *test;    /* any of the suite, in place of the program; or NULL */
    Buffer option_words; /* as typed, with a space after each */
} TrialPlan;

enum { TRIAL_LIVE = CLI_LONG_ONLY, TRIAL_NO_PERF, TRIAL_FUNCTION, TRIAL_OPTION_END };

/* Rows for a command's CliOption table, and lines for its help. */
// clang-format off
#define TRIAL_OPTIONS \
    {TRIAL_FUNCTION, "function", "NAME"}, {'n', "count", "N"}, {TRIAL_LIVE, "live", "N"}, \
    {TRIAL_NO_PERF, "no-perf", NULL}, LAUNCH_OPTIONS

#define TRIAL_HELP \
    "      --function NAME an observation is one call of NAME (or Adt.name, Module.name);\n" \
    "                      without it, the time between a pair of timestamps\n" \
    "  -n, --count N       how many observations BASE or XSTAMP makes (a million)\n" \
    "      --live N        keep N more objects alive (400,000 for those two, else 0)\n" \
    "      --no-perf       do without perf_event_open, as DEVBENCH_NO_PERF=1 does\n"
// clang-format on

TrialPlan trial_plan_default(void);
void trial_plan_free(TrialPlan *plan);
/* Takes the option that cli_next has just given, if it is one of these. */
bool trial_option(TrialPlan *plan, const Cli *cli);
/* Once cli_next has given 0. Exits on wrong usage. */
void trial_take_program(TrialPlan *plan, const Cli *cli);
/* The command as pages show it, without the program's arguments. The caller frees it. */
char *trial_title(const TrialPlan *plan, const char *typed);

/* The plan's options and program, for another command line, likewise. The caller frees it. */
char *trial_words(const TrialPlan *plan);

typedef struct Trial {
    Launch *launch;
    Tracer *tracer;
    Observer observer; /* with a function */
    Pairing pairing;   /* without */
    const char *name;  /* of the program */
    int64_t live;
} Trial;

/* False if the program did not start, which has then been said. Close it either way. */
bool trial_start(Trial *trial, const char *command, const TrialPlan *plan);
void trial_run(Trial *trial);
/* Says why there are no observations, if there are none. */
bool trial_has_observations(const Trial *trial, Error *error);
void trial_close(Trial *trial);
