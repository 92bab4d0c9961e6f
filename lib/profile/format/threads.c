#include "profile/format/threads.h"

#include "profile/format/label.h"
#include "profile/format/ranking.h"
#include "profile/format/text.h"

#include <math.h>
#include <string.h>

enum { WAKERS_SHOWN = 3, GROUPS_NAMED = 3 };

/* One thread that waits for another is no queue. */
static const double dominant_share = 0.5, least_queue = 1.5;

static bool is_chosen(const View *view, uint32_t instruction)
{
    return instruction == NO_INDEX
               ? !view_is_filtered(view)
               : view->chosen_functions[view->profile->instructions.at[instruction].function];
}

static double threads_on_average(const Profile *profile, double ns)
{
    return profile->threading.span_ns > 0 ? ns / profile->threading.span_ns : 0;
}

static void add_waited_columns(Table *table)
{
    static const char *const headings[] = {"blocked", "threads", "waits", "mean", "max"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(table, headings[i], ALIGN_RIGHT);
}

static void add_time(Table *table, const char *mark, double ns)
{
    if (*mark && ns <= 0)
        table_text(table, "-");
    else
        table_printf(table, "%s%s", mark, units_time(ns).text);
}

static void add_waited(Table *table, const Profile *profile, Waited waited)
{
    bool sampled = waited.timed < waited.count;
    add_time(table, sampled ? "~" : "", waited.ns);
    table_printf(table, "%.2f", threads_on_average(profile, waited.ns));
    table_count(table, waited.count);
    add_time(table, sampled || !waited.count ? "~" : "",
             waited.count ? waited.ns / (double)waited.count : 0);
    add_time(table, sampled || !waited.count ? ">=" : "", waited.max_ns);
}

static void add_place(Table *table, const View *view, const char *before, uint32_t instruction)
{
    Buffer text = {0};
    buffer_add_text(&text, before);
    label_source(&text, view, instruction);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

/* That the host ends a sleep goes without saying. */
static void add_wakers(Table *table, const View *view, const ProfileWait *wait)
{
    for (size_t i = 0; i < wait->wakers.count && i < WAKERS_SHOWN; i++) {
        const ProfileWaker *waker = &view->profile->threading.wakers.at[wait->wakers.first + i];
        if (waker->waker == NO_INDEX && wait->wakers.count == 1)
            break;
        add_time(table, wait->waited.timed < wait->waited.count ? "~" : "", waker->ns);
        table_style(table, STYLE_DIM);
        while (table->cells.count % table->columns.count != table->columns.count - 1)
            table_text(table, "");
        if (waker->waker == NO_INDEX)
            table_text(table, "  ended by the host");
        else
            add_place(table, view, "  ended by ", waker->waker);
        table_style(table, STYLE_DIM);
    }
}

static void write_waits(const View *view, const Terminal *terminal, size_t most)
{
    const Profile *profile = view->profile;
    Ranking ranking = {0};
    double ns = 0;
    for (uint32_t i = 0; i < profile->threading.waits.count; i++)
        if (is_chosen(view, profile->threading.waits.at[i].instruction)) {
            VEC_PUSH(&ranking, (Ranked){i, profile->threading.waits.at[i].waited.ns});
            ns += VEC_LAST(&ranking).weight;
        }
    ranking_sort(&ranking);
    char *whole = xsprintf("Threads were blocked for %s in all, during %s%s", units_time(ns).text,
                           units_time(profile->threading.span_ns).text,
                           profile->method.exact ? ", with the probes of --exact" : "");
    text_styled(terminal, STYLE_BOLD, ranking.count > 0 ? whole : "No waits were recorded");
    free(whole);
    Table table = {0};
    add_waited_columns(&table);
    table_column(&table, "in", ALIGN_LEFT);
    table_column(&table, "line", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < ranking.count && i < most; i++) {
        const ProfileWait *wait = &profile->threading.waits.at[ranking.at[i].index];
        const ProfileInstruction *instruction = &profile->instructions.at[wait->instruction];
        add_waited(&table, profile, wait->waited);
        table_text(&table, instruction->builtin ? instruction->builtin
                                                : profile_op_name(profile, instruction));
        add_place(&table, view, "", wait->instruction);
        add_wakers(&table, view, wait);
    }
    ranking_write(&ranking, most, &table, terminal);
}

const char *threads_channel_name(const Profile *profile, uint32_t instruction)
{
    const ProfileInstruction *maker =
        instruction == NO_INDEX ? NULL : &profile->instructions.at[instruction];
    const char *last = maker && maker->names && !maker->builtin ? strrchr(maker->names, ' ') : NULL;
    return last && !strchr(last, '(') ? last + 1 : NULL;
}

static void add_channel_name(Table *table, const View *view, uint32_t instruction)
{
    const char *name = threads_channel_name(view->profile, instruction);
    char *before = name ? xsprintf("%s at ", name) : xstrdup("");
    add_place(table, view, before, instruction);
    free(before);
}

static void write_channels(const View *view, const Terminal *terminal, size_t most)
{
    const Profile *profile = view->profile;
    Ranking ranking = {0};
    for (uint32_t i = 0; i < profile->threading.channels.count; i++) {
        const ProfileChannel *channel = &profile->threading.channels.at[i];
        if (is_chosen(view, channel->instruction) && (channel->waited.count || channel->buffered))
            VEC_PUSH(&ranking, (Ranked){i, channel->waited.ns});
    }
    ranking_sort(&ranking);
    Table table = {0};
    add_waited_columns(&table);
    table_column(&table, "made", ALIGN_RIGHT);
    table_column(&table, "buffer: mean, most", ALIGN_RIGHT);
    table_column(&table, "channels, by where they were made", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < ranking.count && i < most; i++) {
        const ProfileChannel *channel = &profile->threading.channels.at[ranking.at[i].index];
        add_waited(&table, profile, channel->waited);
        table_count(&table, channel->made);
        if (channel->capacity == 0)
            table_text(&table, "none");
        else
            table_printf(&table, "%.1f, %u of %u",
                         (double)channel->held_after / fmax((double)channel->buffered, 1),
                         channel->most_held, channel->capacity);
        add_channel_name(&table, view, channel->instruction);
    }
    ranking_write(&ranking, most, &table, terminal);
}

void text_blocking(const View *view, const Terminal *terminal, size_t most)
{
    write_waits(view, terminal, most);
    write_channels(view, terminal, most);
    if (view->profile->threading.waits.count == 0)
        return;
    fputc('\n', terminal->out);
    text_styled(terminal, STYLE_DIM,
                "\"threads\" is how many were blocked there on average. ~ and >= mark waits that "
                "came too fast to time each.");
}

static void label_origin(Buffer *out, const Profile *profile, ThreadOrigin origin)
{
    if (origin.entry != NO_INDEX)
        label_function(out, profile, profile->instructions.at[origin.entry].function);
    buffer_add_text(out, origin.spawn == NO_INDEX ? ", the first thread" : ", spawned at ");
    if (origin.spawn != NO_INDEX)
        label_location(out, profile, origin.spawn);
}

static void add_origin(Table *table, const Profile *profile, ThreadOrigin origin)
{
    Buffer text = {0};
    label_origin(&text, profile, origin);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

static void add_location(Table *table, const Profile *profile, uint32_t instruction)
{
    Buffer text = {0};
    label_location(&text, profile, instruction);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

static void write_lives(const Profile *profile, const Terminal *terminal, size_t most)
{
    static const char *const headings[] = {"threads", "mean life", "running", "ready", "blocked"};
    Ranking ranking = {0};
    for (uint32_t i = 0; i < profile->threading.lives.count; i++)
        VEC_PUSH(&ranking, (Ranked){i, profile->threading.lives.at[i].running_ns});
    ranking_sort(&ranking);
    Table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], ALIGN_RIGHT);
    table_column(&table, "origin", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < ranking.count && i < most; i++) {
        const ProfileLives *lives = &profile->threading.lives.at[ranking.at[i].index];
        const double parts[] = {lives->running_ns, lives->ready_ns, lives->blocked_ns};
        double whole = parts[0] + parts[1] + parts[2];
        table_count(&table, lives->threads);
        add_time(&table, whole > 0 ? "" : "~", whole / fmax((double)lives->threads, 1));
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            table_text(&table, whole > 0 ? units_percent(parts[part] / whole).text : "-");
        add_origin(&table, profile, lives->origin);
    }
    ranking_write(&ranking, most, &table, terminal);
}

static Ranking rank_live(const Profile *profile, bool leaked_only)
{
    Ranking ranking = {0};
    for (uint32_t i = 0; i < profile->threading.live.count; i++)
        if (!leaked_only || profile->threading.live.at[i].leaked)
            VEC_PUSH(&ranking, (Ranked){i, (double)profile->threading.live.at[i].threads});
    ranking_sort(&ranking);
    return ranking;
}

static Ranking rank_dead(const Profile *profile)
{
    Ranking ranking = {0};
    for (uint32_t i = 0; i < profile->threading.dead.count; i++)
        VEC_PUSH(&ranking, (Ranked){i, (double)profile->threading.dead.at[i].threads});
    ranking_sort(&ranking);
    return ranking;
}

static void write_live(const Profile *profile, const Terminal *terminal, size_t most)
{
    Ranking ranking = rank_live(profile, false);
    Table table = {0};
    table_column(&table, "left", ALIGN_RIGHT);
    table_column(&table, "state", ALIGN_LEFT);
    table_column(&table, "at", ALIGN_LEFT);
    table_column(&table, "origin", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < ranking.count && i < most; i++) {
        const ProfileLiveThreads *live = &profile->threading.live.at[ranking.at[i].index];
        table_count(&table, live->threads);
        table_printf(&table, "%s%s", live->leaked ? "leaked, " : "", live->state);
        table_style(&table, live->leaked ? STYLE_YELLOW : STYLE_PLAIN);
        add_location(&table, profile, live->instruction);
        add_origin(&table, profile, live->origin);
    }
    ranking_write(&ranking, most, &table, terminal);
}

static void write_dead(const Profile *profile, const Terminal *terminal, size_t most)
{
    Ranking ranking = rank_dead(profile);
    Table table = {0};
    table_column(&table, "died", ALIGN_RIGHT);
    table_column(&table, "at", ALIGN_LEFT);
    table_column(&table, "origin", ALIGN_LEFT);
    table_column(&table, "of", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < ranking.count && i < most; i++) {
        const ProfileDeadThreads *dead = &profile->threading.dead.at[ranking.at[i].index];
        table_count(&table, dead->threads);
        add_location(&table, profile, dead->instruction);
        add_origin(&table, profile, dead->origin);
        table_text(&table, dead->exception);
    }
    ranking_write(&ranking, most, &table, terminal);
}

void text_thread_groups(const View *view, const Terminal *terminal, size_t most)
{
    write_lives(view->profile, terminal, most);
    write_live(view->profile, terminal, most);
    write_dead(view->profile, terminal, most);
}

/* The instruction with more than half of the whole time as waiting, or NO_INDEX. */
static uint32_t dominant_wait(const View *view)
{
    for (uint32_t i = 0; i < view->profile->instructions.count; i++)
        if (view_share(view, view->profile->instructions.at[i].self.waiting_ns) > dominant_share)
            return i;
    return NO_INDEX;
}

/* The pair of a wait and the instruction that ended it with the most time, if it is a queue. */
static const ProfileWaker *longest_queue(const Profile *profile)
{
    const ProfileWaker *longest = NULL;
    VEC_EACH (waker, &profile->threading.wakers)
        if (waker->waker != NO_INDEX && (!longest || waker->ns > longest->ns))
            longest = waker;
    if (!longest || threads_on_average(profile, longest->ns) < least_queue)
        return NULL;
    VEC_EACH (waker, &profile->threading.wakers)
        if (waker != longest && waker->waker != NO_INDEX && waker->ns > longest->ns / 2)
            return NULL;
    return longest;
}

void threads_name_bottleneck(const View *view, Sentences *notes)
{
    const Profile *profile = view->profile;
    uint32_t wait = profile->threading.waits.count > 0 ? dominant_wait(view) : NO_INDEX;
    const ProfileWaker *queue = longest_queue(profile);
    Buffer text = {0};
    if (wait != NO_INDEX) {
        buffer_add_text(&text, "The bottleneck is the wait at ");
        label_location(&text, profile, wait);
        buffer_printf(&text, ", which holds up the program for %s of the run.%s",
                      label_share(view, profile->instructions.at[wait].self.waiting_ns).text,
                      queue ? " " : "");
    }
    if (queue) {
        buffer_printf(&text, "On average %.1f threads wait at ",
                      threads_on_average(profile, queue->ns));
        label_location(&text, profile, queue->instruction);
        buffer_add_text(&text, " for ");
        label_location(&text, profile, queue->waker);
        buffer_add_text(&text, view->options->blocking ? "." : "; see --blocking.");
    }
    if (text.length > 0)
        VEC_PUSH(notes, text.bytes);
}

static void add_group(Buffer *text, const Profile *profile, uint64_t threads, const char *verb,
                      uint32_t instruction, ThreadOrigin origin)
{
    if (profile->runs > 1)
        buffer_printf(text, "In %u runs, ", profile->runs);
    buffer_printf(text, "%s thread%s %s at ", units_count(threads).text, units_plural(threads),
                  verb);
    label_location(text, profile, instruction);
    buffer_add_text(text, " (");
    label_origin(text, profile, origin);
    buffer_add_byte(text, ')');
}

static void warn_of_rest(Ranking *ranking, const char *verb, Sentences *warnings)
{
    uint64_t rest = 0;
    for (size_t i = GROUPS_NAMED; i < ranking->count; i++)
        rest += (uint64_t)ranking->at[i].weight;
    if (rest > 0)
        SAY(warnings, "%s more thread%s %s; see --threads.", units_count(rest).text,
            units_plural(rest), verb);
    VEC_FREE(ranking);
}

void threads_warn(const View *view, Sentences *warnings)
{
    const Profile *profile = view->profile;
    Ranking ranking = rank_live(profile, true);
    for (size_t i = 0; i < ranking.count && i < GROUPS_NAMED; i++) {
        const ProfileLiveThreads *live = &profile->threading.live.at[ranking.at[i].index];
        Buffer text = {0};
        add_group(&text, profile, live->threads, "leaked", live->instruction, live->origin);
        buffer_printf(&text, ", %s with nobody left to answer.", live->state);
        VEC_PUSH(warnings, text.bytes);
    }
    warn_of_rest(&ranking, "leaked", warnings);
    ranking = rank_dead(profile);
    for (size_t i = 0; i < ranking.count && i < GROUPS_NAMED; i++) {
        const ProfileDeadThreads *dead = &profile->threading.dead.at[ranking.at[i].index];
        Buffer text = {0};
        add_group(&text, profile, dead->threads, "died", dead->instruction, dead->origin);
        buffer_printf(&text, " of \"%s\".", dead->exception);
        VEC_PUSH(warnings, text.bytes);
    }
    warn_of_rest(&ranking, "died", warnings);
}
