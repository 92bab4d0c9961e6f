/* The device #x: timestamps in busec, and experiments, asked for in bctl and read in bdata. */
#include "builtin/device_bench.h"

#include "base/number.h"
#include "base/parse.h"
#include "base/stats.h"
#include "builtin/device.h"
#include "exec/idle.h"
#include "exec/timer.h"
#include "heap/gc.h"

#include <sched.h>
#include <string.h>

enum { REPETITIONS = 1000, IDLE_REPETITIONS = 100, MOST_REPETITIONS = 10000000 };

typedef struct BenchState {
    DeviceState base;
    Buffer results;
    RootId live;
    bool holds_live;
} BenchState;

/* One line written to bctl. */
typedef struct Order {
    Vm *vm;
    Buffer *results;
    int64_t number; /* what followed the command's name, or its default */
    Error error;
} Order;

typedef void (*Operation)(Vm *vm);

static void close_state(DeviceState *base, Vm *vm)
{
    BenchState *state = CONTAINER_OF(base, BenchState, base);
    timer_close(vm);
    buffer_free(&state->results);
    free(state);
}

static BenchState *state_of(Vm *vm)
{
    DeviceState **place = device_state(vm, &bench_device);
    if (!*place) {
        *place = &NEW(BenchState)->base;
        (*place)->close = close_state;
    }
    return CONTAINER_OF(*place, BenchState, base);
}

bool bench_device_hold_live(Vm *vm, uint32_t objects)
{
    Heap *heap = &vm->heap;
    BenchState *state = state_of(vm);
    if (state->holds_live)
        heap_drop_root(heap, state->live);
    state->holds_live = false;

    Ptr list = NIL;
    for (uint32_t i = 0; i < objects; i++) {
        Ptr cell = heap_new(heap, TYPE_POINTER_CELL);
        if (cell == NIL) {
            heap_release(heap, list);
            return false;
        }
        *HEAP_AT(heap, Ptr, cell) = list;
        list = cell;
    }
    if (list != NIL) {
        state->live = heap_add_root(heap, list);
        state->holds_live = true;
        /* Else the cycle that this growth calls for would fall into the first observations. */
        gc_collect_all(heap);
    }
    return true;
}

static void do_nothing(Vm *vm)
{
    (void)vm;
}

static void give_up_processor(Vm *vm)
{
    (void)vm;
    sched_yield();
}

static void collect_one_step(Vm *vm)
{
    gc_step(&vm->heap, vm->config.gc.budget);
}

static void collect_idle_epochs(Vm *vm)
{
    gc_run_idle(&vm->heap, IDLE_EPOCHS, UINT64_MAX);
}

/* A step in a builtin that has released the interpreter, and the wait to acquire it again. */
static void collect_while_released(Vm *vm)
{
    Released released = idle_release(vm);
    collect_one_step(vm);
    if (vm->config.gc.idle != GC_IDLE_NONE)
        idle_acquire(vm, released);
}

static double ticks_of(Vm *vm, Operation operation)
{
    uint64_t start = clock_ticks_isolated(&vm->clock);
    operation(vm);
    return (double)clock_elapsed(start, clock_ticks_ordered(&vm->clock));
}

static Stats repeat(Vm *vm, Operation operation, int64_t count)
{
    Stats ticks = {0};
    for (int64_t i = 0; i < count; i++)
        stats_add(&ticks, ticks_of(vm, operation));
    return ticks;
}

/* Count, total, least and most, in ticks, then the mean as a time. */
static bool summarise(Order *order, Operation operation)
{
    Stats ticks = repeat(order->vm, operation, order->number);
    buffer_printf(order->results, "%.0f %.0f %.0f %.0f (%.0f ns)\n", ticks.weight,
                  ticks.mean * ticks.weight, ticks.min, ticks.max,
                  clock_to_ns(&order->vm->clock, ticks.mean));
    return true;
}

/* An observation line, net of the least time that it takes to measure nothing. */
static bool observe(Order *order, const char *label, Operation operation)
{
    Vm *vm = order->vm;
    double floor = repeat(vm, do_nothing, 100).min;
    buffer_printf(order->results, "%s:Observation:n:Time:us", label);
    for (int64_t i = 0; i < order->number && (i == 0 || !vm->interrupted); i++) {
        double ticks = ticks_of(vm, operation) - floor;
        buffer_printf(order->results, " %.3f",
                      clock_to_ns(&vm->clock, ticks > 0 ? ticks : 0) / 1e3);
    }
    buffer_add_byte(order->results, '\n');
    return true;
}

static bool time_nothing(Order *order)
{
    return summarise(order, do_nothing);
}

static bool time_yield(Order *order)
{
    return summarise(order, give_up_processor);
}

static bool time_steps(Order *order)
{
    return observe(order, "GCSCHED:1d", collect_one_step);
}

static bool time_idle_epochs(Order *order)
{
    return observe(order, "GCIDLE:1l", collect_idle_epochs);
}

