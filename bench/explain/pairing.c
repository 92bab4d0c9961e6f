#include "bench/explain/pairing.h"

#include "exec/code.h"
#include "exec/position.h"

#include <string.h>

enum { MOST_HELD = 1024 };
/* Pairs that follow each other are taken as written, unless their gaps are this much longer. */
enum { CLEARLY_LONGER = 10 };

static uint32_t site_now(Pairing *pairing)
{
    StampSite site = {0};
    site.depth = position_stack(pairing->tracer->vm, NULL, site.stack, STAMP_DEPTH);
    uint64_t key = 0;
    for (size_t i = 0; i < site.depth; i++)
        key = (key + site.stack[i]) * UINT64_C(0x9E3779B97F4A7C15);
    uint32_t index = map_get(&pairing->site_index, key);
    if (index == MAP_ABSENT) {
        map_put(&pairing->site_index, key, index = (uint32_t)pairing->sites.count);
        VEC_PUSH(&pairing->sites, site);
    }
    pairing->sites.at[index].reads++;
    return index;
}

static StampRole *role_of(const Pairing *pairing, uint32_t site)
{
    return &pairing->sites.at[site].role;
}

static void count_pair(Pairing *pairing, uint32_t first, uint32_t second)
{
    uint32_t index = map_get(&pairing->pair_index, map_pair(first, second));
    if (index == MAP_ABSENT) {
        map_put(&pairing->pair_index, map_pair(first, second),
                index = (uint32_t)pairing->pairs.count);
        VEC_PUSH(&pairing->pairs, (StampPair){first, second, 0});
    }
    pairing->pairs.at[index].count++;
}

/* Laps are then known to be those of a loop that only waits for its time. */
static void make_pair(Pairing *pairing, uint32_t first, uint32_t second)
{
    *role_of(pairing, first) = STAMP_FIRST;
    *role_of(pairing, second) = STAMP_SECOND;
    if (!pairing->has_true_pairs && pairing->pairs.count > 0) {
        tracer_start_over(pairing->tracer);
        VEC_FREE(&pairing->pairs);
        map_free(&pairing->pair_index);
        pairing->pair_index = (Map){0};
    }
    pairing->has_true_pairs = true;
}

static bool is_observation(const Pairing *pairing, uint32_t first, uint32_t second)
{
    StampRole begins = *role_of(pairing, first), ends = *role_of(pairing, second);
    return pairing->has_true_pairs ? begins == STAMP_FIRST && ends == STAMP_SECOND
                                   : begins == STAMP_LAP && ends == STAMP_LAP;
}

/* Keeps the held intervals that have proved to be observations, and drops the rest of `thread`'s.
 */
static void release_held(Pairing *pairing, uint32_t thread)
{
    size_t left = 0;
    VEC_EACH (held, &pairing->held) {
        bool is_kept = is_observation(pairing, held->first, held->second);
        if (is_kept) {
            tracer_keep(pairing->tracer, held->account);
            count_pair(pairing, held->first, held->second);
        }
        if (is_kept || held->account->observation.thread == thread ||
            *role_of(pairing, held->first) != STAMP_UNKNOWN)
            free(held->account);
        else
            pairing->held.at[left++] = *held;
    }
    pairing->held.count = left;
}

/* The sites without a role that a thread has passed, and how long it ran or waited after each. */
typedef struct Trail {
    uint32_t sites[MOST_HELD + 1];
    double ns[MOST_HELD + 1];
    size_t count;
} Trail;

/* Returns the position of `site` in it, or its length. */
static size_t follow(const Pairing *pairing, uint32_t thread, uint32_t site, Trail *trail)
{
    trail->count = 0;
    VEC_EACH (held, &pairing->held) {
        const Observation *interval = &held->account->observation;
        if (interval->thread != thread || *role_of(pairing, held->first) != STAMP_UNKNOWN)
            continue;
        trail->sites[trail->count] = held->first;
        trail->ns[trail->count++] = interval->parts[CAUSE_WORK] + interval->parts[CAUSE_WAIT] +
                                    interval->parts[CAUSE_THREAD];
    }
    size_t at = 0;
    while (at < trail->count && trail->sites[at] != site)
        at++;
    return at;
}

