#include "exec/idle.h"

#include "exec/waits.h"
#include "heap/gc.h"

static uint64_t tick_length(Vm *vm)
{
    uint64_t length = clock_from_ns(&vm->clock, (double)vm->config.gc.tick_ns);
    return length ? length : 1;
}

/* A collector that holds the interpreter is stopped only by the clock's next tick. */
static void hold(Vm *vm, uint64_t now)
{
    uint64_t next_tick = now - now % tick_length(vm) + tick_length(vm);
    gc_run_idle(&vm->heap, IDLE_EPOCHS, clock_to_monotonic_ns(&vm->clock, next_tick));
}

void idle_collect(Vm *vm)
{
    if (vm->config.gc.idle == GC_IDLE_HOLD) {
        hold(vm, clock_ticks(&vm->clock));
    } else if (vm->config.gc.idle == GC_IDLE_YIELD) {
        for (uint32_t epochs = 0; epochs < IDLE_EPOCHS && !vm->ready.first && !vm->interrupted;) {
            epochs += gc_run_idle(&vm->heap, 1, 0);
            waits_check(vm, false);
        }
    }
}

Released idle_release(Vm *vm)
{
    return (Released){clock_ticks(&vm->clock)};
}

/* Only a tick gives the processor to the idle interpreter while the builtin could still use it. */
void idle_acquire(Vm *vm, Released released)
{
    uint64_t now = clock_ticks(&vm->clock);
    if (vm->ready.first || now % tick_length(vm) >= clock_elapsed(released.ticks, now))
        return;
    if (vm->config.gc.idle == GC_IDLE_HOLD)
        hold(vm, now);
    else
        gc_run_idle(&vm->heap, 1, 0);
}
