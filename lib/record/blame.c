#include "record/blame.h"

#include <stdbool.h>

enum { USUAL_LINKS = 1 << 17, LINKS_PER_THREAD = 8 };

static uint32_t link_of(const Blame *blame, uint32_t thread)
{
    Trail trail = blame->trails.at[thread];
    return trail > blame->base ? (uint32_t)(trail - blame->base) : 0;
}

/* Rounds up to the grid. Each cell is charged whole, by what held at its first instant. */
static uint64_t on_grid(const Blame *blame, uint64_t time)
{
    uint64_t cell = blame->grain + 1;
    return blame->settled + (time - blame->settled + blame->grain) / cell * cell;
}

static bool is_on_grid(const Blame *blame, const BlameLink *link)
{
    return on_grid(blame, link->from) < link->to;
}

/* By 1 + a link's index: whether some thread's trail leads through it. */
static bool *find_needed(const Blame *blame)
{
    bool *needed = NEW_ARRAY(bool, blame->links.count + 1);
    for (uint32_t thread = 0; thread < blame->trails.count; thread++)
        needed[link_of(blame, thread)] = true;
    for (size_t i = blame->links.count; i > 0; i--)
        if (needed[i])
            needed[blame->links.at[i - 1].earlier] = needed[blame->links.at[i - 1].waker] = true;
    return needed;
}

static size_t count_kept(const Blame *blame, const bool *needed)
{
    size_t count = 0;
    for (size_t i = 0; i < blame->links.count; i++)
        count += needed[i + 1] && is_on_grid(blame, &blame->links.at[i]);
    return count;
}

/* Drops the links that are not needed. If that is too few, a coarser grid lets more go. */
static void thin(Blame *blame)
{
    bool *needed = find_needed(blame);
    while (count_kept(blame, needed) > blame->links.count / 2 &&
           blame->grain < blame->idle - blame->settled)
        blame->grain = 2 * blame->grain + 1;
    uint32_t *moved = NEW_ARRAY(uint32_t, blame->links.count + 1);
    uint32_t kept = 0;
    for (size_t i = 0; i < blame->links.count; i++) {
        BlameLink link = blame->links.at[i];
        link.earlier = moved[link.earlier];
        link.waker = moved[link.waker];
        bool is_kept = needed[i + 1] && is_on_grid(blame, &link);
        if (is_kept)
            blame->links.at[kept++] = link;
        moved[i + 1] = is_kept ? kept : link.earlier;
    }
    for (uint32_t thread = 0; thread < blame->trails.count; thread++)
        blame->trails.at[thread] = blame->base + moved[link_of(blame, thread)];
    blame->links.count = blame->thinned_count = kept;
    free(needed);
    free(moved);
}

static void add_link(Blame *blame, uint32_t thread, BlameLink link)
{
    link.from = link.from > blame->settled ? link.from : blame->settled;
    link.to = blame->idle;
    link.earlier = link_of(blame, thread);
    /* A waker that itself waited for a thread all along is passed over, or chains would grow. */
    while (link.waker && blame->links.at[link.waker - 1].cause == BLAME_NO_CAUSE &&
           blame->links.at[link.waker - 1].from <= link.from)
        link.waker = blame->links.at[link.waker - 1].waker;
    while (link.earlier && blame->links.at[link.earlier - 1].from >= link.from)
        link.earlier = blame->links.at[link.earlier - 1].earlier;
    if (is_on_grid(blame, &link)) {
        VEC_PUSH(&blame->links, link);
        blame->trails.at[thread] = blame->base + blame->links.count;
    }
    size_t most = (blame->most_links ? blame->most_links : USUAL_LINKS) +
                  LINKS_PER_THREAD * blame->trails.count;
    if (blame->links.count > most && blame->links.count > 2 * blame->thinned_count)
        thin(blame);
}

void blame_host_wait(Blame *blame, uint32_t thread, uint64_t from, uint32_t cause,
                     uint64_t execution)
{
    add_link(blame, thread, (BlameLink){.from = from, .cause = cause, .execution = execution});
}

void blame_thread_wait(Blame *blame, uint32_t thread, uint64_t from, uint32_t waker)
{
    add_link(blame, thread,
             (BlameLink){.from = from, .waker = link_of(blame, waker), .cause = BLAME_NO_CAUSE});
}

void blame_settle(Blame *blame, uint32_t thread)
{
    /* Each is a stretch of time, and in `earlier` the trail that answers for it. */
    VEC(BlameLink) open = {0};
    BlameLink stretch = {blame->settled, blame->idle, .earlier = link_of(blame, thread)};
    uint64_t unexplained = blame->idle - blame->settled;
    for (;;) {
        if (!stretch.earlier || stretch.from >= stretch.to) {
            if (open.count == 0)
                break;
            stretch = VEC_POP(&open);
            continue;
        }
        const BlameLink *link = &blame->links.at[stretch.earlier - 1];
        uint64_t from = on_grid(blame, link->from);
        from = from > stretch.from ? from : stretch.from;
        uint64_t to = LEAST(on_grid(blame, link->to), stretch.to);
        if (from < to && link->cause == BLAME_NO_CAUSE) {
            VEC_PUSH(&open, (BlameLink){from, to, .earlier = link->waker});
        } else if (from < to) {
            blame->charge(blame, link, to - from);
            unexplained -= to - from;
        }
        stretch.to = LEAST(from, stretch.to);
        stretch.earlier = link->earlier;
    }
    VEC_FREE(&open);
    if (unexplained > 0)
        blame->charge(blame, NULL, unexplained);
    blame->settled = blame->idle;
    blame->base += blame->links.count;
    blame->links.count = blame->thinned_count = blame->grain = 0;
}

void blame_free(Blame *blame)
{
    VEC_FREE(&blame->trails);
    VEC_FREE(&blame->links);
    *blame = (Blame){0};
}
