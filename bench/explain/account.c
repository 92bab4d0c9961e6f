#include "bench/explain/account.h"

#include <math.h>
#include <string.h>

/*
 * The kernel marks a fault only once it is inside its handler. The way out of one fault and into
 * the next belongs to them too, if it is no longer than the fault was, nor than this.
 */
enum { LONGEST_FAULT_TRANSIT_NS = 5000 };
/* If the instructions before a builtin's end seem slower than this, the time was the builtin's. */
enum { SLOW_INSTRUCTION_NS = 20 };

void attribution_open(Attribution *attribution, Account *account, uint64_t index,
                      const LogEntry *entry)
{
    if (attribution->open_count == 0)
        attribution->moment = (LogMoment){.now = entry->ticks,
                                          .executed = entry->executed,
                                          .thread = entry->thread,
                                          .thread_entry = entry->thread_entry};
    attribution->open[attribution->open_count++] = account;

    /* The arrays are left as they are: this runs between a million pairs of timestamps. */
    memset(&account->observation, 0, offsetof(Observation, culprits));
    memset(&account->start, 0, offsetof(Account, culprits) - offsetof(Account, start));
    account->observation.index = index;
    account->observation.thread = entry->thread;
    account->start = entry->ticks;
}

void attribution_close(Attribution *attribution, const Account *account)
{
    for (uint32_t i = 0; i < attribution->open_count; i++)
        if (attribution->open[i] == account) {
            attribution->open[i] = attribution->open[--attribution->open_count];
            return;
        }
}

/* When the table is full, a newcomer takes the place of the least. */
static void blame(Account *account, const Culprit *culprit)
{
    Culprit *least = account->culprits;
    for (Culprit *known = least; known < account->culprits + account->culprit_count; known++) {
        if (known->site.at == culprit->site.at && culprit_compare(known, culprit) == 0) {
            culprit_merge(known, culprit, 1);
            return;
        }
        if (known->ns < least->ns)
            least = known;
    }
    if (account->culprit_count < ACCOUNT_CULPRITS)
        least = &account->culprits[account->culprit_count++];
    *least = *culprit;
}

static bool runs_own_thread(const LogMoment *moment, const Account *account)
{
    return moment->thread == 0 || moment->thread == account->observation.thread;
}

static Culprit fault_culprit(const Account *account, const LogEntry *next)
{
    bool grew = account->growth_site.at != 0;
    return (Culprit){
        .cause = CAUSE_FAULT, .kind = grew, .site = grew ? account->growth_site : next->site};
}

static Culprit culprit_now(const LogMoment *moment, const Account *account, const LogEntry *next)
{
    if (moment->preempted || moment->woken)
        return (Culprit){.cause = CAUSE_DESCHEDULED, .kind = moment->migrated};
    if (moment->faulting)
        return fault_culprit(account, next);
    if (moment->collecting)
        return (Culprit){.cause = CAUSE_GC, .kind = moment->gc_cause, .phase = moment->gc_phase};
    if (moment->cascades > 0)
        return (Culprit){.cause = CAUSE_FREE, .site = moment->cascade_site};
    if (moment->idle)
        return (Culprit){
            .cause = CAUSE_WAIT, .site = account->wait_site, .call = account->wait_call};
    if (!runs_own_thread(moment, account))
        return (Culprit){
            .cause = CAUSE_THREAD, .site.at = moment->thread_entry, .amount = moment->thread};
    if (moment->blocked && next->builtin)
        return (Culprit){.cause = CAUSE_WAIT, .site = next->site, .call = next->builtin};
    return (Culprit){.cause = moment->blocked ? CAUSE_WAIT : CAUSE_WORK};
}

static void add_stretch(Account *account, Cause cause, double start_ns, double ns)
{
    if (account->stretches_overflowed)
        return;
    Stretch *end = account->stretches + account->stretch_count;
    if (account->stretch_count > 0 && end[-1].cause == cause)
        end[-1].ns += ns;
    else if (account->stretch_count < ACCOUNT_STRETCHES)
        account->stretches[account->stretch_count++] = (Stretch){start_ns, ns, cause};
    else
        account->stretches_overflowed = true;
}