/* Whether the two lie in one call of one function, in this order, and read the clock alike. */
static bool are_siblings(const Pairing *pairing, uint32_t first, uint32_t second)
{
    const StampSite *a = &pairing->sites.at[first], *b = &pairing->sites.at[second];
    size_t differences = 0, at = 0;
    for (size_t i = 0; i < a->depth; i++)
        if (a->stack[i] != b->stack[i]) {
            differences++;
            at = i;
        }
    if (a->depth != b->depth || differences != 1 || a->stack[at] > b->stack[at])
        return false;
    const Code *code = vm_code_at(pairing->tracer->vm, a->stack[at]);
    return code &&
           b->stack[at] - code->first < code_function_at(code, a->stack[at] - code->first)->end_pc;
}

/* Of the two ways to pair neighbours, takes the one that holds the work. */
static void pair_neighbours(Pairing *pairing, const Trail *trail, size_t from, size_t to)
{
    double ns[2] = {0, 0};
    for (size_t i = from; i + 1 < to; i++)
        ns[(i - from) % 2] += trail->ns[i];
    bool skips_first = ns[1] > ns[0] * ((to - from) % 2 ? 1 : CLEARLY_LONGER);
    for (size_t i = from; i < to; i++)
        *role_of(pairing, trail->sites[i]) = STAMP_EXTRA;
    for (size_t i = from + skips_first; i + 1 < to; i += 2)
        make_pair(pairing, trail->sites[i], trail->sites[i + 1]);
}

/* Pairs within each run of siblings, from `from` on. Says whether there was any. */
static bool pair_siblings(Pairing *pairing, const Trail *trail, size_t from)
{
    bool any = false;
    for (size_t to = from + 1; from < trail->count; from = to++) {
        while (to < trail->count && are_siblings(pairing, trail->sites[to - 1], trail->sites[to]))
            to++;
        if (to - from > 1)
            pair_neighbours(pairing, trail, from, to);
        any |= to - from > 1;
    }
    return any;
}

/* Gives a role to every site from `from` on. */
static void pair_all(Pairing *pairing, const Trail *trail, size_t from)
{
    if (!pair_siblings(pairing, trail, from))
        pair_neighbours(pairing, trail, from, trail->count);
    for (size_t i = from; i < trail->count; i++)
        if (*role_of(pairing, trail->sites[i]) == STAMP_UNKNOWN)
            *role_of(pairing, trail->sites[i]) = STAMP_EXTRA;
}

/* The thread has read its last timestamp, or so many that they cannot all be held. */
static void pair_rest(Pairing *pairing, uint32_t thread)
{
    Trail trail;
    uint32_t last = MAP_ABSENT;
    VEC_EACH (held, &pairing->held)
        if (held->account->observation.thread == thread)
            last = held->second;
    if (last == MAP_ABSENT)
        return;
    if (follow(pairing, thread, last, &trail) == trail.count &&
        *role_of(pairing, last) == STAMP_UNKNOWN)
        trail.sites[trail.count++] = last;
    pair_all(pairing, &trail, 0);
    release_held(pairing, thread);
}

/* The thread is at `site`: sees what the intervals that it has held so far tell of their sites. */
static void learn(Pairing *pairing, uint32_t thread, uint32_t site)
{
    Trail trail;
    size_t at = follow(pairing, thread, site, &trail);
    StampRole role = *role_of(pairing, site);
    bool ends_trail = role == STAMP_FIRST || role == STAMP_SECOND;
    if (role == STAMP_SECOND) {
        uint32_t before = VEC_LAST(&pairing->held).first;
        if (*role_of(pairing, before) == STAMP_UNKNOWN) /* This pair has a second way to begin. */
            make_pair(pairing, before, site);
    } else if (role == STAMP_FIRST)
        pair_siblings(pairing, &trail, 0);
    else if (at + 1 == trail.count)
        *role_of(pairing, site) = STAMP_LAP;
    else if (at < trail.count) {
        pair_all(pairing, &trail, at);
        ends_trail = true;
    }
    release_held(pairing, ends_trail ? thread : 0);
    if (pairing->held.count == MOST_HELD)
        pair_rest(pairing, pairing->held.at[0].account->observation.thread);
}

