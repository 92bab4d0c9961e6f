#include "instrument/parts.h"

#include "exec/channel.h"
#include "exec/counts.h"
#include "exec/position.h"
#include "exec/stuck.h"

#include <math.h>
#include <string.h>

/* A timed event costs some tens of nanoseconds. A run begins with credit for so many. */
enum { NS_PER_READ = 4000, FIRST_READS = 20000, READS_IN_A_ROW = 300 };

/* In Thread.blocked_at. No stamp has this value, so the wait's end is always announced. */
#define TIMED_WAIT UINT64_MAX

static uint32_t instruction_at(const Instrument *instrument, CodeAddress address)
{
    return code_map_instruction(&instrument->code_map, address);
}

static uint32_t maker_of(const Instrument *instrument, const ChannelSite *site)
{
    return site->address ? instruction_at(instrument, site->address) : site->label - 1;
}

static uint32_t place_of(const Instrument *instrument, const Thread *thread)
{
    CodeAddress address = 0;
    position_thread_stack(instrument->vm, thread, &address, 1);
    return instruction_at(instrument, address);
}

static ThreadOrigin origin_of(const Instrument *instrument, const Thread *thread)
{
    return (ThreadOrigin){instruction_at(instrument, thread->spawned_at),
                          instruction_at(instrument, thread->entry)};
}

static uint32_t lives_of(const Threads *threads, const Thread *thread)
{
    bool is_known = thread && thread->index < threads->all.count &&
                    threads->all.at[thread->index].id == thread->id;
    return is_known ? threads->all.at[thread->index].lives : NO_INDEX;
}

/* How much of the time from a stamp until now lies in the profile. */
static double ns_since(const Instrument *instrument, uint64_t stamp)
{
    uint64_t since = instrument->threads.since;
    return (double)(instrument->vm->probe.stamp - (stamp > since ? stamp : since));
}

/* The program's clock can step back a little, when it learns what the host took. */
static void advance(Instrument *instrument, double program_ns, uint32_t runner)
{
    Threads *threads = &instrument->threads;
    Probe *probe = &instrument->vm->probe;
    uint64_t stamp = (uint64_t)fmax(threads->origin_ns + program_ns, 0);
    if (stamp <= probe->stamp)
        return;
    if (runner != NO_INDEX)
        threads->tallies.rows.lives.at[runner].running_ns += (double)(stamp - probe->stamp);
    if (!threads->is_timing && stamp - probe->stamp > threads->longest_jump)
        threads->longest_jump = stamp - probe->stamp;
    probe->stamp = stamp;
}

/* When every step is timed, the program's clock is a sum of noise. So the probes are left in. */
static double clock_at(const Instrument *instrument, double program_ns)
{
    const Recorder *recorder = &instrument->recorder;
    return program_ns + (recorder->options.exact ? recorder->sampler.excluded_ns : 0);
}

static void read_clock(Instrument *instrument, uint32_t runner)
{
    const Recorder *recorder = &instrument->recorder;
    if (recorder->options.exact || recorder->sampler.state != SAMPLER_BLIND)
        advance(instrument, clock_at(instrument, sampler_now(&recorder->sampler).ns), runner);
    else if (instrument->stepper.in_burst)
        advance(instrument, stepper_now_ns(instrument), runner);
}

void threads_tick(Instrument *instrument, const Thread *running)
{
    const Sampler *sampler = &instrument->recorder.sampler;
    if (!instrument->threads.is_timing)
        advance(instrument, sampler->last_tick_ns - sampler->excluded_ns,
                lives_of(&instrument->threads, running));
}

static void start_timing(Instrument *instrument)
{
    Threads *threads = &instrument->threads;
    if (threads->is_timing)
        return;
    threads->runner = lives_of(threads, instrument->vm->current);
    read_clock(instrument, threads->runner);
    threads->is_timing = true;
    probe_listen(&instrument->vm->probe, &threads->each);
}

static void stop_timing(Instrument *instrument)
{
    instrument->threads.is_timing = false;
    probe_unlisten(&instrument->vm->probe, &instrument->threads.each);
}