/* Gives out the time from the last moment up to `ticks`. */
static void give_evenly(Attribution *attribution, uint64_t ticks, const LogEntry *next)
{
    LogMoment *moment = &attribution->moment;
    double ns = (double)clock_elapsed(moment->now, ticks) * attribution->ns_per_tick;
    if (ns == 0)
        return;
    for (uint32_t i = 0; i < attribution->open_count; i++) {
        Account *account = attribution->open[i];
        Culprit culprit = culprit_now(moment, account, next);
        culprit.ns = (float)ns;
        account->observation.parts[culprit.cause] += ns;
        account->observation.estimated |= next->switches_missed;
        add_stretch(account, culprit.cause,
                    (double)clock_elapsed(account->start, moment->now) * attribution->ns_per_tick,
                    ns);
        if (culprit.cause != CAUSE_WORK)
            blame(account, &culprit);
        else
            account->unplaced_ns += ns;
        if (culprit.cause == CAUSE_WORK && moment->loading)
            account->observation.loading_ns += ns;
    }
    moment->idle_preempted_ns += moment->preempted ? ns : 0;
    moment->now = ticks;
}

/* Faults without records get the first of the time in which the thread was on a CPU. */
static void give_out(Attribution *attribution, uint64_t ticks, const LogEntry *next)
{
    LogMoment *moment = &attribution->moment;
    double owed_ns = next->faults.ns - moment->placed_fault_ns;
    if (owed_ns > 0 && !moment->preempted && !moment->blocked && !moment->idle &&
        !moment->faulting) {
        double span =
            fmin(owed_ns / attribution->ns_per_tick, (double)clock_elapsed(moment->now, ticks));
        moment->faulting = true;
        give_evenly(attribution, moment->now + (uint64_t)span, next);
        moment->faulting = false;
        moment->placed_fault_ns += span * attribution->ns_per_tick;
    }
    give_evenly(attribution, ticks, next);
}

/* First takes in what the next entry tells of the time before it. */
static void advance(Attribution *attribution, uint64_t ticks, const LogEntry *next)
{
    LogMoment *moment = &attribution->moment;
    if (next->switches_missed) {
        moment->thread = next->thread;
        moment->thread_entry = next->thread_entry;
    }
    double late_ns = (double)next->ready_ns - moment->idle_preempted_ns;
    if (moment->idle && !moment->woken && !moment->preempted && late_ns > 0) {
        uint64_t woken_at = next->ticks - (uint64_t)(late_ns / attribution->ns_per_tick);
        if (clock_elapsed(woken_at, ticks) > 0) {
            give_out(attribution, woken_at, next);
            moment->woken = true;
        }
    }
    give_out(attribution, ticks, next);
}

static bool continues_burst(const Attribution *attribution, uint64_t ticks)
{
    const LogMoment *moment = &attribution->moment;
    uint64_t transit = clock_elapsed(moment->fault_ended, ticks);
    return transit <= clock_elapsed(moment->fault_began, moment->fault_ended) &&
           (double)transit * attribution->ns_per_tick <= LONGEST_FAULT_TRANSIT_NS;
}

/* `earlier_ns` of their time has already been given out as running time. */
static void count_faults(Attribution *attribution, uint64_t count, double earlier_ns,
                         const LogEntry *next)
{
    for (uint32_t i = 0; i < attribution->open_count; i++) {
        Account *account = attribution->open[i];
        double *parts = account->observation.parts, ns = fmin(earlier_ns, parts[CAUSE_WORK]);
        parts[CAUSE_WORK] -= ns;
        parts[CAUSE_FAULT] += ns;
        Culprit culprit = fault_culprit(account, next);
        culprit.amount = count;
        culprit.ns = (float)ns;
        blame(account, &culprit);
    }
}

void attribution_post_record(Attribution *attribution, const KernelRecord *record,
                             const LogEntry *next)
{
    LogMoment *moment = &attribution->moment;
    /* These records tell something of the time before them. */
    if (record->event == KERNEL_RESUMED)
        moment->migrated = record->cpu != moment->cpu;
    else if (record->event == KERNEL_FAULT_BEGIN)
        moment->faulting = continues_burst(attribution, record->ticks);
    else if (record->event == KERNEL_LOST)
        moment->preempted = moment->blocked = moment->faulting = false;
    advance(attribution, record->ticks, next);

    switch (record->event) {
    case KERNEL_PREEMPTED:
    case KERNEL_BLOCKED:
    case KERNEL_RESUMED:
        moment->preempted = record->event == KERNEL_PREEMPTED;
        moment->blocked = record->event == KERNEL_BLOCKED;
        moment->migrated = false;
        moment->cpu = record->cpu;
        break;
    case KERNEL_FAULT_BEGIN:
        moment->faulting = true;
        moment->fault_began = record->ticks;
        count_faults(attribution, 1, 0, next);
        break;
    case KERNEL_FAULT_END:
        moment->faulting = false;
        moment->fault_ended = record->ticks;
        break;
    case KERNEL_LOST:
        attribution->lost_records += record->count;
        break;
    }
}

