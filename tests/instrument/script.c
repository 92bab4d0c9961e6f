#include "tests/instrument/script.h"

#include "launch/options.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* On one line, so that the test's own lines count from 1. */
static const char prelude[] =
    "implement Main; include \"sys.m\"; include \"draw.m\";"
    "Main: module { init: fn(nil: ref Draw->Context, nil: list of string); };"
    "Test: module { work, spin, away, deaf, wait, timer: fn(n: int); stop: fn(); }; t: Test;";
static const char ending[] = "\ninit(nil: ref Draw->Context, nil: list of string)"
                             "{ t = load Test \"$Test\"; main(); }\n";

enum { MOST_FUNCTIONS = 7 };

struct Scripted {
    VmHost host;
    Listener listener;
    ClockScript script;
    Vm *vm;
    Instrument *instrument;
    NativeFunction functions[MOST_FUNCTIONS];
    NativeModule module;
    Random random;
    uint64_t due, idle_ns, away_ns;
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
    Sampler *sampler = &scripted->instrument->recorder.sampler;
    uint32_t cost_ns = (uint32_t)sampler->tick_cost_ns;
    if (cost_ns > 0)
        scripted->script.now += cost_ns / 2 + random_below(&scripted->random, cost_ns);
    if (scripted->instrument->measuring && !scripted->instrument->options.recorder.exact)
        sampler_tick(sampler, NULL, 0);
    uint64_t period = sampler->ticker.mean_period_ns;
    scripted->due = scripted->script.now + period * 3 / 4 +
                    random_below(&scripted->random, (uint32_t)period / 2);
}

static NativeStatus pass_time(Scripted *scripted, uint64_t ns)
{
    /* A tick that was due while the clock was being read has fallen in a probe. */
    Sampler *sampler = &scripted->instrument->recorder.sampler;
    if (scripted->due < scripted->script.now) {
        SamplerState state = sampler->state;
        sampler->state = SAMPLER_BLIND;
        tick(scripted);
        sampler->state = state;
    }
    while (scripted->script.now + ns >= scripted->due) {
        ns -= scripted->due - scripted->script.now;
        scripted->script.now = scripted->due;
        tick(scripted);
    }
    scripted->script.now += ns;
    return NATIVE_DONE;
}

static NativeStatus work(NativeCall *call)
{
    return pass_time(scripted_of(call), argument(call) * 1000);
}

static NativeStatus spin(NativeCall *call)
{
    return pass_time(scripted_of(call), argument(call));
}

static NativeStatus away(NativeCall *call)
{
    Scripted *scripted = scripted_of(call);
    scripted->script.now += argument(call) * 1000;
    scripted->away_ns += argument(call) * 1000;
    if (argument(call) > 0)
        tick(scripted);
    return NATIVE_DONE;
}

static HostReading read_host(HostMeter *meter)
{
    Instrument *instrument = CONTAINER_OF(meter, Instrument, recorder.sampler.host);
    const Scripted *scripted = CONTAINER_OF(instrument->clock.script, Scripted, script);
    return (HostReading){.wall_ns = scripted->script.now,
                         .cpu_ns = scripted->script.now - scripted->away_ns};
}

static uint64_t read_no_delay(HostMeter *meter)
{
    (void)meter;
    return 0;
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
    scripted->due += scripted->idle_ns;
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
        {.name = "spin", .arguments = "i", .body = spin, .kind = NATIVE_BRIEF},
        {.name = "away", .arguments = "i", .body = away},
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
    if (strcmp(exception, "dies") != 0)
        assert_string_equal(exception, "");
}

