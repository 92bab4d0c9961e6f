#include "bench/compare/report.h"
#include "base/signals.h"
#include "bench/run/run.h"
#include "bench/series.h"
#include "report/document.h"
#include "report/units.h"

#include <math.h>

ResultComparison run_compare(BenchRun *run)
{
    ResultComparison comparison = {.statistic = STATISTIC_MEDIAN, .threshold = run->threshold};
    VEC_EACH (benchmark, &run->benchmarks)
        if (!benchmark->of[1].exists)
            VEC_PUSH(&comparison.only_old, benchmark->name);
        else if (!benchmark->of[0].exists)
            VEC_PUSH(&comparison.only_new, benchmark->name);
        else if (benchmark_has_runs(benchmark))
            benchmark->change =
                compare_pairs(&comparison, &benchmark->of[0].times, &benchmark->of[1].times, 0.95);
    compare_judge(&comparison, RUN_LEVEL);
    return comparison;
}

/* A count is a mean, and so has a fraction if operations differ. */
static Figure count_of(double mean)
{
    double rounded = round(100 * mean) / 100;
    return rounded >= 1000 ? units_count((uint64_t)round(mean)) : units_number(rounded, 5);
}

static void add_counts(Table *table, const BenchRun *run, double older, double newer)
{
    if (run->program_count == 1 || fabs(newer - older) < 0.005)
        table_text(table, count_of(older).text);
    else
        table_printf(table, "%s -> %s", count_of(older).text, count_of(newer).text);
}

