/* kprof: where the machine itself spends its time. */
#include "base/file.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "exec/position.h"
#include "exec/run.h"
#include "kprof/from_dump.h"
#include "kprof/from_run.h"
#include "kprof/write.h"
#include "launch/launch.h"
#include "probe/native_text.h"
#include "report/destination.h"

#include <string.h>

#define COMMAND "kprof"

enum { OPTION_FORMAT = CLI_LONG_ONLY, OPTION_TOP, OPTION_HANDLERS, OPTION_HZ, OPTION_FORCE };
enum { DEFAULT_HZ = 1000, RUN_TOP = 20 };

static const char help[] =
    "usage: kprof run [OPTIONS] [VM OPTIONS] PROGRAM [ARG...]\n"
    "       kprof [OPTIONS] TEXT KPDATA\n"
    "\n"
    "The first form runs a Limbo program, and samples the machine's own code: by symbol, by\n"
    "phase, and by the Limbo lines that brought the collector on. The second reads a copy of\n"
    "/dev/kpdata against the ELF file that was profiled.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE   write there, in the format that the ending names: .txt, .json,\n"
    "                      .folded, .pprof, .svg, or for a run, .kpdata; may be repeated\n"
    "      --format NAME   text, json, folded, pprof, svg or kpdata, whatever the ending\n"
    "      --top N         list N symbols in text, or all for 0 (default: 20 for a run)\n"
    "      --handlers      list each instruction's handler, in place of one row for xec\n"
    "      --hz N          samples a second in a run, up to 10000 (default: 1000)\n"
    "      --force         read a dump even if it does not fit TEXT\n"
    "\n" LAUNCH_HELP "\n"
    "Examples:\n"
    "  kprof run --gc inferno suite -n 1000000 BASE\n"
    "  kprof run --hz 10000 -o flame.svg -o profile.json prog.b\n"
    "  kprof \"$(command -v dis)\" saved.kpdata\n";

// clang-format off
#define REPORT_OPTIONS \
    {'o', "output", "FILE"}, {OPTION_FORMAT, "format", "NAME"}, {OPTION_TOP, "top", "N"}, \
    {OPTION_HANDLERS, "handlers", NULL}
// clang-format on

static const CliOption run_options[] = {
    REPORT_OPTIONS, {OPTION_HZ, "hz", "N"}, LAUNCH_OPTIONS, {0}};
static const CliOption dump_options[] = {REPORT_OPTIONS, {OPTION_FORCE, "force", NULL}, {0}};

typedef struct Options {
    Destinations outputs;
    const char *format_name;
    size_t top;
    uint32_t hz;
    bool handlers, force, is_snapshot;
    LaunchOptions launch;
    DocumentHeader header;
    char *title; /* the command, without the arguments of a program */
} Options;

static void read_options(Options *options, Cli *cli)
{
    for (int id = 0; (id = cli_next(cli));) {
        if (id == 'o')
            VEC_PUSH(&options->outputs, (Destination){.path = cli->value});
        else if (id == OPTION_FORMAT)
            options->format_name = cli->value;
        else if (id == OPTION_TOP)
            options->top = (size_t)cli_integer(cli, 0, INT32_MAX);
        else if (id == OPTION_HZ)
            options->hz = (uint32_t)cli_integer(cli, 1, TICKER_MAX_HZ);
        else if (id == OPTION_HANDLERS)
            options->handlers = true;
        else if (id == OPTION_FORCE)
            options->force = true;
        else
            launch_option(&options->launch, cli);
    }
}

static bool prepare_outputs(Options *options, const char *command, FormatSet more)
{
    FormatSet allowed = more | FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) |
                        FORMAT_BIT(FORMAT_FOLDED) | FORMAT_BIT(FORMAT_PPROF) |
                        FORMAT_BIT(FORMAT_SVG);
    Error error;
    if (destinations_prepare(&options->outputs, command, options->format_name, allowed, &error))
        return true;
    cli_fail(COMMAND, "%s", error.text);
    return false;
}

static void write_format(const KernelProfile *profile, const Options *options, Format format,
                         FILE *out)
{
    if (format == FORMAT_JSON)
        write_json(profile, options->header, out);
    else if (format == FORMAT_FOLDED)
        stacks_write_folded(profile->stacks, METRIC_TIME, out);
    else if (format == FORMAT_PPROF)
        stacks_write_pprof(profile->stacks, out);
    else if (format == FORMAT_SVG)
        stacks_write_flame(profile->stacks, METRIC_TIME, options->title, out);
    else
        write_text(profile, options->top, out);
}

static bool write_kpdata(const Sampler *sampler, const char *path)
{
    Buffer bytes = {0};
    Error error;
    bool written = kpdata_from_run(sampler, &bytes, &error) &&
                   file_write(path, bytes.bytes, bytes.length, &error);
    buffer_free(&bytes);
    if (!written)
        cli_fail(COMMAND, "%s", error.text);
    return written;
}

static bool write_output(const KernelProfile *profile, const Options *options,
                         const Sampler *sampler, const Destination *output)
{
    if (output->format == FORMAT_KPDATA)
        return write_kpdata(sampler, output->path);
    OutputFile file;
    write_format(profile, options, output->format, destination_begin(output, &file));
    return destination_commit(output, COMMAND, &file);
}

