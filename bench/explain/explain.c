/* bench explain: names the cause of every outlier. */
#include "base/file.h"
#include "bench/commands.h"
#include "bench/explain/report.h"
#include "bench/explain/trial.h"
#include "report/destination.h"
#include "report/document.h"

static const char command[] = "bench explain";

static const char help[] =
    "Usage: bench explain [--function NAME] [-o FILE]... [VM OPTIONS] [PROGRAM [ARG...]]\n"
    "\n"
    "Finds the slow observations of a program, and says what made each one slow: the OS,\n"
    "page faults, the collector, freeing, another thread, waiting, or more work.\n"
    "PROGRAM may also be the suite's test BASE (the default) or XSTAMP.\n"
    "\n" TRIAL_HELP
    "  -o, --output FILE   write the report to FILE: .txt, .json, .html, .svg (the plot) or\n"
    "                      .trace.json (for Perfetto); may be repeated\n"
    "      --format NAME   text, json, html, svg or trace, whatever the ending\n"
    "\n" LAUNCH_HELP "\n"
    "Examples:\n"
    "  bench explain --gc inferno BASE\n"
    "  bench explain --function step server.b\n"
    "  bench explain --function step -o step.html -o step.trace.json server.b\n";

enum { OPTION_FORMAT = TRIAL_OPTION_END };

static const CliOption options[] = {
    {'o', "output", "FILE"}, {OPTION_FORMAT, "format", "NAME"}, TRIAL_OPTIONS, {0}};

typedef void (*Writer)(const Findings *findings, FILE *out);

static const Writer writers[] = {[FORMAT_TEXT] = report_text,
                                 [FORMAT_JSON] = report_json,
                                 [FORMAT_HTML] = report_html,
                                 [FORMAT_SVG] = report_svg,
                                 [FORMAT_TRACE] = report_trace};
#define EXPLAIN_FORMATS                                                                            \
    (FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_HTML) |                 \
     FORMAT_BIT(FORMAT_SVG) | FORMAT_BIT(FORMAT_TRACE))

typedef struct Explanation {
    SnapshotTaker snapshot_taker;
    Trial trial;
    char *typed, *title, *trial_words;
    Destinations destinations;
} Explanation;

static int report(const Explanation *explanation, bool is_snapshot)
{
    const Trial *trial = &explanation->trial;
    Error error;
    int status = launch_status(trial->launch);
    if (!trial_has_observations(trial, &error)) {
        cli_fail(command, "%s", error.text);
        return status == STATUS_OK ? STATUS_FAILED : status;
    }
    const Tracer *tracer = trial->tracer;
    const Vm *vm = tracer->vm;
    Analysis analysis;
    analysis_make(&analysis, &tracer->store);
    Findings findings = {
        .analysis = &analysis,
        .vm = vm,
        .command = explanation->typed,
        .title = explanation->title,
        .trial_words = explanation->trial_words,
        .program = trial->name,
        .function = trial->observer.function,
        .pairing = &trial->pairing,
        .clock = clock_name(&vm->clock),
        .gc = vm->config.gc,
        .live = trial->live,
        .perf_refusal = tracer->kernel.refusal,
        .lost_records = tracer->attribution.lost_records,
        .skipped = tracer->skipped,
        .unfinished = tracer->begun - tracer->skipped - tracer->withdrawn - tracer->store.all.count,
        .nested_calls = trial->observer.nested_calls,
        .cut_short = launch_failure(trial->launch),
    };
    VEC_EACH (each, &explanation->destinations) {
        Destination destination = is_snapshot ? destination_for_snapshot(each) : *each;
        OutputFile file;
        writers[destination.format](&findings, destination_begin(&destination, &file));
        if (!destination_commit(&destination, command, &file))
            status = STATUS_FAILED;
    }
    analysis_free(&analysis);
    return status;
}

static void take_snapshot(SnapshotTaker *taker)
{
    Explanation *explanation = CONTAINER_OF(taker, Explanation, snapshot_taker);
    tracer_pause(explanation->trial.tracer);
    report(explanation, true);
    tracer_resume(explanation->trial.tracer);
}

static int explain(Explanation *explanation, const TrialPlan *plan)
{
    Trial *trial = &explanation->trial;
    if (!trial_start(trial, command, plan))
        return STATUS_FAILED;
    launch_take_snapshots(trial->launch, &explanation->snapshot_taker);
    trial_run(trial);
    return report(explanation, false);
}

int bench_explain_main(int argc, char **argv)
{
    Explanation explanation = {.snapshot_taker = {take_snapshot},
                               .typed = document_command(command, argc - 1, argv + 1)};
    TrialPlan plan = trial_plan_default();
    const char *format = NULL;
    Cli cli = cli_begin(command, help, options, argc, argv);
    cli.stop_at_operand = true;
    for (int id; (id = cli_next(&cli));)
        if (id == 'o')
            VEC_PUSH(&explanation.destinations, (Destination){.path = cli.value});
        else if (id == OPTION_FORMAT)
            format = cli.value;
        else
            trial_option(&plan, &cli);
    trial_take_program(&plan, &cli);
    Error error;
    if (!destinations_prepare(&explanation.destinations, command, format, EXPLAIN_FORMATS, &error))
        exit(cli_fail(command, "%s", error.text));

    explanation.title = trial_title(&plan, explanation.typed);
    explanation.trial_words = trial_words(&plan);
    int status = explain(&explanation, &plan);
    trial_close(&explanation.trial);
    VEC_FREE(&explanation.destinations);
    trial_plan_free(&plan);
    free(explanation.trial_words);
    free(explanation.title);
    free(explanation.typed);
    return status;
}