static bool time_acquiring(Order *order)
{
    return observe(order, "GCACQUIRE:1l", collect_while_released);
}

static bool ticks_per_millisecond(Order *order)
{
    buffer_printf(order->results, "%.0f\n", 1e6 / clock_ns_per_tick(&order->vm->clock));
    return true;
}

/* On a copy: a new rate for the machine's own clock would make its timestamps step. */
static bool calibrate(Order *order)
{
    Clock clock = order->vm->clock;
    clock_calibrate(&clock);
    buffer_printf(order->results, "clock=%s ticks_per_ms=%.0f resolution_ns=%.1f\n",
                  clock_name(&clock), 1e6 / clock_ns_per_tick(&clock), clock_resolution_ns(&clock));
    return true;
}

static bool hold_live(Order *order)
{
    return bench_device_hold_live(order->vm, (uint32_t)order->number) ||
           error_set(&order->error, "%lld live objects do not fit in the heap",
                     (long long)order->number);
}

static bool start_timer_afresh(Order *order)
{
    return timer_command(order->vm, TIMER_START_CLEAR, &order->error);
}

static bool start_timer(Order *order)
{
    return timer_command(order->vm, TIMER_START, &order->error);
}

static bool stop_timer(Order *order)
{
    return timer_command(order->vm, TIMER_STOP, &order->error);
}

static bool report_timer(Order *order)
{
    timer_report(order->vm, order->results);
    return true;
}

static bool summarise_timer(Order *order)
{
    timer_summary(order->vm, order->results);
    return true;
}

static bool refuse_interrupts(Order *order)
{
    return error_set(&order->error, "a hosted machine has no interrupts to time; use bench noise");
}

typedef struct Command {
    const char *name;
    bool (*run)(Order *order);
    int64_t usual, least, most; /* of its number; `most` is 0 if it takes none */
} Command;

static const Command commands[] = {
    {"calibrate", calibrate, 0, 0, 0},
    {"ms2ts", ticks_per_millisecond, 0, 0, 0},
    {"base", time_nothing, REPETITIONS, 1, MOST_REPETITIONS},
    {"op nil", time_nothing, REPETITIONS, 1, MOST_REPETITIONS},
    {"op sched", time_yield, REPETITIONS, 1, MOST_REPETITIONS},
    {"gc sched", time_steps, REPETITIONS, 1, MOST_REPETITIONS},
    {"gc idle", time_idle_epochs, IDLE_REPETITIONS, 1, MOST_REPETITIONS},
    {"gc acquire", time_acquiring, REPETITIONS, 1, MOST_REPETITIONS},
    {"live", hold_live, 0, 0, LIVE_OBJECTS_LIMIT},
    {"dis timer startclr", start_timer_afresh, 0, 0, 0},
    {"dis timer start", start_timer, 0, 0, 0},
    {"dis timer stop", stop_timer, 0, 0, 0},
    {"dis timer report", report_timer, 0, 0, 0},
    {"dis timer summary", summarise_timer, 0, 0, 0},
    {"intr", refuse_interrupts, 0, 0, 0},
};

static bool carry_out(Order *order, const char *line)
{
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
        size_t length = strlen(command->name);
        if (strncmp(line, command->name, length) != 0)
            continue;
        const char *rest = line + length;
        if (*rest && (*rest != ' ' || command->most == 0))
            continue;
        order->number = command->usual;
        if (*rest && !parse_integer(rest + strspn(rest, " "), command->least, command->most,
                                    &order->number, &order->error))
            return false;
        buffer_clear(order->results);
        return command->run(order);
    }
    return error_set(&order->error, "unknown control request \"%.60s\"", line);
}

static int64_t write_control(Request *request)
{
    Order order = {.vm = request->vm, .results = &state_of(request->vm)->results};
    if (!carry_out(&order, request_command(request)))
        return request_fail(request, "%s", order.error.text);
    return (int64_t)request->count;
}

static bool results(Request *request, Buffer *contents)
{
    const Buffer *kept = &state_of(request->vm)->results;
    buffer_add(contents, buffer_text(kept), kept->length);
    return true;
}

/* Whatever the offset. printf would take longer than all the rest. */
static int64_t read_microseconds(Request *request)
{
    char digits[NUMBER_TEXT_MAX];
    size_t length = number_format_integer(digits, (int64_t)(timestamp_read(request->vm) / 1000));
    if (length > request->count)
        length = request->count;
    memcpy(request->bytes, digits, length);
    return (int64_t)length;
}

static int64_t reset_microseconds(Request *request)
{
    timestamp_reset(request->vm);
    return (int64_t)request->count;
}

static const DeviceFile files[] = {
    {.name = "bctl", .permissions = 0222, .write = write_control},
    {.name = "bdata", .permissions = 0444, .contents = results},
    {.name = "busec", .permissions = 0666, .read = read_microseconds, .write = reset_microseconds},
};

const Device bench_device = {
    .letter = 'x', .name = "bench", .files = files, .file_count = COUNT_OF(files)};
