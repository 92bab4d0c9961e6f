#include "bench/explain/recorder.h"

#include "exec/code.h"
#include "exec/position.h"
#include "exec/run.h"
#include "module/symbols.h"

#include <math.h>
#include <string.h>

/* Logging an event takes some 50 ns, so one credit a microsecond holds that to 5% of the time. */
enum { NS_PER_CREDIT = 1000, FULL_CREDIT = 4096 };
/* Without the kernel's records, its counts are read after each silence of this length. */
enum { LONG_GAP_NS = 20000 };
/* A gap this much shorter has no room for a fault or a switch. */
enum { BRIEF_GAPS_PER_LONG = 16 };
enum { RECENT_LINES = 1024 };

#define RARE_EVENTS                                                                                \
    (EVENT_BIT(EVENT_GC_BEGIN) | EVENT_BIT(EVENT_GC_END) | EVENT_BIT(EVENT_CASCADE_BEGIN) |        \
     EVENT_BIT(EVENT_CASCADE_END) | EVENT_BIT(EVENT_HEAP_GROWTH) | EVENT_BIT(EVENT_COPY) |         \
     EVENT_BIT(EVENT_QUANTUM) | EVENT_BIT(EVENT_IDLE_BEGIN) | EVENT_BIT(EVENT_IDLE_END) |          \
     EVENT_BIT(EVENT_LOAD_BEGIN) | EVENT_BIT(EVENT_LOAD_END) | EVENT_BIT(EVENT_NEW_CODE))
#define FREQUENT_EVENTS (EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_BUILTIN_END))

/* Neither the start nor the end of an observation is an event that the ledger acts on. */
static const Event boundary = {.kind = EVENT_TIMESTAMP};

static void post_log(Recorder *recorder)
{
    EventLog *log = &recorder->log;
    for (const LogEntry *entry = log->entries; entry < log->entries + log->count; entry++) {
        KernelRecord record;
        while (kernel_log_take(&recorder->kernel, entry->ticks, &record))
            ledger_post_record(&recorder->ledger, &record, entry);
        ledger_post_entry(&recorder->ledger, entry);
    }
    log->count = 0;
}

static const char *builtin_of(const Thread *thread)
{
    return thread->in_builtin ? thread->call.function->name : NULL;
}

/* Sites are told apart by line, and not by instruction. */
static void index_lines(Recorder *recorder, const Code *code)
{
    const Module *module = code->module;
    uint32_t recent[RECENT_LINES] = {0}; /* the pc at which each was first seen */
    while (recorder->line_starts.count < code->first)
        VEC_PUSH(&recorder->line_starts, 0);
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        uint32_t line = symbols_line_at(module, pc), *start = &recent[line % RECENT_LINES];
        if (line == 0 || symbols_line_at(module, *start) != line ||
            symbols_file_at(module, *start) != symbols_file_at(module, pc) ||
            code_function_at(code, *start) != code_function_at(code, pc))
            *start = pc;
        VEC_PUSH(&recorder->line_starts, code->first + *start);
    }
}

static Site site_of(const Recorder *recorder, const CodeAddress *stack, size_t depth)
{
    const CodeAddress *starts = recorder->line_starts.at;
    return (Site){depth > 0 ? starts[stack[0]] : 0, depth > 1 ? starts[stack[1]] : 0};
}

static bool needs_site(EventKind kind)
{
    return kind != EVENT_TIMESTAMP && kind != EVENT_SWITCH && kind != EVENT_GC_END &&
           kind != EVENT_CASCADE_END;
}

static void describe(const Recorder *recorder, const Event *event, LogEntry *entry)
{
    const Thread *thread = recorder->vm->current;
    *entry = (LogEntry){.event = *event,
                        .executed = run_executed(recorder->vm),
                        .switches_missed = recorder->missed_frequent};
    if (!thread)
        return;
    entry->thread = thread->id;
    entry->thread_entry = thread->entry;
    if (event->kind == EVENT_BUILTIN_END)
        entry->builtin = thread->call.function->name;
    if (needs_site(event->kind)) {
        CodeAddress stack[2];
        entry->site =
            site_of(recorder, stack, position_stack(recorder->vm, NULL, stack, COUNT_OF(stack)));
    }
}

