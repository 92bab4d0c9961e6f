#include "exec/scheduler.h"

#include "exec/idle.h"
#include "exec/run.h"
#include "exec/unload.h"
#include "exec/waits.h"
#include "heap/gc.h"

enum { LINGER_NS = 1000000000 };

static void sleep_for_host(Vm *vm, uint64_t limit_ns)
{
    probe_enter(&vm->probe, ACTIVITY_WAITING);
    probe_event(&vm->probe, EVENT_IDLE_BEGIN, 0, 0);
    waits_sleep(vm, limit_ns);
    probe_event(&vm->probe, EVENT_IDLE_END, 0, 0);
    probe_enter(&vm->probe, ACTIVITY_SCHEDULING);
}

static void linger(Vm *vm)
{
    uint64_t start = clock_monotonic_ns();
    sleep_for_host(vm, start + LINGER_NS - vm->lingered_ns);
    vm->lingered_ns += clock_monotonic_ns() - start;
    if (vm->lingered_ns < LINGER_NS)
        return;
    /* Garbage may hold the other end of a connection. */
    if (!vm->ready.first && gc_collect_all(&vm->heap))
        waits_check(vm, true);
    if (vm->ready.first)
        vm->lingered_ns = LINGER_NS - 1;
    else
        vm->host->lingers(vm->host);
}

static void wait_for_host(Vm *vm)
{
    waits_check(vm, false);
    if (!vm->ready.first)
        idle_collect(vm);
    if (vm->ready.first)
        return;
    if (vm->first_thread || vm->lingered_ns >= LINGER_NS)
        sleep_for_host(vm, UINT64_MAX);
    else
        linger(vm);
}

static void show_thread(Vm *vm, const Thread *thread)
{
    probe_show(&vm->probe, thread->in_builtin ? thread->ip - 1 : thread->ip, thread->fp);
}

static void switch_to_next(Vm *vm)
{
    const Thread *next = scheduler_take_next(vm);
    show_thread(vm, next);
    probe_event(&vm->probe, EVENT_SWITCH, next->id, 0);
}

static void run_errand(Vm *vm)
{
    Thread *thread = vm->current;
    thread->has_errand = false;
    if (thread->killed) {
        thread_end(vm, "killed");
    } else if (thread->interruption) {
        error_set(&vm->raised, "%s", thread->interruption);
        free(thread->interruption);
        thread->interruption = NULL;
        thread->in_builtin = false;
        vm->fault_text = vm->raised.text;
        exception_raise(vm, FAULT_RAISED, thread->interrupted_at);
    } else if (!thread->call.frame) {
        /* A `load` waited for a mounted server, and now runs again. */
        thread->in_builtin = false;
        thread->ip--;
    } else {
        Outcome outcome = native_resume(vm);
        if (outcome == BLOCKED)
            scheduler_set_aside(vm);
        else if (outcome == FAULT_RAISED)
            exception_raise(vm, outcome, thread->ip - 1);
    }
}

/* The quantum belongs to the machine: a thread that takes over from a blocked one has the rest. */
static void end_quantum(Vm *vm)
{
    vm->quantum_over = false;
    vm->quantum_left = vm->config.gc.quantum;
    if (vm->current) {
        show_thread(vm, vm->current);
        probe_event(&vm->probe, EVENT_QUANTUM, vm->current->id, 0);
    }
    gc_after_quantum(&vm->heap);
    waits_check(vm, false);
    if (vm->current && vm->ready.first) {
        scheduler_enqueue(vm, vm->current);
        scheduler_set_aside(vm);
    }
}

static void run_current(Vm *vm)
{
    vm->pause_wanted = vm->interrupted;
    if (vm->driver) {
        vm->driver->run(vm->driver, vm);
        return;
    }
    for (RunStop stop = RUN_PAUSED; stop != RUN_OVER;) {
        StepTime unused;
        stop = stop == RUN_TRAPPED ? run_step(vm, &unused) : run_loop(vm, INT64_MAX);
    }
}

static bool is_over(const Vm *vm)
{
    return !vm->first_thread &&
           (vm->outcome == VM_FAILED || vm->config.until_init || vm->threads.count == 0);
}

VmOutcome vm_run(Vm *vm)
{
    probe_enter(&vm->probe, ACTIVITY_SCHEDULING);
    while (!is_over(vm)) {
        if (vm->interrupted) {
            vm->interrupted = false;
            return VM_STOPPED;
        }
        if (unload_is_due(vm))
            unload_unused(vm);
        if (vm->quantum_over || (!vm->current && vm->quantum_left <= 0))
            end_quantum(vm);
        else if (vm->current && vm->current->has_errand)
            run_errand(vm);
        else if (vm->current)
            run_current(vm);
        else if (vm->ready.first)
            switch_to_next(vm);
        else if (waits_any(vm))
            wait_for_host(vm);
        else if (!gc_collect_all(&vm->heap)) /* garbage may hold the other end of a pipe */
            return vm->first_thread ? VM_DEADLOCKED : vm->outcome;
    }
    return vm->outcome;
}

void vm_interrupt(Vm *vm)
{
    vm->interrupted = true;
    vm->pause_wanted = true;
}
