#include "exec/thread.h"

#include "exec/channel.h"
#include "exec/counts.h"
#include "exec/position.h"
#include "exec/scheduler.h"
#include "exec/stack.h"
#include "exec/waits.h"
#include "heap/gc.h"

#include <string.h>

enum {
    SPAWNED_STACK_BYTES = 320,
    ROOM_PER_THREAD = 1024, /* outside the region: its Thread, the host's state, growing tables */
};

static void note_index(Vm *vm, const Thread *thread)
{
    stack_note_owner(vm, thread);
    if (UNLIKELY(vm->thread_indices.entries))
        map_put(&vm->thread_indices, thread->id, thread->index);
}

Thread *thread_new(Vm *vm, Slot *entry, TypeId frame_type, Ptr data, uint32_t stack_bytes)
{
    Thread *thread = NEW(Thread);
    if (!stack_open(vm, thread, frame_shape(&vm->heap, frame_type), stack_bytes)) {
        free(thread);
        return NULL;
    }
    thread->id = ++vm->last_thread_id;
    thread->ip = entry;
    thread->entry = slot_address(vm, entry);
    thread->data = heap_retain(&vm->heap, data);
    thread->call = (NativeCall){.vm = vm, .thread = thread};
    thread->index = (uint32_t)vm->threads.count;
    VEC_PUSH(&vm->threads, thread);
    note_index(vm, thread);
    slot_note(entry)->entries++;
    return thread;
}

void thread_announce(Vm *vm, Thread *thread)
{
    thread->spawned_at = vm->current ? position_now(vm) : 0;
    thread->zero_divide_masked = vm->current && vm->current->zero_divide_masked;
    vm->host->thread_started(vm->host, thread, vm->current);
    scheduler_enqueue(vm, thread);
    probe_event(&vm->probe, EVENT_THREAD_START, thread->id, thread->entry);
}

Outcome thread_spawn(Vm *vm, uint8_t *frame, Slot *entry, Ptr data)
{
    if (vm->threads.count >= THREAD_LIMIT ||
        vm->threads.count >= heap_room_outside(&vm->heap) / ROOM_PER_THREAD) {
        vm->fault_text = "too many threads";
        return FAULT_RAISED;
    }
    gc_safe_point(&vm->heap);
    TypeId type = frame_header(frame)->type;
    Thread *thread = thread_new(vm, entry, type, data, SPAWNED_STACK_BYTES);
    if (!thread)
        return FAULT_HEAP;
    memcpy(thread->fp + FRAME_TEMPORARIES, frame + FRAME_TEMPORARIES,
           (size_t)(thread->sp - thread->fp) - FRAME_TEMPORARIES);
    *(Address *)(thread->fp + FRAME_RESULT) = NIL;
    if (vm->heap.marking)
        heap_shade_pointers(&vm->heap, frame, type);
    stack_pop(vm, frame);
    thread_announce(vm, thread);
    return GO_ON;
}

void thread_end(Vm *vm, const char *exception)
{
    Thread *thread = vm->current;
    vm->host->thread_ended(vm->host, thread, exception);
    counts_abandon(vm, thread, NULL);
    thread->ended_by = exception;
    probe_event(&vm->probe, EVENT_THREAD_END, thread->id, 0);
    if (thread == vm->first_thread) {
        vm->first_thread = NULL;
        vm->outcome = *exception ? VM_FAILED : VM_FINISHED;
    }

    scheduler_set_aside(vm);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    vm->probe.fp = NULL;
    vm->handed_over = NULL;
    Thread *last = VEC_POP(&vm->threads);
    last->index = thread->index;
    vm->threads.at[last->index] = last;
    note_index(vm, last);
    if (UNLIKELY(vm->thread_indices.entries))
        map_remove(&vm->thread_indices, thread->id);
    stack_close(vm, thread);
    heap_release(&vm->heap, thread->data);
    free(thread->interruption);
    free(thread);
}

void thread_keep_index(Vm *vm)
{
    if (!vm->thread_indices.entries)
        VEC_EACH (thread, &vm->threads)
            map_put(&vm->thread_indices, (*thread)->id, (*thread)->index);
}

Thread *thread_find(const Vm *vm, uint32_t id)
{
    if (vm->thread_indices.entries) {
        uint32_t index = map_get(&vm->thread_indices, id);
        return index == MAP_ABSENT ? NULL : vm->threads.at[index];
    }
    VEC_EACH (thread, &vm->threads)
        if ((*thread)->id == id)
            return *thread;
    return NULL;
}

void thread_wake(Vm *vm, Thread *thread)
{
    if (thread->state == THREAD_POLLING)
        waits_remove(vm, thread);
    if (thread->state == THREAD_WAITING || thread->state == THREAD_POLLING)
        scheduler_wake(vm, thread);
}

void thread_cancel_wait(Vm *vm, Thread *thread)
{
    void (*cancel)(NativeCall *) = thread->in_builtin ? thread->call.cancel : NULL;
    thread->call.cancel = NULL;
    if (thread->state == THREAD_SLEEPING || thread->state == THREAD_POLLING)
        waits_remove(vm, thread);
    if (thread->state != THREAD_READY)
        scheduler_wake(vm, thread);
    channel_drop_waiters(vm, thread);
    if (cancel)
        cancel(&thread->call);
}

/* The running thread is in the builtin that asked; native.c cancels any wait it then begins. */
static void break_in(Vm *vm, Thread *thread)
{
    thread->has_errand = true;
    if (thread == vm->current)
        vm->pause_wanted = true;
    else
        thread_cancel_wait(vm, thread);
}

void thread_kill(Vm *vm, Thread *thread)
{
    thread->killed = true;
    break_in(vm, thread);
}

void thread_interrupt(Vm *vm, Thread *thread, const char *exception)
{
    if (thread->interruption)
        return;
    bool waiting = thread->state != THREAD_READY || thread->in_builtin;
    thread->interruption = xstrdup(exception);
    thread->interrupted_at = thread == vm->current ? vm->probe.ip : thread->ip - waiting;
    break_in(vm, thread);
}