/* Says whether the kernel's counts have made records, which must then be posted. */
static bool sense_kernel(Recorder *recorder, const LogEntry *entry)
{
    return kernel_log_sense(&recorder->kernel, recorder->last_ticks, entry->ticks,
                            clock_elapsed(recorder->last_executed, entry->executed));
}

static LogEntry *append(Recorder *recorder, const Event *event, uint64_t ticks)
{
    LogEntry *entry = event_log_append(&recorder->log);
    describe(recorder, event, entry);
    entry->ticks = ticks;
    recorder->missed_frequent = !recorder->hears_frequent;
    return entry;
}

static void log_event(Recorder *recorder, const Event *event)
{
    uint64_t ready_ns = event->kind == EVENT_IDLE_END ? kernel_log_ready_ns(&recorder->kernel) : 0;
    LogEntry *entry = append(recorder, event, clock_ticks(&recorder->vm->clock));
    entry->ready_ns = ready_ns > recorder->ready_ns ? ready_ns - recorder->ready_ns : 0;
    bool is_urgent = event_log_is_full(&recorder->log);
    if (clock_elapsed(recorder->last_ticks, entry->ticks) > recorder->long_gap)
        is_urgent |= recorder->kernel.refusal ? sense_kernel(recorder, entry)
                                              : kernel_log_is_filling(&recorder->kernel);
    recorder->last_ticks = entry->ticks;
    recorder->last_executed = entry->executed;
    if (is_urgent)
        post_log(recorder);
}

static void earn_credit(Recorder *recorder, uint64_t ticks)
{
    uint64_t earned = clock_elapsed(recorder->credited_at, ticks) / recorder->ticks_per_credit;
    recorder->credited_at += earned * recorder->ticks_per_credit;
    recorder->credit += (int64_t)earned;
    if (recorder->credit > FULL_CREDIT)
        recorder->credit = FULL_CREDIT;
}

static void hear_frequent(Recorder *recorder, bool wanted)
{
    if (wanted && !recorder->hears_frequent)
        probe_listen(&recorder->vm->probe, &recorder->frequent);
    else if (!wanted && recorder->hears_frequent)
        probe_unlisten(&recorder->vm->probe, &recorder->frequent);
    recorder->hears_frequent = wanted;
}

/*
 * A builtin's end is logged only to name it, if it may have been slow. The builtin whose timestamp
 * began the observation is spared the reading of the clock.
 */
static bool may_have_been_slow(Recorder *recorder)
{
    if (!recorder->kernel.refusal && kernel_log_has_news(&recorder->kernel))
        return true;
    if (recorder->log.count == 0 && run_executed(recorder->vm) == recorder->began_executed)
        return false;
    return clock_elapsed(recorder->last_ticks, clock_ticks(&recorder->vm->clock)) >
           recorder->long_gap;
}

static void notice_frequent(Listener *listener, const Event *event)
{
    Recorder *recorder = CONTAINER_OF(listener, Recorder, frequent);
    if (recorder->ledger.open_count == 0)
        return;
    if (event->kind == EVENT_SWITCH || may_have_been_slow(recorder))
        log_event(recorder, event);
    if (--recorder->credit > 0)
        return;
    earn_credit(recorder, clock_ticks(&recorder->vm->clock));
    if (recorder->credit <= 0) {
        hear_frequent(recorder, false);
        recorder->missed_frequent = true;
    }
}

