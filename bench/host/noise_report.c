#include "bench/host/noise.h"
#include "bench/series.h"
#include "report/table.h"
#include "report/units.h"

#include <inttypes.h>
#include <math.h>

/* One line of the histogram, with the columns of the DPDK report. */
typedef struct GapRow {
    uint64_t from, to, cycles_avg, calls, cycles;
    double from_ns, to_ns, ns_avg;
    double focus_calls, focus_cycles; /* percent */
} GapRow;

typedef struct GapRows {
    GapRow at[NOISE_BUCKETS];
    size_t count;
} GapRows;

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static double ns_of(Clock *clock, uint64_t cycles)
{
    return clock_to_ns(clock, (double)cycles);
}

static GapRows rows_of(const Noise *noise, Clock *clock)
{
    GapRows rows = {0};
    uint64_t calls = 0;
    for (size_t bits = 0; bits < NOISE_BUCKETS; bits++)
        calls += noise->buckets[bits].calls;
    for (size_t bits = 0; bits < NOISE_BUCKETS; bits++) {
        NoiseBucket bucket = noise->buckets[bits];
        if (bucket.calls == 0)
            continue;
        uint64_t from = bits ? UINT64_C(1) << (bits - 1) : 0, to = bits ? from | (from - 1) : 0;
        rows.at[rows.count++] =
            (GapRow){.from = from,
                     .to = to,
                     .cycles_avg = (bucket.cycles + bucket.calls / 2) / bucket.calls,
                     .calls = bucket.calls,
                     .cycles = bucket.cycles,
                     .from_ns = ns_of(clock, from),
                     .to_ns = ns_of(clock, to),
                     .ns_avg = clock_to_ns(clock, share(bucket.cycles, bucket.calls)),
                     .focus_calls = 100 * share(bucket.calls, calls),
                     .focus_cycles = 100 * share(bucket.cycles, noise->elapsed)};
    }
    return rows;
}

static void write_lines(const GapRows *rows, FILE *out)
{
    for (const GapRow *row = rows->at; row < rows->at + rows->count; row++)
        fprintf(out,
                "  cycles=[%8" PRIu64 "..%8" PRIu64 "] ns=[%8.0f..%8.0f] cycles_avg=%8" PRIu64
                " ns_avg=%8.0f, calls=%" PRIu64 ", focus_calls=%.2f%%, cycles=%" PRIu64
                ", focus_cycles=%.2f%%\n",
                row->from, row->to, row->from_ns, row->to_ns, row->cycles_avg, row->ns_avg,
                row->calls, row->focus_calls, row->cycles, row->focus_cycles);
}

