#include "profile/format/diff.h"
#include "profile/format/growth.h"
#include "profile/format/label.h"
#include "profile/format/ranking.h"

#include <math.h>
#include <string.h>

enum { USUAL_ROWS = 15, BLAMED_ROWS = 5 };

static const struct {
    const char *title, *subject, *heading;
} counters[COUNTERS] = {{"Instructions", "executed instructions", "instructions"},
                        {"Bytes allocated", "bytes allocated", "allocated"},
                        {"Bytes moved", "bytes copied, compared or scanned", "moved"}};

Figure diff_label_count(double count)
{
    return units_count((uint64_t)fmin(round(count), 0x1p63));
}

Figure diff_label_change(const double counts[VERSIONS])
{
    Figure figure = {"0"};
    if (counts[0] != counts[1])
        snprintf(figure.text, sizeof figure.text, "%c%.38s", counts[1] > counts[0] ? '+' : '-',
                 diff_label_count(fabs(counts[1] - counts[0])).text);
    return figure;
}

Figure diff_label_growth(const double figures[VERSIONS])
{
    Figure figure = {"new"};
    double percent = diff_growth(figures);
    if (isfinite(percent))
        snprintf(figure.text, sizeof figure.text,
                 fabs(percent) < 0.1 && percent != 0 ? "%+.2g%%" : "%+.1f%%", percent);
    return figure;
}

char *diff_describe_death(const Profile *profile, const ProfileDeadThreads *dead)
{
    Buffer text = {0};
    buffer_printf(&text, "%s thread%s", units_count(dead->threads).text,
                  units_plural(dead->threads));
    if (dead->origin.entry != NO_INDEX) {
        buffer_add_text(&text, " of ");
        label_function(&text, profile, profile->instructions.at[dead->origin.entry].function);
    }
    buffer_add_text(&text, " died");
    if (dead->instruction != NO_INDEX) {
        buffer_add_text(&text, " at ");
        label_location(&text, profile, dead->instruction);
    }
    buffer_printf(&text, ", more than before: %s", dead->exception ? dead->exception : "?");
    return text.bytes;
}

Figure diff_label_time(const Change *change)
{
    Figure figure = {"noise"};
    double ns = change->self_ns[1] - change->self_ns[0];
    if (change->time != TIME_WITHIN_NOISE)
        snprintf(figure.text, sizeof figure.text, "%c%c%.37s",
                 change->time == TIME_UNSURE ? '?' : '~', ns < 0 ? '-' : '+',
                 units_time(fabs(ns)).text);
    return figure;
}

Sentences diff_legend(const Diff *diff)
{
    const char *legend = "No function or line changed in its counts, or beyond noise in its time.";
    if (diff->functions.count + diff->lines.count + diff->symbols.count + diff->phases.count > 0)
        legend = diff->has_repeats ? "Counts are exact. ~ beyond the noise of the repeated runs."
                                   : "Counts are exact. ~ borne out by the counts, ? beyond the "
                                     "error of sampling only.";
    Sentences sentences = {0};
    SAY(&sentences, "%s", legend);
    if (!diff->has_repeats)
        SAY(&sentences, "To measure the noise in times, %s.",
            diff->views[VERSION_NEW]->profile->native.text
                ? "merge several runs a side: kprof report"
                : "save several runs a side: cost --repeat 10");
    return sentences;
}

const char *diff_mismatch(const Diff *diff)
{
    const Method *old = &diff->views[VERSION_OLD]->profile->method;
    const Method *new = &diff->views[VERSION_NEW]->profile->method;
    if (old->exact == new->exact && old->memory == new->memory &&
        old->raw == new->raw &&strcmp(old->host, new->host) == 0)
        return NULL;
    return "profiles were measured on different hosts or with different options, so only their "
           "counts can be compared";
}

