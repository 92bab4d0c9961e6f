#include "base/signals.h"
#include "dis/commands.h"
#include "heap/statistics.h"
#include "launch/launch.h"

#include <stdio.h>

static const char help[] =
    "Usage: dis run [OPTION...] PROGRAM [ARG...]\n"
    "Run a Limbo program. PROGRAM is source (.b or .src), a .dis file, or a name without an\n"
    "ending, which is sought here and then among the bundled programs. Options end at PROGRAM.\n"
    "\n"
    "      --stats         afterwards, describe allocation and collection on standard error\n"
    "  -h, --help          show this\n"
    "\n" LAUNCH_HELP "\n"
    "The exit status is 0; 1 after a compile error, an uncaught exception in the first thread or\n"
    "a deadlock; 2 for wrong usage.\n"
    "\n"
    "Examples:\n"
    "  dis run hello.b world\n"
    "  dis run --stats --gc inferno bench\n"
    "  dis run --root ~/inferno ~/inferno/dis/wc.dis notes.txt\n";

enum { OPTION_STATS = CLI_LONG_ONLY };
static const CliOption option_table[] = {{OPTION_STATS, "stats", NULL}, LAUNCH_OPTIONS, {0}};

/* The machine releases the program's data as its first thread ends, so look just before that. */
typedef struct LastLook {
    Listener listener;
    SnapshotTaker taker;
    Vm *vm;
    uint64_t live_bytes;
} LastLook;

static void look(Listener *listener, const Event *event)
{
    (void)event;
    LastLook *last = CONTAINER_OF(listener, LastLook, listener);
    if (last->vm->current == last->vm->first_thread)
        last->live_bytes = heap_statistics(&last->vm->heap).live_bytes;
}

static void print_statistics(SnapshotTaker *taker)
{
    const LastLook *last = CONTAINER_OF(taker, LastLook, taker);
    HeapStatistics statistics = heap_statistics(&last->vm->heap);
    if (!last->vm->first_thread)
        statistics.live_bytes = last->live_bytes;
    Buffer text = {0};
    heap_describe_statistics(&statistics, &last->vm->config.gc, &text);
    fputs(buffer_text(&text), stderr);
    buffer_free(&text);
}

static void run_with_statistics(Launch *launch, const Cli *cli)
{
    Vm *vm = launch_vm(launch);
    heap_track_peak(&vm->heap);
    if (!launch_start(launch, cli->operands, cli->operand_count))
        return;
    LastLook last = {
        {.wanted = EVENT_BIT(EVENT_THREAD_END), .notice = look}, {print_statistics}, vm, 0};
    probe_listen(&vm->probe, &last.listener);
    signals_catch();
    launch_take_snapshots(launch, &last.taker);
    launch_run(launch);
    probe_unlisten(&vm->probe, &last.listener);
    print_statistics(&last.taker);
}

int dis_run(int argc, char **argv)
{
    LaunchOptions options = launch_options_default();
    options.needs_no_lines = true;
    bool wants_stats = false;
    Cli cli = cli_begin("dis run", help, option_table, argc, argv);
    cli.stop_at_operand = true;
    while (cli_next(&cli))
        wants_stats |= !launch_option(&options, &cli);
    if (cli.operand_count == 0)
        cli_usage_error(cli.command, "a program is needed");

    signals_catch_quit();
    Launch *launch = launch_open("dis", &options);
    if (launch && wants_stats)
        run_with_statistics(launch, &cli);
    else if (launch && launch_start(launch, cli.operands, cli.operand_count))
        launch_run(launch);
    int status = launch_status(launch);
    launch_close(launch);
    launch_options_free(&options);
    return status;
}
