#include "base/cli.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "bench/commands.h"
#include "bench/host/call.h"
#include "bench/host/cpus.h"
#include "bench/output.h"
#include "builtin/foreign_guard.h"

#include <string.h>

static const char help[] =
    "Usage: bench call [OPTION...] LIBRARY PROTOTYPE [ARGUMENT...]\n"
    "Times single calls of a C function, net of the same call to an empty function. The\n"
    "cold first call is shown apart, and real time beside the thread's own time.\n"
    "\n"
    "An argument for a pointer is text, NULL, or @SIZE for so many zero bytes. Put --\n"
    "before arguments that begin with a dash and are not numbers.\n"
    "\n"
    "  -n, --count N        make N calls (default: 100000, or as many as fit in 2s)\n"
    "  -d, --duration T     stop after this long\n"
    "  -c, --cpu N          run on this CPU (default: the one it starts on)\n"
    "      --counters KIND  hardware (the default), or software for page faults\n"
    "      --observations   print each call's time, for plot, in place of the report\n"
    "  -o, --output FILE    also save the result as JSON\n"
    "  -h, --help           show this text\n"
    "      --version        show the version\n"
    "\n"
    "Examples:\n"
    "  bench call libm.so.6 'double sqrt(double)' 2.0\n"
    "  bench call libc.so.6 'void *memset(void *, int, size_t)' @64k 0 65536\n"
    "  bench call --observations libc.so.6 'int getppid(void)' | plot --log\n";

enum { OPTION_COUNTERS = CLI_LONG_ONLY, OPTION_OBSERVATIONS };
enum { USUAL_CALLS = 100000, TIMED_CALLS = 2000000, MOST_CALLS = 20000000 };

static const CliOption options[] = {{'n', "count", "N"},
                                    {'d', "duration", "T"},
                                    {'c', "cpu", "N"},
                                    {OPTION_COUNTERS, "counters", "KIND"},
                                    {OPTION_OBSERVATIONS, "observations", NULL},
                                    OUTPUT_OPTION,
                                    {0}};

typedef struct CallRequest {
    BenchOutput output;
    CallRun run;
    const char *cpu;
    bool observations;
} CallRequest;

static void take_option(CallRequest *request, const Cli *cli)
{
    switch (cli->option->id) {
    case 'n':
        request->run.limit = (size_t)cli_integer(cli, 1, MOST_CALLS);
        break;
    case 'd':
        request->run.duration_ns = cli_duration_ns(cli);
        break;
    case 'c':
        request->cpu = cli->value;
        break;
    case OPTION_COUNTERS:
        request->run.counter_set =
            cli_choice(cli, (const char *const[]){"hardware", "software", NULL}) == 0
                ? COUNTERS_HARDWARE
                : COUNTERS_SOFTWARE;
        break;
    case OPTION_OBSERVATIONS:
        request->observations = true;
        break;
    default:
        request->output.path = cli->value;
    }
}

static void choose_limits(CallRun *run)
{
    if (!run->duration_ns)
        run->duration_ns = run->limit ? UINT64_MAX : 2000000000;
    else if (!run->limit)
        run->limit = TIMED_CALLS;
    if (!run->limit)
        run->limit = USUAL_CALLS;
}

static void on_fault(int number, const ucontext_t *context)
{
    (void)context;
    foreign_guard_escape(FOREIGN_CRASHED);
    signal(number, SIG_DFL);
    raise(number);
}

static void abandon_if_overdue(SignalListener *listener, SignalRequest request)
{
    (void)listener;
    if (request == SIGNAL_OVERDUE)
        foreign_guard_escape(FOREIGN_ABANDONED);
}

static bool run_guarded(CallRun *run, CCall *call, Clock *clock, Error *error)
{
    signals_catch();
    SignalListener listener = {abandon_if_overdue};
    signals_listen(&listener);
    signals_catch_faults(on_fault);
    call_measure(run, call, clock);
    signals_catch_faults(NULL);
    signals_listen(NULL);
    foreign_guard_enter_home();
    if (foreign_guard_end() == FOREIGN_CRASHED)
        return error_set(error, "the function crashed; check its prototype and its arguments");
    if (foreign_guard_end() == FOREIGN_EXITED)
        return error_set(error,
                         "the function ended the process, with status %d, so it cannot be timed",
                         foreign_guard_exit_status());
    return run->count > 0 || error_set(error, "interrupted before the first call had returned");
}

static int measure(CallRequest *request, CCall *call, CallReport report)
{
    Clock clock;
    clock_open(&clock);
    report.resolution_ns = clock_resolution_ns(&clock);
    Error error;
    if (!run_guarded(&request->run, call, &clock, &error)) {
        free(request->run.timings);
        return bench_output_fail(&request->output, &error);
    }
    report.summary = call_summarise(request->run.timings, request->run.count, report.resolution_ns);

    Terminal terminal = terminal_of(stdout);
    if (request->observations)
        call_write_observations(&report, stdout);
    else if (bench_output_wants_report(&request->output))
        call_write(&report, &terminal);
    if (signals_stop())
        cli_warn(request->output.name, "interrupted; this is what was measured until then");
    json_t *document =
        bench_output_document(&request->output, "devbench-call", &clock, report.summary.empty_ns);
    call_save(&report, document);
    free(request->run.timings);
    return bench_output_end(&request->output, document);
}

int bench_call_main(int argc, char **argv)
{
    CallRequest request = {.output = bench_output_begin("bench call", argc, argv)};
    Cli cli = cli_begin(request.output.name, help, options, argc, argv);
    while (cli_next(&cli))
        take_option(&request, &cli);
    if (cli.operand_count < 2)
        cli_usage_error(cli.command, "name a library and give a prototype, as in: "
                                     "bench call libm.so.6 'double sqrt(double)' 2.0");
    choose_limits(&request.run);
    CCall call;
    CallReport report = {.call = &call, .run = &request.run, .library = cli.operands[0]};
    Error error;
    if (!ccall_prepare(&call, cli.operands[1], cli.operands + 2, (unsigned)cli.operand_count - 2,
                       &error))
        cli_usage_error(cli.command, "%s", error.text);
    /* Where no CPU was asked for, a host that forbids pinning is no reason to stop. */
    if (!cpu_pin(request.cpu, &report.cpu, &error) && request.cpu)
        cli_usage_error(cli.command, "--cpu: %s", error.text);
    bench_output_check(&request.output);
    for (int i = 0; i < cli.operand_count; i++)
        overwrite_protect_path(cli.operands[i]);
    int status = overwrite_check_plans(&error) && ccall_bind(&call, report.library, &error)
                     ? measure(&request, &call, report)
                     : bench_output_fail(&request.output, &error);
    ccall_free(&call);
    return status;
}
