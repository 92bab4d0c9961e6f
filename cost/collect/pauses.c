#include "cost/collect/pauses.h"

#include "exec/position.h"
#include "heap/gc.h"

#define LONG_BUILTIN_NS 30e3

/* No stamp has this value, so the thread's waking is always announced. */
#define ALWAYS_LATE UINT64_MAX

static uint64_t now_of(const Pauses *pauses)
{
    return clock_ticks(&pauses->vm->clock);
}

static Blocked *find_blocked(const Pauses *pauses, uint32_t thread)
{
    uint32_t index = map_get(&pauses->blocked_index, thread);
    return index == MAP_ABSENT ? NULL : &pauses->blocked.at[index];
}

static void enter_collected(Pauses *pauses)
{
    if (pauses->collected.address)
        ledger_add_singular(pauses->ledger, pauses->collected.address,
                            (double)pauses->collected.ticks);
    pauses->collected.address = 0;
}

/* One execution may take several steps, and its time is at least their sum. */
static void add_step_in_loop(Pauses *pauses, CodeAddress address, uint64_t ticks)
{
    uint64_t progress = position_progress(pauses->vm, NULL);
    if (pauses->collected.address != address || pauses->collected.progress != progress) {
        enter_collected(pauses);
        pauses->collected.ticks = 0;
    }
    pauses->collected.address = sampler_sees_stall(pauses->sampler) ? 0 : address;
    pauses->collected.progress = progress;
    pauses->collected.ticks += ticks;
}

static void end_collector_step(Pauses *pauses, GcCause cause)
{
    Ledger *ledger = pauses->ledger;
    uint64_t end = now_of(pauses);
    uint64_t ticks = clock_elapsed(pauses->collector_start, end);
    if (pauses->burst.running) {
        VEC_PUSH(&pauses->recorder->interludes, (Interlude){.at = end, .collector = ticks});
        return;
    }
    if (pauses->idle)
        pauses->idle_start += ticks;
    else
        ledger->collector_in_window += (double)ticks;
    bool in_instruction =
        pauses->vm->current && cause != GC_BY_QUANTUM &&
        (pauses->sampler->in_loop || pauses->vm->probe.activity == ACTIVITY_BUILTIN);
    CodeAddress address = in_instruction ? position_now(pauses->vm) : 0;
    if (!atlas_has(ledger->atlas, address)) {
        timing_add(&ledger->collector_steps, STRATUM_SINGULAR, ticks, 1);
        return;
    }
    ledger->tallies.at[address].collector_ticks += (double)ticks;
    Blocked *blocked = find_blocked(pauses, pauses->vm->current->id);
    if (blocked)
        blocked->step.draw = (Draw){STRATUM_SINGULAR, 1};
    else
        add_step_in_loop(pauses, address, ticks);
}

/* The timer stops too, or it would wake the machine for nothing. */
static void begin_idle(Pauses *pauses)
{
    pauses->idle_start = pauses->vm->probe.stamp = sampler_close_window(pauses->sampler);
    pauses->idle = true;
    ticker_pause(&pauses->sampler->ticker);
}

static void end_idle(Pauses *pauses)
{
    if (!pauses->idle)
        return;
    pauses->idle = false;
    pauses->sampler->host = (HostWait){.last = host_read()};
    ticker_resume(&pauses->sampler->ticker);
    pauses->unblamed_idle +=
        clock_elapsed(pauses->idle_start, sampler_open_window(pauses->sampler));
}

static void blame_idle(Pauses *pauses, const Thread *thread)
{
    CodeAddress address = 0;
    NodeId callers =
        thread ? walker_enter_thread(pauses->recorder->walker, thread, &address) : NO_NODE;
    if (callers == NO_NODE)
        pauses->ledger->machine_waiting += (double)pauses->unblamed_idle;
    else
        ledger_time_at(pauses->ledger, callers, address)->waiting += (double)pauses->unblamed_idle;
    pauses->unblamed_idle = 0;
}

static Blocked *add_blocked(Pauses *pauses, uint32_t thread)
{
    Blocked *known = find_blocked(pauses, thread);
    if (known)
        return known;
    map_put(&pauses->blocked_index, thread, (uint32_t)pauses->blocked.count);
    VEC_PUSH(&pauses->blocked, (Blocked){.thread = thread});
    return &VEC_LAST(&pauses->blocked);
}

