#include "exec/native.h"

#include "exec/channel.h"
#include "exec/idle.h"
#include "exec/scheduler.h"
#include "exec/stack.h"
#include "exec/waits.h"
#include "heap/gc.h"

static inline Outcome finish(Vm *vm, Thread *thread, NativeStatus status)
{
    if (UNLIKELY(status == NATIVE_RAISED))
        return FAULT_RAISED;
    if (UNLIKELY(status == NATIVE_BLOCKED)) {
        thread->in_builtin = thread->has_errand = true;
        if (thread->killed || thread->interruption)
            thread_cancel_wait(vm, thread);
        return BLOCKED;
    }
    uint8_t *frame = thread->call.frame;
    if (vm->heap.types[frame_header(frame)->type].pointer_count)
        freeptrs(&vm->heap, frame, frame_header(frame)->type);
    stack_pop(vm, frame);
    return UNLIKELY(vm->pause_wanted) ? LEFT_FOR_SCHEDULER : GO_ON;
}

static inline NativeStatus run_body(Vm *vm, Thread *thread, NativeBody body)
{
    Activity outer = probe_enter(&vm->probe, ACTIVITY_BUILTIN);
    probe_event(&vm->probe, EVENT_BUILTIN_BEGIN, thread->id, 0);
    bool may_be_long = thread->call.function->kind != NATIVE_BRIEF;
    if (may_be_long)
        probe_event(&vm->probe, EVENT_WORK_BEGIN, WORK_BUILTIN, 0);
    NativeStatus status = body(&thread->call);
    if (may_be_long)
        probe_event(&vm->probe, EVENT_WORK_END, 0, 0);
    probe_event(&vm->probe, EVENT_BUILTIN_END, thread->id, status);
    probe_enter(&vm->probe, outer);
    return status;
}

/* As Inferno does it: whoever else wants the interpreter has it first. */
static NativeStatus run_released(NativeCall *call)
{
    Released released = idle_release(call->vm);
    NativeStatus status = call->function->body(call);
    if (status != NATIVE_DONE)
        return status;
    idle_acquire(call->vm, released);
    return call->vm->ready.first ? native_yield(call, NULL) : NATIVE_DONE;
}

Outcome native_call(Vm *vm, const NativeFunction *function, uint8_t *frame)
{
    Thread *thread = vm->current;
    thread->call.function = function;
    thread->call.frame = frame;
    thread->call.cancel = NULL;
    thread->call.serial++;
    gc_safe_point(&vm->heap);
    bool released =
        UNLIKELY(vm->config.gc.idle != GC_IDLE_NONE) && function->kind == NATIVE_RELEASES;
    return finish(vm, thread, run_body(vm, thread, released ? run_released : function->body));
}

static NativeStatus do_nothing(NativeCall *call)
{
    (void)call;
    return NATIVE_DONE;
}

Outcome native_resume(Vm *vm)
{
    Thread *thread = vm->current;
    NativeBody resume = thread->call.resume ? thread->call.resume : do_nothing;
    NativeStatus status = run_body(vm, thread, resume);
    thread->in_builtin = false;
    return finish(vm, thread, status);
}

const HeapType *native_frame_type(const NativeCall *call)
{
    return &call->vm->heap.types[frame_header(call->frame)->type];
}

NativeStatus native_raise(NativeCall *call, const char *text)
{
    error_set(&call->vm->raised, "%s", text);
    call->vm->fault_text = call->vm->raised.text;
    return NATIVE_RAISED;
}

NativeStatus native_out_of_memory(NativeCall *call)
{
    call->vm->fault_value = heap_retain(&call->vm->heap, call->vm->heap_full);
    return NATIVE_RAISED;
}

static NativeStatus block(NativeCall *call, ThreadState state, NativeBody resume)
{
    call->resume = resume;
    scheduler_block(call->vm, state);
    return NATIVE_BLOCKED;
}

NativeStatus native_yield(NativeCall *call, NativeBody resume)
{
    waits_check(call->vm, false);
    call->resume = resume;
    scheduler_enqueue(call->vm, call->thread);
    return NATIVE_BLOCKED;
}

NativeStatus native_sleep(NativeCall *call, uint64_t nanoseconds, NativeBody resume)
{
    call->thread->deadline_ns = clock_monotonic_ns() + nanoseconds;
    block(call, THREAD_SLEEPING, resume);
    waits_add(call->vm, call->thread);
    return NATIVE_BLOCKED;
}

NativeStatus native_poll(NativeCall *call, int fd, short events, NativeBody resume)
{
    call->thread->poll_fd = fd;
    call->thread->poll_events = events;
    block(call, THREAD_POLLING, resume);
    waits_add(call->vm, call->thread);
    return NATIVE_BLOCKED;
}

NativeStatus native_wait(NativeCall *call, const char *waiting_for, NativeBody resume)
{
    call->waiting_for = waiting_for;
    return block(call, THREAD_WAITING, resume);
}

static NativeStatus after_channel(NativeCall *call, Outcome outcome, NativeBody resume)
{
    call->resume = resume;
    if (outcome == BLOCKED)
        return NATIVE_BLOCKED;
    if (outcome != GO_ON)
        return native_raise(call, "dereference of nil");
    return resume ? resume(call) : NATIVE_DONE;
}

NativeStatus native_send(NativeCall *call, Ptr channel, Address value, NativeBody resume)
{
    uint8_t *place = heap_base(&call->vm->heap) + value;
    return after_channel(call, channel_send(call->vm, channel, place), resume);
}

NativeStatus native_receive(NativeCall *call, Ptr channel, Address value, NativeBody resume)
{
    uint8_t *place = heap_base(&call->vm->heap) + value;
    return after_channel(call, channel_receive(call->vm, channel, place), resume);
}
