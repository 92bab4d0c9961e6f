/* kprof: where the machine itself spends its time. */
#include "base/overwrite.h"
#include "base/signals.h"
#include "cost/commands.h"
#include "kprof/commands.h"
#include "kprof/dump.h"
#include "native/context.h"
#include "profile/format/formats.h"
#include "record/ticker.h"
#include "report/document.h"

#include <string.h>

enum { OPTION_HANDLERS = OPTION_FIRST_FREE, OPTION_HZ, OPTION_FORCE };
enum { DEFAULT_HZ = 1000 };

static const char help[] =
    "usage: kprof run [OPTIONS] [VM OPTIONS] PROGRAM [ARG...]\n"
    "       kprof exec [OPTIONS] COMMAND [ARG...]    sample a machine that has libdevbench\n"
    "       kprof report [OPTIONS] PROFILE.json...   render and merge saved profiles\n"
    "       kprof diff [OPTIONS] OLD.json NEW.json   show what changed\n"
    "       kprof [OPTIONS] TEXT KPDATA              read a copy of /dev/kpdata\n"
    "\n"
    "Runs a Limbo program, and samples the machine's own code: by symbol, by phase, and by\n"
    "the Limbo lines that brought the collector on. TEXT is the ELF or a.out file that a\n"
    "dump was taken of.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE   write there, in the format that the ending names; may be repeated\n"
    "      --format NAME   text (.txt), json, html, csv, pprof, callgrind, folded, svg or\n"
    "                      lcov; for a run, also kpdata\n"
    "      --top N         list N symbols, or all for 0 (default: 20, and all for a dump)\n"
    "      --handlers      list each instruction's handler, in place of one row for xec\n"
    "      --hz N          samples a second in a run, up to 10000 (default: 1000)\n"
    "      --force         read a dump even if it does not fit TEXT\n"
    "\n" LAUNCH_HELP "\n"
    "Examples:\n"
    "  kprof run --gc inferno suite -n 1000000 BASE\n"
    "  kprof run --hz 10000 -o page.html -o profile.json prog.b\n"
    "  kprof \"$(command -v dis)\" saved.kpdata\n";

// clang-format off
#define OUTPUT_OPTIONS {'o', "output", "FILE"}, {OPTION_FORMAT, "format", "NAME"}, {OPTION_TOP, "top", "N"}
#define HANDLERS_OPTION {OPTION_HANDLERS, "handlers", NULL}
// clang-format on

static const CliOption run_options[] = {
    OUTPUT_OPTIONS, HANDLERS_OPTION, {OPTION_HZ, "hz", "N"}, LAUNCH_OPTIONS, {0}};
static const CliOption dump_options[] = {
    OUTPUT_OPTIONS, HANDLERS_OPTION, {OPTION_FORCE, "force", NULL}, {0}};
static const CliOption exec_options[] = {OUTPUT_OPTIONS, {OPTION_HZ, "hz", "N"}, {0}};
static const CliOption saved_options[] = {OUTPUT_OPTIONS, {0}};

bool kprof_write_outputs(Profile *profile, const Kpdata *dump, const KprofOptions *options,
                         Occasion occasion)
{
    profile->method.command = options->command;
    profile->method.title = options->title;
    if (!*profile->method.host)
        profile->method.host = profile_keep(profile, document_host());
    profile_derive(profile);
    bool written = true;
    VEC_EACH (output, &options->dumps) {
        Buffer bytes = {0};
        Error error;
        kpdata_encode(dump, &bytes);
        /* The program still owns standard output in a snapshot. */
        if (!(occasion == OCCASION_SNAPSHOT && destination_is_standard(output)) &&
            !file_write(output->path, bytes.bytes, bytes.length, &error))
            written = !cli_fail(COMMAND, "%s", error.text);
        buffer_free(&bytes);
    }
    written &= outputs_write(COMMAND, profile, &options->report, occasion);
    profile_free(profile);
    return written;
}

static bool read_dump(const char *path, Kpdata *data, Error *error)
{
    Buffer bytes = {0};
    bool good = file_read(path, KPDATA_FILE_BYTES_MAX, &bytes, error) &&
                (kpdata_decode((const uint8_t *)bytes.bytes, bytes.length, data, error) ||
                 error_set(error, "%s: %s", path, error->text));
    buffer_free(&bytes);
    return good;
}

/* It is easy to forget that under `kprof run` the machine is kprof, and not dis. */
static const char *advice_on_misfit(const Kpdata *data)
{
    Image own;
    Error error;
    bool is_own = image_read(&own, OWN_EXECUTABLE, &error) && dump_fits_exactly(data, &own);
    image_free(&own);
    return is_own ? "it fits kprof itself, which is the TEXT of a dump made by `kprof run`"
                  : "--force reads it all the same";
}

