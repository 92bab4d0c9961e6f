#include "bench/explain/tracer.h"

#include "exec/code.h"
#include "exec/position.h"
#include "exec/run.h"
#include "module/symbols.h"

#include <math.h>
#include <string.h>

/* Logging an event takes some 50 ns, so one credit a microsecond holds that to 5% of the time. */
enum { NS_PER_CREDIT = 1000, FULL_CREDIT = 4096 };
/* The kernel's counts are read after each silence of this length. */
enum { LONG_GAP_NS = 20000 };
/* A gap this much shorter has no room for a fault or a switch. */
enum { BRIEF_GAPS_PER_LONG = 16 };

#define RARE_EVENTS                                                                                \
    (EVENT_BIT(EVENT_GC_BEGIN) | EVENT_BIT(EVENT_GC_END) | EVENT_BIT(EVENT_CASCADE_BEGIN) |        \
     EVENT_BIT(EVENT_CASCADE_END) | EVENT_BIT(EVENT_HEAP_GROWTH) | EVENT_BIT(EVENT_COPY) |         \
     EVENT_BIT(EVENT_QUANTUM) | EVENT_BIT(EVENT_IDLE_BEGIN) | EVENT_BIT(EVENT_IDLE_END) |          \
     EVENT_BIT(EVENT_LOAD_BEGIN) | EVENT_BIT(EVENT_LOAD_END) | EVENT_BIT(EVENT_NEW_CODE))
#define FREQUENT_EVENTS (EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_BUILTIN_END))

/* Neither the start nor the end of an observation is an event that the attribution acts on. */
static const Event boundary = {.kind = EVENT_TIMESTAMP};

static void post_log(Tracer *tracer)
{
    EventLog *log = &tracer->log;
    for (const LogEntry *entry = log->entries; entry < log->entries + log->count; entry++) {
        KernelRecord record;
        while (kernel_log_take(&tracer->kernel, entry->ticks, &record))
            attribution_post_record(&tracer->attribution, &record, entry);
        attribution_post_entry(&tracer->attribution, entry);
    }
    log->count = 0;
}

static const char *builtin_of(const Thread *thread)
{
    return thread->in_builtin ? thread->call.function->name : NULL;
}

/* Sites are told apart by line, and not by instruction. */
static void index_lines(Tracer *tracer, const Code *code)
{
    const Module *module = code->module;
    Map starts = {0}; /* by line: the pc at which it was first seen */
    while (tracer->line_starts.count < code->first)
        VEC_PUSH(&tracer->line_starts, 0);
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        uint32_t line = symbols_line_at(module, pc), start = map_get(&starts, line);
        if (line == 0 || start == MAP_ABSENT ||
            symbols_file_at(module, start) != symbols_file_at(module, pc) ||
            code_function_at(code, start) != code_function_at(code, pc))
            map_put(&starts, line, start = pc);
        VEC_PUSH(&tracer->line_starts, code->first + start);
    }
    map_free(&starts);
}

static EventSite site_of(const Tracer *tracer, const CodeAddress *stack, size_t depth)
{
    const CodeAddress *starts = tracer->line_starts.at;
    return (EventSite){depth > 0 ? starts[stack[0]] : 0, depth > 1 ? starts[stack[1]] : 0};
}

static bool needs_site(EventKind kind)
{
    return kind != EVENT_TIMESTAMP && kind != EVENT_SWITCH && kind != EVENT_GC_END &&
           kind != EVENT_CASCADE_END;
}

static void describe(const Tracer *tracer, const Event *event, LogEntry *entry)
{
    const Thread *thread = tracer->vm->current;
    *entry = (LogEntry){.event = *event,
                        .executed = run_executed(tracer->vm),
                        .switches_missed = tracer->missed_frequent};
    if (!thread)
        return;
    entry->thread = thread->id;
    entry->thread_entry = thread->entry;
    if (event->kind == EVENT_BUILTIN_END)
        entry->builtin = thread->call.function->name;
    if (needs_site(event->kind)) {
        CodeAddress stack[2];
        entry->site =
            site_of(tracer, stack, position_stack(tracer->vm, NULL, stack, COUNT_OF(stack)));
    }
}

static void sense_kernel(Tracer *tracer, LogEntry *entry)
{
    entry->faults = kernel_log_sense(
        &tracer->kernel, (UsageSpan){tracer->counted_at, tracer->last_ticks, entry->ticks,
                                     clock_elapsed(tracer->counted_executed, entry->executed)});
    tracer->counted_at = entry->ticks;
    tracer->counted_executed = entry->executed;
}

