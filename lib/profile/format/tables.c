#include "profile/format/tables.h"

#include "profile/format/label.h"
#include "report/escape.h"

#include <math.h>

/* What rounds to 0.0% needs no row and no column. */
static const double visible_share = 0.0005;

enum { LONGEST_NAME = 120 };

typedef struct Columns {
    RowKind kind;
    bool collector, waiting, total, causes, executed, per_call;
    TimeFigure times;
    bool brief;
    uint32_t file; /* see common_file */
} Columns;

Style tables_heat(double share)
{
    if (share >= 0.1)
        return STYLE_RED;
    return share >= 0.02 ? STYLE_YELLOW : STYLE_PLAIN;
}

static size_t shown_count(Shown shown)
{
    return shown.rows->count < shown.most ? shown.rows->count : shown.most;
}

/* The file to name in the heading, in place of each row; or NO_INDEX. */
static uint32_t common_file(const Profile *profile, Shown shown)
{
    uint32_t file = NO_INDEX;
    for (size_t i = 0; shown.cramped && i < shown_count(shown); i++) {
        const Row *row = &shown.rows->at[i];
        if (row->kind != ROW_LINE || (i > 0 && profile->lines.at[row->index].file != file))
            return NO_INDEX;
        file = profile->lines.at[row->index].file;
    }
    return file;
}

static void add_name_heading(Table *table, const Profile *profile, RowKind kind, uint32_t file)
{
    char *heading = file == NO_INDEX ? xstrdup(row_kind_names[kind])
                                     : xsprintf("line of %s", profile->files.at[file].label);
    table_column(table, heading, ALIGN_LEFT_CUT);
    free(heading);
}

static void add_share(Table *table, const View *view, double ns)
{
    table_number(table, view_share(view, ns), label_share(view, ns).text);
}

static void add_share_if_any(Table *table, const View *view, double ns)
{
    table_number(table, view_share(view, ns), ns > 0 ? label_share(view, ns).text : "");
}

/* `file` is the one that the heading names, or NO_INDEX. */
static void add_name(Table *table, const View *view, const Row *row, uint32_t file)
{
    const Profile *profile = view->profile;
    Buffer name = {0};
    switch (row->kind) {
    case ROW_LINE:
        if (file == NO_INDEX)
            label_location(&name, profile, profile->lines.at[row->index].first_instruction);
        else
            buffer_printf(&name, "%3u", profile->lines.at[row->index].number);
        if (*view->sources.trimmed[row->index])
            buffer_printf(&name, "  %s", view->sources.trimmed[row->index]);
        break;
    case ROW_INSTRUCTION:
        label_location(&name, profile, row->index);
        buffer_add_text(&name, "  ");
        label_code(&name, profile, &profile->instructions.at[row->index]);
        break;
    case ROW_FUNCTION:
        label_function(&name, profile, row->index);
        break;
    case ROW_OPCODE:
        buffer_add_text(&name, profile->opcodes.at[row->index]);
        break;
    case ROW_MODULE:
        buffer_printf(&name, "%s (%s)", profile->modules.at[row->index].label,
                      profile->modules.at[row->index].path);
        break;
    }
    for (size_t i = 0; i < name.length; i++)
        if (name.bytes[i] == '\t')
            name.bytes[i] = ' ';
    size_t fitting = text_fit(buffer_text(&name), name.length, LONGEST_NAME);
    if (fitting < name.length) {
        name.length = fitting;
        buffer_add_text(&name, "...");
    }
    table_text(table, buffer_text(&name));
    buffer_free(&name);
}

/* Ends a row for what is left over: it has no heat, and only its name in the last column. */
static void finish_row(Table *table, const char *name)
{
    table->cells.at[table->cells.count - table->cells.count % table->columns.count].style =
        STYLE_DIM;
    while ((table->cells.count + 1) % table->columns.count != 0)
        table_text(table, "");
    table_text(table, name);
    table_style(table, STYLE_DIM);
}

static void finish_rest(Table *table, const View *view, RowKind kind, size_t count)
{
    char *name = view_is_filtered(view) || count == 0
                     ? xstrdup("(all else)")
                     : xsprintf("(%s more %s%s)", units_count(count).text, row_kind_names[kind],
                                units_plural(count));
    finish_row(table, name);
    free(name);
}

