/* The sheets of threads and of what they wait for. */
#include "profile/format/threads.h"
#include "profile/viewer/figures.h"
#include "profile/viewer/sheets.h"

#include <math.h>

void sheets_add_place(Sheet *sheet, const Numbering *numbering, uint32_t instruction)
{
    uint32_t row = sheet_row(sheet);
    if (view_chooses_instruction(numbering->view, instruction))
        sheet_index(sheet, "rank", row);
    sheet_index(sheet, "function", numbering_function_at(numbering, instruction));
    sheet_index(sheet, "line", numbering_line_at(numbering, instruction));
}

static void add_origin(Sheet *sheet, const Numbering *numbering, ThreadOrigin origin)
{
    sheet_index(sheet, "spawn", numbering_line_at(numbering, origin.spawn));
    sheet_index(sheet, "entry", numbering_function_at(numbering, origin.entry));
}

static void add_waker(Sheet *sheet, const Numbering *numbering, const ProfileWaker *waker)
{
    sheet_index(sheet, "waker", numbering_line_at(numbering, waker->waker));
    if (waker->waker == NO_INDEX)
        sheet_text(sheet, "waker", "(the host)");
}

static void add_waits(const Numbering *numbering, Buffer *part)
{
    const Profile *profile = numbering->view->profile;
    Sheet waits = {0}, wakers = {0};
    VEC_EACH (wait, &profile->threading.waits) {
        sheets_add_place(&waits, numbering, wait->instruction);
        figures_add_waited(&waits, wait->waited);
        double queue = wait->waited.ns / fmax(profile->threading.span_ns, 1);
        Figure figure;
        snprintf(figure.text, sizeof figure.text, "%.2f", queue);
        sheet_figure(&waits, "queue", queue, figure);
        for (uint32_t i = 0; i < wait->wakers.count; i++) {
            const ProfileWaker *waker = &profile->threading.wakers.at[wait->wakers.first + i];
            if (i == 0)
                add_waker(&waits, numbering, waker);
            sheets_add_place(&wakers, numbering, wait->instruction);
            add_waker(&wakers, numbering, waker);
            figures_add_marked_time(&wakers, "blocked",
                                    wait->waited.timed < wait->waited.count ? "~" : "", waker->ns);
        }
    }
    sheet_finish(&waits, "waits", part);
    sheet_finish(&wakers, "wakers", part);
}

static void add_channels(const Numbering *numbering, Buffer *part)
{
    Sheet sheet = {0};
    VEC_EACH (channel, &numbering->view->profile->threading.channels) {
        if (channel->waited.count == 0 && channel->buffered == 0)
            continue;
        sheets_add_place(&sheet, numbering, channel->instruction);
        figures_add_waited(&sheet, channel->waited);
        sheet_text(&sheet, "channel",
                   threads_channel_name(numbering->view->profile, channel->instruction));
        sheet_count(&sheet, "made", channel->made);
        sheet_count(&sheet, "capacity", channel->capacity);
        if (channel->buffered > 0) {
            double held = (double)channel->held_after / (double)channel->buffered;
            sheet_figure(&sheet, "mean_held", held, units_number(held, 3));
            sheet_count(&sheet, "most_held", channel->most_held);
        }
    }
    sheet_finish(&sheet, "channels", part);
}

static void add_lives(const Numbering *numbering, Buffer *part)
{
    const ProfileThreading *threading = &numbering->view->profile->threading;
    Sheet sheet = {0};
    VEC_EACH (lives, &threading->lives) {
        sheet_index(&sheet, "rank", sheet_row(&sheet));
        add_origin(&sheet, numbering, lives->origin);
        sheet_count(&sheet, "threads", lives->threads);
        double whole_ns = lives->running_ns + lives->ready_ns + lives->blocked_ns;
        if (whole_ns <= 0)
            continue;
        sheet_time(&sheet, "life", whole_ns / fmax((double)lives->threads, 1));
        sheet_share(&sheet, "running_share", lives->running_ns, whole_ns);
        sheet_share(&sheet, "ready_share", lives->ready_ns, whole_ns);
        sheet_share(&sheet, "blocked_share", lives->blocked_ns, whole_ns);
    }
    sheet_finish(&sheet, "lives", part);

    VEC_EACH (live, &threading->live) {
        sheets_add_place(&sheet, numbering, live->instruction);
        add_origin(&sheet, numbering, live->origin);
        sheet_count(&sheet, "threads", live->threads);
        if (live->leaked)
            sheet_count(&sheet, "leaked", live->threads);
        sheet_text(&sheet, "state", live->state);
    }
    sheet_finish(&sheet, "live", part);

    VEC_EACH (dead, &threading->dead) {
        sheets_add_place(&sheet, numbering, dead->instruction);
        add_origin(&sheet, numbering, dead->origin);
        sheet_count(&sheet, "threads", dead->threads);
        sheet_text(&sheet, "exception", dead->exception);
    }
    sheet_finish(&sheet, "dead", part);
}

void sheets_add_threads(const Numbering *numbering, Buffer *part)
{
    const View *view = numbering->view;
    Sheet sheet = {0};
    VEC_EACH (thread, &view->profile->threads) {
        sheet_index(&sheet, "rank", sheet_row(&sheet));
        sheet_figure(&sheet, "id", thread->id, units_number(thread->id, 1));
        sheet_count(&sheet, "threads", thread->threads);
        sheet_index(&sheet, "function", thread->function);
        figures_add_spent(&sheet, view, thread->spent);
    }
    sheet_finish(&sheet, "threads", part);
    add_waits(numbering, part);
    add_channels(numbering, part);
    add_lives(numbering, part);
}

void sheets_add_timeline(const Numbering *numbering, Buffer *part)
{
    static const char *const kinds[] = {
        [MOMENT_START] = "start", [MOMENT_RUN] = "run", [MOMENT_BLOCK] = "block",
        [MOMENT_WAKE] = "wake",   [MOMENT_END] = "end", [MOMENT_COLLECTOR] = "collector",
        [MOMENT_HEAP] = "heap"};
    Sheet sheet = {0};
    double last_ns = 0;
    VEC_EACH (moment, &numbering->view->profile->threading.timeline.moments) {
        sheet_row(&sheet);
        /* Differences take fewer bytes than times. */
        sheet_value(&sheet, "after", round(moment->ns) - last_ns);
        last_ns = round(moment->ns);
        sheet_text(&sheet, "kind", kinds[moment->kind]);
        sheet_value(&sheet, "other", moment->other);
        if (moment->kind == MOMENT_COLLECTOR || moment->kind == MOMENT_HEAP)
            continue;
        sheet_value(&sheet, "thread", moment->thread);
        sheet_index(&sheet, "line", numbering_line_at(numbering, moment->place));
        sheet_index(&sheet, "entry", numbering_function_at(numbering, moment->entry));
    }
    sheet_finish(&sheet, "moments", part);
}
