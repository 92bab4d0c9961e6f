#include "base/cli.h"

#include "base/parse.h"
#include "base/signals.h"
#include "base/text.h"
#include "config.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* There only in a build with the leak checker. */
void __lsan_do_leak_check(void) __attribute__((weak));

enum { OPTION_HELP = 'h', OPTION_VERSION = CLI_SHARED - 1 };

static const CliOption common_options[] = {
    {OPTION_HELP, "help", NULL}, {OPTION_VERSION, "version", NULL}, {0}};

PRINTF_LIKE(3, 0)
static void say(const char *command, const char *kind, const char *format, va_list arguments)
{
    Buffer message = {0};
    Buffer safe = {0};
    buffer_vprintf(&message, format, arguments);
    text_add_printable(&safe, buffer_text(&message), message.length);
    fflush(stdout);
    fprintf(stderr, "%s: %s%s\n", command, kind, buffer_text(&safe));
    buffer_free(&message);
    buffer_free(&safe);
}

void cli_usage_error(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(command, "", format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", command);
    /* Callers free nothing first, and a leak checker would turn that into another status. */
    if (__lsan_do_leak_check)
        _Exit(STATUS_USAGE);
    exit(STATUS_USAGE);
}

ExitStatus cli_fail(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(command, "", format, arguments);
    va_end(arguments);
    return STATUS_FAILED;
}

void cli_warn(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(command, "warning: ", format, arguments);
    va_end(arguments);
}

int cli_finish(const char *command, int status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE || signals_stop() == SIGPIPE)
        return signals_finish(status);
    cli_fail(command, "cannot write to standard output: %s", strerror(errno));
    return signals_finish(status ? status : STATUS_FAILED);
}

Cli cli_begin(const char *command, const char *help, const CliOption *options, int argc,
              char **argv)
{
    char **first = argv + (argc > 0);
    return (Cli){
        .command = command, .help = help, .options = options, .operands = first, .rest = first};
}

/* Walks the command's own options, then the common ones. */
static const CliOption *option_after(const Cli *cli, const CliOption *option)
{
    option = option ? option + 1 : cli->options;
    if (option && option->id)
        return option;
    return option == &common_options[COUNT_OF(common_options) - 1] ? NULL : common_options;
}

static const char *take_argument(Cli *cli)
{
    if (!*cli->rest)
        cli_usage_error(cli->command, "--%s needs an argument, %s", cli->option->name,
                        cli->option->argument);
    return *cli->rest++;
}

static void take_long_option(Cli *cli, const char *word)
{
    size_t length = strcspn(word, "=");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)length, word);
    NearestName nearest = {.wanted = name};
    const CliOption *option = option_after(cli, NULL);
    for (; option && strcmp(option->name, name) != 0; option = option_after(cli, option))
        nearest_name_offer(&nearest, option->name);
    if (!option && nearest.best)
        cli_usage_error(cli->command, "unknown option --%s; did you mean --%s?", name,
                        nearest.best);
    if (!option)
        cli_usage_error(cli->command, "unknown option --%s", name);
    if (word[length] && !option->argument)
        cli_usage_error(cli->command, "--%s takes no argument", name);
    cli->option = option;
    if (option->argument)
        cli->value = word[length] ? word + length + 1 : take_argument(cli);
}

static void take_short_option(Cli *cli)
{
    const char *flag = cli->cluster++;
    const CliOption *option = option_after(cli, NULL);
    while (option && option->id != (unsigned char)*flag)
        option = option_after(cli, option);
    if (!option)
        cli_usage_error(cli->command, "unknown option -%.*s", isascii(*flag) ? 1 : 16, flag);
    cli->option = option;
    if (option->argument) {
        cli->value = *cli->cluster ? cli->cluster : take_argument(cli);
        cli->cluster = NULL;
    }
}

static bool is_operand(const char *word)
{
    return word[0] != '-' || !word[1] || isdigit((unsigned char)word[1]) || word[1] == '.';
}

static bool take_option(Cli *cli)
{
    bool only_operands = false;
    while (!cli->cluster || !*cli->cluster) {
        char *word = *cli->rest;
        if (!word)
            return false;
        cli->rest++;
        if (only_operands || is_operand(word)) {
            cli->operands[cli->operand_count++] = word;
            only_operands |= cli->stop_at_operand;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (word[1] == '-') {
            take_long_option(cli, word + 2);
            return true;
        } else {
            cli->cluster = word + 1;
        }
    }
    take_short_option(cli);
    return true;
}

int cli_next(Cli *cli)
{
    cli->value = NULL;
    if (!take_option(cli)) {
        cli->operands[cli->operand_count] = NULL;
        return 0;
    }
    if (cli->option == &common_options[0])
        fputs(cli->help, stdout);
    else if (cli->option == &common_options[1])
        printf("%.*s (%s) %s\n", (int)strcspn(cli->command, " "), cli->command, PACKAGE_NAME,
               PACKAGE_VERSION);
    else
        return cli->option->id;
    exit(cli_finish(cli->command, STATUS_OK));
}

static _Noreturn void bad_value(const Cli *cli, const Error *error)
{
    cli_usage_error(cli->command, "--%s: %s", cli->option->name, error->text);
}

int64_t cli_integer(const Cli *cli, int64_t least, int64_t most)
{
    Error error;
    int64_t value = 0;
    if (!parse_integer(cli->value, least, most, &value, &error))
        bad_value(cli, &error);
    return value;
}

double cli_real(const Cli *cli, double least, double most)
{
    Error error;
    double value = 0;
    if (!parse_real(cli->value, least, most, &value, &error))
        bad_value(cli, &error);
    return value;
}

int cli_choice(const Cli *cli, const char *const *names)
{
    Error error;
    int chosen = parse_choice(cli->value, names, "value", &error);
    if (chosen < 0)
        bad_value(cli, &error);
    return chosen;
}

uint64_t cli_size(const Cli *cli, uint64_t least, uint64_t most)
{
    Error error;
    uint64_t value = 0;
    if (!parse_size(cli->value, least, most, &value, &error))
        bad_value(cli, &error);
    return value;
}

uint64_t cli_duration_ns(const Cli *cli)
{
    Error error;
    uint64_t value = 0;
    if (!parse_duration(cli->value, &value, &error))
        bad_value(cli, &error);
    return value;
}