/* Says whether the observation goes on past this timestamp. */
static bool pass_or_end(Pairing *pairing, Watch *watch, uint32_t site, uint64_t ticks)
{
    StampRole role = *role_of(pairing, site);
    if (is_observation(pairing, watch->first_stamp, site)) {
        tracer_end(pairing->tracer, watch, ticks);
        count_pair(pairing, watch->first_stamp, site);
        return false;
    }
    if (pairing->has_true_pairs && role != STAMP_FIRST) {
        watch->last_stamp = site;
        return true;
    }
    /* What seemed to lie within the observation was a second way for it to end. */
    if (role == STAMP_FIRST && *role_of(pairing, watch->last_stamp) == STAMP_UNKNOWN)
        *role_of(pairing, watch->last_stamp) = STAMP_SECOND;
    tracer_abandon(pairing->tracer, watch);
    if (!pairing->has_true_pairs)
        pairing->tracer->withdrawn++; /* The last lap only leads out of its loop. */
    return false;
}

static void notice_timestamp(Pairing *pairing, uint32_t thread, uint64_t ticks)
{
    Tracer *tracer = pairing->tracer;
    uint32_t site = site_now(pairing);
    Watch *watch = tracer_find(tracer, thread);
    if (watch && watch->on_trial) {
        VEC_PUSH(&pairing->held, (HeldInterval){watch->first_stamp, site, NEW(Account)});
        tracer_end_trial(tracer, watch, ticks, VEC_LAST(&pairing->held).account);
        learn(pairing, thread, site);
    } else if (watch && pass_or_end(pairing, watch, site, ticks))
        return;
    else if (*role_of(pairing, site) == STAMP_UNKNOWN)
        learn(pairing, thread, site);

    StampRole role = *role_of(pairing, site);
    bool begins = role == (pairing->has_true_pairs ? STAMP_FIRST : STAMP_LAP);
    watch = begins                  ? tracer_begin(tracer)
            : role == STAMP_UNKNOWN ? tracer_begin_on_trial(tracer)
                                    : NULL;
    if (watch)
        watch->first_stamp = watch->last_stamp = site;
}

/* Threads that each pass the same sites once are a loop too. */
static void notice_end_of_thread(Pairing *pairing, uint32_t thread)
{
    Watch *watch = tracer_find(pairing->tracer, thread);
    if (!watch)
        return;
    tracer_abandon(pairing->tracer, watch);
    if (watch->on_trial && pairing->sites.at[watch->first_stamp].reads > 1)
        pair_rest(pairing, thread);
    else if (!watch->on_trial && !pairing->has_true_pairs)
        pairing->tracer->withdrawn++;
}

static void notice(Listener *listener, const Event *event)
{
    Pairing *pairing = CONTAINER_OF(listener, Pairing, listener);
    if (event->kind == EVENT_THREAD_END)
        notice_end_of_thread(pairing, event->subject);
    else if (pairing->tracer->vm->current)
        notice_timestamp(pairing, event->subject, event->amount);
}

void pairing_attach(Pairing *pairing, Tracer *tracer)
{
    *pairing =
        (Pairing){.tracer = tracer,
                  .listener = {.wanted = EVENT_BIT(EVENT_THREAD_END) | EVENT_BIT(EVENT_TIMESTAMP),
                               .notice = notice}};
    probe_listen(&tracer->vm->probe, &pairing->listener);
}

void pairing_finish(Pairing *pairing)
{
    bool has_loop = pairing->pairs.count > 0;
    while (!has_loop && pairing->held.count > 0)
        pair_rest(pairing, pairing->held.at[0].account->observation.thread);
}

void pairing_detach(Pairing *pairing)
{
    probe_unlisten(&pairing->tracer->vm->probe, &pairing->listener);
    VEC_EACH (held, &pairing->held)
        free(held->account);
    VEC_FREE(&pairing->held);
    VEC_FREE(&pairing->sites);
    VEC_FREE(&pairing->pairs);
    map_free(&pairing->site_index);
    map_free(&pairing->pair_index);
}

CodeAddress pairing_address(const Pairing *pairing, uint32_t site, uint32_t other)
{
    const StampSite *own = &pairing->sites.at[site], *partner = &pairing->sites.at[other];
    size_t at = 0;
    while (at < own->depth && own->stack[at] == partner->stack[at])
        at++;
    return own->stack[at < own->depth ? at : 0];
}

uint64_t pairing_unpaired(const Pairing *pairing)
{
    uint64_t reads = 0;
    VEC_EACH (site, &pairing->sites)
        if (site->role == STAMP_UNKNOWN || site->role == STAMP_EXTRA ||
            (site->role == STAMP_LAP && pairing->has_true_pairs))
            reads += site->reads;
    return reads;
}
