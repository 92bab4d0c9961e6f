#include "profile/format/diff.h"
#include "profile/format/label.h"
#include "profile/format/text.h"

#include <math.h>

enum { USUAL_ROWS = 15 };

static Figure signed_count(const uint64_t counts[VERSIONS])
{
    Figure figure = {"0"};
    bool grew = counts[1] > counts[0];
    if (counts[0] != counts[1])
        snprintf(figure.text, sizeof figure.text, "%c%.38s", grew ? '+' : '-',
                 units_count(grew ? counts[1] - counts[0] : counts[0] - counts[1]).text);
    return figure;
}

static Figure growth(double old, double new)
{
    Figure figure = {"new"};
    double percent = diff_growth(old, new);
    if (isfinite(percent))
        snprintf(figure.text, sizeof figure.text,
                 fabs(percent) < 0.1 && percent != 0 ? "%+.2g%%" : "%+.1f%%", percent);
    return figure;
}

static void write_whole(const Diff *diff, const Terminal *terminal)
{
    const Change *whole = &diff->whole;
    Buffer text = {0};
    buffer_printf(&text, "Instructions (exact): %s -> %s", units_count(whole->executed[0]).text,
                  units_count(whole->executed[1]).text);
    if (whole->executed[0] == whole->executed[1])
        buffer_add_text(&text, ", no change");
    else
        buffer_printf(&text, ", %s (%s)", signed_count(whole->executed).text,
                      growth((double)whole->executed[0], (double)whole->executed[1]).text);
    text_styled(terminal, STYLE_BOLD, buffer_text(&text));
    buffer_clear(&text);
    buffer_printf(&text, "Time (noisy): %s -> %s, %s%s", units_time(whole->self_ns[0]).text,
                  units_time(whole->self_ns[1]).text,
                  growth(whole->self_ns[0], whole->self_ns[1]).text,
                  whole->time_differs ? "" : ", within noise");
    text_styled(terminal, STYLE_PLAIN, buffer_text(&text));
    buffer_free(&text);
}

static void add_name(Table *table, const Diff *diff, RowKind kind, const Change *change)
{
    Version side = change_side(change);
    const View *view = diff->views[side];
    uint32_t index = change->index[side];
    Buffer name = {0};
    if (kind == ROW_FUNCTION) {
        label_function(&name, view->profile, index);
    } else {
        const ProfileLine *line = &view->profile->lines.at[index];
        label_location(&name, view->profile, line->first_instruction);
        uint32_t old = change->index[VERSION_OLD];
        if (old != NO_INDEX &&
            diff->views[VERSION_OLD]->profile->lines.at[old].number != line->number)
            buffer_printf(&name, " (was %u)",
                          diff->views[VERSION_OLD]->profile->lines.at[old].number);
    }
    if (*change_status(change))
        buffer_printf(&name, " (%s)", change_status(change));
    if (kind == ROW_LINE && *view->sources.trimmed[index])
        buffer_printf(&name, "  %s", view->sources.trimmed[index]);
    table_text(table, buffer_text(&name));
    buffer_free(&name);
}

static Style direction(double old, double new)
{
    if (old == new)
        return STYLE_DIM;
    return new > old ? STYLE_RED : STYLE_GREEN;
}

static void add_change(Table *table, const Diff *diff, RowKind kind, const Change *change)
{
    double old = (double)change->executed[0];
    double new = (double)change->executed[1];
    table_text(table, signed_count(change->executed).text);
    table_style(table, direction(old, new));
    table_text(table, old == new ? "" : growth(old, new).text);
    table_text(table, signed_count(change->count).text);
    double ns = change->self_ns[1] - change->self_ns[0];
    if (change->time_differs)
        table_printf(table, "~%c%s", ns < 0 ? '-' : '+', units_time(fabs(ns)).text);
    else
        table_text(table, "noise");
    table_style(table, change->time_differs ? direction(0, ns) : STYLE_DIM);
    add_name(table, diff, kind, change);
}

static void write_changes(const Diff *diff, const Terminal *terminal, RowKind kind,
                          const Changes *changes)
{
    if (changes->count == 0)
        return;
    size_t top = diff->views[VERSION_NEW]->options->top;
    size_t most = top ? top : USUAL_ROWS;
    Table table = {0};
    table_column(&table, "instructions", ALIGN_RIGHT);
    table_column(&table, "", ALIGN_RIGHT);
    table_column(&table, kind == ROW_FUNCTION ? "calls" : "count", ALIGN_RIGHT);
    table_column(&table, "self time", ALIGN_RIGHT);
    table_column(&table, row_kind_names[kind], ALIGN_LEFT_CUT);
    for (size_t i = 0; i < changes->count && i < most; i++)
        add_change(&table, diff, kind, &changes->at[i]);
    text_table(&table, terminal);
    if (changes->count > most)
        fprintf(terminal->out, "(%zu more; see --top)\n", changes->count - most);
}

void write_diff_text(const Diff *diff, FILE *out)
{
    Terminal terminal = terminal_of(out);
    write_whole(diff, &terminal);
    write_changes(diff, &terminal, ROW_FUNCTION, &diff->functions);
    write_changes(diff, &terminal, ROW_LINE, &diff->lines);
    fputc('\n', out);
    text_styled(&terminal, STYLE_DIM,
                diff->functions.count + diff->lines.count > 0
                    ? "Changes of counts are exact. A change of time is shown, with ~, only if it "
                      "is too great for noise."
                    : "No function or line changed in its counts, or beyond noise in its time.");
}