static LogEntry *append(Tracer *tracer, const Event *event, uint64_t ticks)
{
    LogEntry *entry = event_log_append(&tracer->log);
    describe(tracer, event, entry);
    entry->ticks = ticks;
    tracer->missed_frequent = !tracer->hears_frequent;
    return entry;
}

static void log_event(Tracer *tracer, const Event *event)
{
    uint64_t ready_ns = event->kind == EVENT_IDLE_END ? kernel_log_ready_ns(&tracer->kernel) : 0;
    LogEntry *entry = append(tracer, event, clock_ticks(&tracer->vm->clock));
    entry->ready_ns = ready_ns > tracer->ready_ns ? ready_ns - tracer->ready_ns : 0;
    bool is_urgent = event_log_is_full(&tracer->log);
    if (clock_elapsed(tracer->last_ticks, entry->ticks) > tracer->long_gap) {
        sense_kernel(tracer, entry);
        is_urgent |= tracer->kernel.refusal ? kernel_log_has_queued(&tracer->kernel)
                                            : kernel_log_is_filling(&tracer->kernel);
    }
    tracer->last_ticks = entry->ticks;
    if (is_urgent)
        post_log(tracer);
}

static void earn_credit(Tracer *tracer, uint64_t ticks)
{
    uint64_t earned = clock_elapsed(tracer->credited_at, ticks) / tracer->ticks_per_credit;
    tracer->credited_at += earned * tracer->ticks_per_credit;
    tracer->credit += (int64_t)earned;
    if (tracer->credit > FULL_CREDIT)
        tracer->credit = FULL_CREDIT;
}

static void hear_frequent(Tracer *tracer, bool wanted)
{
    if (wanted && !tracer->hears_frequent)
        probe_listen(&tracer->vm->probe, &tracer->frequent);
    else if (!wanted && tracer->hears_frequent)
        probe_unlisten(&tracer->vm->probe, &tracer->frequent);
    tracer->hears_frequent = wanted;
}

/*
 * A builtin's end is logged only to name it, if it may have been slow. The builtin whose timestamp
 * began the observation is spared the reading of the clock.
 */
static bool may_have_been_slow(Tracer *tracer)
{
    if (!tracer->kernel.refusal && kernel_log_has_news(&tracer->kernel))
        return true;
    if (tracer->log.count == 0 && run_executed(tracer->vm) == tracer->began_executed)
        return false;
    return clock_elapsed(tracer->last_ticks, clock_ticks(&tracer->vm->clock)) > tracer->long_gap;
}

static void notice_frequent(Listener *listener, const Event *event)
{
    Tracer *tracer = CONTAINER_OF(listener, Tracer, frequent);
    if (tracer->attribution.open_count == 0)
        return;
    if (event->kind == EVENT_SWITCH || may_have_been_slow(tracer))
        log_event(tracer, event);
    if (--tracer->credit > 0)
        return;
    earn_credit(tracer, clock_ticks(&tracer->vm->clock));
    if (tracer->credit <= 0) {
        hear_frequent(tracer, false);
        tracer->missed_frequent = true;
    }
}

/* While the machine is idle, every observed thread is waiting for something. */
static void note_waits(Tracer *tracer)
{
    tracer->ready_ns = kernel_log_ready_ns(&tracer->kernel);
    post_log(tracer);
    for (Watch *watch = tracer->watches; watch < tracer->watches + tracer->watch_count; watch++) {
        if (!watch->thread)
            continue;
        CodeAddress stack[2];
        size_t depth = position_thread_stack(tracer->vm, watch->thread, stack, COUNT_OF(stack));
        const char *builtin = builtin_of(watch->thread);
        watch->account->wait_site = site_of(tracer, stack, depth);
        watch->account->wait_call = builtin ? builtin : thread_describe_state(watch->thread);
    }
}

static void notice_rare(Listener *listener, const Event *event)
{
    Tracer *tracer = CONTAINER_OF(listener, Tracer, rare);
    if (event->kind == EVENT_NEW_CODE)
        index_lines(tracer, tracer->vm->codes_by_id.at[event->subject]);
    if (tracer->attribution.open_count == 0)
        return;
    log_event(tracer, event);
    if (event->kind == EVENT_IDLE_BEGIN)
        note_waits(tracer);
    if (event->kind == EVENT_QUANTUM && !tracer->hears_frequent) {
        earn_credit(tracer, tracer->last_ticks);
        hear_frequent(tracer, tracer->credit == FULL_CREDIT);
        tracer->missed_frequent = !tracer->hears_frequent;
    }
}

