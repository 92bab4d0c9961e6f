#include "base/cli.h"
#include "base/signals.h"
#include "bench/commands.h"
#include "bench/host/clocks.h"
#include "bench/host/cpus.h"
#include "bench/output.h"
#include "bench/series.h"
#include "report/table.h"
#include "report/units.h"

#include <math.h>

static const char help[] =
    "Usage: bench clocks [OPTION...]\n"
    "Measures what each of the host's clocks costs to read and what it resolves, tests\n"
    "the processor's counter, and says which clock the tools use.\n"
    "\n"
    "  -o, --output FILE  also save the result as JSON\n"
    "  -h, --help         show this text\n"
    "      --version      show the version\n"
    "\n"
    "Examples:\n"
    "  bench clocks\n"
    "  DEVBENCH_CLOCK=monotonic bench clocks    as with a counter that is not trusted\n";

static const CliOption options[] = {OUTPUT_OPTION, {0}};

/* Each of the other CPUs is held against the first. */
typedef struct Agreement {
    size_t tested, untested, disagreeing;
    double bound_ns; /* no offset can be larger */
    double least_ns; /* one offset is at least this */
} Agreement;

static Agreement test_agreement(Clock *counter)
{
    Agreement agreement = {0};
    Cpus cpus = cpus_allowed();
    Progress progress = progress_start();
    for (size_t i = 1; i < cpus.count; i++) {
        CounterOffset offset = UNKNOWN_OFFSET;
        Error ignored;
        progress_update(&progress, (double)i / (double)cpus.count, "comparing cores");
        if (signals_stop() || !counter_offset_measure(cpus.at[0], cpus.at[i], &offset, &ignored) ||
            offset.exchanges == 0) {
            agreement.untested++;
            continue;
        }
        double low = clock_to_ns(counter, (double)offset.low);
        double high = clock_to_ns(counter, (double)offset.high);
        agreement.tested++;
        agreement.disagreeing += !counter_offset_agrees(offset);
        agreement.bound_ns = fmax(agreement.bound_ns, fmax(fabs(low), fabs(high)));
        agreement.least_ns = fmax(agreement.least_ns, fmax(low, -high));
    }
    progress_clear(&progress);
    VEC_FREE(&cpus);
    return agreement;
}

static void write_survey(const ClockSurvey *survey, const Terminal *terminal)
{
    Table table = {0};
    table_column(&table, "clock", ALIGN_LEFT);
    table_column(&table, "cost", ALIGN_RIGHT);
    table_column(&table, "resolution", ALIGN_RIGHT);
    table_column(&table, "frequency", ALIGN_RIGHT);
    VEC_EACH (clock, survey) {
        table_text(&table, clock->name);
        table_time(&table, clock->cost_ns);
        table_text(&table,
                   clock->resolution_ns > 0 ? units_time(clock->resolution_ns).text : "not seen");
        table_printf(&table, "%s MHz", units_number(clock->hz / 1e6, 7).text);
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

static void write_counter(Agreement agreement, const Terminal *terminal)
{
    terminal_printf(terminal, "The cycle counter is %s.",
                    clock_counter_is_invariant()
                        ? "invariant: it keeps one rate in all power states"
                        : "not said to be invariant: its rate may follow the processor's");
    if (agreement.disagreeing > 0)
        terminal_printf(terminal,
                        "It does not agree across cores: %zu of them differ from the first, one by "
                        "%s or more. Set DEVBENCH_CLOCK=monotonic, or pin the tools to one CPU.",
                        agreement.disagreeing, units_time(agreement.least_ns).text);
    else if (agreement.tested > 0)
        terminal_printf(terminal, "It agrees across %zu cores, to within %s.", agreement.tested + 1,
                        units_time(agreement.bound_ns).text);
    else if (agreement.untested == 0)
        terminal_printf(terminal, "Agreement across cores was not tested: only one is available.");
    if (agreement.untested > 0)
        terminal_printf(terminal, "Cores that gave no answer in time, and are untested: %zu.",
                        agreement.untested);
}

static void save(const ClockSurvey *survey, Agreement agreement, json_t *document)
{
    json_t *clocks = json_array();
    document_set_flag(document, "invariant", clock_counter_is_invariant());
    json_object_set_new(document, "cores_agree",
                        agreement.tested ? json_boolean(!agreement.disagreeing) : json_null());
    document_set_number(document, "offset_bound_ns", agreement.tested ? agreement.bound_ns : NAN);
    json_object_set_new(document, "clocks", clocks);
    VEC_EACH (clock, survey) {
        json_t *object = json_object();
        document_set_text(object, "name", clock->name);
        document_set_number(object, "cost_ns", clock->cost_ns);
        document_set_number(object, "resolution_ns", clock->resolution_ns);
        document_set_number(object, "hz", round(clock->hz));
        json_array_append_new(clocks, object);
        series_save(document, &(SavedSeries){.name = clock->name,
                                             .unit = "ns",
                                             .values = clock->costs_ns,
                                             .count = CLOCKS_ROUNDS});
    }
}

int bench_clocks_main(int argc, char **argv)
{
    BenchOutput output = bench_output_begin("bench clocks", argc, argv);
    Cli cli = cli_begin(output.name, help, options, argc, argv);
    while (cli_next(&cli))
        output.path = cli.value;
    if (cli.operand_count > 0)
        cli_usage_error(output.name, "unexpected argument '%s'", cli.operands[0]);
    bench_output_check(&output);

    Clock chosen, counter;
    clock_open(&chosen);
    clock_open_source(&counter, SOURCE_COUNTER);
    signals_catch();
    ClockSurvey survey = clocks_survey(&counter);
    bool has_counter = counter.source == SOURCE_COUNTER;
    Agreement agreement = has_counter ? test_agreement(&counter) : (Agreement){0};

    if (bench_output_wants_report(&output)) {
        Terminal terminal = terminal_of(stdout);
        write_survey(&survey, &terminal);
        putchar('\n');
        if (has_counter)
            write_counter(agreement, &terminal);
        terminal_printf(&terminal, "The tools use %s, because %s.",
                        chosen.source == SOURCE_COUNTER ? clock_name(&chosen) : "CLOCK_MONOTONIC",
                        chosen.reason);
    }
    json_t *document = bench_output_document(&output, "devbench-clocks", &chosen, 0);
    document_set_text(document, "reason", chosen.reason);
    save(&survey, agreement, document);
    VEC_FREE(&survey);
    return bench_output_end(&output, document);
}
