#include "exec/timer.h"

#include "base/map.h"
#include "exec/code.h"
#include "exec/run.h"
#include "exec/thread.h"

#include <math.h>

enum { BURST_STEPS = 256, STEPS_PER_FLOOR = 8192 };

/* An instruction that may have blocked. It is timed until its thread runs again. */
typedef struct Unfinished {
    CodeAddress address; /* or 0 */
    uint64_t start;
} Unfinished;

/* The timer of a machine that no profiler drives. It times every instruction. */
typedef struct OwnTimer {
    DisTimer timer;
    Driver driver;
    bool clearing;
    VEC(Stats) times; /* by address */
    VEC(Unfinished) unfinished;
    Map unfinished_index; /* by thread */
    Floor floor;
    uint64_t steps_since_floor;
    Stamp stamps[BURST_STEPS + 1];
} OwnTimer;

void timer_measure_floor(Vm *vm, Floor *floor, size_t count)
{
    /* The first steps are cold, and the last leaves the loop. */
    enum { COLD = 2 };
    Stamp stamps[EMPTY_BURST_MAX + 1];
    double readings[FLOOR_MOST_READINGS];
    run_empty_burst(vm, stamps, COLD + count + 1);
    for (size_t i = 0; i < count; i++)
        readings[i] = (double)clock_elapsed(stamps[COLD + i].began, stamps[COLD + i + 1].ticks);
    floor_add(floor, readings, count);
}

static void add_time(OwnTimer *own, CodeAddress address, uint64_t start, uint64_t end)
{
    while (own->times.count <= address)
        VEC_PUSH(&own->times, (Stats){0});
    stats_add(&own->times.at[address], (double)clock_elapsed(start, end));
}

static void finish(OwnTimer *own, const Vm *vm)
{
    uint32_t index = map_get(&own->unfinished_index, vm->current->id);
    if (index == MAP_ABSENT || own->unfinished.at[index].address == 0)
        return;
    Unfinished *step = &own->unfinished.at[index];
    add_time(own, step->address, step->start, clock_ticks(&vm->clock));
    step->address = 0;
}

static void leave_unfinished(OwnTimer *own, uint32_t thread, const Stamp *stamp)
{
    if (map_get(&own->unfinished_index, thread) == MAP_ABSENT) {
        map_put(&own->unfinished_index, thread, (uint32_t)own->unfinished.count);
        VEC_PUSH(&own->unfinished, (Unfinished){0});
    }
    own->unfinished.at[map_get(&own->unfinished_index, thread)] =
        (Unfinished){stamp->address, stamp->began};
}

static bool can_block(const Vm *vm, CodeAddress address)
{
    const Code *code = vm_code_at(vm, address);
    Opcode op = code->module->code[address - code->first].op;
    return op == OP_MCALL || op == OP_SEND || op == OP_RECV || op == OP_ALT;
}

static RunStop time_burst(OwnTimer *own, Vm *vm)
{
    uint32_t thread = vm->current->id;
    finish(own, vm);
    size_t count = 0;
    RunStop stop = run_burst(vm, own->stamps, BURST_STEPS, &count);
    own->steps_since_floor += count;
    bool switched = !vm->current || vm->current->id != thread;
    if (count > 0 && switched && can_block(vm, own->stamps[count - 1].address))
        leave_unfinished(own, thread, &own->stamps[--count]);
    for (size_t i = 0; i < count; i++)
        add_time(own, own->stamps[i].address, own->stamps[i].began, own->stamps[i + 1].ticks);
    return stop;
}

static void forget_unfinished(OwnTimer *own)
{
    VEC_FREE(&own->unfinished);
    map_free(&own->unfinished_index);
}

