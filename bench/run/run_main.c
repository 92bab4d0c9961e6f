#include "base/signals.h"
#include "bench/commands.h"
#include "bench/compare/report.h"
#include "bench/output.h"
#include "bench/run/caller.h"
#include "bench/run/run.h"

#include <math.h>
#include <regex.h>
#include <string.h>

static const char help[] =
    "Usage: bench run [OPTION...] PROGRAM [NEW-PROGRAM]\n"
    "Runs init, then times each function bench_NAME(n: int), which must repeat its\n"
    "operation n times. It gives the time, instructions and bytes of one operation,\n"
    "without warm-up. Two programs take turns, until it can tell which is faster.\n"
    "\n"
    "      --match PATTERN      only functions that match this extended regular expression\n"
    "      --fail-over PERCENT  exit with 1 if NEW-PROGRAM is significantly slower by more\n"
    "      --threshold PERCENT  a smaller change is not significant (default: 2)\n"
    "      --limit TIME         start no run after this long (15s, or 3s a function)\n"
    "  -o, --output FILE        also save the results as JSON\n"
    "  -h, --help               show this text\n"
    "      --version            show the version\n"
    "\n" LAUNCH_HELP "\n"
    "Examples:\n"
    "  bench run sort.b\n"
    "  bench run --match 'quick|merge' --fail-over 5 old/sort.b sort.b\n";

enum { OPTION_MATCH = CLI_LONG_ONLY, OPTION_FAIL_OVER, OPTION_THRESHOLD, OPTION_LIMIT };

static const CliOption options[] = {{OPTION_MATCH, "match", "PATTERN"},
                                    {OPTION_FAIL_OVER, "fail-over", "PERCENT"},
                                    {OPTION_THRESHOLD, "threshold", "PERCENT"},
                                    {OPTION_LIMIT, "limit", "TIME"},
                                    OUTPUT_OPTION,
                                    LAUNCH_OPTIONS,
                                    {0}};

#define LEAST_LIMIT_NS 15e9
#define LIMIT_NS_EACH 3e9

static Benchmark *benchmark_named(BenchRun *run, const char *name)
{
    VEC_EACH (benchmark, &run->benchmarks)
        if (strcmp(benchmark->name, name) == 0)
            return benchmark;
    Benchmark added = {.name = xstrdup(name)};
    added.of[0].times = added.of[1].times = (Series){.name = added.name, .unit = "ns"};
    VEC_PUSH(&run->benchmarks, added);
    return &VEC_LAST(&run->benchmarks);
}

static bool add_benchmarks(BenchRun *run, size_t program, const Module *module,
                           const regex_t *match)
{
    size_t found = 0;
    for (const Export *each = module->exports; each < module->exports + module->export_count;
         each++) {
        if (strncmp(each->name, BENCHMARK_PREFIX, strlen(BENCHMARK_PREFIX)) != 0)
            continue;
        found += caller_can_call(each);
        if (regexec(match, each->name, 0, NULL, 0) != 0 &&
            regexec(match, each->name + strlen(BENCHMARK_PREFIX), 0, NULL, 0) != 0)
            continue;
        if (caller_can_call(each))
            benchmark_named(run, each->name)->of[program].exists = true;
        else
            cli_warn(RUN_COMMAND,
                     "%s: %s is left out: it must take one int, and give nothing or a number",
                     run->programs[program], each->name);
    }
    if (found == 0)
        cli_fail(RUN_COMMAND,
                 "%s has no function " BENCHMARK_PREFIX
                 "NAME(n: int); a .dis file has only those that its module declares",
                 run->programs[program]);
    return found > 0;
}

/* The programs are loaded here, but none of their code runs. */
static bool find_benchmarks(BenchRun *run, const char *pattern, const regex_t *match)
{
    for (size_t i = 0; i < run->program_count; i++) {
        Launch *launch = launch_open(RUN_COMMAND, &run->options);
        const Code *code = launch ? launch_start(launch, &run->programs[i], 1) : NULL;
        bool found = code && add_benchmarks(run, i, code->module, match);
        launch_close(launch);
        if (!found)
            return false;
    }
    VEC_EACH (benchmark, &run->benchmarks)
        if (benchmark->of[0].exists && benchmark->of[run->program_count - 1].exists)
            return true;
    if (run->benchmarks.count == 0)
        cli_fail(RUN_COMMAND, "no function matches '%s'", pattern);
    else
        cli_fail(RUN_COMMAND, "%s and %s have no benchmark in common", run->programs[0],
                 run->programs[1]);
    return false;
}

