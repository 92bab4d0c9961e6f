#include "base/cli.h"
#include "base/overwrite.h"
#include "bench/commands.h"
#include "bench/compare/report.h"
#include "bench/output.h"

#include <math.h>

static const char help[] =
    "Usage: bench compare [OPTION...] OLD NEW\n"
    "Compares two saved results: the JSON of any bench command, observation lines or\n"
    "plain numbers. For each series it gives the medians, their 95% confidence\n"
    "intervals and a rank test, and says whether the difference is significant.\n"
    "\n"
    "      --statistic S        compare the median (the default), mean or p99\n"
    "      --threshold PERCENT  a smaller change is not significant (default: 2)\n"
    "      --fail-over PERCENT  exit with 1 if a series is significantly worse by more\n"
    "  -o, --output FILE        also save the comparison as JSON\n"
    "  -h, --help               show this text\n"
    "      --version            show the version\n"
    "\n"
    "Examples:\n"
    "  bench -o >old; bench -o --gc inferno >new; bench compare old new\n"
    "  for i in 1 2 3 4 5 6 7 8; do       several runs in a file give a surer answer\n"
    "      bench -o ALLOC >>old; bench -o --gc inferno ALLOC >>new\n"
    "  done; bench compare --statistic p99 old new\n";

enum { OPTION_STATISTIC = CLI_LONG_ONLY, OPTION_THRESHOLD, OPTION_FAIL_OVER };

static const CliOption options[] = {{OPTION_STATISTIC, "statistic", "S"},
                                    {OPTION_THRESHOLD, "threshold", "PERCENT"},
                                    {OPTION_FAIL_OVER, "fail-over", "PERCENT"},
                                    OUTPUT_OPTION,
                                    {0}};

static int report(const ResultComparison *comparison, const SavedResult *older,
                  const SavedResult *newer, BenchOutput *output)
{
    if (bench_output_wants_report(output)) {
        Terminal terminal = terminal_of(stdout);
        compare_write(comparison, older, newer, &terminal);
    }
    json_t *document = bench_output_document(output, "devbench-compare", NULL, 0);
    compare_save(comparison, older, newer, document);
    return bench_output_end(output, document);
}

int bench_compare_main(int argc, char **argv)
{
    BenchOutput output = bench_output_begin("bench compare", argc, argv);
    ResultComparison comparison = {.statistic = STATISTIC_MEDIAN, .threshold = NAN};
    double fail_over = INFINITY;
    Cli cli = cli_begin(output.name, help, options, argc, argv);
    for (int id; (id = cli_next(&cli));)
        if (id == OPTION_STATISTIC)
            comparison.statistic = (Statistic)cli_choice(&cli, statistic_names);
        else if (id == OPTION_THRESHOLD)
            comparison.threshold = cli_real(&cli, 0, 1000) / 100;
        else if (id == OPTION_FAIL_OVER)
            fail_over = cli_real(&cli, 0, 1e6) / 100;
        else
            output.path = cli.value;
    if (cli.operand_count != 2)
        cli_usage_error(output.name, "name two saved results, OLD and NEW");
    bench_output_check(&output);
    if (isnan(comparison.threshold))
        comparison.threshold = fmin(COMPARE_THRESHOLD, fail_over);

    SavedResult older = {0}, newer = {0};
    Error error;
    bool compared = result_read(&older, cli.operands[0], &error) &&
                    result_read(&newer, cli.operands[1], &error) && overwrite_check_plans(&error) &&
                    compare_results(&comparison, &older, &newer, &error);
    int status = compared ? report(&comparison, &older, &newer, &output)
                          : bench_output_fail(&output, &error);
    if (status == STATUS_OK)
        status = compare_gate(&comparison, output.name, fail_over);
    comparison_free(&comparison);
    result_free(&older);
    result_free(&newer);
    return status;
}