static void write_table(const BenchRun *run, const Terminal *terminal)
{
    static const char *const headings[2][6] = {
        {"time", "+/-", "instructions", "bytes", "runs", "warm-up"},
        {"change between", "instructions", "bytes", "pairs"}};
    Table table = {0};
    table_column(&table, "an operation of", ALIGN_LEFT);
    for (size_t i = 0; i < COUNT_OF(headings[0]) && headings[run->program_count - 1][i]; i++)
        table_column(&table, headings[run->program_count - 1][i], ALIGN_RIGHT);
    VEC_EACH (benchmark, &run->benchmarks) {
        const Subject *first = &benchmark->of[0], *second = &benchmark->of[1];
        if (!benchmark_has_runs(benchmark))
            continue;
        table_text(&table, benchmark->name);
        if (run->program_count == 1)
            compare_add_estimate(&table, compare_estimate_runs(&first->times), "ns");
        else if (benchmark->change.confidence < 0.95)
            table_text(&table, "?");
        else
            table_printf(&table, "%+.1f%% and %+.1f%%", 100 * benchmark->change.low,
                         100 * benchmark->change.high);
        add_counts(&table, run, first->instructions, second->instructions);
        add_counts(&table, run, first->bytes, second->bytes);
        table_count(&table, first->times.values.count);
        if (run->program_count == 1)
            table_text(&table, !first->plan.settled ? "never settled"
                               : first->plan.warm_up_ns > 0
                                   ? units_time(first->plan.warm_up_ns).text
                                   : "none");
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

static void write_plan_notes(const char *name, const Plan *plan, const Terminal *terminal)
{
    double fixed_share = plan->fixed.of[COST_NS] / (plan->n * plan->operation_ns);
    if (!plan->settled)
        terminal_printf(terminal,
                        "%s never settled: after %s its cost was still changing. Its figures hold "
                        "only for the start of a run. Make each operation leave things as it found "
                        "them.",
                        name, units_time(plan->watched_ns).text);
    else if (plan->warm_up_operations > 0)
        terminal_printf(terminal, "%s: warm-up ended within %s operation%s (%s), and is left out.",
                        name, units_count(plan->warm_up_operations).text,
                        units_plural(plan->warm_up_operations), units_time(plan->warm_up_ns).text);
    if (plan->settled && plan->depends_on_n)
        terminal_printf(terminal, "%s: an operation's work depends on n, which was %s.", name,
                        units_count(plan->n).text);
    if (plan->settled && plan->n > 1 && fixed_share > 0.02)
        terminal_printf(terminal,
                        "%s: about %s of its time is work that each call does once, whatever n is. "
                        "Move that to init.",
                        name, units_percent(fmin(fixed_share, 1)).text);
}

static void write_notes(const BenchRun *run, const Terminal *terminal)
{
    VEC_EACH (benchmark, &run->benchmarks)
        for (size_t i = 0; i < run->program_count && benchmark_has_runs(benchmark); i++) {
            char *name = run->program_count == 1
                             ? xstrdup(benchmark->name)
                             : xsprintf("%s (%s)", benchmark->name, i ? "new" : "old");
            write_plan_notes(name, &benchmark->of[i].plan, terminal);
            free(name);
        }
    bool is_open = false;
    VEC_EACH (benchmark, &run->benchmarks)
        is_open |= benchmark_has_runs(benchmark) && !benchmark->is_decided;
    if (run->program_count == 1)
        terminal_printf(terminal, "Time is the median of the runs, and +/- covers its 95%% "
                                  "confidence interval. Instructions and bytes are exact.");
    else
        terminal_printf(terminal, "Instructions and bytes are exact.%s",
                        is_open && !signals_stop()
                            ? " Time ran out; a longer --limit would narrow the intervals."
                            : "");
}

void run_write(const BenchRun *run, const ResultComparison *comparison, const Terminal *terminal)
{
    if (run->program_count == 2) {
        compare_write(comparison, &(SavedResult){.name = run->programs[0]},
                      &(SavedResult){.name = run->programs[1]}, terminal);
        fputc('\n', terminal->out);
    }
    write_table(run, terminal);
    fputc('\n', terminal->out);
    write_notes(run, terminal);
}

static json_t *subject_json(const Subject *subject)
{
    SideEstimate time = compare_estimate_runs(&subject->times);
    bool is_sure = time.interval.confidence >= 0.95;
    json_t *object = json_object();
    document_set_text(object, "name", subject->times.name);
    document_set_number(object, "ns", time.value);
    document_set_number(object, "low_ns", is_sure ? time.interval.low : NAN);
    document_set_number(object, "high_ns", is_sure ? time.interval.high : NAN);
    document_set_number(object, "instructions", subject->instructions);
    document_set_number(object, "bytes", subject->bytes);
    document_set_number(object, "n", subject->plan.n);
    document_set_number(object, "runs", (double)time.count);
    document_set_flag(object, "settled", subject->plan.settled);
    document_set_number(object, "warm_up_operations", (double)subject->plan.warm_up_operations);
    document_set_number(object, "warm_up_ns", subject->plan.warm_up_ns);
    return object;
}

void run_save(const BenchRun *run, const ResultComparison *comparison, json_t *document)
{
    size_t last = run->program_count - 1;
    json_t *failed = json_array();
    for (size_t i = 0; i <= last; i++) {
        json_t *rows = json_array();
        VEC_EACH (benchmark, &run->benchmarks)
            if (benchmark_has_runs(benchmark))
                json_array_append_new(rows, subject_json(&benchmark->of[i]));
        json_object_set_new(document, i == last ? "benchmarks" : "old_benchmarks", rows);
    }
    json_object_set_new(document, "failed", failed);
    json_object_set_new(document, "series", json_array());
    VEC_EACH (benchmark, &run->benchmarks) {
        const Subject *subject = &benchmark->of[last];
        if (benchmark->has_failed)
            json_array_append_new(failed, document_text(benchmark->name));
        if (!benchmark_has_runs(benchmark))
            continue;
        json_t *saved =
            series_save(document, &(SavedSeries){benchmark->name, "ns", subject->times.values.at,
                                                 .count = subject->times.values.count});
        document_set_number(saved, "instructions", subject->instructions);
    }
    if (run->program_count == 2)
        compare_save(comparison, &(SavedResult){.name = run->programs[0]},
                     &(SavedResult){.name = run->programs[1]}, document);
}
