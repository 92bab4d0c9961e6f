#include "launch/options.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const uint64_t least_heap = UINT64_C(64) << 10;
static const uint64_t most_heap = UINT64_C(4) << 30;

LaunchOptions launch_options_default(void)
{
    return (LaunchOptions){.config = {.gc = gc_default_settings()}};
}

static const char *folder_argument(const Cli *cli)
{
    struct stat status;
    int cause = stat(cli->value, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (cause)
        cli_usage_error(cli->command, "--%s: %s: %s", cli->option->name, cli->value,
                        strerror(cause));
    return cli->value;
}

static Substitute substitute_argument(const Cli *cli)
{
    const char *mark = strchr(cli->value, '=');
    struct stat status;
    if (!mark || mark == cli->value)
        cli_usage_error(cli->command, "--module: '%s' is not PATH=FILE", cli->value);
    if (stat(mark + 1, &status) != 0)
        cli_usage_error(cli->command, "--module: %s: %s", mark + 1, strerror(errno));
    return (Substitute){xstrndup(cli->value, (size_t)(mark - cli->value)), mark + 1};
}

bool launch_option(LaunchOptions *options, const Cli *cli)
{
    Error error;
    /* cost also has a --module, which chooses what to show. A module's name has no "=". */
    bool substitutes = strcmp(cli->option->name, "module") == 0 && strchr(cli->value, '=');
    switch (substitutes ? LAUNCH_MODULE : cli->option->id) {
    case 'I':
        VEC_PUSH(&options->search.folders, cli->value);
        return true;
    case LAUNCH_ROOT:
        options->search.root = folder_argument(cli);
        return true;
    case LAUNCH_HEAP:
        options->config.heap_limit = cli_size(cli, least_heap, most_heap);
        return true;
    case LAUNCH_GC:
        if (!gc_parse_settings(&options->config.gc, cli->value, &error))
            cli_usage_error(cli->command, "--gc: %s", error.text);
        return true;
    case LAUNCH_GC_LOG:
        if (!file_check_writable(cli->value, &error))
            exit(cli_fail(cli->command, "--gc-log: %s", error.text));
        options->gc_log = cli->value;
        return true;
    case LAUNCH_PREBUILT:
        options->prebuilt = true;
        return true;
    case LAUNCH_MODULE:
        VEC_PUSH(&options->substitutes, substitute_argument(cli));
        return true;
    case LAUNCH_UNTIL:
        options->config.until_init = strcmp(cli->value, "init") == 0;
        if (!options->config.until_init && strcmp(cli->value, "all") != 0)
            cli_usage_error(cli->command, "--until: '%s' is neither init nor all", cli->value);
        return true;
    case LAUNCH_NO_FUSION:
        options->config.no_fusion = true;
        return true;
    case LAUNCH_NO_FOLDING:
        options->no_folding = true;
        return true;
    default:
        return false;
    }
}

void launch_options_free(LaunchOptions *options)
{
    VEC_FREE(&options->search.folders);
    VEC_FREE(&options->files);
    VEC_EACH (substitute, &options->substitutes)
        free(substitute->path);
    VEC_FREE(&options->substitutes);
}
