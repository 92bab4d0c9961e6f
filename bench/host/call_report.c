#include "bench/host/call.h"
#include "bench/series.h"
#include "report/table.h"
#include "report/units.h"

#include <math.h>
#include <stddef.h>

enum { FIRST_CALLS = 10, SLOWEST_CALLS = 5 };

static const struct {
    const char *label, *key;
    size_t offset;
} rows[] = {{"cold first call", "cold_ns", offsetof(CallFigures, cold)},
            {"min", "min_ns", offsetof(CallFigures, min)},
            {"median", "median_ns", offsetof(CallFigures, median)},
            {"mean", "mean_ns", offsetof(CallFigures, mean)},
            {"p99", "p99_ns", offsetof(CallFigures, p99)},
            {"max", "max_ns", offsetof(CallFigures, max)}};

static double figure_in_row(const CallFigures *figures, size_t row)
{
    return *(const double *)((const char *)figures + rows[row].offset);
}

/* Only the cold call has a row if there was no other. */
static size_t row_count(const CallReport *report)
{
    return report->summary.warm > 0 ? COUNT_OF(rows) : 1;
}

/* Below this, where the code lies matters more than what it does. */
static double least_difference_ns(const CallReport *report)
{
    return fmax(report->resolution_ns / 10, 1);
}

static Figure resolved(const CallReport *report, double ns)
{
    return units_time_resolved(ns, report->resolution_ns);
}

static Figure call_time(const CallReport *report, size_t call, bool own)
{
    return resolved(report, call_net_ns(&report->summary, &report->run->timings[call], own));
}

static void write_headline(const CallReport *report, const Terminal *terminal)
{
    const CallSummary *summary = &report->summary;
    const CPrototype *prototype = &report->call->prototype;
    Buffer line = {0};
    buffer_printf(&line, "%s: %s call%s on CPU %u", prototype->name,
                  units_count(report->run->count).text, summary->warm ? "s" : "", report->cpu);
    buffer_add_text(&line, prototype->result.kind == C_VOID ? "" : "; the first returned ");
    ccall_describe(prototype->result, &report->run->first_result, &line);
    terminal_paragraph(terminal, buffer_text(&line));
    buffer_free(&line);
    if (summary->typical.confidence < 0.95)
        return;
    if (summary->typical.high < least_difference_ns(report))
        terminal_printf(terminal, "A typical warm call takes under %s more than an empty one.",
                        units_time(least_difference_ns(report)).text);
    else
        terminal_printf(terminal, "A typical warm call takes %s (95%% interval: %s to %s).",
                        units_time(summary->typical_ns).text, units_time(summary->typical.low).text,
                        units_time(summary->typical.high).text);
}

