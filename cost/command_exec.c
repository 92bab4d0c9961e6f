/* cost exec: profiles another machine, which has libdevbench in it. */
#include "base/overwrite.h"
#include "base/signals.h"
#include "cost/commands.h"
#include "cost/hosted.h"
#include "cost/outputs.h"
#include "cost/repeat.h"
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

static int measure(const ReportOptions *report, Repeat *repeat, const Cli *cli)
{
    Error error;
    Profile *sum = NULL;
    int status = STATUS_OK;
    bool is_whole = repeat_begin(repeat, &error) || !cli_fail(command, "%s", error.text);
    while (is_whole && status == STATUS_OK && (!sum || (!signals_stop() && repeat_again(repeat)))) {
        HostedRun run = {0};
        is_whole = hosted_run(&run, cli, &error) || !cli_fail(command, "%s", error.text);
        Profile *next = is_whole ? hosted_load_all(command, &run, cli, &is_whole) : NULL;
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
    hosted_tell_guest(&recording);
    int status = ready ? measure(&report, &repeat, &cli) : STATUS_FAILED;
    report_options_free(&report);
    return cli_finish(command, status);
}