Tracer *tracer_open(Vm *vm, bool try_perf)
{
    /* Written whole now, so that its own pages do not fault during an observation. */
    Tracer *tracer = xmalloc(sizeof *tracer);
    explicit_bzero(tracer, sizeof *tracer);
    Clock *clock = &vm->clock;
    tracer->vm = vm;
    vm->unloading.is_forbidden = true;
    store_init(&tracer->store, STORE_LIMITS, clock_resolution_ns(clock));
    tracer->attribution.ns_per_tick = clock_ns_per_tick(clock);
    tracer->ticks_per_credit = clock_from_ns(clock, NS_PER_CREDIT) + 1;
    tracer->long_gap = clock_from_ns(clock, LONG_GAP_NS);
    tracer->rare = (Listener){.wanted = RARE_EVENTS, .notice = notice_rare};
    tracer->frequent = (Listener){.wanted = FREQUENT_EVENTS, .notice = notice_frequent};
    probe_listen(&vm->probe, &tracer->rare);
    kernel_log_open(&tracer->kernel, clock, try_perf);
    tracer->origin = clock_ticks(clock);
    return tracer;
}

void tracer_only_time(Tracer *tracer, ObservationListener *timer)
{
    tracer->timer = timer;
    probe_unlisten(&tracer->vm->probe, &tracer->rare);
    tracer->rare.wanted =
        EVENT_BIT(EVENT_IDLE_BEGIN) | EVENT_BIT(EVENT_IDLE_END) | EVENT_BIT(EVENT_NEW_CODE);
    probe_listen(&tracer->vm->probe, &tracer->rare);
}

void tracer_close(Tracer *tracer)
{
    hear_frequent(tracer, false);
    probe_unlisten(&tracer->vm->probe, &tracer->rare);
    kernel_log_close(&tracer->kernel);
    store_free(&tracer->store);
    VEC_FREE(&tracer->line_starts);
    for (uint32_t i = 0; i < tracer->watch_count; i++)
        free(tracer->watches[i].account);
    free(tracer);
}

Watch *tracer_find(Tracer *tracer, uint32_t thread)
{
    for (Watch *watch = tracer->watches; watch < tracer->watches + tracer->watch_count; watch++)
        if (watch->thread && watch->account->observation.thread == thread)
            return watch;
    return NULL;
}

static Watch *free_watch(Tracer *tracer)
{
    Watch *watch = tracer->watches;
    while (watch < tracer->watches + tracer->watch_count && watch->thread)
        watch++;
    if (watch == tracer->watches + OPEN_ACCOUNTS)
        return NULL;
    if (!watch->account) {
        watch->account = xmalloc(sizeof(Account));
        explicit_bzero(watch->account, sizeof(Account));
        tracer->watch_count++;
    }
    return watch;
}

static void tell_absences(Tracer *tracer)
{
    KernelRecord last = {.event = KERNEL_RESUMED}, record;
    for (; kernel_log_take(&tracer->kernel, clock_ticks(&tracer->vm->clock), &record);
         last = record)
        if (last.event == KERNEL_PREEMPTED && record.event == KERNEL_RESUMED)
            tracer->timer->notice_absence(tracer->timer, last.ticks, record.ticks);
}

static bool reads_counts(const Tracer *tracer)
{
    return tracer->kernel.refusal || !tracer->timer;
}

static bool is_brief(const Tracer *tracer, uint64_t from, uint64_t to)
{
    return clock_elapsed(from, to) < tracer->long_gap / BRIEF_GAPS_PER_LONG;
}

/*
 * getrusage takes longer than a timestamp. Inside the builtin that begins an observation it would
 * draw in more ticks, and so more idle collections, than the program has by itself. So it is called
 * as one ends, and as the next begins only if anything can have happened since.
 */
static LogEntry begin_afresh(Tracer *tracer)
{
    LogEntry entry;
    hear_frequent(tracer, !tracer->timer);
    tracer->missed_frequent = false;
    tracer->log.count = 0;
    describe(tracer, &boundary, &entry);
    if (reads_counts(tracer) &&
        !is_brief(tracer, tracer->counted_at, clock_ticks(&tracer->vm->clock)))
        kernel_log_skip_counts(&tracer->kernel);
    if (!reads_counts(tracer) && kernel_log_has_news(&tracer->kernel))
        tell_absences(tracer);
    kernel_log_skip(&tracer->kernel);
    /* The clock is read last, so that the observation holds none of this. */
    entry.ticks = clock_ticks(&tracer->vm->clock);
    tracer->credit = FULL_CREDIT;
    tracer->credited_at = tracer->last_ticks = tracer->counted_at = entry.ticks;
    tracer->began_executed = tracer->counted_executed = entry.executed;
    return entry;
}

static LogEntry begin_beside_others(Tracer *tracer)
{
    LogEntry entry;
    log_event(tracer, &boundary);
    post_log(tracer);
    describe(tracer, &boundary, &entry);
    entry.ticks = tracer->last_ticks;
    return entry;
}