/* Renews the stamp if it is meant to be exact, and pays for that. */
static void note_time(Instrument *instrument)
{
    Threads *threads = &instrument->threads;
    if (!threads->is_timing)
        return;
    read_clock(instrument, threads->runner);
    uint64_t stamp = instrument->vm->probe.stamp;
    threads->reads_paid = (threads->reads_paid > stamp ? threads->reads_paid : stamp) + NS_PER_READ;
}

static bool can_afford(const Instrument *instrument, uint64_t reads)
{
    const InstrumentOptions *options = &instrument->options;
    return options->timeline || options->recorder.exact ||
           instrument->threads.reads_paid + reads * NS_PER_READ <=
               instrument->vm->probe.stamp + (uint64_t)FIRST_READS * NS_PER_READ;
}

static void note_moment(Instrument *instrument, MomentKind kind, const Thread *thread,
                        const Thread *other)
{
    if (instrument->options.timeline && instrument->measuring)
        flight_add(instrument, kind, thread, other);
}

static void count_in(Instrument *instrument, const Thread *thread, bool is_counted)
{
    Threads *threads = &instrument->threads;
    ProfileLives *lives = tallies_lives(&threads->tallies, origin_of(instrument, thread));
    lives->threads += is_counted;
    threads->all.at[thread->index] =
        (WatchedThread){.id = thread->id,
                        .lives = (uint32_t)(lives - threads->tallies.rows.lives.at),
                        .born = instrument->vm->probe.stamp};
}

static void add_thread(Instrument *instrument, const Thread *thread, const Thread *parent)
{
    VEC_PUSH(&instrument->threads.all, (WatchedThread){0});
    count_in(instrument, thread, instrument->measuring || !parent);
    idleness_add_thread(&instrument->idleness, parent);
    note_moment(instrument, MOMENT_START, thread, parent);
}

/* A failure ends the run, and those who waited for the first thread were not forgotten by it. */
static void note_failure(Instrument *instrument)
{
    const Vm *vm = instrument->vm;
    Sampler *sampler = &instrument->recorder.sampler;
    Blindness blindness = instrument->measuring ? sampler_go_blind(sampler) : (Blindness){0};
    bool *stuck = stuck_threads(vm);
    VEC_EACH (thread, &vm->threads)
        if (stuck[(*thread)->index])
            map_put(&instrument->threads.leaked_at_failure, (*thread)->id, 0);
    instrument->threads.has_failed = true;
    free(stuck);
    if (instrument->measuring)
        sampler_see_again(sampler, blindness);
}

static void remove_thread(Instrument *instrument, const Thread *thread)
{
    Threads *threads = &instrument->threads;
    const char *exception = thread->ended_by;
    if (*exception && thread == instrument->vm->first_thread) {
        note_failure(instrument);
    } else if (*exception && !thread->killed && instrument->measuring) {
        ProfileDeadThreads *dead = tallies_dead(&threads->tallies, origin_of(instrument, thread),
                                                place_of(instrument, thread));
        if (dead->threads++ == 0)
            dead->exception = arena_strdup(&instrument->recorder.profile->arena, exception);
    }
    WatchedThread *own = &threads->all.at[thread->index];
    threads->tallies.rows.lives.at[own->lives].ready_ns += ns_since(instrument, own->born);
    *own = VEC_POP(&threads->all);
    threads->runner = NO_INDEX;
    note_moment(instrument, MOMENT_END, thread, NULL);
    idleness_remove_thread(instrument, thread);
}

/* A thread's wait up to now. One that began at no exact stamp may be a jump shorter. */
static Waited wait_so_far(const Instrument *instrument, const Thread *thread, bool now_is_exact)
{
    const Threads *threads = &instrument->threads;
    bool began_exactly = thread->blocked_at == TIMED_WAIT;
    double ns = ns_since(instrument, began_exactly ? threads->all.at[thread->index].blocked_at
                                                   : thread->blocked_at);
    return (Waited){.timed = began_exactly && now_is_exact,
                    .ns = ns,
                    .max_ns = began_exactly ? ns : fmax(ns - (double)threads->longest_jump, 0)};
}

