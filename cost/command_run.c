/* cost PROGRAM: runs it, and reports. */
#include "base/signals.h"
#include "cost/commands.h"
#include "cost/outputs.h"
#include "cost/repeat.h"
#include "instrument/instrument.h"
#include "launch/launch.h"
#include "profile/format/formats.h"
#include "report/document.h"

#include <string.h>

static const char command[] = "cost";

static const char help[] =
    "usage: cost [OPTION...] PROGRAM [ARGUMENT...]\n"
    "       cost exec [OPTION...] COMMAND [ARG...]    profile another machine\n"
    "       cost report [OPTION...] PROFILE.json...   render and merge saved profiles\n"
    "       cost diff [OPTION...] OLD.json NEW.json   show what changed\n"
    "\n"
    "Runs a Limbo program, and shows how often each function, line and Dis\n"
    "instruction ran, its share of the time, and how long single executions took.\n"
    "PROGRAM is a .b, .src or .dis file, or a name without an ending.\n"
    "\n" REPORT_HELP "\n" MEASURING_HELP "\n" LAUNCH_HELP "\n"
    "Ctrl-C gives the profile so far. SIGUSR1 writes a snapshot, and the program goes on.\n"
    "\n"
    "Examples:\n"
    "  cost -f bench.src -s bench     the bundled benchmark, line by line\n"
    "  cost prog.b input.txt          where prog.b spends its time, on one screen\n"
    "  cost --memory prog.b           which lines allocate\n"
    "  cost -o p.json -o p.html prog.b\n"
    "  cost report -s --function parse p.json\n";

static const CliOption option_table[] = {REPORT_OPTIONS, MEASURING_OPTIONS, LAUNCH_OPTIONS, {0}};

typedef struct Run {
    ReportOptions report;
    InstrumentOptions measuring;
    Repeat repeat;
    LaunchOptions launch_options;
    VEC(char *) words; /* the VM's options and the operands: what makes this run again */
    int argument_count;
    Launch *launch;
    Instrument *instrument;
    SnapshotTaker snapshot_taker;
} Run;

static void take_option(Run *run, const Cli *cli)
{
    if (measuring_option(&run->measuring.recorder, &run->repeat, cli))
        return;
    if (launch_option(&run->launch_options, cli)) {
        VEC_PUSH(&run->words, xsprintf("--%s", cli->option->name));
        if (cli->option->argument)
            VEC_PUSH(&run->words, xstrdup(cli->value));
    } else {
        report_option(&run->report, cli);
    }
}

static void find_sources(Launch *launch)
{
    VEC_EACH (code, &launch_vm(launch)->codes)
        launch_find_sources(launch, *code);
}

Profile *command_run_profile(Launch *launch, Instrument *instrument)
{
    find_sources(launch);
    Profile *profile = instrument_profile(instrument);
    profile->method.host = profile_keep(profile, document_host());
    profile->method.gc = profile_keep(profile, gc_describe_settings(&launch_vm(launch)->config.gc));
    profile->partial = launch_failure(launch);
    return profile;
}

static bool report(Run *run, Occasion occasion)
{
    Profile *profile = command_run_profile(run->launch, run->instrument);
    profile->method.command =
        profile_keep(profile, document_command(NULL, (int)run->words.count, run->words.at));
    profile->method.title = profile_keep(
        profile, document_command_without(profile->method.command, run->argument_count,
                                          run->words.at + run->words.count - run->argument_count));
    repeat_add_notes(&run->repeat, profile);
    return outputs_write(command, profile, &run->report, occasion);
}

static void take_snapshot(SnapshotTaker *taker)
{
    Run *run = CONTAINER_OF(taker, Run, snapshot_taker);
    instrument_pause(run->instrument);
    report(run, OCCASION_SNAPSHOT);
    instrument_resume(run->instrument);
}

static bool run_once(Run *run, const Cli *cli)
{
    const Code *program = launch_start(run->launch, cli->operands, cli->operand_count);
    if (!program)
        return false;
    signals_catch();
    run->snapshot_taker.take = take_snapshot;
    launch_take_snapshots(run->launch, &run->snapshot_taker);
    instrument_resume(run->instrument);
    launch_run(run->launch);
    instrument_pause(run->instrument);
    repeat_count_run(&run->repeat, launch_vm(run->launch)->executed);
    return true;
}

/* The old machine stays until there is a new one, so that there is always one to report on. */
static bool change_machine(Run *run)
{
    Launch *fresh = launch_open(command, &run->launch_options);
    if (!fresh)
        return false;
    find_sources(run->launch);
    instrument_detach(run->instrument);
    launch_close(run->launch);
    run->launch = fresh;
    instrument_attach(run->instrument, launch_vm(fresh));
    return true;
}

static int run_to_end(Run *run, const Cli *cli)
{
    bool ran = run_once(run, cli);
    if (!ran)
        return launch_status(run->launch);
    while (ran && !signals_stop() && !launch_failure(run->launch) && repeat_again(&run->repeat))
        ran = change_machine(run) && run_once(run, cli);
    bool written =
        report(run, signals_stop() == SIGPIPE ? OCCASION_PIPE_CLOSED : OCCASION_RUN_ENDED);
    int status = launch_status(run->launch);
    return status == STATUS_OK && !(written && ran) ? STATUS_FAILED : status;
}

static int measure(Run *run, const Cli *cli)
{
    Error error;
    if (!repeat_begin(&run->repeat, &error))
        return cli_fail(command, "%s", error.text);
    run->launch = launch_open(command, &run->launch_options);
    if (!run->launch)
        return STATUS_FAILED;
    run->instrument = instrument_open(launch_vm(run->launch), &run->measuring, &error);
    int status = run->instrument ? run_to_end(run, cli) : (int)cli_fail(command, "%s", error.text);
    if (run->instrument)
        instrument_close(run->instrument);
    launch_close(run->launch);
    return status;
}

int command_run(int argc, char **argv)
{
    Run run = {.launch_options = launch_options_default()};
    Cli cli = cli_begin(command, help, option_table, argc, argv);
    cli.stop_at_operand = true;
    while (cli_next(&cli))
        take_option(&run, &cli);
    if (cli.operand_count == 0)
        cli_usage_error(command, "name a program to run");
    for (int i = 0; i < cli.operand_count; i++)
        VEC_PUSH(&run.words, xstrdup(cli.operands[i]));
    run.argument_count = cli.operand_count - 1;
    VEC_EACH (file, &run.report.view.files)
        VEC_PUSH(&run.launch_options.files, *file);
    run.measuring.memory = run.report.view.memory;

    bool ready = report_options_finish(&run.report, command, formats_offered());
    VEC_EACH (output, &run.report.outputs)
        run.measuring.timeline |= output->format == FORMAT_TRACE ||
                                  (output->format == FORMAT_HTML && run.report.view.threads);
    int status = ready ? measure(&run, &cli) : STATUS_FAILED;
    VEC_EACH (word, &run.words)
        free(*word);
    VEC_FREE(&run.words);
    launch_options_free(&run.launch_options);
    report_options_free(&run.report);
    return cli_finish(command, status);
}
