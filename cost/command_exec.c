/* cost exec: profiles another machine, which has libdevbench in it. */
#include "base/overwrite.h"
#include "base/signals.h"
#include "cost/commands.h"
#include "cost/hosted.h"
#include "cost/outputs.h"
#include "cost/repeat.h"
#include "guest/handover.h"
#include "profile/format/formats.h"
#include "profile/merge.h"

static const char command[] = "cost exec";

static const char help[] =
    "usage: cost exec [OPTION...] COMMAND [ARGUMENT...]\n"
    "\n"
    "Runs a bytecode machine that was built with libdevbench, such as lua-cost, and\n"
    "reports on the program that it ran, as cost does for Limbo.\n"
    "\n" REPORT_HELP "\n" MEASURING_HELP "\n"
    "Examples:\n"
    "  cost exec lua-cost script.lua\n"
    "  cost exec -s -o p.json -o p.html lua-cost script.lua input.txt\n";

static const CliOption option_table[] = {REPORT_OPTIONS, MEASURING_OPTIONS, {0}};

static void tell_guest(const RecorderOptions *options)
{
    char *hz = xsprintf("%u", options->hz);
    setenv(HANDOVER_HZ, hz, true);
    setenv(HANDOVER_EXACT, options->exact ? "1" : "0", true);
    setenv(HANDOVER_RAW, options->raw ? "1" : "0", true);
    free(hz);
}

/* A command may start several machines, as a script does. They add up to one run. */
static Profile *load_run(const HostedRun *run, const Cli *cli, bool *is_whole)
{
    Profile *sum = NULL;
    VEC_EACH (stem, &run->stems) {
        Error error;
        Profile *next = hosted_load(run, *stem, &error);
        if (next)
            hosted_describe(run, cli, next);
        if (!next || (sum && !profile_merge(sum, next, &error))) {
            cli_fail(command, "%s", error.text);
            *is_whole = false;
        }
        if (sum && next)
            profile_free(next);
        sum = sum ? sum : next;
    }
    if (sum && !*is_whole && !sum->partial)
        sum->partial = "a process is left out";
    if (sum) {
        sum->runs = sum->batches = 1;
        sum->run_scatter = 0;
    }
    return sum;
}

static int measure(const ReportOptions *report, Repeat *repeat, const Cli *cli)
{
    Error error;
    Profile *sum = NULL;
    int status = STATUS_OK;
    bool is_whole = repeat_begin(repeat, &error) || !cli_fail(command, "%s", error.text);
    while (is_whole && status == STATUS_OK && (!sum || (!signals_stop() && repeat_again(repeat)))) {
        HostedRun run = {0};
        is_whole = hosted_run(&run, cli, &error) || !cli_fail(command, "%s", error.text);
        Profile *next = is_whole ? load_run(&run, cli, &is_whole) : NULL;
        status = run.status;
        hosted_close(&run);
        if (!next)
            break;
        repeat_count_run(repeat, next->executed);
        if (sum && !profile_merge(sum, next, &error))
            is_whole = !cli_fail(command, "%s", error.text);
        if (sum)
            profile_free(next);
        sum = sum ? sum : next;
    }
    if (sum) {
        repeat_add_notes(repeat, sum);
        VEC_EACH (file, &sum->files)
            if (file->path)
                overwrite_protect_path(file->path);
        is_whole &= outputs_write(command, sum, report, OCCASION_RUN_ENDED);
        profile_free(sum);
    }
    return status == STATUS_OK && !is_whole ? STATUS_FAILED : status;
}

int command_exec(int argc, char **argv)
{
    ReportOptions report = {0};
    RecorderOptions recording = {0};
    Repeat repeat = {0};
    Cli cli = cli_begin(command, help, option_table, argc, argv);
    cli.stop_at_operand = true;
    while (cli_next(&cli))
        if (!measuring_option(&recording, &repeat, &cli))
            report_option(&report, &cli);
    if (cli.operand_count == 0)
        cli_usage_error(command, "name a command to run");
    if (report.view.memory || report.view.blocking)
        cli_usage_error(command, "--memory and --blocking are for Limbo programs");
    bool ready =
        report_options_finish(&report, command, formats_offered() & ~FORMAT_BIT(FORMAT_TRACE));
    /* Any of its arguments may be a file that the command reads. */
    for (int i = 0; i < cli.operand_count; i++)
        overwrite_protect_path(cli.operands[i]);
    Error error;
    ready = ready && (overwrite_check_plans(&error) || !cli_fail(command, "%s", error.text));
    tell_guest(&recording);
    int status = ready ? measure(&report, &repeat, &cli) : STATUS_FAILED;
    report_options_free(&report);
    return cli_finish(command, status);
}
