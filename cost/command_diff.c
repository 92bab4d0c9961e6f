/* cost diff: what changed between two saved profiles, and a gate on the work that is counted. */
#include "base/overwrite.h"
#include "cost/commands.h"
#include "cost/outputs.h"
#include "profile/format/diff.h"
#include "profile/saved.h"

#include <string.h>

/* kprof shares all but the reading of options, and puts its own name here. */
static const char *command = "cost diff";

static const char help[] =
    "usage: cost diff [OPTION...] OLD.json NEW.json\n"
    "\n"
    "Shows what changed by function and by line, following lines that moved.\n"
    "Changes of counts are exact. Times are judged by the noise that was measured,\n"
    "so to compare them, save several runs a side with cost --repeat.\n"
    "\n"
    "      --fail-over PERCENT  exit 1 if instructions, bytes allocated or bytes moved\n"
    "                           grew by more, or if more threads died\n"
    "  -m, --module MODULE      compare only this module; repeatable\n"
    "      --function NAME      compare only this function, or a pattern; repeatable\n"
    "      --top N              rows in each table\n"
    "  -o, --output FILE        write to FILE: .txt, .json or .html\n"
    "      --format FORMAT      text, json or html\n"
    "\n"
    "Examples:\n"
    "  cost diff before.json after.json\n"
    "  cost diff --fail-over 2 main.json branch.json     a gate for CI\n";

enum { OPTION_FAIL_OVER = OPTION_FIRST_FREE };

static const CliOption option_table[] = {{OPTION_FAIL_OVER, "fail-over", "PERCENT"},
                                         {'m', "module", "MODULE"},
                                         {OPTION_FUNCTION, "function", "NAME"},
                                         {OPTION_TOP, "top", "N"},
                                         {'o', "output", "FILE"},
                                         {OPTION_FORMAT, "format", "FORMAT"},
                                         {0}};

typedef struct Gate {
    bool is_set;
    double percent;
} Gate;

/* The sign may be typed too: 5%. */
static double percent_of(const Cli *cli)
{
    Cli bare = *cli;
    size_t length = strlen(cli->value);
    char number[64] = "";
    if (length > 1 && length < sizeof number && cli->value[length - 1] == '%') {
        memcpy(number, cli->value, length - 1);
        bare.value = number;
    }
    return cli_real(&bare, 0, 1e9);
}

static void warn_of_differences(const Diff *diff, char *const *paths)
{
    for (Version side = 0; side < VERSIONS; side++)
        if (diff->views[side]->profile->partial)
            cli_warn(command, "%s is partial: %s", paths[side],
                     diff->views[side]->profile->partial);
    if (diff_mismatch(diff))
        cli_warn(command, "the %s", diff_mismatch(diff));
}

static int judge(Gate gate, const Diff *diff, char *const *paths)
{
    /* A run that was cut short executes less, and would slip through. */
    for (Version side = 0; side < VERSIONS; side++)
        if (diff->views[side]->profile->partial)
            return cli_fail(command, "--fail-over needs whole runs, and %s is partial",
                            paths[side]);
    for (Version side = 0; side < VERSIONS; side++)
        if (diff->views[side]->profile->executed == 0)
            return cli_fail(command, "--fail-over needs counts, and %s has none", paths[side]);
    for (Version side = 0; side < VERSIONS; side++)
        if (diff->views[side]->profile->method.timed_means)
            cli_warn(command,
                     "%s is from release 1.0, which counted neither bytes nor dead threads; "
                     "make it again to have those judged",
                     paths[side]);
    Sentences failures = diff_gate_failures(diff, gate.percent);
    int status = STATUS_OK;
    VEC_EACH (failure, &failures)
        status = cli_fail(command, "%s", *failure);
    sentences_free(failures);
    return status;
}

static bool write_outputs(const Diff *diff, const ReportOptions *options)
{
    bool written = true;
    VEC_EACH (output, &options->outputs) {
        OutputFile file;
        FILE *out = destination_begin(output, &file);
        if (output->format == FORMAT_JSON)
            write_diff_json(diff, out);
        else if (output->format == FORMAT_HTML)
            write_diff_html(diff, out);
        else
            write_diff_text(diff, out);
        written &= destination_commit(output, command, &file);
    }
    fflush(stdout);
    return written;
}

static int show(Profile *const profiles[VERSIONS], char *const *paths, const ReportOptions *options,
                Gate gate)
{
    View views[VERSIONS];
    for (Version side = 0; side < VERSIONS; side++)
        view_init(&views[side], profiles[side], &options->view);
    Diff diff;
    diff_init(&diff, &views[VERSION_OLD], &views[VERSION_NEW]);
    int status = STATUS_FAILED;
    /* What was chosen may be gone from the new version. */
    Version chooser =
        diff.whole.work[COUNTER_EXECUTED][VERSION_NEW] > 0 ? VERSION_NEW : VERSION_OLD;
    if (outputs_check_choices(command, &views[chooser]) && write_outputs(&diff, options)) {
        warn_of_differences(&diff, paths);
        status = gate.is_set ? judge(gate, &diff, paths) : STATUS_OK;
    }
    diff_free(&diff);
    for (Version side = 0; side < VERSIONS; side++)
        view_free(&views[side]);
    return status;
}

static int compare(char *const *paths, const ReportOptions *options, Gate gate)
{
    Error error;
    Profile *profiles[VERSIONS] = {profile_load(paths[VERSION_OLD], &error)};
    if (profiles[VERSION_OLD])
        profiles[VERSION_NEW] = profile_load(paths[VERSION_NEW], &error);
    int status = profiles[VERSION_NEW] && overwrite_check_plans(&error)
                     ? show(profiles, paths, options, gate)
                     : (int)cli_fail(command, "%s", error.text);
    for (Version side = 0; side < VERSIONS; side++)
        profile_free(profiles[side]);
    return status;
}

int command_diff_files(const char *name, const ReportOptions *options, const Cli *cli)
{
    command = name;
    return compare(cli->operands, options, (Gate){0});
}

int command_diff(int argc, char **argv)
{
    ReportOptions options = {0};
    Gate gate = {0};
    Cli cli = cli_begin(command, help, option_table, argc, argv);
    while (cli_next(&cli))
        if (!report_option(&options, &cli))
            gate = (Gate){true, percent_of(&cli)};
    if (cli.operand_count != VERSIONS)
        cli_usage_error(command, "name two profiles, the old and the new");
    bool ready = report_options_finish(&options, command,
                                       FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) |
                                           FORMAT_BIT(FORMAT_HTML));
    int status = ready ? compare(cli.operands, &options, gate) : STATUS_FAILED;
    report_options_free(&options);
    return cli_finish(command, status);
}