/* While the machine is idle, every observed thread is waiting for something. */
static void note_waits(Recorder *recorder)
{
    recorder->ready_ns = kernel_log_ready_ns(&recorder->kernel);
    post_log(recorder);
    for (Watch *watch = recorder->watches; watch < recorder->watches + recorder->watch_count;
         watch++) {
        if (!watch->thread)
            continue;
        CodeAddress stack[2];
        size_t depth = position_thread_stack(recorder->vm, watch->thread, stack, COUNT_OF(stack));
        const char *builtin = builtin_of(watch->thread);
        watch->account->wait_site = site_of(recorder, stack, depth);
        watch->account->wait_call = builtin ? builtin : thread_describe_state(watch->thread);
    }
}

static void notice_rare(Listener *listener, const Event *event)
{
    Recorder *recorder = CONTAINER_OF(listener, Recorder, rare);
    if (event->kind == EVENT_NEW_CODE)
        index_lines(recorder, recorder->vm->codes.at[event->subject]);
    if (recorder->ledger.open_count == 0)
        return;
    log_event(recorder, event);
    if (event->kind == EVENT_IDLE_BEGIN)
        note_waits(recorder);
    if (event->kind == EVENT_QUANTUM && !recorder->hears_frequent) {
        earn_credit(recorder, recorder->last_ticks);
        hear_frequent(recorder, recorder->credit == FULL_CREDIT);
        recorder->missed_frequent = !recorder->hears_frequent;
    }
}

Recorder *recorder_open(Vm *vm, bool try_perf)
{
    /* Written whole now, so that its own pages do not fault during an observation. */
    Recorder *recorder = xmalloc(sizeof *recorder);
    explicit_bzero(recorder, sizeof *recorder);
    Clock *clock = &vm->clock;
    recorder->vm = vm;
    recording_init(&recorder->recording, RECORDING_LIMITS, clock_resolution_ns(clock));
    recorder->ledger.ns_per_tick = clock_ns_per_tick(clock);
    recorder->ticks_per_credit = clock_from_ns(clock, NS_PER_CREDIT) + 1;
    recorder->long_gap = clock_from_ns(clock, LONG_GAP_NS);
    recorder->rare = (Listener){.wanted = RARE_EVENTS, .notice = notice_rare};
    recorder->frequent = (Listener){.wanted = FREQUENT_EVENTS, .notice = notice_frequent};
    probe_listen(&vm->probe, &recorder->rare);
    kernel_log_open(&recorder->kernel, clock, try_perf);
    recorder->origin = clock_ticks(clock);
    return recorder;
}

void recorder_close(Recorder *recorder)
{
    hear_frequent(recorder, false);
    probe_unlisten(&recorder->vm->probe, &recorder->rare);
    kernel_log_close(&recorder->kernel);
    recording_free(&recorder->recording);
    VEC_FREE(&recorder->line_starts);
    for (uint32_t i = 0; i < recorder->watch_count; i++)
        free(recorder->watches[i].account);
    free(recorder);
}

Watch *recorder_find(Recorder *recorder, uint32_t thread)
{
    for (Watch *watch = recorder->watches; watch < recorder->watches + recorder->watch_count;
         watch++)
        if (watch->thread && watch->account->observation.thread == thread)
            return watch;
    return NULL;
}

static Watch *free_watch(Recorder *recorder)
{
    Watch *watch = recorder->watches;
    while (watch < recorder->watches + recorder->watch_count && watch->thread)
        watch++;
    if (watch == recorder->watches + OPEN_ACCOUNTS)
        return NULL;
    if (!watch->account) {
        watch->account = xmalloc(sizeof(Account));
        explicit_bzero(watch->account, sizeof(Account));
        recorder->watch_count++;
    }
    return watch;
}

/*
 * getrusage takes longer than a timestamp. Inside the builtin that begins an observation it would
 * draw in more ticks, and so more idle collections, than the program has by itself. So it is called
 * as each one ends, and as the next begins only if anything can have happened since. (Calling it
 * now and then would itself make outliers.)
 */
