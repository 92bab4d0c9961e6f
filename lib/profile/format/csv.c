/* One table of rows of the kind that --by names. Its self_ns adds up to the whole run. */
#include "profile/format/formats.h"
#include "profile/format/label.h"
#include "report/table.h"

#include <math.h>

typedef struct RowPlace {
    const char *module, *function, *file, *op, *source;
    uint32_t line, pc;
} RowPlace;

static RowPlace place_of(const View *view, const Row *row)
{
    const Profile *profile = view->profile;
    RowPlace place = {"", "", "", "", "", .line = NO_INDEX, .pc = NO_INDEX};
    uint32_t function = NO_INDEX;
    uint32_t line = NO_INDEX;
    switch (row->kind) {
    case ROW_MODULE:
        place.module = profile->modules.at[row->index].label;
        place.file = profile->modules.at[row->index].path;
        return place;
    case ROW_OPCODE:
        place.op = profile->opcodes.at[row->index];
        return place;
    case ROW_FUNCTION:
        function = row->index;
        line = profile->functions.at[function].first_line;
        break;
    case ROW_LINE:
        line = row->index;
        function = profile->lines.at[line].function;
        break;
    case ROW_INSTRUCTION:
        line = profile->instructions.at[row->index].line;
        function = profile->instructions.at[row->index].function;
        place.pc = profile->instructions.at[row->index].pc;
        place.op = profile_op_name(profile, &profile->instructions.at[row->index]);
        break;
    }
    place.function = profile->functions.at[function].name;
    place.module = profile->modules.at[profile->functions.at[function].module].label;
    if (line != NO_INDEX) {
        place.file = profile->files.at[profile->lines.at[line].file].name;
        place.line = profile->lines.at[line].number;
        place.source = row->kind == ROW_FUNCTION ? "" : view->sources.trimmed[line];
    }
    return place;
}

static void add_number(Table *table, bool known, double value)
{
    if (known)
        table_number(table, round(value * 1000) / 1000, "");
    else
        table_text(table, "");
}

static void add_headings(Table *table, const Profile *profile)
{
    static const char *const headings[] = {
        "module",   "function", "file",       "line",         "pc",         "op",       "count",
        "executed", "self_ns",  "running_ns", "collector_ns", "waiting_ns", "total_ns", "timed",
        "mean_ns",  "min_ns",   "max_ns",     "stddev_ns",    "p50_ns",     "p99_ns"};
    static const char *const memory_headings[] = {"allocations", "bytes", "live_bytes",
                                                  "peak_bytes"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(table, headings[i], ALIGN_LEFT);
    for (size_t i = 0; profile->method.memory && i < COUNT_OF(memory_headings); i++)
        table_column(table, memory_headings[i], ALIGN_LEFT);
    table_column(table, "source", ALIGN_LEFT);
}

static void add_row(Table *table, const Profile *profile, RowPlace place, const Row *row)
{
    const Totals *totals = &row->totals;
    table_text(table, place.module);
    table_text(table, place.function);
    table_text(table, place.file);
    add_number(table, place.line != NO_INDEX, place.line);
    add_number(table, place.pc != NO_INDEX, place.pc);
    table_text(table, place.op);
    table_count(table, row->count);
    table_count(table, totals->executed);
    add_number(table, true, spent_ns(totals->self));
    add_number(table, true, totals->self.running_ns);
    add_number(table, true, totals->self.collector_ns);
    add_number(table, true, totals->self.waiting_ns);
    add_number(table, true, spent_ns(totals->total));
    table_count(table, row->times.timed);
    for (TimeFigure figure = 0; figure < TIME_FIGURES; figure++) {
        double ns;
        bool known = time_figure(&row->times, figure, &ns);
        add_number(table, known, ns);
    }
    if (profile->method.memory) {
        table_count(table, totals->memory.allocations);
        table_count(table, totals->memory.bytes);
        table_count(table, totals->memory.live_bytes);
        add_number(table, row->kind != ROW_OPCODE, (double)totals->memory.peak_bytes);
    }
    table_text(table, place.source);
}

static void add_outside(Table *table, const Profile *profile, const char *name, Row row)
{
    row.totals.total = row.totals.self;
    if (spent_ns(row.totals.self) > 0)
        add_row(table, profile, (RowPlace){"", name, "", "", "", NO_INDEX, NO_INDEX}, &row);
}

void write_csv(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Table table = {0};
    add_headings(&table, profile);
    Rows rows = view_rows(view, view->options->csv_rows, SORT_SELF);
    size_t most = view->options->top ? view->options->top : SIZE_MAX;
    for (size_t i = 0; i < rows.count && i < most; i++)
        add_row(&table, profile, place_of(view, &rows.at[i]), &rows.at[i]);
    if (!view_is_filtered(view) && !view->options->top) {
        add_outside(&table, profile, LABEL_COLLECTOR,
                    (Row){.count = profile->collector.steps,
                          .times = profile->collector.times,
                          .totals.self.collector_ns = profile->collector.ns});
        add_outside(&table, profile, LABEL_MACHINE, (Row){.totals.self = profile->machine});
    }
    table_write_csv(&table, out);
    table_free(&table);
    VEC_FREE(&rows);
}