static Columns choose_columns(const View *view, RowKind kind, Shown shown)
{
    const ViewOptions *options = view->options;
    Columns columns = {.kind = kind, .times = time_figures_shown(view), .brief = shown.brief};
    for (size_t i = 0; i < shown_count(shown); i++) {
        Spent self = shown.rows->at[i].totals.self;
        columns.collector |= view_share(view, self.collector_ns) >= visible_share;
        columns.causes |= *label_cause(&shown.rows->at[i].times).text != 0;
        columns.waiting |= view_share(view, self.waiting_ns) >= visible_share;
    }
    columns.collector &= !shown.narrow || kind == ROW_FUNCTION || kind == ROW_MODULE;
    columns.file = common_file(view->profile, shown);
    SortKey sort = options->has_sort ? options->sort : SORT_SELF;
    columns.total = kind == ROW_LINE ? !shown.narrow || sort == SORT_TOTAL : kind != ROW_OPCODE;
    columns.executed = kind == ROW_FUNCTION || (kind == ROW_LINE && sort == SORT_INSTRUCTIONS);
    bool call_times = options->percentiles || sort == SORT_MAX || sort == SORT_STDDEV;
    if (kind == ROW_MODULE || (kind == ROW_FUNCTION && !call_times))
        columns.times = 0;
    columns.per_call = kind == ROW_FUNCTION && columns.times == 0 &&
                       !(shown.cramped && (columns.collector || columns.waiting));
    return columns;
}

static void add_headings(Table *table, const Profile *profile, Columns columns)
{
    table_column(table, "self", ALIGN_RIGHT);
    if (columns.collector)
        table_column(table, "(gc)", ALIGN_RIGHT);
    if (columns.waiting)
        table_column(table, "(wait)", ALIGN_RIGHT);
    if (columns.total)
        table_column(table, "total", ALIGN_RIGHT);
    if (columns.times == 0)
        table_column(table, "self time", ALIGN_RIGHT);
    if (columns.kind == ROW_MODULE)
        table_column(table, "instructions", ALIGN_RIGHT);
    else
        table_column(table, columns.kind == ROW_FUNCTION ? "calls" : "count", ALIGN_RIGHT);
    if (columns.executed)
        table_column(table, "instructions", ALIGN_RIGHT);
    if (columns.per_call)
        table_column(table, "total/call", ALIGN_RIGHT);
    for (TimeFigure figure = 0; figure < columns.times; figure++) {
        table_column(table, time_figure_names[figure], ALIGN_RIGHT);
        if (figure == TIME_MAX && columns.causes)
            table_column(table, "", ALIGN_LEFT);
    }
    add_name_heading(table, profile, columns.kind, columns.file);
}

static void add_self(Table *table, const View *view, Columns columns, Spent self)
{
    add_share(table, view, spent_ns(self));
    table_style(table, tables_heat(view_share(view, spent_ns(self))));
    if (columns.collector)
        add_share_if_any(table, view, self.collector_ns);
    if (columns.waiting)
        add_share_if_any(table, view, self.waiting_ns);
}

static void add_per_call(Table *table, const Row *row)
{
    double ns = row->count ? spent_ns(row->totals.total) / (double)row->count : 0;
    double error = row->times.mean_ns > 0 ? row->times.mean_error_ns / row->times.mean_ns : 0;
    table_number(table, ns, ns > 0 ? units_time_within(ns, ns * error).text : "-");
}

static void add_figures(Table *table, const View *view, Columns columns, const Row *row,
                        bool has_total)
{
    add_self(table, view, columns, row->totals.self);
    if (columns.total)
        table_number(table, view_share(view, spent_ns(row->totals.total)),
                     has_total ? label_total_share(view, &row->totals).text : "");
    if (columns.times == 0)
        table_time(table, spent_ns(row->totals.self));
}

static void add_times(Table *table, const View *view, Columns columns, const Row *row)
{
    for (TimeFigure figure = 0; figure < columns.times; figure++) {
        double ns;
        time_figure(&row->times, figure, &ns);
        table_number(table, ns,
                     label_time(&view->profile->method, &row->times, row->count, figure).text);
        if (figure == TIME_MAX && columns.causes)
            table_text(table, label_cause(&row->times).text);
    }
}