Scripted *script_open(const char *source, InstrumentOptions options, const char *gc)
{
    Scripted *scripted = NEW(Scripted);
    *scripted = (Scripted){
        .host = {.load = load, .thread_started = thread_started, .thread_ended = thread_ended},
        .listener = {.wanted = EVENT_BIT(EVENT_IDLE_BEGIN), .notice = notice_idle},
        .script = {.step = READ_NS, .now = 1000000},
        .due = 1000000};
    assert_int_equal(pipe(scripted->pipe), 0);
    Error error;
    LaunchOptions launch = launch_options_default();
    assert_true(gc_parse_settings(&launch.config.gc, gc, &error));
    launch.config.until_init = true;
    Vm *vm = scripted->vm = vm_open(&launch.config, &scripted->host, &error);
    assert_non_null(vm);
    clock_open_script(&vm->clock, &scripted->script);
    probe_listen(&vm->probe, &scripted->listener);
    scripted->instrument = instrument_open(vm, &options, &error);
    scripted->instrument->recorder.sampler.host =
        (HostMeter){.read = read_host, .read_delay = read_no_delay};

    Buffer text = {0};
    buffer_printf(&text, "%s%s%s", prelude, source, ending);
    Module *module = search_compile(&launch.search, false, "test.b", &text);
    buffer_free(&text);
    assert_non_null(module);
    Code *code = vm_add_module(vm, module, "test.b", &error);
    assert_true(code && vm_start(vm, code, NULL, 0, &error));
    return scripted;
}

static void check_times(const Times *times, uint64_t count, double total_ns)
{
    double slack_ns = 1e-6 + 1e-9 * times->max_ns;
    assert_true(times->timed <= count);
    assert_within(times->mean_ns * (double)count, count ? total_ns : 0, 1e-9 * total_ns + 1e-6);
    assert_true(times->min_ns >= 0 && times->min_ns <= times->mean_ns + slack_ns);
    assert_true(times->mean_ns <= times->max_ns + slack_ns && times->max_ns <= total_ns + slack_ns);
    double above = times->max_ns - times->mean_ns;
    assert_true(above <= times->stddev_ns * sqrt(count ? (double)count - 1 : 0) + 1000 * slack_ns);
    assert_true(times->stddev_ns <= (times->max_ns - times->min_ns) / 2 + slack_ns);
    double weight = 0;
    for (uint32_t i = 0; i < times->bucket_count; i++)
        weight += times->buckets[i].weight;
    if (times->bucket_count > 0) {
        assert_within(weight, (double)count, 1e-6 * (double)count);
        assert_true(times->buckets[times->bucket_count - 1].high_ns >= 0.9 * times->max_ns - 1);
    }
}

/* No row is impossible, and the parts add up. */
static void check(const Profile *profile)
{
    double whole_ns = spent_ns(profile->spent);
    assert_true(whole_ns <= profile->elapsed_ns * 1.0001);
    double threads_ns = profile->collector.ns + spent_ns(profile->machine);
    double lines_ns = threads_ns;
    VEC_EACH (thread, &profile->threads)
        threads_ns += spent_ns(thread->spent);
    assert_within(threads_ns, whole_ns, 1);
    VEC_EACH (function, &profile->functions) {
        assert_true(spent_ns(function->totals.total) <= whole_ns + 1);
        assert_true(spent_ns(function->totals.total) >= spent_ns(function->totals.self) - 1);
        assert_true(function->times.min_ns <= function->times.mean_ns + 1e-3);
        assert_true(function->times.mean_ns <= function->times.max_ns + 1e-3);
    }
    VEC_EACH (instruction, &profile->instructions)
        check_times(&instruction->times, instruction->count, spent_ns(instruction->self));
    VEC_EACH (line, &profile->lines) {
        check_times(&line->times, line->count, spent_ns(line->totals.self));
        lines_ns += line->times.mean_ns * (double)line->count;
    }
    assert_within(lines_ns, whole_ns, 1 + 1e-3 * whole_ns);
}

Profile *script_run(Scripted *scripted)
{
    instrument_resume(scripted->instrument);
    VmOutcome outcome = vm_run(scripted->vm);
    instrument_pause(scripted->instrument);
    assert_true(outcome == VM_FINISHED || outcome == VM_STOPPED);
    Profile *profile = instrument_profile(scripted->instrument);
    check(profile);
    return profile;
}

Vm *script_vm(const Scripted *scripted)
{
    return scripted->vm;
}

void script_close(Scripted *scripted)
{
    instrument_close(scripted->instrument);
    vm_close(scripted->vm);
    close(scripted->pipe[0]);
    close(scripted->pipe[1]);
    free(scripted);
}

static Scripted *last_scripted;

Profile *script_profile(const char *source, InstrumentOptions options)
{
    last_scripted = script_open(source, options, "default");
    return script_run(last_scripted);
}

void script_end(void)
{
    script_close(last_scripted);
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

void script_set_tick_cost(Scripted *scripted, double ns)
{
    scripted->instrument->recorder.sampler.tick_cost_ns = ns;
}
