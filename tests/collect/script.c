#include "tests/collect/script.h"

#include "launch/options.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* On one line, so that the test's own lines count from 1. */
static const char prelude[] =
    "implement Main; include \"sys.m\"; include \"draw.m\";"
    "Main: module { init: fn(nil: ref Draw->Context, nil: list of string); };"
    "Test: module { work, deaf, wait, timer: fn(n: int); stop: fn(); }; t: Test;";
static const char ending[] = "\ninit(nil: ref Draw->Context, nil: list of string)"
                             "{ t = load Test \"$Test\"; main(); }\n";

enum { MOST_FUNCTIONS = 5 };

struct Scripted {
    VmHost host;
    Listener listener;
    ClockScript script;
    Vm *vm;
    Collection *collection;
    NativeFunction functions[MOST_FUNCTIONS];
    NativeModule module;
    Random random;
    uint64_t until_tick, idle_ns;
    int pipe[2]; /* a waiting thread is woken once the machine is idle */
};

static Scripted *scripted_of(const NativeCall *call)
{
    return CONTAINER_OF(call->vm->host, Scripted, host);
}

static uint64_t argument(const NativeCall *call)
{
    return *(const uint32_t *)(call->frame + FRAME_ARGUMENTS);
}

static void tick(Scripted *scripted)
{
    uint64_t period = scripted->collection->sampler.period;
    sampler_tick(&scripted->collection->sampler, NULL);
    scripted->until_tick = period * 3 / 4 + random_below(&scripted->random, (uint32_t)period / 2);
}

static NativeStatus work(NativeCall *call)
{
    Scripted *scripted = scripted_of(call);
    uint64_t ns = argument(call) * 1000;
    /* As the real timer stops for a long stay in the timed loop. */
    if (scripted->collection->sampler.window_open) {
        while (ns >= scripted->until_tick) {
            ns -= scripted->until_tick;
            scripted->script.now += scripted->until_tick;
            tick(scripted);
        }
        scripted->until_tick -= ns;
    }
    scripted->script.now += ns;
    return NATIVE_DONE;
}

static NativeStatus deaf(NativeCall *call)
{
    scripted_of(call)->script.now += argument(call) * 1000;
    tick(scripted_of(call));
    return NATIVE_DONE;
}

static NativeStatus end_wait(NativeCall *call)
{
    char byte;
    assert_int_equal(read(scripted_of(call)->pipe[0], &byte, 1), 1);
    return NATIVE_DONE;
}

static NativeStatus wait_idle(NativeCall *call)
{
    scripted_of(call)->idle_ns = argument(call) * 1000;
    return native_poll(call, scripted_of(call)->pipe[0], POLLIN, end_wait);
}

static void notice_idle(Listener *listener, const Event *event)
{
    (void)event;
    Scripted *scripted = CONTAINER_OF(listener, Scripted, listener);
    scripted->script.now += scripted->idle_ns;
    assert_int_equal(write(scripted->pipe[1], "x", 1), 1);
}

static NativeStatus timer(NativeCall *call)
{
    Error error;
    assert_true(timer_command(call->vm, (TimerCommand)argument(call), &error));
    return NATIVE_DONE;
}

static NativeStatus stop(NativeCall *call)
{
    vm_interrupt(call->vm);
    return NATIVE_DONE;
}

static bool load(VmHost *host, Vm *vm, const char *path, const ImportTable *imports, Loaded *loaded,
                 Error *error)
{
    static const NativeFunction functions[MOST_FUNCTIONS] = {
        {.name = "work", .arguments = "i", .body = work},
        {.name = "deaf", .arguments = "i", .body = deaf},
        {.name = "wait", .arguments = "i", .body = wait_idle},
        {.name = "timer", .arguments = "i", .body = timer},
        {.name = "stop", .arguments = "", .body = stop}};
    (void)vm, (void)path, (void)error;
    Scripted *scripted = CONTAINER_OF(host, Scripted, host);
    for (size_t i = 0; i < MOST_FUNCTIONS; i++) {
        scripted->functions[i] = functions[i];
        for (size_t j = 0; j < imports->count; j++)
            if (strcmp(imports->functions[j].name, functions[i].name) == 0)
                scripted->functions[i].signature = imports->functions[j].signature;
    }
    scripted->module = (NativeModule){"Test", scripted->functions, MOST_FUNCTIONS};
    *loaded = (Loaded){.native = &scripted->module};
    return true;
}

