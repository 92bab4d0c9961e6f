/* Plain bench: runs the suite, and prints a table or the paper's lines. */
#include "base/signals.h"
#include "base/stats.h"
#include "base/text.h"
#include "bench/commands.h"
#include "bench/output.h"
#include "bench/plot/observations.h"
#include "bench/series.h"
#include "bench/suite/run.h"
#include "builtin/device_bench.h"
#include "report/table.h"
#include "report/units.h"

#include <string.h>

static const char command[] = "bench";

static const char help_options[] =
    "  -o, --observations  print each test's observations on one line, for bgrep and plot\n"
    "  -s, --summary       print each test's n, mean, min, max and deviation on one line\n"
    "  -n, --count N       observations of each test (1,000)\n"
    "      --live N        objects kept alive, so that the collector has work (200,000)\n"
    "      --limit TIME    end a test early after this long (10s)\n"
    "      --output FILE   also save the results as JSON, for bench compare\n"
    "\n" LAUNCH_HELP "\n"
    "Examples:\n"
    "  bench\n"
    "  bench -o >x; bgrep BASE x | plot\n"
    "  bench -o -n 1000000 --gc inferno BASE | plot\n"
    "  bench explain --gc inferno BASE\n";

enum { OPTION_LIVE = CLI_LONG_ONLY, OPTION_LIMIT, OPTION_OUTPUT };
enum { DEFAULT_COUNT = 1000 };
#define DEFAULT_LIMIT_NS UINT64_C(10000000000)

static const CliOption options[] = {{'o', "observations", NULL},
                                    {'s', "summary", NULL},
                                    {'n', "count", "N"},
                                    {OPTION_LIVE, "live", "N"},
                                    {OPTION_LIMIT, "limit", "TIME"},
                                    {OPTION_OUTPUT, "output", "FILE"},
                                    LAUNCH_OPTIONS,
                                    {0}};

typedef enum SuiteForm { FORM_TABLE, FORM_SUMMARY, FORM_OBSERVATIONS } SuiteForm;

typedef struct Suite {
    LaunchOptions options;
    SuiteForm form;
    int64_t count, live;
    uint64_t limit_ns;
    VEC(const SuiteTest *) tests;
    BenchOutput output;

    Clock clock;
    json_t *document;
    Table table;
} Suite;

static char *make_help(void)
{
    Buffer help = {0};
    buffer_add_text(&help, "Usage: bench [-o | -s] [-n N] [VM OPTIONS] [TEST...]\n"
                           "       bench COMMAND [ARG...]\n\n"
                           "Runs a suite of small benchmarks written in Limbo.\n\nCommands:\n");
    for (const BenchCommand *each = bench_commands; each->name; each++)
        buffer_printf(&help, "  %-10s %s\n", each->name, each->summary);
    buffer_add_text(&help, "\nTests:\n");
    for (const SuiteTest *test = suite_tests; test->name; test++)
        buffer_printf(&help, "  %-10s %s\n", test->name, test->meaning);
    buffer_printf(&help, "\nOptions:\n%s", help_options);
    return help.bytes;
}

static const SuiteTest *test_named(const char *name)
{
    NearestName nearest = {.wanted = name};
    for (const SuiteTest *test = suite_tests; test->name; test++) {
        if (strcasecmp(test->name, name) == 0)
            return test;
        nearest_name_offer(&nearest, test->name);
    }
    for (const BenchCommand *each = bench_commands; each->name; each++) {
        if (strcmp(each->name, name) == 0)
            cli_usage_error(command, "%s must come first, before any option or test", name);
        nearest_name_offer(&nearest, each->name);
    }
    if (nearest.best)
        cli_usage_error(command, "there is no test or command %s; did you mean %s?", name,
                        nearest.best);
    cli_usage_error(command, "there is no test or command %s", name);
}

static void choose_form(Suite *suite, SuiteForm form)
{
    if (suite->form != FORM_TABLE && suite->form != form)
        cli_usage_error(command, "-o and -s exclude each other");
    suite->form = form;
}

