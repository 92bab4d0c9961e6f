#include "exec/idle.h"

#include "exec/waits.h"
#include "heap/gc.h"

enum { IDLE_EPOCHS = 3 };

/* A collector that holds the interpreter is stopped only by the clock's next tick. */
static void hold(Vm *vm, uint64_t now)
{
    uint64_t tick = vm->config.gc.tick_ns;
    gc_run_idle(&vm->heap, IDLE_EPOCHS, now - now % tick + tick);
}

void idle_collect(Vm *vm)
{
    if (vm->config.gc.idle == GC_IDLE_HOLD) {
        hold(vm, clock_monotonic_ns());
    } else if (vm->config.gc.idle == GC_IDLE_YIELD) {
        for (uint32_t epochs = 0; epochs < IDLE_EPOCHS && !vm->ready.first && !vm->interrupted;) {
            epochs += gc_run_idle(&vm->heap, 1, 0);
            waits_check(vm, false);
        }
    }
}

/* Only a tick gives the processor to the idle interpreter while the builtin could still use it. */
void idle_acquire(Vm *vm, uint64_t released_ns)
{
    uint64_t now = clock_monotonic_ns();
    uint64_t tick = vm->config.gc.tick_ns;
    if (vm->ready.first || now / tick == released_ns / tick)
        return;
    if (vm->config.gc.idle == GC_IDLE_HOLD)
        hold(vm, now);
    else
        gc_run_idle(&vm->heap, 1, 0);
}