/* `sampler` is NULL for a dump. Frees the profile. */
static bool report(KernelProfile *profile, const Options *options, const Sampler *sampler)
{
    bool good = true, warned = false;
    VEC_EACH (output, &options->outputs) {
        Destination destination = options->is_snapshot ? destination_for_snapshot(output) : *output;
        warned |= destination.format == FORMAT_TEXT;
        good &= write_output(profile, options, sampler, &destination);
    }
    for (size_t i = 0; i < profile->warnings.count && !warned; i++)
        cli_warn(COMMAND, "%s", profile->warnings.at[i]);
    profile_free(profile);
    return good;
}

static bool report_run(Launch *launch, Options *options, const Sampler *sampler)
{
    Vm *vm = launch_vm(launch);
    clock_calibrate(&vm->clock);
    KernelProfile profile;
    profile_from_run(&profile, sampler, vm, options->handlers);
    profile.partial = launch_failure(launch) != NULL;
    if (profile.partial)
        SAY(&profile.warnings, "the profile is partial: %s", launch_failure(launch));
    char *gc = gc_describe_settings(&vm->config.gc);
    options->header.gc = gc;
    options->header.hz = options->hz;
    options->header.clock = clock_name(&vm->clock);
    bool good = report(&profile, options, sampler);
    free(gc);
    return good;
}

typedef struct RunSnapshots {
    SnapshotTaker taker;
    Launch *launch;
    Options *options;
    Sampler *sampler;
} RunSnapshots;

static void take_snapshot(SnapshotTaker *taker)
{
    RunSnapshots *run = CONTAINER_OF(taker, RunSnapshots, taker);
    sampler_pause(run->sampler);
    run->options->is_snapshot = true;
    report_run(run->launch, run->options, run->sampler);
    run->options->is_snapshot = false;
    sampler_resume(run->sampler);
}

static int sample_program(Sampler *sampler, Launch *launch, Options *options, const Cli *cli)
{
    Error error;
    if (!sampler_start(sampler, launch_vm(launch), options->hz, &error))
        return cli_fail(COMMAND, "%s", error.text);
    bool started = launch_start(launch, cli->operands, cli->operand_count);
    if (started) {
        RunSnapshots snapshots = {{take_snapshot}, launch, options, sampler};
        signals_catch();
        launch_take_snapshots(launch, &snapshots.taker);
        launch_run(launch);
    }
    sampler_stop(sampler);
    bool reported = started && report_run(launch, options, sampler);
    return reported || launch_status(launch) != STATUS_OK ? launch_status(launch) : STATUS_FAILED;
}

static int run_main(Options *options, int argc, char **argv)
{
    Cli cli = cli_begin("kprof run", help, run_options, argc, argv);
    cli.stop_at_operand = true;
    options->top = RUN_TOP;
    read_options(options, &cli);
    if (cli.operand_count == 0)
        cli_usage_error(cli.command, "name a PROGRAM to run");
    options->title =
        document_command_without(options->header.command, cli.operand_count - 1, cli.operands + 1);
    if (!prepare_outputs(options, cli.command, FORMAT_BIT(FORMAT_KPDATA)))
        return STATUS_FAILED;
    Sampler sampler;
    sampler_open(&sampler);
    Launch *launch = launch_open(COMMAND, &options->launch);
    int status = launch ? sample_program(&sampler, launch, options, &cli) : STATUS_FAILED;
    if (launch)
        launch_close(launch);
    sampler_close(&sampler);
    return status;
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

static int dump_main(Options *options, int argc, char **argv)
{
    Cli cli = cli_begin(COMMAND, help, dump_options, argc, argv);
    read_options(options, &cli);
    if (cli.operand_count != 2)
        cli_usage_error(COMMAND, "give `run PROGRAM`, or an ELF file and a copy of /dev/kpdata");
    options->title = xstrdup(options->header.command);
    if (!prepare_outputs(options, COMMAND, 0))
        return STATUS_FAILED;
    const char *dump_path = cli.operands[1];
    DumpOptions dump = {cli.operands[0], options->handlers, options->force};
    Image image;
    Kpdata data = {0};
    KernelProfile profile;
    Error error;
    int status = STATUS_FAILED;
    if (!image_read(&image, dump.text, &error) || !read_dump(dump_path, &data, &error) ||
        !overwrite_check_plans(&error))
        cli_fail(COMMAND, "%s", error.text);
    else if (!profile_from_dump(&profile, &data, &image, &dump, &error))
        cli_fail(COMMAND, "%s cannot belong to %s: %s; %s", dump_path, dump.text, error.text,
                 advice_on_misfit(&data));
    else if (report(&profile, options, NULL))
        status = STATUS_OK;
    kpdata_free(&data);
    image_free(&image);
    return status;
}

int main(int argc, char **argv)
{
    signals_begin();
    char *command = document_command(COMMAND, argc - 1, argv + 1);
    Options options = {
        .hz = DEFAULT_HZ, .launch = launch_options_default(), .header.command = command};
    int status = argc > 1 && strcmp(argv[1], "run") == 0 ? run_main(&options, argc - 1, argv + 1)
                                                         : dump_main(&options, argc, argv);
    launch_options_free(&options.launch);
    VEC_FREE(&options.outputs);
    free(options.title);
    free(command);
    return cli_finish(COMMAND, status);
}