static void add_waited(Waited *sum, Waited part)
{
    sum->timed += part.timed;
    sum->ns += part.ns;
    sum->max_ns = fmax(sum->max_ns, part.max_ns);
}

/* The machine announces this before it changes the thread's state. */
static void end_wait(Instrument *instrument, const Thread *thread)
{
    const Vm *vm = instrument->vm;
    Threads *threads = &instrument->threads;
    ThreadTallies *tallies = &threads->tallies;
    WatchedThread *own = &threads->all.at[thread->index];
    bool for_host = thread->state == THREAD_SLEEPING || thread->state == THREAD_POLLING;
    const Thread *waker = for_host || vm->current == thread ? NULL : vm->current;
    uint32_t instruction = place_of(instrument, thread);
    Waited waited = wait_so_far(instrument, thread, threads->is_timing);
    if (instruction != NO_INDEX) {
        add_waited(tallies_wait(tallies, instruction), waited);
        uint32_t from = waker ? instruction_at(instrument, position_now(vm)) : NO_INDEX;
        tallies_waker(tallies, instruction, from)->ns += waited.ns;
    }
    /* A thread that is killed still has its places in the queues. */
    if (thread_is_on_channel(thread) && !thread->waiters) {
        uint32_t maker = maker_of(instrument, &vm->channel_sites.at[thread->served_by]);
        add_waited(&tallies_channel(tallies, maker)->waited, waited);
    }
    tallies->rows.lives.at[own->lives].blocked_ns += waited.ns;
    note_moment(instrument, MOMENT_WAKE, thread, waker);
    idleness_wake(instrument, thread, instruction, waker);
}

static void begin_wait(Instrument *instrument, Thread *thread)
{
    Threads *threads = &instrument->threads;
    thread->blocked_at = TIMED_WAIT;
    threads->all.at[thread->index].blocked_at = instrument->vm->probe.stamp;
    threads->runner = NO_INDEX;
    note_moment(instrument, MOMENT_BLOCK, thread, NULL);
}

static void end_idleness(Instrument *instrument)
{
    if (!instrument->idleness.is_idle)
        return;
    idleness_end(instrument);
    read_clock(instrument, NO_INDEX);
}

static void take_event(Instrument *instrument, const Event *event)
{
    Vm *vm = instrument->vm;
    Threads *threads = &instrument->threads;
    /* A switch follows a block at once. */
    if (event->kind != EVENT_SWITCH || threads->runner != NO_INDEX || !instrument->in_loop)
        note_time(instrument);
    switch (event->kind) {
    case EVENT_THREAD_START:
        add_thread(instrument, VEC_LAST(&vm->threads), vm->current);
        break;
    case EVENT_THREAD_END:
        remove_thread(instrument, vm->current);
        break;
    case EVENT_BLOCK:
        begin_wait(instrument, vm->current);
        break;
    case EVENT_SWITCH:
        threads->runner = lives_of(threads, vm->current);
        note_moment(instrument, MOMENT_RUN, vm->current, NULL);
        break;
    default:
        end_wait(instrument, vm->threads.at[event->amount]);
    }
    if (threads->is_timing && !can_afford(instrument, 1))
        stop_timing(instrument);
}

static void notice(Instrument *instrument, const Event *event)
{
    Sampler *sampler = &instrument->recorder.sampler;
    end_idleness(instrument);
    uint64_t start = instrument->stepper.in_burst ? clock_ticks(&instrument->clock) : 0;
    SamplerState state = sampler_enter_light_probe(sampler);
    take_event(instrument, event);
    sampler_leave_light_probe(sampler, state);
    if (instrument->stepper.in_burst)
        stepper_note_probe(instrument, start);
}

static void notice_always(Listener *listener, const Event *event)
{
    notice(CONTAINER_OF(listener, Instrument, threads.always), event);
}

static void notice_each(Listener *listener, const Event *event)
{
    notice(CONTAINER_OF(listener, Instrument, threads.each), event);
}

static void note_for_timeline(Instrument *instrument, const Event *event)
{
    read_clock(instrument, instrument->threads.runner);
    if (event->kind == EVENT_GC_END)
        flight_add_collector_step(instrument, instrument->threads.collector_began);
    flight_add_heap(instrument);
    instrument->threads.collector_began = instrument->vm->probe.stamp;
}