static void read_options(Suite *suite, int argc, char **argv)
{
    char *help = make_help();
    Cli cli = cli_begin(command, help, options, argc, argv);
    for (int id; (id = cli_next(&cli));)
        if (id == 'o' || id == 's')
            choose_form(suite, id == 'o' ? FORM_OBSERVATIONS : FORM_SUMMARY);
        else if (id == 'n')
            suite->count = cli_integer(&cli, 1, SUITE_COUNT_LIMIT);
        else if (id == OPTION_LIVE)
            suite->live = cli_integer(&cli, 0, LIVE_OBJECTS_LIMIT);
        else if (id == OPTION_LIMIT)
            suite->limit_ns = cli_duration_ns(&cli);
        else if (id == OPTION_OUTPUT)
            suite->output.path = cli.value;
        else
            launch_option(&suite->options, &cli);
    free(help);
    for (int i = 0; i < cli.operand_count; i++)
        VEC_PUSH(&suite->tests, test_named(cli.operands[i]));
    for (const SuiteTest *test = suite_tests; cli.operand_count == 0 && test->name; test++)
        VEC_PUSH(&suite->tests, test);
}

static void begin_results(Suite *suite)
{
    static const char *const figures[] = {"n", "median", "mean", "min", "max", "stddev"};
    char *gc = gc_describe_settings(&suite->options.config.gc);
    suite->document = bench_output_document(&suite->output, "devbench-suite", &suite->clock, 0);
    document_set_text(suite->document, "gc", gc);
    document_set_number(suite->document, "live_objects", (double)suite->live);
    json_object_set_new(suite->document, "tests", json_array());
    free(gc);
    table_column(&suite->table, "test", ALIGN_LEFT);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        table_column(&suite->table, figures[i], ALIGN_RIGHT);
    table_column(&suite->table, "what", ALIGN_LEFT_CUT);
}

static void save_test(Suite *suite, const SuiteTest *test, const Stats *us, double median_us)
{
    json_t *saved = json_object();
    document_set_text(saved, "name", test->name);
    document_set_number(saved, "n", us->weight);
    document_set_number(saved, "median_ns", median_us * 1e3);
    document_set_number(saved, "mean_ns", us->mean * 1e3);
    document_set_number(saved, "min_ns", us->min * 1e3);
    document_set_number(saved, "max_ns", us->max * 1e3);
    document_set_number(saved, "stddev_ns", stats_stddev(us) * 1e3);
    json_array_append_new(json_object_get(suite->document, "tests"), saved);
}

static void tabulate_test(Table *table, const SuiteTest *test, const Stats *us, double median_us)
{
    table_text(table, test->name);
    table_count(table, us->count);
    table_text(table, units_time_resolved(median_us * 1e3, test->step_ns).text);
    table_time(table, us->mean * 1e3);
    table_text(table, units_time_resolved(us->min * 1e3, test->step_ns).text);
    table_text(table, units_time_resolved(us->max * 1e3, test->step_ns).text);
    table_time(table, stats_stddev(us) * 1e3);
    table_text(table, test->meaning);
}

static void print_summary(const SuiteTest *test, const Stats *us)
{
    printf("%s:summary:Sample:n:Time:us %llu %s %s %s %s\n", test->name,
           (unsigned long long)us->count, units_number(us->mean, 4).text,
           units_number(us->min, 4).text, units_number(us->max, 4).text,
           units_number(stats_stddev(us), 4).text);
}

/* Sorts the series. */
static void take_results(Suite *suite, const SuiteTest *test, Series *series)
{
    double *values = series->values.at;
    size_t count = series->values.count;
    if (suite->output.path)
        series_save(suite->document,
                    &(SavedSeries){test->name, "us", values, count, test->step_ns / 1e3, false});
    Stats us = stats_of(values, count);
    stats_sort(values, count);
    save_test(suite, test, &us, stats_median(values, count));
    tabulate_test(&suite->table, test, &us, stats_median(values, count));
    if (suite->form == FORM_SUMMARY && bench_output_wants_report(&suite->output))
        print_summary(test, &us);
}

