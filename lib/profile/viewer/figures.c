#include "profile/viewer/figures.h"

#include "profile/format/label.h"
#include "profile/format/tables.h"

static void add_share(Sheet *sheet, const char *key, const View *view, double ns)
{
    if (ns > 0)
        sheet_figure(sheet, key, ns, label_share(view, ns));
}

void figures_add_spent(Sheet *sheet, const View *view, Spent spent)
{
    add_share(sheet, "self", view, spent_ns(spent));
    add_share(sheet, "gc", view, spent.collector_ns);
    add_share(sheet, "wait", view, spent.waiting_ns);
    if (spent_ns(spent) > 0)
        sheet_time(sheet, "self_time", spent_ns(spent));
}

void figures_add_memory(Sheet *sheet, const View *view, const Memory *memory)
{
    if (memory->allocations == 0)
        return;
    const Memory *whole = &view->profile->memory;
    sheet_bytes(sheet, "bytes", memory->bytes);
    sheet_share(sheet, "bytes_share", (double)memory->bytes, (double)whole->bytes);
    sheet_count(sheet, "allocations", memory->allocations);
    sheet_share(sheet, "allocations_share", (double)memory->allocations,
                (double)whole->allocations);
    sheet_bytes(sheet, "live", memory->live_bytes);
    if (memory->peak_bytes > 0)
        sheet_bytes(sheet, "peak", memory->peak_bytes);
}

void figures_add_marked_time(Sheet *sheet, const char *key, const char *mark, double ns)
{
    Figure figure = {"-"};
    if (ns > 0 || !*mark)
        snprintf(figure.text, sizeof figure.text, "%.2s%.37s", mark, units_time(ns).text);
    sheet_figure(sheet, key, ns, figure);
}

void figures_add_waited(Sheet *sheet, Waited waited)
{
    if (waited.count == 0)
        return;
    bool is_sampled = waited.timed < waited.count;
    sheet_count(sheet, "waits", waited.count);
    figures_add_marked_time(sheet, "blocked", is_sampled ? "~" : "", waited.ns);
    figures_add_marked_time(sheet, "blocked_mean", is_sampled ? "~" : "",
                            waited.ns / (double)waited.count);
    figures_add_marked_time(sheet, "blocked_max", is_sampled ? ">=" : "", waited.max_ns);
}

static void add_times(Sheet *sheet, const View *view, const Row *row)
{
    for (TimeFigure figure = 0; figure < TIME_FIGURES; figure++) {
        double ns;
        if (time_figure(&row->times, figure, &ns))
            sheet_figure(sheet, time_figure_names[figure], ns,
                         label_time(&view->profile->method, &row->times, row->count, figure));
    }
    if (row->times.timed > 0)
        sheet_text(sheet, "cause", label_cause(&row->times).text);
}

void figures_add_row(Sheet *sheet, const View *view, const Row *row)
{
    const Totals *totals = &row->totals;
    double total_ns = spent_ns(totals->total);
    figures_add_spent(sheet, view, totals->self);
    if (total_ns > 0 && row->kind != ROW_OPCODE)
        sheet_figure(sheet, "total", total_ns, label_total_share(view, totals));
    figures_add_memory(sheet, view, &totals->memory);
    if (view->profile->executed == 0)
        return;
    if (row->kind != ROW_MODULE)
        sheet_count(sheet, "count", row->count);
    if (totals->executed == 0)
        return;
    if (row->kind == ROW_FUNCTION || row->kind == ROW_MODULE)
        sheet_count(sheet, "executed", totals->executed);
    if (row->kind == ROW_FUNCTION && row->count > 0 && total_ns > 0) {
        double ns = total_ns / (double)row->count;
        double error = row->times.mean_ns > 0 ? row->times.mean_error_ns / row->times.mean_ns : 0;
        sheet_figure(sheet, "per_call", ns, units_time_within(ns, ns * error));
    }
    add_times(sheet, view, row);
}

void figures_add_histogram(Sheet *sheet, const Times *times)
{
    Buffer text = {0};
    for (uint32_t i = 0; i < times->bucket_count; i++) {
        const TimeBucket *bucket = &times->buckets[i];
        buffer_printf(&text, "%s%.0f %.4g", i ? " " : "", (bucket->low_ns + bucket->high_ns) / 2,
                      bucket->weight);
    }
    /* A function's max may be known from a slow line of it, in a call that was not timed whole. */
    if (times->bucket_count > 0 &&
        times->max_ns > 2 * times->buckets[times->bucket_count - 1].high_ns)
        buffer_printf(&text, " %.0f 1", times->max_ns);
    sheet_text(sheet, "histogram", buffer_text(&text));
    buffer_free(&text);
}

static void add_outside_row(Sheet *sheet, const View *view, const char *name, size_t rank,
                            Spent spent)
{
    sheet_row(sheet);
    sheet_text(sheet, "name", name);
    sheet_value(sheet, "outside", 1);
    sheet_value(sheet, "rank", (double)rank);
    figures_add_spent(sheet, view, spent);
}

void figures_add_outside(Sheet *sheet, const View *view, size_t rank)
{
    const Profile *profile = view->profile;
    /* A profile without code, such as a dump, does not know what the machine did. */
    if (view_is_filtered(view) || profile->modules.count == 0)
        return;
    if (profile->collector.ns > 0)
        add_outside_row(sheet, view, LABEL_COLLECTOR, rank++,
                        (Spent){.collector_ns = profile->collector.ns});
    if (spent_ns(profile->machine) > 0 || profile->unplaced_memory.allocations > 0) {
        add_outside_row(sheet, view, LABEL_MACHINE, rank++, profile->machine);
        figures_add_memory(sheet, view, &profile->unplaced_memory);
    }
    /* This time is no part of the whole, so it has no share. */
    if (tables_shows_host(profile) && !view->options->native) {
        add_outside_row(sheet, view, LABEL_HOST, rank, (Spent){0});
        sheet_time(sheet, "self_time", profile->descheduled_ns);
    }
}
