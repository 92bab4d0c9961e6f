/* cost report: renders saved profiles, merged if there are several. */
#include "base/file.h"
#include "base/overwrite.h"
#include "cost/commands.h"
#include "cost/outputs.h"
#include "profile/format/formats.h"
#include "profile/merge.h"
#include "profile/saved.h"

#include <sys/stat.h>

static const char help[] =
    "usage: cost report [OPTION...] PROFILE.json...\n"
    "\n"
    "Shows a profile that `cost -o PROFILE.json` saved, in any format. Several are\n"
    "added up, if they are of the same code. A PROFILE of - is standard input.\n"
    "\n" REPORT_HELP "\n"
    "Examples:\n"
    "  cost report -s p.json\n"
    "  cost report --sort max --top 20 p.json\n"
    "  cost report -o p.html p.json\n"
    "  cost report --coverage test1.json test2.json\n"
    "  cost report -o all.lcov test*.json\n";

static const CliOption option_table[] = {REPORT_OPTIONS, {0}};

static bool merge_file(Profile *sum, char *const *paths, int index, Error *error)
{
    Profile *next = profile_load(paths[index], error);
    if (!next)
        return false;
    bool merged = profile_merge(sum, next, error);
    if (!merged)
        error_set(error, "cannot merge %s with %s%s: %s", paths[index], paths[0],
                  index > 1 ? " and the others before it" : "", error->text);
    profile_free(next);
    return merged;
}

static Profile *load_all(char *const *paths, int count, Error *error)
{
    Profile *sum = profile_load(paths[0], error);
    for (int i = 1; sum && i < count; i++) {
        if (!merge_file(sum, paths, i, error)) {
            profile_free(sum);
            return NULL;
        }
    }
    return sum;
}

/* Our own formats show the saved text, but other tools open the file that is there now. */
static void warn_if_changed(const char *command, const ProfileFile *file)
{
    struct stat status;
    if (!file->path || !file->text || stat(file->path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    Buffer now = {0};
    Error error;
    if (file_read(file->path, (size_t)status.st_size, &now, &error) &&
        !source_same_text(file, buffer_text(&now), now.length))
        cli_warn(command,
                 "%s has changed since it was profiled; line numbers are those of the "
                 "text saved in the profile",
                 file->path);
    buffer_free(&now);
}

int command_report_files(const char *command, const ReportOptions *options, const Cli *cli)
{
    Error error;
    Profile *profile = load_all(cli->operands, cli->operand_count, &error);
    if (!profile)
        return cli_fail(command, "%s", error.text);
    int status;
    if (options->view.memory && !profile->method.memory) {
        status = cli_fail(command, "%s has no memory figures: run the program with cost --memory",
                          cli->operands[0]);
    } else if (options->view.native && !profile->native.text) {
        status = cli_fail(command, "%s was not made by kprof: use cost report", cli->operands[0]);
    } else {
        VEC_EACH (file, &profile->files)
            warn_if_changed(command, file);
        if (!overwrite_check_plans(&error))
            status = cli_fail(command, "%s", error.text);
        else
            status = outputs_write(command, profile, options, OCCASION_SAVED) ? STATUS_OK
                                                                              : STATUS_FAILED;
    }
    profile_free(profile);
    return status;
}

int command_report(int argc, char **argv)
{
    static const char command[] = "cost report";
    ReportOptions options = {0};
    Cli cli = cli_begin(command, help, option_table, argc, argv);
    while (cli_next(&cli))
        report_option(&options, &cli);
    if (cli.operand_count == 0)
        cli_usage_error(command, "name a profile that cost -o saved");
    bool ready = report_options_finish(&options, command, formats_offered());
    VEC_EACH (output, &options.outputs)
        if (output->format == FORMAT_TRACE)
            cli_usage_error(command,
                            "a saved profile has no timeline: give -o %s to the run itself",
                            output->path);
    int status = ready ? command_report_files(command, &options, &cli) : STATUS_FAILED;
    report_options_free(&options);
    return cli_finish(command, status);
}