static void drive(Driver *driver, Vm *vm)
{
    OwnTimer *own = CONTAINER_OF(driver, OwnTimer, driver);
    if (own->clearing) {
        own->times.count = 0;
        forget_unfinished(own);
    }
    own->clearing = false;
    if (own->floor.count == 0 || own->steps_since_floor >= STEPS_PER_FLOOR) {
        timer_measure_floor(vm, &own->floor, FLOOR_MOST_READINGS);
        own->steps_since_floor = 0;
    }
    while (time_burst(own, vm) != RUN_OVER) {
    }
    if (!vm->driver)
        forget_unfinished(own);
}

static void take_command(DisTimer *timer, Vm *vm, TimerCommand command)
{
    OwnTimer *own = CONTAINER_OF(timer, OwnTimer, timer);
    own->clearing |= command == TIMER_START_CLEAR;
    vm->driver = command == TIMER_STOP ? NULL : &own->driver;
    run_request_pause(vm);
}

static Stats times_of(const DisTimer *timer, CodeAddress address, double *floor_ticks)
{
    const OwnTimer *own = CONTAINER_OF(timer, OwnTimer, timer);
    *floor_ticks = own->floor.ticks;
    return address < own->times.count ? own->times.at[address] : (Stats){0};
}

bool timer_command(Vm *vm, TimerCommand command, Error *error)
{
    if (!vm->timer) {
        if (vm->driver)
            return error_set(error, "another tool is timing this program");
        OwnTimer *own = NEW(OwnTimer);
        own->timer = (DisTimer){.command = take_command, .times = times_of};
        own->driver.run = drive;
        vm->timer = &own->timer;
        vm->stamps_twice = true;
    }
    vm->timer->command(vm->timer, vm, command);
    return true;
}

void timer_close(Vm *vm)
{
    if (!vm->timer || vm->timer->command != take_command)
        return;
    OwnTimer *own = CONTAINER_OF(vm->timer, OwnTimer, timer);
    VEC_FREE(&own->times);
    forget_unfinished(own);
    free(own);
    vm->timer = NULL;
    vm->driver = NULL;
}

static void add_duration(Buffer *text, double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (ns = fmax(ns, 0); ns >= 1000 && unit + 1 < COUNT_OF(units); ns /= 1000)
        unit++;
    buffer_printf(text, " %.2f %s", ns, units[unit]);
}

/* Count, mean, minimum, maximum and deviation. */
static void add_figures(Vm *vm, Buffer *text, const Stats *stats, double floor_ticks)
{
    buffer_printf(text, " %.0f", stats->weight);
    add_duration(text, clock_to_ns(&vm->clock, stats->mean - floor_ticks));
    add_duration(text, clock_to_ns(&vm->clock, stats->min - floor_ticks));
    add_duration(text, clock_to_ns(&vm->clock, stats->max - floor_ticks));
    add_duration(text, clock_to_ns(&vm->clock, stats_stddev(stats)));
    buffer_add_byte(text, '\n');
}

void timer_report(Vm *vm, Buffer *text)
{
    for (size_t i = 0; vm->timer && i < vm->codes.count; i++) {
        const Code *code = vm->codes.at[i];
        for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
            double floor_ticks = 0;
            Stats stats = vm->timer->times(vm->timer, code->first + pc, &floor_ticks);
            if (stats.count == 0)
                continue;
            buffer_printf(text, "%s %u %s", code->path, pc,
                          opcode_table[code->module->code[pc].op].name);
            add_figures(vm, text, &stats, floor_ticks);
        }
    }
}

void timer_summary(Vm *vm, Buffer *text)
{
    Stats by_opcode[OPCODE_COUNT] = {0};
    double floor_ticks = 0;
    for (size_t i = 0; vm->timer && i < vm->codes.count; i++) {
        const Code *code = vm->codes.at[i];
        for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
            Stats stats = vm->timer->times(vm->timer, code->first + pc, &floor_ticks);
            stats_merge(&by_opcode[code->module->code[pc].op], &stats);
        }
    }
    for (int op = 0; op < OPCODE_COUNT; op++) {
        buffer_printf(text, "%d %s", op, opcode_table[op].name);
        add_figures(vm, text, &by_opcode[op], floor_ticks);
    }
}