static bool has_fresh_counts(const Recorder *recorder)
{
    return recorder->kernel.refusal &&
           clock_elapsed(recorder->counted_at, clock_ticks(&recorder->vm->clock)) <
               recorder->long_gap / BRIEF_GAPS_PER_LONG;
}

/* The clock is read last, so that the observation holds none of this. */
static LogEntry begin_afresh(Recorder *recorder)
{
    LogEntry entry;
    hear_frequent(recorder, true);
    recorder->missed_frequent = false;
    recorder->log.count = 0;
    describe(recorder, &boundary, &entry);
    if (!has_fresh_counts(recorder))
        kernel_log_skip(&recorder->kernel);
    entry.ticks = clock_ticks(&recorder->vm->clock);
    recorder->credit = FULL_CREDIT;
    recorder->credited_at = recorder->last_ticks = entry.ticks;
    recorder->began_executed = recorder->last_executed = entry.executed;
    return entry;
}

static LogEntry begin_beside_others(Recorder *recorder)
{
    LogEntry entry;
    log_event(recorder, &boundary);
    post_log(recorder);
    describe(recorder, &boundary, &entry);
    entry.ticks = recorder->last_ticks;
    return entry;
}

Watch *recorder_begin(Recorder *recorder)
{
    uint64_t index = recorder->begun++;
    Watch *watch = free_watch(recorder);
    if (!watch) {
        recorder->skipped++;
        return NULL;
    }
    LogEntry entry =
        recorder->ledger.open_count == 0 ? begin_afresh(recorder) : begin_beside_others(recorder);
    ledger_open(&recorder->ledger, watch->account, index, &entry);
    watch->thread = recorder->vm->current;
    return watch;
}

static void settle(Recorder *recorder, Account *account, uint64_t ticks)
{
    const LogEntry *entry = append(recorder, &boundary, ticks);
    if (recorder->kernel.refusal)
        sense_kernel(recorder, entry);
    recorder->last_ticks = ticks;
    recorder->last_executed = entry->executed;
    post_log(recorder);
    account_settle(account);
}

void recorder_end(Recorder *recorder, Watch *watch, uint64_t ticks)
{
    Account *account = watch->account;
    Observation *observation = &account->observation;
    double ns_per_tick = recorder->ledger.ns_per_tick;
    observation->ns = round((double)clock_elapsed(account->start, ticks) * ns_per_tick);
    Ticket ticket = recording_count(&recorder->recording, observation->index, observation->ns);
    if (ticket.wanted) {
        observation->start_ns =
            (double)clock_elapsed(recorder->origin, account->start) * ns_per_tick;
        settle(recorder, account, ticks);
        recording_keep(&recorder->recording, &ticket, account);
    }
    recorder_abandon(recorder, watch);
    if (recorder->kernel.refusal && recorder->ledger.open_count == 0) {
        kernel_log_skip(&recorder->kernel);
        recorder->counted_at = clock_ticks(&recorder->vm->clock);
    }
}

void recorder_abandon(Recorder *recorder, Watch *watch)
{
    ledger_close(&recorder->ledger, watch->account);
    watch->thread = NULL;
}

void recorder_pause(Recorder *recorder)
{
    if (recorder->ledger.open_count > 0) {
        log_event(recorder, &boundary);
        post_log(recorder);
    }
    recorder->last_ticks = clock_ticks(&recorder->vm->clock);
}

void recorder_resume(Recorder *recorder)
{
    Ledger *ledger = &recorder->ledger;
    kernel_log_skip(&recorder->kernel);
    uint64_t paused = clock_elapsed(recorder->last_ticks, clock_ticks(&recorder->vm->clock));
    recorder->last_ticks += paused;
    recorder->origin += paused;
    ledger->moment.now += paused;
    for (uint32_t i = 0; i < ledger->open_count; i++)
        ledger->open[i]->start += paused;
}