Sentences diff_headlines(const Diff *diff)
{
    Sentences lines = {0};
    const Change *whole = &diff->whole;
    const char *basis = diff->per_run ? ", per run" : "";
    Buffer text = {0};
    for (Counter counter = 0; counter < COUNTERS; counter++) {
        const double *work = whole->work[counter];
        if (work[0] + work[1] == 0)
            continue;
        buffer_printf(&text, "%s (exact%s): %s -> %s, ", counters[counter].title, basis,
                      diff_label_count(work[0]).text, diff_label_count(work[1]).text);
        if (work[0] == work[1])
            buffer_add_text(&text, "no change");
        else
            buffer_printf(&text, "%s (%s)", diff_label_change(work).text,
                          diff_label_growth(work).text);
        SAY(&lines, "%s", buffer_text(&text));
        buffer_clear(&text);
    }
    static const char *const verdicts[] = {[TIME_WITHIN_NOISE] = ", within noise",
                                           [TIME_UNSURE] = "; one run a side cannot tell",
                                           [TIME_DIFFERS] = ""};
    buffer_printf(&text, "Time (noisy%s): %s -> %s, %s%s", basis,
                  units_time(whole->self_ns[0]).text, units_time(whole->self_ns[1]).text,
                  diff_label_growth(whole->self_ns).text, verdicts[whole->time]);
    if (diff->has_repeats)
        buffer_printf(&text, "; runs vary by %s", units_percent(diff->spread).text);
    VEC_PUSH(&lines, text.bytes);
    return lines;
}

static void write_whole(const Diff *diff, const Terminal *terminal)
{
    Sentences lines = diff_headlines(diff);
    VEC_EACH (line, &lines)
        text_styled(terminal, line == &VEC_LAST(&lines) ? STYLE_PLAIN : STYLE_BOLD, *line);
    sentences_free(lines);
    VEC_EACH (dead, &diff->deaths) {
        char *death = diff_describe_death(diff->views[VERSION_NEW]->profile, *dead);
        text_styled(terminal, STYLE_RED, death);
        free(death);
    }
}