static Watch *begin(Tracer *tracer, uint64_t index, bool on_trial)
{
    Watch *watch = free_watch(tracer);
    if (!watch)
        return NULL;
    LogEntry entry =
        tracer->attribution.open_count == 0 ? begin_afresh(tracer) : begin_beside_others(tracer);
    attribution_open(&tracer->attribution, watch->account, index, &entry);
    watch->thread = tracer->vm->current;
    watch->on_trial = on_trial;
    return watch;
}

Watch *tracer_begin(Tracer *tracer)
{
    Watch *watch = begin(tracer, tracer->begun++, false);
    tracer->skipped += !watch;
    return watch;
}

Watch *tracer_begin_on_trial(Tracer *tracer)
{
    return begin(tracer, 0, true);
}

/*
 * A brief observation has no room for a system call with a fault. Without the kernel's records the
 * counts are read after every one, since reading them only now and then would itself make outliers.
 */
static bool needs_counts(const Tracer *tracer, uint64_t ticks)
{
    return tracer->kernel.refusal ||
           (reads_counts(tracer) && !is_brief(tracer, tracer->counted_at, ticks));
}

static void take_time(const Tracer *tracer, Account *account, uint64_t ticks)
{
    double ns_per_tick = tracer->attribution.ns_per_tick;
    account->observation.ns = round((double)clock_elapsed(account->start, ticks) * ns_per_tick);
    account->observation.start_ns =
        (double)clock_elapsed(tracer->origin, account->start) * ns_per_tick;
}

static void settle(Tracer *tracer, Account *account, uint64_t ticks)
{
    LogEntry *entry = append(tracer, &boundary, ticks);
    if (needs_counts(tracer, ticks))
        sense_kernel(tracer, entry);
    tracer->last_ticks = ticks;
    post_log(tracer);
    account_settle(account);
}

void tracer_end(Tracer *tracer, Watch *watch, uint64_t ticks)
{
    Account *account = watch->account;
    take_time(tracer, account, ticks);
    Ticket ticket =
        store_count(&tracer->store, account->observation.index, account->observation.ns);
    if (ticket.wanted) {
        settle(tracer, account, ticks);
        store_keep(&tracer->store, &ticket, account);
    }
    if (tracer->timer)
        tracer->timer->notice(tracer->timer, &account->observation);
    tracer_abandon(tracer, watch);
    if (tracer->attribution.open_count > 0)
        return;
    if (needs_counts(tracer, ticks)) {
        kernel_log_skip_counts(&tracer->kernel);
        ticks = clock_ticks(&tracer->vm->clock);
    }
    tracer->counted_at = ticks;
}

void tracer_abandon(Tracer *tracer, Watch *watch)
{
    attribution_close(&tracer->attribution, watch->account);
    watch->thread = NULL;
}

void tracer_end_trial(Tracer *tracer, Watch *watch, uint64_t ticks, Account *settled)
{
    take_time(tracer, watch->account, ticks);
    settle(tracer, watch->account, ticks);
    *settled = *watch->account;
    tracer_abandon(tracer, watch);
}

void tracer_keep(Tracer *tracer, Account *settled)
{
    settled->observation.index = tracer->begun++;
    Ticket ticket =
        store_count(&tracer->store, settled->observation.index, settled->observation.ns);
    store_keep(&tracer->store, &ticket, settled);
    if (tracer->timer)
        tracer->timer->notice(tracer->timer, &settled->observation);
}

void tracer_start_over(Tracer *tracer)
{
    for (Watch *watch = tracer->watches; watch < tracer->watches + tracer->watch_count; watch++)
        if (watch->thread && !watch->on_trial)
            tracer_abandon(tracer, watch);
    store_free(&tracer->store);
    store_init(&tracer->store, STORE_LIMITS, clock_resolution_ns(&tracer->vm->clock));
    tracer->begun = tracer->skipped = tracer->withdrawn = 0;
}

void tracer_pause(Tracer *tracer)
{
    if (tracer->attribution.open_count > 0) {
        log_event(tracer, &boundary);
        post_log(tracer);
    }
    tracer->last_ticks = clock_ticks(&tracer->vm->clock);
}

void tracer_resume(Tracer *tracer)
{
    Attribution *attribution = &tracer->attribution;
    kernel_log_skip_counts(&tracer->kernel);
    kernel_log_skip(&tracer->kernel);
    uint64_t paused = clock_elapsed(tracer->last_ticks, clock_ticks(&tracer->vm->clock));
    tracer->last_ticks += paused;
    tracer->counted_at += paused;
    tracer->origin += paused;
    attribution->moment.now += paused;
    for (uint32_t i = 0; i < attribution->open_count; i++)
        attribution->open[i]->start += paused;
}