static void notice_between(Listener *listener, const Event *event)
{
    Instrument *instrument = CONTAINER_OF(listener, Instrument, threads.between);
    if (event->kind == EVENT_QUANTUM && !instrument->options.timeline &&
        (instrument->threads.is_timing || !can_afford(instrument, READS_IN_A_ROW)))
        return;
    end_idleness(instrument);
    SamplerState state = sampler_enter_light_probe(&instrument->recorder.sampler);
    start_timing(instrument);
    if (instrument->options.timeline)
        note_for_timeline(instrument, event);
    sampler_leave_light_probe(&instrument->recorder.sampler, state);
    if (event->kind == EVENT_IDLE_BEGIN)
        idleness_begin(instrument);
}

/* Moves the machine's counts into the tallies, or drops them. */
static void take_counts(Instrument *instrument, bool are_kept)
{
    const Probe *probe = &instrument->vm->probe;
    ThreadTallies *tallies = &instrument->threads.tallies;
    VEC_EACH (code, &instrument->vm->codes)
        for (uint32_t pc = 0; probe->work_distance && pc < (*code)->module->code_count; pc++) {
            uint64_t *blocks = &probe_work_counts(probe, &(*code)->slots[pc])->blocks;
            if (*blocks > 0 && are_kept)
                tallies_wait(tallies, instruction_at(instrument, (*code)->first + pc))->count +=
                    *blocks;
            *blocks = 0;
        }
    VEC_EACH (site, &instrument->vm->channel_sites) {
        if (are_kept && (site->made || site->waits_ended || site->buffered)) {
            ProfileChannel *row = tallies_channel(tallies, maker_of(instrument, site));
            row->made += site->made;
            row->waited.count += site->waits_ended;
            row->capacity = site->capacity > row->capacity ? site->capacity : row->capacity;
            row->most_held = site->most_held > row->most_held ? site->most_held : row->most_held;
            row->buffered += site->buffered;
            row->held_after += site->held_after;
        }
        *site = (ChannelSite){
            .address = site->address, .label = site->label, .capacity = site->capacity};
    }
}

void threads_take_code(Instrument *instrument)
{
    take_counts(instrument, instrument->measuring);
    VEC_EACH (site, &instrument->vm->channel_sites)
        site->label = maker_of(instrument, site) + 1;
}

void threads_begin(Instrument *instrument)
{
    Vm *vm = instrument->vm;
    Threads *threads = &instrument->threads;
    SamplerState state = sampler_enter_light_probe(&instrument->recorder.sampler);
    threads->origin_ns = (double)vm->probe.stamp -
                         clock_at(instrument, sampler_now(&instrument->recorder.sampler).ns);
    threads->between.wanted =
        EVENT_BIT(EVENT_QUANTUM) | EVENT_BIT(EVENT_IDLE_BEGIN) | EVENT_BIT(EVENT_IDLE_END);
    if (instrument->options.timeline)
        threads->between.wanted |= EVENT_BIT(EVENT_GC_BEGIN) | EVENT_BIT(EVENT_GC_END);
    probe_listen(&vm->probe, &threads->between);
    start_timing(instrument);
    if (vm->current)
        note_moment(instrument, MOMENT_RUN, vm->current, NULL);
    sampler_leave_light_probe(&instrument->recorder.sampler, state);
}

void threads_end(Instrument *instrument)
{
    Threads *threads = &instrument->threads;
    advance(instrument, clock_at(instrument, instrument->recorder.stopped.start_ns),
            lives_of(threads, instrument->vm->current));
    stop_timing(instrument);
    probe_unlisten(&instrument->vm->probe, &threads->between);
    take_counts(instrument, true);
    idleness_settle(instrument);
}

void threads_drop_counts(Instrument *instrument)
{
    take_counts(instrument, false);
}

void threads_clear(Instrument *instrument)
{
    Threads *threads = &instrument->threads;
    tallies_free(&threads->tallies);
    threads->since = instrument->vm->probe.stamp;
    VEC_EACH (thread, &instrument->vm->threads)
        count_in(instrument, *thread, true);
    VEC_FREE(&instrument->flight_recorder.ring.moments);
    instrument->flight_recorder = (FlightRecorder){0};
}

