/*
 * What all commands share: options, usage errors, --help, --version and a clean end.
 *
 *     static const CliOption options[] = {{'o', "output", "FILE"}, {OPTION_RAW, "raw", NULL}, {0}};
 *     Cli cli = cli_begin("cost", help, options, argc, argv);
 *     for (int id; (id = cli_next(&cli));)
 *         switch (id) { case 'o': output = cli.value; break; ... }
 *     ... cli.operands[0] to cli.operands[cli.operand_count - 1], then NULL ...
 *     return cli_finish("cost", status);
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* An id below CLI_LONG_ONLY is also the option's short flag. From CLI_SHARED up is launch's. */
enum { CLI_LONG_ONLY = 256, CLI_SHARED = 1024 };

typedef struct CliOption {
    int id;
    const char *name;     /* without its dashes */
    const char *argument; /* such as "FILE", or NULL if it takes none */
} CliOption;

typedef struct Cli {
    const char *command; /* for messages, such as "dis run" */
    const char *help;
    const CliOption *options;
    bool stop_at_operand; /* set it where all that follows PROGRAM is the program's */

    const CliOption *option; /* the one just returned */
    const char *value;       /* its argument */
    char **operands;         /* complete once cli_next has returned 0 */
    int operand_count;

    char **rest;
    const char *cluster;
} Cli;

/* argv[0] is skipped, so a subcommand passes argc - 1 and argv + 1. Reorders argv. */
Cli cli_begin(const char *command, const char *help, const CliOption *options, int argc,
              char **argv);
/*
 * The next option's id, or 0 at the end. Answers -h, --help and --version itself, and exits on
 * wrong usage. "-" and negative numbers are operands.
 */
int cli_next(Cli *cli);

/* The current option's argument as a number in a range; anything else is wrong usage. */
int64_t cli_integer(const Cli *cli, int64_t least, int64_t most);
double cli_real(const Cli *cli, double least, double most);
uint64_t cli_size(const Cli *cli, uint64_t least, uint64_t most);
uint64_t cli_duration_ns(const Cli *cli);
/* An index into `names`, which ends with NULL. */
int cli_choice(const Cli *cli, const char *const *names);

/* Prints "command: message" and how to get help, and exits with STATUS_USAGE. */
_Noreturn void cli_usage_error(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints "command: message" on standard error, and returns STATUS_FAILED. */
ExitStatus cli_fail(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints "command: warning: message" on standard error. */
void cli_warn(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * Flushes standard output. A closed pipe is no error; a full disk is. Returns main's status, which
 * tells of a signal that stopped the command.
 */
int cli_finish(const char *command, int status);