static int measure(BenchRun *run, BenchOutput *output)
{
    if (!run->limit_was_given)
        run->limit_ns =
            (uint64_t)fmax(LEAST_LIMIT_NS, LIMIT_NS_EACH * (double)run->benchmarks.count);
    signals_catch();
    run_take_turns(run);
    bool has_runs = false, has_failed = false;
    VEC_EACH (benchmark, &run->benchmarks) {
        has_runs |= benchmark_has_runs(benchmark);
        has_failed |= benchmark->has_failed;
    }
    if (!has_runs || run->would_overwrite)
        return bench_output_fail(output, &(Error){"there are no results"});
    if (signals_stop())
        cli_warn(RUN_COMMAND, "interrupted; this is what was measured until then");

    ResultComparison comparison =
        run->program_count == 2 ? run_compare(run) : (ResultComparison){0};
    Terminal terminal = terminal_of(stdout);
    if (bench_output_wants_report(output))
        run_write(run, &comparison, &terminal);
    json_t *document = bench_output_document(output, "devbench-run", NULL, 0);
    char *gc = gc_describe_settings(&run->options.config.gc);
    document_set_text(document, "gc", gc);
    free(gc);
    run_save(run, &comparison, document);
    has_failed |= bench_output_end(output, document) != STATUS_OK;
    has_failed |= compare_gate(&comparison, RUN_COMMAND, run->fail_over) != STATUS_OK;
    comparison_free(&comparison);
    return has_failed ? STATUS_FAILED : STATUS_OK;
}

static const char *take_options(BenchRun *run, BenchOutput *output, int argc, char **argv)
{
    const char *pattern = "";
    Cli cli = cli_begin(RUN_COMMAND, help, options, argc, argv);
    for (int id; (id = cli_next(&cli));)
        if (id == OPTION_MATCH)
            pattern = cli.value;
        else if (id == OPTION_FAIL_OVER)
            run->fail_over = cli_real(&cli, 0, 1e6) / 100;
        else if (id == OPTION_THRESHOLD)
            run->threshold = cli_real(&cli, 0, 1000) / 100;
        else if (id == OPTION_LIMIT)
            run->limit_ns = cli_duration_ns(&cli);
        else if (!launch_option(&run->options, &cli))
            output->path = cli.value;
    if (cli.operand_count < 1 || cli.operand_count > 2)
        cli_usage_error(RUN_COMMAND, "name one program, or two to compare");
    if (cli.operand_count == 1 && isfinite(run->fail_over))
        cli_usage_error(RUN_COMMAND, "--fail-over needs two programs, the old and the new");
    if (run->options.gc_log)
        cli_usage_error(RUN_COMMAND, "--gc-log is of one run, and this command makes many");
    for (; run->program_count < (size_t)cli.operand_count; run->program_count++)
        run->programs[run->program_count] = cli.operands[run->program_count];
    if (isnan(run->threshold))
        run->threshold = fmin(COMPARE_THRESHOLD, run->fail_over);
    run->limit_was_given = run->limit_ns > 0;
    run->options.config.until_init = true;
    run->options.search.exported_prefix = BENCHMARK_PREFIX;
    return pattern;
}

int bench_run_main(int argc, char **argv)
{
    BenchOutput output = bench_output_begin(RUN_COMMAND, argc, argv);
    BenchRun run = {.options = launch_options_default(), .threshold = NAN, .fail_over = INFINITY};
    const char *pattern = take_options(&run, &output, argc, argv);
    regex_t match;
    int problem = regcomp(&match, pattern, REG_EXTENDED | REG_NOSUB);
    if (problem) {
        char text[200];
        regerror(problem, &match, text, sizeof text);
        cli_usage_error(RUN_COMMAND, "--match: bad pattern '%s': %s", pattern, text);
    }
    bench_output_check(&output);
    int status = STATUS_FAILED;
    if (find_benchmarks(&run, pattern, &match))
        status = measure(&run, &output);
    else
        free(output.command);
    regfree(&match);
    VEC_EACH (benchmark, &run.benchmarks) {
        free(benchmark->name);
        VEC_FREE(&benchmark->of[0].times.values);
        VEC_FREE(&benchmark->of[1].times.values);
    }
    VEC_FREE(&run.benchmarks);
    launch_options_free(&run.options);
    return status;
}
