#include "instrument/parts.h"

#include "exec/position.h"

#include <math.h>

enum { LATEST = 0, MOST_FRAMES = 1 << 20 };

static uint32_t trail_of(const Thread *thread)
{
    return thread->index + 1;
}

static bool waits_for_host(const Thread *thread)
{
    return thread->state == THREAD_SLEEPING || thread->state == THREAD_POLLING;
}

/* A thinned trail has fewer and longer stretches, each of which stands for several waits. */
static void charge(Blame *blame, const BlameLink *wait, uint64_t ns)
{
    Instrument *instrument = CONTAINER_OF(blame, Instrument, idleness.blame);
    Recorder *recorder = &instrument->recorder;
    Span span = {.spent.waiting_ns = (double)ns, .cause = SLOW_BLOCKED};
    const IdleCause *cause = wait ? &instrument->idleness.causes.at[wait->cause] : NULL;
    if (!cause || cause->depth == 0) {
        recorder_add_span(recorder, NULL, NO_NODE, &span);
        return;
    }
    Position position = {.thread = cause->thread,
                         .entry = cause->entry,
                         .frames = instrument->idleness.frames.at + cause->first_frame,
                         .depth = cause->depth};
    NodeId callers = recorder_enter_stack(recorder, &position);
    uint64_t waits = LEAST((ns - 1) / (wait->to - wait->from) + 1, 1024);
    span.spent.waiting_ns /= (double)waits;
    for (uint64_t i = 0; i < waits; i++) {
        position.execution = wait->execution + i;
        recorder_add_span(recorder, &position, callers, &span);
    }
}

void idleness_open(Instrument *instrument)
{
    instrument->idleness = (Idleness){.blame.charge = charge};
    VEC_PUSH(&instrument->idleness.blame.trails, 0);
}

void idleness_close(Idleness *idleness)
{
    blame_free(&idleness->blame);
    VEC_FREE(&idleness->threads);
    VEC_FREE(&idleness->causes);
    VEC_FREE(&idleness->frames);
    map_free(&idleness->cause_index);
}

void idleness_begin(Instrument *instrument)
{
    recorder_begin_idle(&instrument->recorder);
    instrument->idleness.is_idle = true;
}

void idleness_end(Instrument *instrument)
{
    if (instrument->idleness.is_idle)
        instrument->idleness.blame.idle +=
            (uint64_t)llround(recorder_end_idle(&instrument->recorder));
    instrument->idleness.is_idle = false;
}

static void settle(Instrument *instrument, uint32_t trail)
{
    Idleness *idleness = &instrument->idleness;
    if (idleness->blame.settled == idleness->blame.idle)
        return;
    Sampler *sampler = &instrument->recorder.sampler;
    Blindness blindness = instrument->measuring ? sampler_go_blind(sampler) : (Blindness){0};
    blame_settle(&idleness->blame, trail);
    idleness->causes.count = idleness->frames.count = 0;
    map_free(&idleness->cause_index);
    if (instrument->measuring)
        sampler_see_again(sampler, blindness);
}

void idleness_add_thread(Idleness *idleness, const Thread *parent)
{
    VEC_PUSH(&idleness->threads, (IdleThread){.awake_at = idleness->blame.idle, .alt = NO_INDEX});
    VEC_PUSH(&idleness->blame.trails, parent ? idleness->blame.trails.at[trail_of(parent)] : 0);
    if (parent)
        idleness->threads.at[parent->index].contact = ++idleness->contacts;
}

void idleness_remove_thread(Instrument *instrument, const Thread *thread)
{
    Idleness *idleness = &instrument->idleness;
    Trail *trails = idleness->blame.trails.at;
    if (thread == instrument->vm->first_thread)
        settle(instrument, trail_of(thread));
    trails[LATEST] = trails[trail_of(thread)];
    trails[trail_of(thread)] = VEC_POP(&idleness->blame.trails);
    idleness->threads.at[thread->index] = VEC_POP(&idleness->threads);
}