static void remove_blocked(Pauses *pauses, Blocked *blocked)
{
    map_remove(&pauses->blocked_index, blocked->thread);
    Blocked *last = &VEC_POP(&pauses->blocked);
    if (blocked == last)
        return;
    *blocked = *last;
    map_put(&pauses->blocked_index, blocked->thread, (uint32_t)(blocked - pauses->blocked.at));
}

static bool waits_for_host(const Thread *thread)
{
    return thread->state == THREAD_SLEEPING || thread->state == THREAD_POLLING;
}

/* The host takes its time whatever the probes cost. Other threads do not, so there they are left
 * out. */
static void end_blocked(Pauses *pauses, Blocked *blocked)
{
    const BlockedStep *step = &blocked->step;
    uint64_t now = now_of(pauses);
    double ticks = blocked->for_host
                       ? (double)clock_elapsed(step->start, now) - pauses->ledger->floor.ticks
                       : recorder_program_clock(pauses->recorder, now) - step->program_start;
    recorder_add_blocked(pauses->recorder, step, ticks);
    remove_blocked(pauses, blocked);
}

/* The stamp of the instruction that the timed loop is running. */
static const Stamp *running_step(const Pauses *pauses)
{
    return pauses->vm->next_stamp - 1;
}

/* The thread blocked between the tick that `blocked_at` names and the next. */
static void end_stamped_wait(Pauses *pauses, const Thread *thread)
{
    if (thread->blocked_at == ALWAYS_LATE || thread->blocked_at < pauses->measured_since)
        return;
    uint64_t now = pauses->burst.running ? running_step(pauses)->ticks : now_of(pauses);
    uint64_t half_period = pauses->sampler->period / 2;
    uint64_t longest = clock_elapsed(thread->blocked_at, now);
    CodeAddress address = 0;
    if (longest >= pauses->recorder->stall && longest >= pauses->sampler->least_stall &&
        position_thread_stack(pauses->vm, thread, &address, 1) == 1)
        ledger_add_singular(pauses->ledger, address, (double)(longest - half_period));
}

/* An idle machine was waiting for whichever thread it wakes first. */
static void wake_late(Pauses *pauses, const Thread *thread)
{
    end_idle(pauses);
    if (pauses->unblamed_idle > 0 && !pauses->sampler->in_loop)
        blame_idle(pauses, thread);
    if (thread->in_builtin)
        return;
    if (thread->blocked_at != ALWAYS_LATE) {
        end_stamped_wait(pauses, thread);
    } else if (pauses->burst.running) {
        VEC_PUSH(&pauses->burst.woken, (Woken){thread->id, running_step(pauses)});
    } else {
        Blocked *blocked = find_blocked(pauses, thread->id);
        if (blocked)
            end_blocked(pauses, blocked);
    }
}

static void end_builtin_in_burst(Pauses *pauses, NativeStatus status)
{
    uint64_t now = clock_ticks_isolated(&pauses->vm->clock);
    uint64_t span = clock_elapsed(running_step(pauses)->began, now);
    pauses->burst.builtin_blocked = status == NATIVE_BLOCKED;
    pauses->ledger->tallies.at[position_now(pauses->vm)].builtin =
        pauses->vm->current->call.function->name;
    if (span < pauses->long_builtin)
        return;
    uint64_t asleep = sampler_claim_sleep(pauses->sampler, span);
    if (asleep > 0)
        VEC_PUSH(&pauses->recorder->interludes, (Interlude){.at = now, .waiting = asleep});
}

/* A wait for the host is slow anyway, and is timed. Any other has only the stamp. */
static void block_in_builtin(Pauses *pauses, Thread *thread)
{
    Blocked *blocked = thread->in_builtin ? find_blocked(pauses, thread->id) : NULL;
    if (!blocked && waits_for_host(thread)) {
        blocked = add_blocked(pauses, thread->id);
        blocked->step = (BlockedStep){.next.address = position_now(pauses->vm) + 1,
                                      .start = now_of(pauses),
                                      .draw = {STRATUM_COUNT, 0}};
    }
    if (blocked)
        blocked->for_host |= waits_for_host(thread);
    else
        thread->blocked_at = pauses->vm->probe.stamp;
}

static void end_builtin(Pauses *pauses, NativeStatus status)
{
    Thread *thread = pauses->vm->current;
    if (pauses->burst.running) {
        end_builtin_in_burst(pauses, status);
    } else if (status == NATIVE_BLOCKED) {
        block_in_builtin(pauses, thread);
    } else if (thread->in_builtin) {
        Blocked *blocked = find_blocked(pauses, thread->id);
        if (blocked)
            end_blocked(pauses, blocked);
        else if (thread->blocked_at != pauses->vm->probe.stamp)
            end_stamped_wait(pauses, thread);
    }
}