static void write_figures(const CallReport *report, const Terminal *terminal)
{
    Table table = {0};
    table_column(&table, "", ALIGN_LEFT);
    table_column(&table, "real time", ALIGN_RIGHT);
    table_column(&table, "thread time", ALIGN_RIGHT);
    for (size_t row = 0; row < row_count(report); row++) {
        table_text(&table, rows[row].label);
        table_text(&table, resolved(report, figure_in_row(&report->summary.real, row)).text);
        table_text(&table, resolved(report, figure_in_row(&report->summary.own, row)).text);
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

/* The slowest warm call that is not yet among `found`. */
static size_t next_slowest(const CallRun *run, const size_t *found, size_t found_count)
{
    size_t slowest = 0;
    for (size_t call = 1; call < run->count; call++) {
        bool candidate = slowest == 0 || run->timings[call].real_ns > run->timings[slowest].real_ns;
        for (size_t i = 0; candidate && i < found_count; i++)
            candidate = found[i] != call;
        slowest = candidate ? call : slowest;
    }
    return slowest;
}

static void write_slowest(const CallReport *report, const Terminal *terminal)
{
    Table table = {0};
    table_column(&table, "slowest calls", ALIGN_LEFT);
    table_column(&table, "real time", ALIGN_RIGHT);
    table_column(&table, "thread time", ALIGN_RIGHT);
    table_column(&table, "", ALIGN_LEFT);
    size_t found[SLOWEST_CALLS];
    for (size_t i = 0; i < SLOWEST_CALLS; i++) {
        size_t call = found[i] = next_slowest(report->run, found, i);
        table_printf(&table, "number %-8zu", call + 1);
        table_text(&table, call_time(report, call, false).text);
        table_text(&table, call_time(report, call, true).text);
        table_text(&table, report->run->timings[call].switched ? "context switch" : "");
    }
    table_write_text(&table, terminal);
    table_free(&table);
    fputc('\n', terminal->out);
}

static void write_first_calls(const CallReport *report, const Terminal *terminal)
{
    Buffer line = {0};
    for (size_t call = 0; call < FIRST_CALLS && call < report->run->count; call++) {
        double ns = call_net_ns(&report->summary, &report->run->timings[call], false);
        bool below = call_time(report, call, false).text[0] == '<';
        buffer_printf(&line, " %s%.0f", below ? "<" : "", below ? report->resolution_ns : ns);
    }
    terminal_printf(terminal, "The first calls, in ns:%s", buffer_text(&line));
    buffer_free(&line);
}

static void write_counters(const CallReport *report, const Terminal *terminal)
{
    const CallRun *run = report->run;
    const PerfCounter *counters = run->counters.at;
    if (counters[0].problem && counters[1].problem) {
        terminal_printf(terminal, "No %s counters (%s, %s): %s.",
                        run->counter_set == COUNTERS_HARDWARE ? "hardware" : "software",
                        counters[0].name, counters[1].name, counters[0].problem);
        return;
    }
    for (size_t i = 0; i < COUNTERS_MAX && report->summary.warm > 0; i++)
        if (counters[i].problem)
            terminal_printf(terminal, "No count of %s: %s.", counters[i].name, counters[i].problem);
        else
            terminal_printf(terminal, "Mean %s in a warm call, outside the kernel: %.2f",
                            counters[i].name, run->events[i]);
}

void call_write(const CallReport *report, const Terminal *terminal)
{
    const CallSummary *summary = &report->summary;
    write_headline(report, terminal);
    fputc('\n', terminal->out);
    write_figures(report, terminal);
    fputc('\n', terminal->out);
    if (summary->warm > SLOWEST_CALLS)
        write_slowest(report, terminal);
    write_first_calls(report, terminal);
    terminal_printf(terminal, "Calls with a context switch: %s. Time off the CPU: %s.",
                    units_count(summary->switched).text, units_time(summary->away_ns).text);
    terminal_printf(terminal,
                    "Times are net of %s for the same call to an empty function. The clock "
                    "resolves %s; the typical time is a mean, and resolves less.",
                    units_time(summary->empty_ns).text, units_time(report->resolution_ns).text);
    write_counters(report, terminal);
}

void call_write_observations(const CallReport *report, FILE *out)
{
    for (int own = 0; own <= 1; own++) {
        fprintf(out, "%s.%s:1d:Call:n:Time:ns", report->call->prototype.name,
                own ? "thread" : "real");
        for (size_t call = 0; call < report->run->count; call++)
            fprintf(out, " %.0f", call_net_ns(&report->summary, &report->run->timings[call], own));
        fputc('\n', out);
    }
}

static json_t *figures_json(const CallReport *report, const CallFigures *figures)
{
    json_t *object = json_object();
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        document_set_number(object, rows[row].key,
                            row < row_count(report) ? figure_in_row(figures, row) : NAN);
    return object;
}

static json_t *counters_json(const CallRun *run)
{
    json_t *array = json_array();
    for (size_t i = 0; i < COUNTERS_MAX; i++) {
        const PerfCounter *counter = &run->counters.at[i];
        json_t *object = json_object();
        document_set_text(object, "name", counter->name);
        document_set_number(object, "per_call",
                            counter->problem || run->count < 2 ? NAN : run->events[i]);
        document_set_text(object, "problem", counter->problem);
        json_array_append_new(array, object);
    }
    return array;
}

void call_save(const CallReport *report, json_t *document)
{
    const CallSummary *summary = &report->summary;
    const CPrototype *prototype = &report->call->prototype;
    bool sure = summary->typical.confidence >= 0.95;
    Buffer result = {0};
    ccall_describe(prototype->result, &report->run->first_result, &result);
    document_set_text(document, "library", report->library);
    document_set_text(document, "function", prototype->name);
    document_set_text(document, "result", result.bytes);
    buffer_free(&result);
    document_set_number(document, "cpu", report->cpu);
    document_set_number(document, "calls", (double)report->run->count);
    document_set_number(document, "typical_ns", summary->warm ? summary->typical_ns : NAN);
    document_set_number(document, "typical_low_ns", sure ? summary->typical.low : NAN);
    document_set_number(document, "typical_high_ns", sure ? summary->typical.high : NAN);
    json_object_set_new(document, "real", figures_json(report, &summary->real));
    json_object_set_new(document, "thread", figures_json(report, &summary->own));
    document_set_number(document, "switched_calls", (double)summary->switched);
    document_set_number(document, "off_cpu_ns", round(summary->away_ns));
    json_object_set_new(document, "counters", counters_json(report->run));
    series_save(document, &(SavedSeries){.name = prototype->name,
                                         .unit = "ns",
                                         .values = summary->rounds,
                                         .count = summary->round_count,
                                         .resolution = least_difference_ns(report)});
}