static int kprof_dump(const KprofOptions *options, const Cli *cli)
{
    const char *text = cli->operands[0], *dump = cli->operands[1];
    Image image;
    Kpdata data = {0};
    Error error;
    int status = STATUS_FAILED;
    if (!image_read(&image, text, &error) || !read_dump(dump, &data, &error) ||
        !overwrite_check_plans(&error))
        cli_fail(COMMAND, "%s", error.text);
    else if (!options->force && !dump_check_fit(&data, &image, &error))
        cli_fail(COMMAND, "%s cannot belong to %s: %s; %s", dump, text, error.text,
                 advice_on_misfit(&data));
    else if (kprof_write_outputs(dump_profile(&data, &image, text, options->handlers), NULL,
                                 options, OCCASION_SAVED))
        status = STATUS_OK;
    kpdata_free(&data);
    image_free(&image);
    return status;
}

static int kprof_report(const KprofOptions *options, const Cli *cli)
{
    return command_report_files(COMMAND, &options->report, cli);
}

static int kprof_diff(const KprofOptions *options, const Cli *cli)
{
    return command_diff_files(COMMAND, &options->report, cli);
}

typedef struct CommandForm {
    const char *word, *command;
    const CliOption *options;
    int least_operands, most_operands; /* 0 for the most if they are a program and its arguments */
    const char *missing;
    int (*main)(const KprofOptions *options, const Cli *cli);
} CommandForm;

static const CommandForm forms[] = {
    {"run", "kprof run", run_options, 1, 0, "name a PROGRAM to run", kprof_run},
    {"exec", "kprof exec", exec_options, 1, 0, "name a COMMAND to run", kprof_exec},
    {"report", "kprof report", saved_options, 1, INT32_MAX, "name a profile that kprof -o saved",
     kprof_report},
    {"diff", "kprof diff", saved_options, 2, 2, "name two profiles, the old and the new",
     kprof_diff},
    {NULL, COMMAND, dump_options, 2, 2,
     "give `run PROGRAM`, or an executable and a copy of /dev/kpdata", kprof_dump},
};

static void read_options(KprofOptions *options, Cli *cli)
{
    for (int id = 0; (id = cli_next(cli));) {
        if (id == OPTION_TOP) {
            size_t top = (size_t)cli_integer(cli, 0, INT32_MAX);
            options->report.view.top = top ? top : INT32_MAX;
        } else if (id == OPTION_HZ) {
            options->hz = (uint32_t)cli_integer(cli, 1, TICKER_MAX_HZ);
        } else if (id == OPTION_HANDLERS) {
            options->handlers = true;
        } else if (id == OPTION_FORCE) {
            options->force = true;
        } else if (!launch_option(&options->launch, cli)) {
            report_option(&options->report, cli);
        }
    }
}

static bool prepare_outputs(KprofOptions *options, const CommandForm *form)
{
    FormatSet offered = (formats_offered() & ~FORMAT_BIT(FORMAT_TRACE)) |
                        (form->main == kprof_run ? FORMAT_BIT(FORMAT_KPDATA) : 0);
    if (form->main == kprof_diff)
        offered = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_HTML);
    Destinations *outputs = &options->report.outputs;
    if (!report_options_finish(&options->report, form->command, offered))
        return false;
    size_t kept = 0;
    VEC_EACH (output, outputs) {
        if (output->format == FORMAT_KPDATA)
            VEC_PUSH(&options->dumps, *output);
        else
            outputs->at[kept++] = *output;
    }
    outputs->count = kept;
    return true;
}

int main(int argc, char **argv)
{
    signals_begin();
    const CommandForm *form = forms;
    while (form->word && !(argc > 1 && strcmp(argv[1], form->word) == 0))
        form++;
    KprofOptions options = {.report.view.native = true,
                            .hz = DEFAULT_HZ,
                            .launch = launch_options_default(),
                            .command = document_command(COMMAND, argc - 1, argv + 1)};
    int skipped = form->word != NULL;
    Cli cli = cli_begin(form->command, help, form->options, argc - skipped, argv + skipped);
    cli.stop_at_operand = form->most_operands == 0;
    read_options(&options, &cli);
    if (cli.operand_count < form->least_operands ||
        (form->most_operands && cli.operand_count > form->most_operands))
        cli_usage_error(form->command, "%s", form->missing);
    options.title = document_command_without(
        options.command, cli.stop_at_operand ? cli.operand_count - 1 : 0, cli.operands + 1);
    int status = prepare_outputs(&options, form) ? form->main(&options, &cli) : STATUS_FAILED;
    launch_options_free(&options.launch);
    report_options_free(&options.report);
    VEC_FREE(&options.dumps);
    free(options.title);
    free(options.command);
    return cli_finish(COMMAND, status);
}