static void write_table(const GapRows *rows, const Terminal *terminal)
{
    static const char *const headings[] = {"cycles from", "ns from", "cycles_avg", "ns_avg",
                                           "calls",       "focus",   "cycles",     "focus"};
    Table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], ALIGN_RIGHT);
    for (const GapRow *row = rows->at; row < rows->at + rows->count; row++) {
        table_printf(&table, "%" PRIu64, row->from);
        table_printf(&table, "%.0f", row->from_ns);
        table_printf(&table, "%" PRIu64, row->cycles_avg);
        table_printf(&table, "%.0f", row->ns_avg);
        table_printf(&table, "%" PRIu64, row->calls);
        table_printf(&table, "%.2f%%", row->focus_calls);
        table_printf(&table, "%" PRIu64, row->cycles);
        table_printf(&table, "%.2f%%", row->focus_cycles);
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

static void write_longest(const Noise *noise, Clock *clock, const Terminal *terminal)
{
    Table table = {.indent = 2};
    table_column(&table, "longest gaps", ALIGN_RIGHT);
    table_column(&table, "began at", ALIGN_RIGHT);
    for (size_t i = 0; i < NOISE_LONGEST && noise->longest[i].length > 0; i++) {
        table_time(&table, ns_of(clock, noise->longest[i].length));
        table_printf(&table, "%.6f s", ns_of(clock, noise->longest[i].start) / 1e9);
    }
    table_write_text(&table, terminal);
    table_free(&table);
    fputc('\n', terminal->out);
}

void noise_write(const Noise *noise, Clock *clock, const Terminal *terminal)
{
    enum { LINE_WIDTH = 150 };
    GapRows rows = rows_of(noise, clock);
    fprintf(terminal->out, "CPU %u, %s by %s\n  cycles_hz=%.0f\n", noise->cpu,
            units_time(ns_of(clock, noise->elapsed)).text, clock_name(clock),
            1e9 / clock_ns_per_tick(clock));
    if (terminal->is_tty && terminal->width < LINE_WIDTH)
        write_table(&rows, terminal);
    else
        write_lines(&rows, terminal->out);
    fputc('\n', terminal->out);
    if (noise->lost.calls > 0)
        write_longest(noise, clock, terminal);
    terminal_printf(terminal, "Time lost: %.3f%% (%s), in %s gap%s of %s or more.",
                    100 * share(noise->lost.cycles, noise->elapsed),
                    units_time(ns_of(clock, noise->lost.cycles)).text,
                    units_count(noise->lost.calls).text, units_plural(noise->lost.calls),
                    units_time(ns_of(clock, noise->threshold)).text);
    terminal_printf(terminal, "Switches to other tasks: %s.", units_count(noise->switches).text);
    if (noise->steps_back > 0)
        terminal_printf(terminal, "Steps back of the clock, each counted as no time: %s.",
                        units_count(noise->steps_back).text);
}

static json_t *row_json(const GapRow *row)
{
    json_t *object = json_object();
    document_set_number(object, "cycles_from", (double)row->from);
    document_set_number(object, "cycles_to", (double)row->to);
    document_set_number(object, "ns_from", row->from_ns);
    document_set_number(object, "ns_to", row->to_ns);
    document_set_number(object, "cycles_avg", (double)row->cycles_avg);
    document_set_number(object, "ns_avg", row->ns_avg);
    document_set_number(object, "calls", (double)row->calls);
    document_set_number(object, "focus_calls", row->focus_calls);
    document_set_number(object, "cycles", (double)row->cycles);
    document_set_number(object, "focus_cycles", row->focus_cycles);
    return object;
}

/* The names leave the CPU's number out for the first, so that two CPUs can be compared. */
static void save_rounds(const Noise *noise, Clock *clock, json_t *document)
{
    double lost[NOISE_ROUNDS], longest[NOISE_ROUNDS];
    uint64_t length = noise->duration / NOISE_ROUNDS;
    size_t count = 0;
    for (; count < NOISE_ROUNDS && (count + 1) * length <= noise->elapsed; count++) {
        lost[count] = 100 * share(noise->rounds[count].lost, length);
        longest[count] = ns_of(clock, noise->rounds[count].longest);
    }
    bool first = json_array_size(json_object_get(document, "cpus")) == 0;
    char *suffix = first ? xstrdup("") : xsprintf(", CPU %u", noise->cpu);
    char *names[] = {xsprintf("time lost%s", suffix), xsprintf("longest gap of a round%s", suffix)};
    series_save(document, &(SavedSeries){names[0], "%", lost, count, .resolution = 0});
    series_save(document, &(SavedSeries){names[1], "ns", longest, count,
                                         .resolution = clock_resolution_ns(clock)});
    free(names[0]);
    free(names[1]);
    free(suffix);
}

void noise_save(const Noise *noise, Clock *clock, json_t *document)
{
    json_t *cpu = json_object(), *histogram = json_array(), *longest = json_array();
    GapRows rows = rows_of(noise, clock);
    for (size_t i = 0; i < rows.count; i++)
        json_array_append_new(histogram, row_json(&rows.at[i]));
    for (size_t i = 0; i < NOISE_LONGEST && noise->longest[i].length > 0; i++) {
        json_t *gap = json_object();
        document_set_number(gap, "ns", round(ns_of(clock, noise->longest[i].length)));
        document_set_number(gap, "start_ns", round(ns_of(clock, noise->longest[i].start)));
        json_array_append_new(longest, gap);
    }
    document_set_number(cpu, "cpu", noise->cpu);
    document_set_number(cpu, "elapsed_ns", round(ns_of(clock, noise->elapsed)));
    document_set_number(cpu, "lost_ns", round(ns_of(clock, noise->lost.cycles)));
    document_set_number(cpu, "lost_share", share(noise->lost.cycles, noise->elapsed));
    document_set_number(cpu, "gaps", (double)noise->lost.calls);
    document_set_number(cpu, "switches", (double)noise->switches);
    document_set_number(cpu, "steps_back", (double)noise->steps_back);
    json_object_set_new(cpu, "histogram", histogram);
    json_object_set_new(cpu, "longest", longest);

    document_set_number(document, "cycles_hz", round(1e9 / clock_ns_per_tick(clock)));
    document_set_number(document, "threshold_ns", round(ns_of(clock, noise->threshold)));
    if (!json_object_get(document, "cpus"))
        json_object_set_new(document, "cpus", json_array());
    save_rounds(noise, clock, document);
    json_array_append_new(json_object_get(document, "cpus"), cpu);
}