/* Like stacks are one cause. Past a bound only the waiting instruction is kept. */
static uint32_t cause_of(Instrument *instrument, const Thread *thread)
{
    Idleness *idleness = &instrument->idleness;
    VEC_RESERVE(&idleness->frames, idleness->frames.count + STACK_DEPTH);
    uint32_t *frames = idleness->frames.at + idleness->frames.count;
    Position position = stacks_position(instrument, thread, frames);
    if (idleness->frames.count > MOST_FRAMES)
        position.depth = LEAST(position.depth, 1);
    uint64_t key = map_text_key((const char *)frames, position.depth * sizeof *frames) +
                   recorder_thread_row(&instrument->recorder, thread->id, position.entry);
    uint32_t cause = map_get(&idleness->cause_index, key);
    if (cause != MAP_ABSENT)
        return cause;
    map_put(&idleness->cause_index, key, (uint32_t)idleness->causes.count);
    VEC_PUSH(&idleness->causes, (IdleCause){thread->id, position.entry,
                                            (uint32_t)idleness->frames.count, position.depth});
    idleness->frames.count += position.depth;
    return (uint32_t)idleness->causes.count - 1;
}

static void end_host_wait(Instrument *instrument, const Thread *thread)
{
    Idleness *idleness = &instrument->idleness;
    blame_host_wait(&idleness->blame, trail_of(thread),
                    idleness->threads.at[thread->index].awake_at, cause_of(instrument, thread),
                    spans_call_of(thread));
    idleness->blame.trails.at[LATEST] = idleness->blame.trails.at[trail_of(thread)];
}

/* No idle time has passed in this wait, but either thread may be at the end of a loop round an alt.
 */
static void meet_at_once(Instrument *instrument, const Thread *thread, uint32_t instruction,
                         const Thread *waker)
{
    Idleness *idleness = &instrument->idleness;
    const IdleThread *own = &idleness->threads.at[thread->index];
    const IdleThread *other = &idleness->threads.at[waker->index];
    if (own->alt != NO_INDEX && own->alt == instruction)
        blame_thread_wait(&idleness->blame, trail_of(thread), own->alt_from, trail_of(waker));
    else if (other->alt != NO_INDEX &&
             other->alt ==
                 code_map_instruction(&instrument->code_map, position_now(instrument->vm)))
        blame_thread_wait(&idleness->blame, trail_of(waker), other->alt_from, trail_of(thread));
}

/*
 * A loop round an alt waits for whatever ends the loop, and ticks that wake it meanwhile do not
 * hold it up. So its waits count as one, which its last partner ended.
 */
void idleness_wake(Instrument *instrument, const Thread *thread, uint32_t instruction,
                   const Thread *waker)
{
    Idleness *idleness = &instrument->idleness;
    IdleThread *own = &idleness->threads.at[thread->index];
    if (waker)
        idleness->threads.at[waker->index].contact = ++idleness->contacts;
    if (own->awake_at == idleness->blame.idle) {
        if (waker)
            meet_at_once(instrument, thread, instruction, waker);
        return;
    }
    if (own->alt != instruction)
        own->alt_from = own->awake_at;
    own->alt = thread->state == THREAD_ALTING ? instruction : NO_INDEX;
    if (waker)
        blame_thread_wait(&idleness->blame, trail_of(thread), own->alt_from, trail_of(waker));
    else
        end_host_wait(instrument, thread);
    own->awake_at = idleness->blame.idle;
    if (thread == instrument->vm->first_thread && own->alt == NO_INDEX)
        settle(instrument, trail_of(thread));
}

/* Nobody knows who would have ended the first thread's wait. One that has to do with others may. */
static const Thread *likeliest_culprit(const Instrument *instrument)
{
    const Vm *vm = instrument->vm;
    const IdleThread *threads = instrument->idleness.threads.at;
    if (vm->first_thread &&
        (vm->first_thread->state == THREAD_READY || waits_for_host(vm->first_thread)))
        return vm->first_thread;
    const Thread *culprit = vm->current;
    VEC_EACH (thread, &vm->threads)
        if (waits_for_host(*thread) &&
            (!culprit || threads[(*thread)->index].contact > threads[culprit->index].contact))
            culprit = *thread;
    return culprit;
}

void idleness_settle(Instrument *instrument)
{
    Idleness *idleness = &instrument->idleness;
    if (idleness->blame.settled == idleness->blame.idle)
        return;
    const Thread *culprit = likeliest_culprit(instrument);
    if (culprit && waits_for_host(culprit))
        end_host_wait(instrument, culprit);
    settle(instrument, culprit ? trail_of(culprit) : LATEST);
}