static void subtract(Spent *rest, Spent part)
{
    rest->running_ns = fmax(0, rest->running_ns - part.running_ns);
    rest->collector_ns = fmax(0, rest->collector_ns - part.collector_ns);
    rest->waiting_ns = fmax(0, rest->waiting_ns - part.waiting_ns);
}

/* A difference of sums leaves crumbs. */
static Spent rounded(Spent spent)
{
    return (Spent){round(spent.running_ns), round(spent.collector_ns), round(spent.waiting_ns)};
}

static void add_remainder(Table *table, const View *view, Columns columns, Spent rest,
                          size_t hidden)
{
    const Profile *profile = view->profile;
    Row collector = {.count = profile->collector.steps,
                     .times = profile->collector.times,
                     .totals.self.collector_ns = profile->collector.ns};
    Row machine = {.totals.self = profile->machine};
    bool show_collector = view_share(view, profile->collector.ns) >= visible_share;
    bool show_machine = view_share(view, spent_ns(profile->machine)) >= visible_share;
    if (columns.brief && (show_collector || show_machine)) {
        add_figures(table, view, columns, &(Row){.totals.self = rounded(rest)}, false);
        finish_rest(table, view, columns.kind, 0);
        return;
    }
    if (show_collector)
        subtract(&rest, collector.totals.self);
    if (show_machine)
        subtract(&rest, machine.totals.self);
    if (hidden > 0 || view_share(view, spent_ns(rest)) >= visible_share) {
        add_figures(table, view, columns, &(Row){.totals.self = rounded(rest)}, false);
        finish_rest(table, view, columns.kind, hidden);
    }
    if (show_collector) {
        add_figures(table, view, columns, &collector, false);
        if (columns.times > 0) {
            table_count(table, collector.count);
            if (columns.executed)
                table_text(table, "");
            collector.times.max_cause = SLOW_UNKNOWN;
            add_times(table, view, columns, &collector);
        }
        finish_row(table, LABEL_COLLECTOR);
    }
    if (show_machine) {
        add_figures(table, view, columns, &machine, false);
        finish_row(table, LABEL_MACHINE);
    }
}

bool tables_shows_host(const Profile *profile)
{
    static const double notable_share = 0.005;
    return profile_leaves_out_host(profile) && profile_busy_share(profile) >= notable_share;
}

/* This time is no part of the whole, so it has no share. */
static void add_host(Table *table, const Profile *profile, Columns columns)
{
    for (int i = 0; i < 1 + columns.collector + columns.waiting + columns.total; i++)
        table_text(table, "");
    table_time(table, profile->descheduled_ns);
    finish_row(table, LABEL_HOST);
}

void tables_time(const View *view, RowKind kind, Shown shown, Table *table)
{
    Columns columns = choose_columns(view, kind, shown);
    add_headings(table, view->profile, columns);
    Spent rest = view->profile->spent;
    for (size_t i = 0; i < shown_count(shown); i++) {
        const Row *row = &shown.rows->at[i];
        add_figures(table, view, columns, row, true);
        table_count(table, row->count);
        if (columns.executed)
            table_count(table, row->totals.executed);
        if (columns.per_call)
            add_per_call(table, row);
        add_times(table, view, columns, row);
        add_name(table, view, row, columns.file);
        subtract(&rest, row->totals.self);
    }
    add_remainder(table, view, columns, rest, shown.rows->count - shown_count(shown));
    if (columns.times == 0 && tables_shows_host(view->profile))
        add_host(table, view->profile, columns);
}

Rows tables_allocating_rows(const View *view, RowKind kind)
{
    Rows rows = view_rows(view, kind, SORT_ALLOCATIONS);
    size_t kept = 0;
    VEC_EACH (row, &rows)
        if (row->totals.memory.allocations > 0)
            rows.at[kept++] = *row;
    rows.count = kept;
    return rows;
}

static void add_bytes(Table *table, uint64_t bytes)
{
    table_number(table, (double)bytes, units_bytes((double)bytes).text);
}