static void thread_started(VmHost *host, Thread *thread, Thread *parent)
{
    (void)host, (void)thread, (void)parent;
}

static void thread_ended(VmHost *host, Thread *thread, const char *exception)
{
    (void)host, (void)thread;
    assert_string_equal(exception, "");
}

Scripted *script_open(const char *source, CollectOptions options, const char *gc)
{
    Scripted *scripted = NEW(Scripted);
    *scripted = (Scripted){
        .host = {.load = load, .thread_started = thread_started, .thread_ended = thread_ended},
        .listener = {.wanted = EVENT_BIT(EVENT_IDLE_BEGIN), .notice = notice_idle},
        .script = {.step = READ_NS, .now = 1000000},
        .until_tick = 1000};
    assert_int_equal(pipe(scripted->pipe), 0);
    Error error;
    LaunchOptions launch = launch_options_default();
    assert_true(gc_parse_settings(&launch.config.gc, gc, &error));
    Vm *vm = scripted->vm = vm_open(&launch.config, &scripted->host, &error);
    assert_non_null(vm);
    clock_open_script(&vm->clock, &scripted->script);
    probe_listen(&vm->probe, &scripted->listener);
    scripted->collection = collect_open(vm, &options, &error);

    Buffer text = {0};
    buffer_printf(&text, "%s%s%s", prelude, source, ending);
    Module *module = search_compile(&launch.search, false, "test.b", &text);
    buffer_free(&text);
    assert_non_null(module);
    Code *code = vm_add_module(vm, module, "test.b", &error);
    assert_true(code && vm_start(vm, code, NULL, 0, &error));
    return scripted;
}

static void check_times(const Times *times, uint64_t count)
{
    assert_true(times->timed <= count);
    assert_true(times->min_ns <= times->mean_ns + 1e-6 && times->mean_ns <= times->max_ns + 1e-6);
}

static void check(const Profile *profile)
{
    assert_true(spent_ns(profile->spent) <= profile->elapsed_ns * 1.0001);
    double threads_ns = profile->collector.ns + spent_ns(profile->machine);
    VEC_EACH (thread, &profile->threads)
        threads_ns += spent_ns(thread->spent);
    assert_within(threads_ns, spent_ns(profile->spent), 1);
    VEC_EACH (function, &profile->functions)
        assert_true(spent_ns(function->totals.total) <= spent_ns(profile->spent) + 1);
    VEC_EACH (instruction, &profile->instructions)
        check_times(&instruction->times, instruction->count);
    VEC_EACH (line, &profile->lines)
        check_times(&line->times, line->count);
}

Profile *script_run(Scripted *scripted)
{
    collect_resume(scripted->collection);
    VmOutcome outcome = vm_run(scripted->vm);
    collect_pause(scripted->collection);
    assert_true(outcome == VM_FINISHED || outcome == VM_STOPPED);
    Profile *profile = collect_profile(scripted->collection);
    profile_derive(profile);
    check(profile);
    return profile;
}

Vm *script_vm(const Scripted *scripted)
{
    return scripted->vm;
}

void script_close(Scripted *scripted)
{
    collect_close(scripted->collection);
    vm_close(scripted->vm);
    close(scripted->pipe[0]);
    close(scripted->pipe[1]);
    free(scripted);
}

Profile *script_profile(const char *source, CollectOptions options)
{
    Scripted *scripted = script_open(source, options, "default");
    Profile *profile = script_run(scripted);
    script_close(scripted);
    return profile;
}

const ProfileLine *line_at(const Profile *profile, uint32_t number)
{
    VEC_EACH (line, &profile->lines)
        if (line->number == number)
            return line;
    fail_msg("line %u has no code", number);
    abort();
}

const ProfileFunction *function_named(const Profile *profile, const char *name)
{
    VEC_EACH (function, &profile->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    fail_msg("there is no function %s", name);
    abort();
}

const ProfileInstruction *instruction_at(const Profile *profile, uint32_t number, Opcode op)
{
    for (uint32_t i = line_at(profile, number)->first_instruction; i != NO_INDEX;
         i = profile->instructions.at[i].next_in_line)
        if (!strcmp(profile_op_name(profile, &profile->instructions.at[i]), opcode_table[op].name))
            return &profile->instructions.at[i];
    fail_msg("line %u has no %s", number, opcode_table[op].name);
    abort();
}