static void end_thread(Pauses *pauses, uint32_t thread)
{
    pauses->burst.thread_ended |= thread == pauses->burst.thread;
    Blocked *blocked = find_blocked(pauses, thread);
    if (blocked)
        end_blocked(pauses, blocked);
}

static void notice(Listener *listener, const Event *event)
{
    Pauses *pauses = CONTAINER_OF(listener, Pauses, listener);
    switch (event->kind) {
    case EVENT_BUILTIN_END:
        end_builtin(pauses, (NativeStatus)event->amount);
        break;
    case EVENT_GC_BEGIN:
        pauses->collector_start = now_of(pauses);
        break;
    case EVENT_GC_END:
        end_collector_step(pauses, (GcCause)event->subject);
        break;
    case EVENT_IDLE_BEGIN:
        begin_idle(pauses);
        break;
    case EVENT_IDLE_END:
        end_idle(pauses);
        break;
    case EVENT_LATE_WAKE:
        wake_late(pauses, pauses->vm->threads.at[event->amount]);
        break;
    default:
        end_thread(pauses, event->subject);
        break;
    }
}

void pauses_init(Pauses *pauses, Sampler *sampler, Recorder *recorder)
{
    uint32_t wanted = EVENT_BIT(EVENT_BUILTIN_END) | EVENT_BIT(EVENT_GC_BEGIN) |
                      EVENT_BIT(EVENT_GC_END) | EVENT_BIT(EVENT_IDLE_BEGIN) |
                      EVENT_BIT(EVENT_IDLE_END) | EVENT_BIT(EVENT_LATE_WAKE) |
                      EVENT_BIT(EVENT_THREAD_END);
    *pauses = (Pauses){.listener = {.wanted = wanted, .notice = notice},
                       .vm = sampler->vm,
                       .ledger = sampler->ledger,
                       .sampler = sampler,
                       .recorder = recorder,
                       .long_builtin = clock_from_ns(&sampler->vm->clock, LONG_BUILTIN_NS)};
}

/* One that waits for the host: the first thread, if that does. */
static const Thread *waiting_thread(const Vm *vm)
{
    const Thread *first = vm->first_thread;
    if (first && waits_for_host(first))
        return first;
    if (vm->sleepers.count > 0)
        return vm->sleepers.at[0];
    return vm->pollers.count > 0 ? vm->pollers.at[0] : NULL;
}

void pauses_settle(Pauses *pauses)
{
    enter_collected(pauses);
    if (pauses->unblamed_idle > 0)
        blame_idle(pauses, waiting_thread(pauses->vm));
}

void pauses_forget(Pauses *pauses)
{
    VEC_FREE(&pauses->blocked);
    VEC_FREE(&pauses->burst.woken);
    map_free(&pauses->blocked_index);
    pauses->measured_since = now_of(pauses);
}

void pauses_begin_burst(Pauses *pauses, const Thread *thread)
{
    pauses->burst.running = true;
    pauses->burst.thread = thread->id;
    pauses->burst.thread_ended = pauses->burst.builtin_blocked = false;
}

void pauses_end_burst(Pauses *pauses, Thread *thread, Burst *burst)
{
    pauses->burst.running = false;
    if (pauses->burst.thread_ended)
        return;
    if (thread->state == THREAD_READY && !pauses->burst.builtin_blocked) {
        position_thread_stack(pauses->vm, thread, &burst->next, 1);
        return;
    }
    Blocked *blocked = add_blocked(pauses, thread->id);
    blocked->for_host = waits_for_host(thread);
    thread->blocked_at = ALWAYS_LATE;
    burst->blocked = &blocked->step;
}

void pauses_add_woken(Pauses *pauses, const Burst *burst)
{
    const Stamp *end = &burst->stamps[burst->count];
    VEC_EACH (woken, &pauses->burst.woken) {
        Blocked *blocked = find_blocked(pauses, woken->thread);
        if (!blocked)
            continue;
        double since = 0;
        for (const Stamp *step = woken->step; step < end; step++)
            since +=
                (double)clock_elapsed(step->began, step[1].ticks) - pauses->ledger->floor.ticks;
        double woken_at = pauses->recorder->program_ticks - since;
        recorder_add_blocked(pauses->recorder, &blocked->step,
                             woken_at - blocked->step.program_start);
        remove_blocked(pauses, blocked);
    }
    pauses->burst.woken.count = 0;
}