static void add_open_wait(const Instrument *instrument, ThreadTallies *tallies,
                          const Thread *thread, const ProfileLiveThreads *live)
{
    Waited waited = wait_so_far(instrument, thread, true);
    tallies->rows.lives.at[lives_of(&instrument->threads, thread)].blocked_ns += waited.ns;
    if (live->instruction == NO_INDEX)
        return;
    Waited *sum = tallies_wait(tallies, live->instruction);
    if (!live->leaked)
        add_waited(sum, waited);
    else if (sum->count > sum->timed)
        sum->count--;
}

static void add_those_left(const Instrument *instrument, ThreadTallies *tallies)
{
    const Vm *vm = instrument->vm;
    const Threads *threads = &instrument->threads;
    bool any_waits = false;
    VEC_EACH (thread, &vm->threads)
        any_waits |= thread_is_on_channel(*thread);
    bool *stuck = any_waits && !threads->has_failed ? stuck_threads(vm) : NULL;
    for (size_t i = 0; i < vm->threads.count; i++) {
        const Thread *thread = vm->threads.at[i];
        ProfileLiveThreads like = {
            .origin = origin_of(instrument, thread),
            .instruction = place_of(instrument, thread),
            .state = thread_describe_state(thread),
            .leaked = stuck ? stuck[i] && thread != vm->first_thread
                            : map_get(&threads->leaked_at_failure, thread->id) != MAP_ABSENT};
        ProfileLiveThreads *live = tallies_live(tallies, like);
        if (live->threads++ == 0)
            live->state = arena_strdup(&instrument->recorder.profile->arena, like.state);
        tallies->rows.lives.at[threads->all.at[i].lives].ready_ns +=
            ns_since(instrument, threads->all.at[i].born);
        if (thread->state != THREAD_READY)
            add_open_wait(instrument, tallies, thread, &like);
    }
    free(stuck);
}

void threads_fill(Instrument *instrument)
{
    Threads *threads = &instrument->threads;
    ThreadTallies tallies = tallies_copy(&threads->tallies);
    if (instrument->vm) {
        threads->stamp = instrument->vm->probe.stamp;
        add_those_left(instrument, &tallies);
    }
    ProfileThreading *threading = &instrument->recorder.profile->threading;
    threading_free(threading);
    *threading = tallies_finish(&tallies);
    threading->span_ns = (double)(threads->stamp - threads->since);
    threading->timeline = flight_take(&instrument->flight_recorder, threading->span_ns);
}

void threads_attach(Instrument *instrument)
{
    Vm *vm = instrument->vm;
    Threads *threads = &instrument->threads;
    threads->always = (Listener){.wanted = EVENT_BIT(EVENT_THREAD_START) |
                                           EVENT_BIT(EVENT_THREAD_END) | EVENT_BIT(EVENT_WAKE),
                                 .notice = notice_always};
    threads->between = (Listener){.notice = notice_between};
    threads->each = (Listener){.wanted = EVENT_BIT(EVENT_BLOCK) | EVENT_BIT(EVENT_SWITCH),
                               .notice = notice_each};
    vm->probe.stamp = threads->stamp;
    idleness_open(instrument);
    VEC_EACH (thread, &vm->threads)
        add_thread(instrument, *thread, NULL);
    probe_listen(&vm->probe, &threads->always);
}

void threads_end_run(Instrument *instrument)
{
    add_those_left(instrument, &instrument->threads.tallies);
}

void threads_detach(Instrument *instrument)
{
    Threads *threads = &instrument->threads;
    threads->stamp = instrument->vm->probe.stamp;
    probe_unlisten(&instrument->vm->probe, &threads->always);
    idleness_close(&instrument->idleness);
    VEC_FREE(&threads->all);
    map_free(&threads->leaked_at_failure);
    threads->has_failed = false;
}

void threads_close(Instrument *instrument)
{
    tallies_free(&instrument->threads.tallies);
    VEC_FREE(&instrument->flight_recorder.ring.moments);
}