static bool take_line(Suite *suite, const SuiteTest *test, const SuiteOutcome *outcome)
{
    Observations observations = {0};
    Error error;
    const Buffer *line = &outcome->line;
    bool parsed = observations_parse(&observations, test->name, line->bytes, line->length, &error);
    if (!parsed)
        cli_fail(command, "%s", error.text);
    else {
        Series *series = &observations.series.at[0];
        if (outcome->timed_out && series->values.count < (size_t)suite->count)
            cli_warn(command,
                     "%s was ended after %s, with %s observations; --limit gives it longer",
                     test->name, units_time((double)suite->limit_ns).text,
                     units_count(series->values.count).text);
        if (suite->form == FORM_OBSERVATIONS && bench_output_wants_report(&suite->output))
            fwrite(line->bytes, 1, line->length, stdout);
        take_results(suite, test, series);
    }
    observations_free(&observations);
    return parsed;
}

static bool run_test(Suite *suite, const SuiteTest *test, Progress *progress)
{
    SuiteOutcome outcome;
    SuiteRun run = {test->name, suite->count, suite->live, false};
    bool ran = suite_run(&suite->options, &run, suite->limit_ns, &outcome);
    progress_clear(progress);
    if (outcome.line.length > 0 && outcome.line.bytes[outcome.line.length - 1] == '\n')
        ran &= take_line(suite, test, &outcome);
    else if (outcome.timed_out) {
        cli_fail(command, "%s made no observation within --limit", test->name);
        ran = false;
    }
    buffer_free(&outcome.line);
    return ran;
}

static void print_table(Suite *suite)
{
    Terminal terminal = terminal_of(stdout);
    char *note = xsprintf(
        "%sAll but BASE and XSTAMP are net of the least time to measure nothing, and an operation "
        "shorter than 400 ns is the mean of a batch. Clock %s, resolution %s; %s live objects; "
        "--gc %s.",
        signals_stop() ? "Partial (interrupted). " : "", clock_name(&suite->clock),
        units_time(clock_resolution_ns(&suite->clock)).text,
        units_count((uint64_t)suite->live).text,
        json_string_value(json_object_get(suite->document, "gc")));
    table_write_text(&suite->table, &terminal);
    putchar('\n');
    terminal_paragraph(&terminal, note);
    free(note);
}

int bench_suite_main(int argc, char **argv)
{
    Suite suite = {.options = launch_options_default(),
                   .count = DEFAULT_COUNT,
                   .live = SUITE_LIVE_OBJECTS,
                   .limit_ns = DEFAULT_LIMIT_NS,
                   .output = bench_output_begin(command, argc, argv)};
    read_options(&suite, argc, argv);
    bench_output_check(&suite.output);
    signals_catch();
    clock_open(&suite.clock);
    begin_results(&suite);

    bool all_ran = true;
    Progress progress = progress_start();
    for (size_t i = 0; i < suite.tests.count && !signals_stop(); i++) {
        progress_announce(&progress, (double)i / (double)suite.tests.count,
                          suite.tests.at[i]->name);
        all_ran &= run_test(&suite, suite.tests.at[i], &progress);
        if (fflush(stdout) != 0 && !suite.output.path)
            break;
    }
    if (suite.form == FORM_TABLE && suite.table.cells.count > 0 &&
        bench_output_wants_report(&suite.output))
        print_table(&suite);

    document_set_flag(suite.document, "partial", signals_stop());
    int status = bench_output_end(&suite.output, suite.document);
    table_free(&suite.table);
    VEC_FREE(&suite.tests);
    launch_options_free(&suite.options);
    return status == STATUS_OK && !all_ran ? STATUS_FAILED : status;
}
