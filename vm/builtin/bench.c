/* $Bench. */
#include "builtin/call.h"
#include "builtin/modules.h"
#include "heap/gc.h"

static inline uint64_t read_clock(Vm *vm)
{
    /* Finding the rate takes a while, which must not fall between two readings. */
    if (UNLIKELY(vm->clock.ns_per_tick == 0))
        clock_ns_per_tick(&vm->clock);
    uint64_t ticks = clock_ticks_ordered(&vm->clock);
    if (UNLIKELY(vm->probe.wanted & EVENT_BIT(EVENT_TIMESTAMP)))
        probe_announce(&vm->probe, EVENT_TIMESTAMP, vm->current ? vm->current->id : 0, ticks);
    int64_t elapsed = (int64_t)clock_elapsed(vm->system->epoch_ticks, ticks);
    return (uint64_t)(int64_t)((double)elapsed * vm->clock.ns_per_tick);
}

uint64_t timestamp_read(Vm *vm)
{
    return read_clock(vm);
}

void timestamp_reset(Vm *vm)
{
    clock_ns_per_tick(&vm->clock);
    vm->system->epoch_ticks = clock_ticks_ordered(&vm->clock);
}

static NativeStatus bench_microsec(NativeCall *call)
{
    return return_big(call, (int64_t)(read_clock(call->vm) / 1000));
}

static NativeStatus bench_nanosec(NativeCall *call)
{
    return return_big(call, (int64_t)read_clock(call->vm));
}

static NativeStatus bench_reset(NativeCall *call)
{
    timestamp_reset(call->vm);
    return NATIVE_DONE;
}

static NativeStatus bench_disablegc(NativeCall *call)
{
    gc_set_enabled(call_heap(call), false);
    return NATIVE_DONE;
}

static NativeStatus bench_enablegc(NativeCall *call)
{
    gc_set_enabled(call_heap(call), true);
    return NATIVE_DONE;
}

static const NativeFunction functions[] = {
    {"disablegc", 0x9cd71c5e, "", bench_disablegc, NATIVE_HOLDS},
    {"enablegc", 0x9cd71c5e, "", bench_enablegc, NATIVE_HOLDS},
    {"microsec", 0x8bc818ff, "", bench_microsec, NATIVE_BRIEF},
    {"nanosec", 0x8bc818ff, "", bench_nanosec, NATIVE_BRIEF},
    {"read", 0x7cfef557, "ppi", sys_read, NATIVE_HOLDS},
    {"reset", 0x9cd71c5e, "", bench_reset, NATIVE_HOLDS},
};

const NativeModule bench_module = {"$Bench", functions, COUNT_OF(functions)};
