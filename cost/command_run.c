/* cost PROGRAM: runs it, and reports. */
#include "base/signals.h"
#include "cost/collect/collect.h"
#include "cost/commands.h"
#include "cost/deliver.h"
#include "launch/launch.h"
#include "module/symbols.h"
#include "profile/format/formats.h"
#include "record/ticker.h"
#include "report/document.h"

#include <string.h>

static const char command[] = "cost";

static const char help[] =
    "usage: cost [OPTION...] PROGRAM [ARGUMENT...]\n"
    "       cost report [OPTION...] PROFILE.json...   render and merge saved profiles\n"
    "       cost diff [OPTION...] OLD.json NEW.json   show what changed\n"
    "\n"
    "Runs a Limbo program, and shows how often each function, line and Dis\n"
    "instruction ran, its share of the time, and how long single executions took.\n"
    "PROGRAM is a .b, .src or .dis file, or a name without an ending.\n"
    "\n" REPORT_HELP "\n"
    "How to measure:\n"
    "      --exact         time every execution, not a sample of them (much slower)\n"
    "      --raw           leave the probe's own cost in the times\n"
    "      --hz RATE       samples a second\n"
    "\n" LAUNCH_HELP "\n"
    "Ctrl-C gives the profile so far. SIGUSR1 writes a snapshot, and the program goes on.\n"
    "\n"
    "Examples:\n"
    "  cost -f bench.src -s bench     the bundled benchmark, line by line\n"
    "  cost prog.b input.txt          where prog.b spends its time, on one screen\n"
    "  cost --memory prog.b           which lines allocate\n"
    "  cost -o p.json -o p.html prog.b\n"
    "  cost report -s --function parse p.json\n";

enum { OPTION_EXACT = OPTION_FIRST_FREE, OPTION_RAW, OPTION_HZ };

static const CliOption option_table[] = {REPORT_OPTIONS,
                                         {OPTION_EXACT, "exact", NULL},
                                         {OPTION_RAW, "raw", NULL},
                                         {OPTION_HZ, "hz", "RATE"},
                                         LAUNCH_OPTIONS,
                                         {0}};

typedef struct Run {
    ReportOptions report;
    CollectOptions collect;
    LaunchOptions launch_options;
    VEC(char *) words; /* the VM's options and the operands: what makes this run again */
    int argument_count;
    Launch *launch;
    Collection *collection;
    const Code *program;
    SnapshotTaker snapshot_taker;
} Run;

static void take_option(Run *run, const Cli *cli)
{
    if (cli->option->id == OPTION_EXACT) {
        run->collect.exact = true;
    } else if (cli->option->id == OPTION_RAW) {
        run->collect.raw = true;
    } else if (cli->option->id == OPTION_HZ) {
        run->collect.hz = (uint32_t)cli_integer(cli, 1, TICKER_MAX_HZ);
    } else if (launch_option(&run->launch_options, cli)) {
        VEC_PUSH(&run->words, xsprintf("--%s", cli->option->name));
        if (cli->option->argument)
            VEC_PUSH(&run->words, xstrdup(cli->value));
    } else {
        report_option(&run->report, cli);
    }
}

static void describe_source(Profile *profile, ProfileFile *file, const Symbols *symbols)
{
    for (uint32_t i = 0; symbols && i < symbols->file_count; i++) {
        const SourceFile *source = &symbols->files[i];
        if (strcmp(source->name, file->name) != 0)
            continue;
        file->path = source->path ? arena_strdup(&profile->arena, source->path) : NULL;
        if (source->stale)
            file->state = SOURCE_STALE;
    }
}

Profile *command_run_profile(Launch *launch, Collection *collection, const Code *program)
{
    Vm *vm = launch_vm(launch);
    VEC_EACH (code, &vm->codes)
        launch_find_sources(launch, *code);
    Profile *profile = collect_profile(collection);
    VEC_EACH (file, &profile->files)
        describe_source(profile, file, vm->codes.at[file->module]->module->symbols);
    for (size_t i = 0; i < profile->modules.count; i++)
        profile->modules.at[i].is_program = i == program->index;
    profile->method.host = profile_keep(profile, document_host());
    profile->method.gc = profile_keep(profile, gc_describe_settings(&vm->config.gc));
    profile->partial = launch_failure(launch);
    return profile;
}

static bool report(Run *run, Occasion occasion)
{
    Profile *profile = command_run_profile(run->launch, run->collection, run->program);
    profile->method.command =
        profile_keep(profile, document_command(NULL, (int)run->words.count, run->words.at));
    profile->method.title = profile_keep(
        profile, document_command_without(profile->method.command, run->argument_count,
                                          run->words.at + run->words.count - run->argument_count));
    profile_derive(profile);
    bool written = deliver(command, profile, &run->report, occasion);
    profile_free(profile);
    return written;
}

static void take_snapshot(SnapshotTaker *taker)
{
    Run *run = CONTAINER_OF(taker, Run, snapshot_taker);
    collect_pause(run->collection);
    report(run, OCCASION_SNAPSHOT);
    collect_resume(run->collection);
}

static int run_to_end(Run *run)
{
    signals_catch();
    run->snapshot_taker.take = take_snapshot;
    launch_take_snapshots(run->launch, &run->snapshot_taker);
    collect_resume(run->collection);
    launch_run(run->launch);
    collect_pause(run->collection);
    bool written =
        report(run, signals_stop() == SIGPIPE ? OCCASION_PIPE_CLOSED : OCCASION_RUN_ENDED);
    int status = launch_status(run->launch);
    return status == STATUS_OK && !written ? STATUS_FAILED : status;
}

static int measure(Run *run, const Cli *cli)
{
    run->launch = launch_open(command, &run->launch_options);
    if (!run->launch)
        return STATUS_FAILED;
    Error error;
    int status;
    run->collection = collect_open(launch_vm(run->launch), &run->collect, &error);
    if (run->collection) {
        run->program = launch_start(run->launch, cli->operands, cli->operand_count);
        if (run->program)
            launch_precompile(run->launch, run->program);
        status = run->program ? run_to_end(run) : launch_status(run->launch);
        collect_close(run->collection);
    } else {
        status = cli_fail(command, "%s", error.text);
    }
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
    run.collect.memory = run.report.view.memory;

    bool ready = report_options_finish(&run.report, command, formats_offered());
    int status = ready ? measure(&run, &cli) : STATUS_FAILED;
    VEC_EACH (word, &run.words)
        free(*word);
    VEC_FREE(&run.words);
    launch_options_free(&run.launch_options);
    report_options_free(&run.report);
    return cli_finish(command, status);
}