/* The caller frees it. */
static char *name_of(const Diff *diff, RowKind kind, const Change *change)
{
    Version side = change_side(change);
    const View *view = diff->views[side];
    uint32_t index = change->index[side];
    Buffer name = {0};
    if (change->part) {
        buffer_add_text(&name, change->part->name);
        if (change->part->library)
            buffer_printf(&name, " (%s)", change->part->library);
    } else if (kind == ROW_FUNCTION) {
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
    return name.bytes;
}

static Style direction(const double figures[VERSIONS])
{
    if (figures[0] == figures[1])
        return STYLE_DIM;
    return figures[1] > figures[0] ? STYLE_RED : STYLE_GREEN;
}

static void add_change(Table *table, const Diff *diff, RowKind kind, const Change *change,
                       const bool shown[COUNTERS])
{
    for (Counter counter = 0; counter < COUNTERS; counter++) {
        const double *work = change->work[counter];
        if (!shown[counter])
            continue;
        table_text(table, diff_label_change(work).text);
        table_style(table, direction(work));
        if (counter == COUNTER_EXECUTED)
            table_text(table, work[0] == work[1] ? "" : diff_label_growth(work).text);
    }
    if (shown[COUNTER_EXECUTED])
        table_text(table, diff_label_change(change->count).text);
    table_text(table, diff_label_time(change).text);
    table_style(table, change->time == TIME_DIFFERS ? direction(change->self_ns) : STYLE_DIM);
    char *name = name_of(diff, kind, change);
    table_text(table, name);
    free(name);
}

static void write_changes(const Diff *diff, const Terminal *terminal, RowKind kind,
                          const Changes *changes)
{
    if (changes->count == 0)
        return;
    size_t top = diff->views[VERSION_NEW]->options->top;
    size_t most = LEAST(top ? top : USUAL_ROWS, changes->count);
    const double *executed = diff->whole.work[COUNTER_EXECUTED];
    bool shown[COUNTERS] = {[COUNTER_EXECUTED] =
                                executed[0] + executed[1] > 0 && !changes->at->part};
    Table table = {0};
    for (Counter counter = 0; counter < COUNTERS; counter++) {
        for (size_t i = 0; i < most; i++)
            shown[counter] |= changes->at[i].work[counter][0] != changes->at[i].work[counter][1];
        if (shown[counter])
            table_column(&table, counters[counter].heading, ALIGN_RIGHT);
        if (shown[counter] && counter == COUNTER_EXECUTED)
            table_column(&table, "", ALIGN_RIGHT);
    }
    if (shown[COUNTER_EXECUTED])
        table_column(&table, kind == ROW_FUNCTION ? "calls" : "count", ALIGN_RIGHT);
    table_column(&table, "self time", ALIGN_RIGHT);
    const char *part = changes == &diff->phases ? "phase" : "symbol";
    table_column(&table, changes->at->part ? part : row_kind_names[kind], ALIGN_LEFT_CUT);
    for (size_t i = 0; i < most; i++)
        add_change(&table, diff, kind, &changes->at[i], shown);
    text_table(&table, terminal);
    if (changes->count > most)
        fprintf(terminal->out, "(%zu more; see --top)\n", changes->count - most);
}

void write_diff_text(const Diff *diff, FILE *out)
{
    Terminal terminal = terminal_of(out);
    write_whole(diff, &terminal);
    write_changes(diff, &terminal, ROW_FUNCTION, &diff->symbols);
    write_changes(diff, &terminal, ROW_FUNCTION, &diff->phases);
    write_changes(diff, &terminal, ROW_FUNCTION, &diff->functions);
    write_changes(diff, &terminal, ROW_LINE, &diff->lines);
    fputc('\n', out);
    Sentences legend = diff_legend(diff);
    VEC_EACH (sentence, &legend)
        text_styled(&terminal, STYLE_DIM, *sentence);
    sentences_free(legend);
    size_t top = diff->views[VERSION_NEW]->options->top;
    text_growth(diff, &terminal, top ? top : USUAL_ROWS);
}

/* Names the rows that grew most in a counter, and gives by how much they did. */
static double blame(Sentences *failures, const Diff *diff, RowKind kind, Counter counter)
{
    const Changes *changes = kind == ROW_LINE ? &diff->lines : &diff->functions;
    Ranking grown = {0};
    for (uint32_t i = 0; i < changes->count; i++) {
        const double *work = changes->at[i].work[counter];
        if (work[1] > work[0])
            VEC_PUSH(&grown, (Ranked){i, work[1] - work[0]});
    }
    ranking_sort(&grown);
    double sum = 0;
    for (size_t i = 0; i < grown.count && i < BLAMED_ROWS; i++) {
        const Change *change = &changes->at[grown.at[i].index];
        char *name = name_of(diff, kind, change);
        SAY(failures, "%16s  %s", diff_label_change(change->work[counter]).text, name);
        sum += grown.at[i].weight;
        free(name);
    }
    VEC_FREE(&grown);
    return sum;
}

Sentences diff_gate_failures(const Diff *diff, double percent)
{
    Sentences failures = {0};
    VEC_EACH (dead, &diff->deaths)
        VEC_PUSH(&failures, diff_describe_death(diff->views[VERSION_NEW]->profile, *dead));
    for (Counter counter = 0; counter < COUNTERS; counter++) {
        const double *work = diff->whole.work[counter];
        if (diff_growth(work) <= percent)
            continue;
        SAY(&failures, "%s grew %s%s%s (%s to %s), over the limit of %s%%",
            counters[counter].subject, work[0] > 0 ? "by " : "from nothing",
            work[0] > 0 ? units_number(diff_growth(work), 4).text : "", work[0] > 0 ? "%" : "",
            diff_label_count(work[0]).text, diff_label_count(work[1]).text,
            units_number(percent, 4).text);
        /* The growth may be spread thin, or lie in code that has no lines. */
        if (blame(&failures, diff, ROW_LINE, counter) < (work[1] - work[0]) / 2)
            blame(&failures, diff, ROW_FUNCTION, counter);
    }
    return failures;
}