static void add_memory(Table *table, const Memory *memory, const Memory *whole)
{
    table_count(table, memory->allocations);
    double share =
        whole->allocations ? (double)memory->allocations / (double)whole->allocations : 0;
    table_percent(table, share);
    table_style(table, tables_heat(share));
    add_bytes(table, memory->bytes);
    add_bytes(table, memory->live_bytes);
}

void tables_memory(const View *view, RowKind kind, Shown shown, Table *table)
{
    static const char *const headings[] = {"allocations", "share", "bytes", "live", "peak"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(table, headings[i], ALIGN_RIGHT);
    uint32_t file = common_file(view->profile, shown);
    add_name_heading(table, view->profile, kind, file);
    const Memory *whole = &view->profile->memory;
    Memory rest = *whole;
    for (size_t i = 0; i < shown_count(shown); i++) {
        const Memory *memory = &shown.rows->at[i].totals.memory;
        add_memory(table, memory, whole);
        add_bytes(table, memory->peak_bytes);
        add_name(table, view, &shown.rows->at[i], file);
        memory_subtract(&rest, memory);
    }
    if (rest.allocations > 0) {
        add_memory(table, &rest, whole);
        finish_rest(table, view, kind, 0);
    }
}

typedef struct ThreadRow {
    const ProfileThread *thread;
} ThreadRow;

static int compare_threads(const void *left, const void *right)
{
    const ProfileThread *a = ((const ThreadRow *)left)->thread;
    const ProfileThread *b = ((const ThreadRow *)right)->thread;
    if (spent_ns(a->spent) != spent_ns(b->spent))
        return spent_ns(a->spent) > spent_ns(b->spent) ? -1 : 1;
    return COMPARE(a, b);
}

static void add_costliest_function(Buffer *out, const Profile *profile, uint32_t thread)
{
    double *ns = NEW_ARRAY(double, profile->functions.count);
    uint32_t costliest = NO_INDEX;
    VEC_EACH (frame, &profile->frames) {
        if (frame->thread != thread || frame->instruction == NO_INDEX || spent_ns(frame->self) <= 0)
            continue;
        uint32_t function = profile->instructions.at[frame->instruction].function;
        ns[function] += spent_ns(frame->self);
        if (costliest == NO_INDEX || ns[function] > ns[costliest])
            costliest = function;
    }
    if (costliest != NO_INDEX)
        label_function(out, profile, costliest);
    free(ns);
}

static void add_thread(Table *table, const View *view, Columns columns, const ProfileThread *thread)
{
    const Profile *profile = view->profile;
    add_self(table, view, columns, thread->spent);
    table_time(table, spent_ns(thread->spent));
    Buffer text = {0};
    buffer_printf(&text, "%u", thread->id);
    if (thread->threads > profile->runs)
        buffer_printf(&text, " and %s more", units_count(thread->threads - 1).text);
    table_number(table, thread->id, buffer_text(&text));
    buffer_clear(&text);
    if (thread->function != NO_INDEX)
        label_function(&text, profile, thread->function);
    table_text(table, buffer_text(&text));
    buffer_clear(&text);
    add_costliest_function(&text, profile, (uint32_t)(thread - profile->threads.at));
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

void tables_threads(const View *view, size_t most, Table *table)
{
    static const char *const headings[] = {"share", "(gc)", "(wait)", "time", "thread"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(table, headings[i], ALIGN_RIGHT);
    table_column(table, "began in", ALIGN_LEFT_CUT);
    table_column(table, "costliest function", ALIGN_LEFT_CUT);

    const Profile *profile = view->profile;
    size_t count = profile->threads.count;
    ThreadRow *rows = NEW_ARRAY(ThreadRow, count);
    for (size_t i = 0; i < count; i++)
        rows[i].thread = &profile->threads.at[i];
    qsort(rows, count, sizeof *rows, compare_threads);
    Columns columns = {.collector = true, .waiting = true};
    Spent rest = profile->spent;
    for (size_t i = 0; i < count && i < most; i++) {
        add_thread(table, view, columns, rows[i].thread);
        subtract(&rest, rows[i].thread->spent);
    }
    if (count > most || view_share(view, spent_ns(rest)) >= visible_share) {
        add_self(table, view, columns, rounded(rest));
        table_time(table, spent_ns(rest));
        finish_row(table, count > most ? "(other threads, or none)" : "(no known thread)");
    }
    free(rows);
}
