/*
 * Wherever a signal falls, a sampler reads a stack that the program really has, in the thread that
 * has it. The processor raises a signal after each of its own instructions, and the truth comes
 * from a run of one Dis instruction at a time.
 */
#include "tests/exec/conformance.h"

#include "exec/position.h"
#include "exec/run.h"
#include "launch/launch.h"
#include "native/context.h"

#include <signal.h>

#if defined(__x86_64__)
enum { MOST_STEPS = 20000, MOST_SIGNALS = 30000, MOST_ADDRESSES = 1 << 14, DEPTH = 8 };
enum { SHORT_RUN = 12, NO_PREEMPTION = 1 << 30, TRAP_FLAG = 0x100 };

typedef struct Position {
    uint32_t thread;
    CodeAddress stack[DEPTH];
} Position;

typedef struct Sighting {
    Position position;
    bool called_out;
} Sighting;

typedef struct Trial {
    Driver driver;
    Listener listener;
    Vm *vm;
    Position truth[MOST_STEPS];
    size_t steps;
    bool stepped[MOST_ADDRESSES];
    bool run_is_new;
    volatile bool stepping;
    Sighting seen[MOST_SIGNALS];
    size_t signals, checked, false_positions, stale_positions;
} Trial;

static Trial trial;

static void note_position(const ucontext_t *context)
{
    const Vm *vm = trial.vm;
    if (!vm->current || vm->probe.activity == ACTIVITY_SCHEDULING)
        return;
    Sighting *sighting = &trial.seen[trial.signals++];
    sighting->called_out = vm->run_length && !position_in_handler(native_pc(context));
    sighting->position.thread = position_thread(vm, context)->id;
    position_stack(vm, context, sighting->position.stack, DEPTH);
}

static void on_trap(int number, siginfo_t *info, void *untyped_context)
{
    (void)number, (void)info;
    ucontext_t *context = untyped_context;
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    bool goes_on = trial.stepping && trial.signals < MOST_SIGNALS;
    *flags = goes_on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    if (goes_on)
        note_position(context);
}

static void set_stepping(bool on)
{
    trial.stepping = on;
    if (trial.run_is_new)
        raise(SIGTRAP);
}

/* A signal takes microseconds, so code is stepped through only the first time. */
static bool note_new_code(size_t first_step)
{
    bool is_new = false;
    for (size_t step = first_step; step < LEAST(first_step + SHORT_RUN, trial.steps); step++) {
        bool *stepped = &trial.stepped[trial.truth[step].stack[0] % MOST_ADDRESSES];
        is_new |= !*stepped;
        *stepped = true;
    }
    return is_new;
}

static bool came_about(const Position *position, size_t first_step, size_t last_step)
{
    for (size_t step = first_step; step <= last_step; step++) {
        if (memcmp(position, &trial.truth[step], sizeof *position) == 0)
            return true;
    }
    return false;
}

static bool is_in_group(CodeAddress address, CodeAddress first)
{
    const Code *code = vm_code_at(trial.vm, first);
    uint32_t members[GROUP_MAX];
    for (uint32_t i = code ? code_group(code, first - code->first, members) : 0; i-- > 0;) {
        if (code->first + members[i] == address)
            return true;
    }
    return address == first;
}

/* A function that a handler calls must be charged to one of that handler's instructions. */
static void check_sightings(size_t first_step, size_t last_step)
{
    for (size_t i = trial.checked; i < trial.signals; i++) {
        const Sighting *now = &trial.seen[i];
        trial.false_positions += !came_about(&now->position, first_step, last_step);
        if (i > trial.checked && now->called_out && !now[-1].called_out)
            trial.stale_positions +=
                !is_in_group(now->position.stack[0], now[-1].position.stack[0]);
    }
    trial.checked = trial.signals;
}

static void record_truth(Driver *driver, Vm *vm)
{
    (void)driver;
    for (RunStop stop = RUN_PAUSED; stop != RUN_OVER && trial.steps < MOST_STEPS;) {
        Position *position = &trial.truth[trial.steps++];
        position->thread = vm->current->id;
        position_thread_stack(vm, vm->current, position->stack, DEPTH);
        StepTime unused;
        stop = run_step(vm, &unused);
    }
    if (trial.steps == MOST_STEPS)
        vm_interrupt(vm);
}

/* A builtin or a `load` would use up the signals, all at one position. */
static void skip_long_call(Listener *listener, const Event *event)
{
    (void)listener;
    set_stepping(event->kind == EVENT_BUILTIN_END || event->kind == EVENT_LOAD_END);
}

static void run_stepping(Driver *driver, Vm *vm)
{
    (void)driver;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    trial.listener = (Listener){.notice = skip_long_call};
    trial.listener.wanted = EVENT_BIT(EVENT_BUILTIN_BEGIN) | EVENT_BIT(EVENT_BUILTIN_END) |
                            EVENT_BIT(EVENT_LOAD_BEGIN) | EVENT_BIT(EVENT_LOAD_END);
    probe_listen(&vm->probe, &trial.listener);
    for (RunStop stop = RUN_PAUSED; stop != RUN_OVER && vm->executed < MOST_STEPS;) {
        size_t first_step = vm->executed;
        trial.run_is_new = note_new_code(first_step);
        set_stepping(true);
        stop = run_loop(vm, SHORT_RUN);
        set_stepping(false);
        if (vm->executed < MOST_STEPS)
            check_sightings(first_step, vm->executed);
    }
    probe_unlisten(&vm->probe, &trial.listener);
    if (vm->executed >= MOST_STEPS)
        vm_interrupt(vm);
}

static void run_program(char *path, void (*drive)(Driver *driver, Vm *vm))
{
    LaunchOptions options = launch_options_default();
    options.config.gc.quantum = NO_PREEMPTION;
    Launch *launch = launch_open("test", &options);
    assert_non_null(launch);
    trial.vm = launch_vm(launch);
    trial.driver.run = drive;
    trial.vm->driver = &trial.driver;
    assert_non_null(launch_start(launch, &path, 1));
    StandardFiles files = standard_files_silence();
    launch_run(launch);
    standard_files_restore(files);
    launch_close(launch);
    launch_options_free(&options);
}

static void check_program(const char *folder, char *path)
{
    memset(&trial, 0, sizeof trial);
    run_program(path, record_truth);
    run_program(path, run_stepping);
    if (trial.checked == 0 || trial.false_positions || trial.stale_positions)
        fail_msg("%s: of %zu positions, %zu are false and %zu are stale", folder, trial.checked,
                 trial.false_positions, trial.stale_positions);
}

TEST(samplers_see_true_stacks)
{
    each_repeatable_program(check_program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(samplers_see_true_stacks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
    enum { SKIPPED = 77 };
    puts("skipped: only x86-64 lets a process step through itself");
    return SKIPPED;
}
#endif
