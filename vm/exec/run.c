#include "exec/run.h"

#include "exec/counts.h"
#include "exec/scheduler.h"
#include "exec/variant.h"
#include "heap/gc.h"

/* A compiler that does not turn the handlers' last calls into jumps must not run out of stack. */
#ifdef __OPTIMIZE__
enum { LONGEST_RUN = 1 << 15 };
#else
enum { LONGEST_RUN = 1 << 9 };
#endif

uint64_t run_executed(const Vm *vm)
{
    return vm->executed + (uint64_t)(vm->run_length - vm->run_left_bytes / (intptr_t)sizeof(Slot));
}

static Outcome enter(Vm *vm, const DispatchLoop *loop, int64_t length)
{
    vm->run_length = length;
    vm->run_left_bytes = length * (intptr_t)sizeof(Slot);
    probe_show(&vm->probe, vm->current->ip, vm->current->fp);
    vm->probe.budget_offset = -((intptr_t)vm->current->ip + vm->run_left_bytes);
    probe_enter(&vm->probe, ACTIVITY_INTERPRETING);
    Outcome outcome = loop->enter(vm, vm->run_left_bytes);
    probe_enter(&vm->probe, ACTIVITY_SCHEDULING);

    uint64_t executed = run_executed(vm);
    vm->quantum_left -= (int64_t)(executed - vm->executed);
    vm->run_length = vm->run_left_bytes = 0;
    vm->executed = executed;
    return outcome;
}

static void handle_fault(Vm *vm, Outcome fault)
{
    Thread *thread = vm->current;
    probe_show(&vm->probe, thread->ip - 1, thread->fp);
    probe_enter(&vm->probe, ACTIVITY_INTERPRETING);
    if (fault == FAULT_HEAP && gc_collect_all(&vm->heap)) {
        /* The instruction runs again, and is charged then. */
        thread->ip--;
        vm->executed--;
        vm->quantum_left++;
    } else {
        counts_stop_after(thread);
        exception_raise(vm, fault, thread->ip - 1);
    }
    probe_enter(&vm->probe, ACTIVITY_SCHEDULING);
}

static RunStop settle(Vm *vm, Outcome outcome)
{
    switch (outcome) {
    case LEFT_BURST_ENDED:
        return RUN_PAUSED;
    case LEFT_TRAPPED:
        return RUN_TRAPPED;
    case LEFT_FOR_SCHEDULER:
        return RUN_OVER;
    case LEFT_THREAD_DONE:
        counts_stop_after(vm->current);
        vm->current->interrupted_at = vm->current->ip - 1;
        thread_end(vm, "");
        return RUN_OVER;
    case LEFT_RUN_ENDED:
        break;
    default:
        handle_fault(vm, outcome);
    }
    vm->quantum_over = vm->quantum_left <= 0;
    bool needs_scheduler = !vm->current || vm->current->has_errand || vm->pause_wanted;
    return vm->quantum_over || needs_scheduler ? RUN_OVER : RUN_PAUSED;
}

RunStop run_burst(Vm *vm, Stamp *stamps, size_t most, size_t *count)
{
    vm->next_stamp = stamps;
    vm->last_stamp = stamps + LEAST((int64_t)most, LONGEST_RUN);
    Outcome outcome = enter(vm, &timed_loop, vm->quantum_left);
    Stamp *last = vm->next_stamp;
    *count = (size_t)(last - stamps);
    RunStop stop = settle(vm, outcome);
    if (outcome >= FAULT_NIL)
        last->ticks = clock_ticks_isolated(&vm->clock);
    return stop;
}

void run_empty_burst(Vm *vm, Stamp *stamps, size_t count)
{
    const Probe shown = vm->probe;
    Thread *current = vm->current;
    uint32_t frame[2] = {0};
    Thread idler = {.ip = slot_at(vm, 0), .fp = (uint8_t *)frame, .id = current ? current->id : 0};
    vm->next_stamp = stamps;
    vm->last_stamp = stamps + LEAST((int64_t)count, EMPTY_BURST_MAX);
    vm->current = &idler;
    timed_loop.enter(vm, 0);
    vm->current = current;
    vm->run_left_bytes = 0;
    vm->probe.ip = shown.ip;
}

RunStop run_step(Vm *vm, StepTime *time)
{
    Stamp stamps[2];
    size_t count = 0;
    RunStop stop = run_burst(vm, stamps, 1, &count);
    *time = (StepTime){stamps[0].ticks, stamps[1].ticks};
    return stop;
}

RunStop run_loop(Vm *vm, int64_t at_least)
{
    uint64_t start = vm->executed;
    for (;;) {
        /* A handler that expects a value in a register cannot be entered from here. */
        uint8_t marks = slot_note(vm->current->ip)->marks;
        int64_t wanted = at_least - (int64_t)(vm->executed - start);
        RunStop stop = RUN_TRAPPED;
        if (!(marks & MARK_NEEDS_VALUE)) {
            int64_t length = LEAST(LEAST(wanted, vm->quantum_left), LONGEST_RUN);
            stop = settle(vm, enter(vm, &main_loop, length));
        } else if (!(marks & MARK_TRAP)) {
            StepTime unused;
            stop = run_step(vm, &unused);
        }
        bool enough = (int64_t)(vm->executed - start) >= at_least && !(marks & MARK_NEEDS_VALUE);
        if (stop != RUN_PAUSED || enough)
            return stop;
    }
}

CodeAddress run_next(const Vm *vm)
{
    return slot_address(vm, vm->current->ip);
}

void run_set_traps(Code *code, const uint32_t *pcs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        code->notes[pcs[i]].marks |= MARK_TRAP;
    variant_install(code);
}

void run_clear_trap(Code *code, uint32_t pc)
{
    code->notes[pc].marks &= (uint8_t)~MARK_TRAP;
}

void run_clear_trap_at(const Vm *vm, CodeAddress address)
{
    slot_note(slot_at(vm, address))->marks &= (uint8_t)~MARK_TRAP;
}

void run_request_pause(Vm *vm)
{
    vm->pause_wanted = true;
}