/* The entry's line stands for all the running time since the last such sample. */
static void sample_line(Account *account, const LogEntry *entry, const char *call, uint64_t bytes)
{
    blame(account, &(Culprit){.cause = CAUSE_WORK,
                              .site = entry->site,
                              .call = call,
                              .ns = (float)account->unplaced_ns,
                              .amount = bytes});
    account->unplaced_ns = 0;
}

/* `instructions` ran since the entry before. */
static void note_own_event(Account *account, const LogEntry *entry, uint64_t instructions)
{
    account->observation.instructions += instructions;
    if (entry->builtin)
        account->observation.builtin_ns +=
            fmax(account->unplaced_ns - (double)instructions * CACHE_MISS_NS, 0);
    if (entry->event.kind == EVENT_QUANTUM)
        sample_line(account, entry, NULL, 0);
    else if (entry->builtin && account->unplaced_ns > (double)instructions * SLOW_INSTRUCTION_NS)
        sample_line(account, entry, entry->builtin, 0);
    else if (entry->event.kind == EVENT_LOAD_END)
        sample_line(account, entry, "load", 0);
    else if (entry->event.kind == EVENT_COPY) {
        account->observation.bytes += entry->event.amount;
        sample_line(account, entry, NULL, entry->event.amount);
    }
}

static void note_event(Account *account, const LogMoment *moment, const LogEntry *entry)
{
    if (runs_own_thread(moment, account))
        note_own_event(account, entry, clock_elapsed(moment->executed, entry->executed));
    if (entry->event.kind == EVENT_HEAP_GROWTH)
        account->growth_site = entry->site;
    else if (entry->event.kind == EVENT_CASCADE_END && moment->cascades > 0 && !moment->collecting)
        blame(account, &(Culprit){.cause = CAUSE_FREE,
                                  .site = moment->cascade_site,
                                  .amount = entry->event.amount});
}

static void change_moment(LogMoment *moment, const LogEntry *entry)
{
    EventKind kind = entry->event.kind;
    if (kind == EVENT_GC_BEGIN) {
        moment->gc_cause = (uint8_t)entry->event.subject;
        moment->gc_phase = (uint8_t)entry->event.amount;
    }
    if (kind == EVENT_GC_BEGIN || kind == EVENT_GC_END)
        moment->collecting = kind == EVENT_GC_BEGIN;
    else if (kind == EVENT_IDLE_BEGIN || kind == EVENT_IDLE_END)
        moment->idle = kind == EVENT_IDLE_BEGIN;
    else if (kind == EVENT_LOAD_BEGIN || kind == EVENT_LOAD_END)
        moment->loading = kind == EVENT_LOAD_BEGIN;
    else if (kind == EVENT_CASCADE_BEGIN && moment->cascades++ == 0)
        moment->cascade_site = entry->site;
    else if (kind == EVENT_CASCADE_END && moment->cascades > 0)
        moment->cascades--;

    moment->woken = false;
    moment->idle_preempted_ns = moment->placed_fault_ns = 0;
    moment->thread = entry->thread;
    moment->thread_entry = entry->thread_entry;
    if (entry->executed > moment->executed)
        moment->executed = entry->executed;
}

void attribution_post_entry(Attribution *attribution, const LogEntry *entry)
{
    advance(attribution, entry->ticks, entry);
    if (entry->faults.count > 0)
        count_faults(attribution, entry->faults.count,
                     fmax(entry->faults.ns - attribution->moment.placed_fault_ns, 0), entry);
    for (uint32_t i = 0; i < attribution->open_count; i++)
        note_event(attribution->open[i], &attribution->moment, entry);
    change_moment(&attribution->moment, entry);
}

/* Of any cause that is not in `excluded`, a set of bits. */
static Culprit *greatest_culprit(Account *account, unsigned excluded)
{
    Culprit *greatest = NULL;
    for (Culprit *each = account->culprits; each < account->culprits + account->culprit_count;
         each++)
        if (!(excluded >> each->cause & 1) && (!greatest || each->ns > greatest->ns))
            greatest = each;
    return greatest;
}

void account_settle(Account *account)
{
    Observation *observation = &account->observation;
    unsigned named = 0;
    while (observation->culprit_count < KEPT_CULPRITS && account->culprit_count > 0) {
        Culprit *chosen = greatest_culprit(account, named);
        if (!chosen)
            chosen = greatest_culprit(account, 0);
        named |= 1U << chosen->cause;
        observation->culprits[observation->culprit_count++] = *chosen;
        *chosen = account->culprits[--account->culprit_count];
    }
}
