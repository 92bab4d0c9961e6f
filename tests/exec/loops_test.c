/*
 * However the two loops are mixed, the conformance programs are scheduled alike, and the counts
 * that flow from the jumps' counters are those of the instructions seen one by one.
 */
#include "tests/exec/conformance.h"

#include "exec/run.h"
#include "launch/launch.h"

enum { QUANTUM = 37, BURST = 50, MOST_ADDRESSES = 1 << 14, MOST_EXECUTED = 300000 };

typedef enum Way { BY_STAMPS, BY_COUNTING, BY_CHANCE, WAY_COUNT } Way;

typedef struct Trial {
    Driver driver;
    Listener listener;
    Vm *vm;
    Way way;
    Random random;
    uint64_t schedule; /* a digest of who ran from when */
    int64_t seen[MOST_ADDRESSES], counted[MOST_ADDRESSES];
} Trial;

static void notice(Listener *listener, const Event *event)
{
    Trial *trial = CONTAINER_OF(listener, Trial, listener);
    if (event->kind != EVENT_NEW_CODE) {
        trial->schedule =
            trial->schedule * 1000003 + event->subject * 31ULL + run_executed(trial->vm);
    } else if (trial->way == BY_CHANCE) {
        Code *code = trial->vm->codes_by_id.at[event->subject];
        uint32_t pcs[16];
        for (size_t i = 0; i < COUNT_OF(pcs); i++)
            pcs[i] = random_below(&trial->random, code->module->code_count);
        run_set_traps(code, pcs, COUNT_OF(pcs));
    }
}

static RunStop burst(Trial *trial, size_t most)
{
    Stamp stamps[BURST + 1];
    size_t count = 0;
    RunStop stop = run_burst(trial->vm, stamps, most, &count);
    for (size_t i = 0; i < count; i++)
        trial->seen[stamps[i].address]++;
    return stop;
}

static void drive(Driver *driver, Vm *vm)
{
    Trial *trial = CONTAINER_OF(driver, Trial, driver);
    for (RunStop stop = RUN_PAUSED; stop != RUN_OVER;) {
        uint32_t length = 1 + random_below(&trial->random, BURST);
        if (stop == RUN_TRAPPED && length == 1) {
            Code *code = vm_code_at(vm, run_next(vm));
            run_clear_trap(code, run_next(vm) - code->first);
        }
        if (trial->way == BY_STAMPS || stop == RUN_TRAPPED || length % 2)
            stop = burst(trial, length / 4 + 1);
        else
            stop = run_loop(vm, length);
    }
    /* Long programs are cut short, all at the same point. */
    if (vm->quantum_over && vm->executed > MOST_EXECUTED)
        vm_interrupt(vm);
}

static void drive_loop(Driver *driver, Vm *vm)
{
    (void)driver;
    while (run_loop(vm, INT64_MAX) != RUN_OVER)
        continue;
    if (vm->quantum_over && vm->executed > MOST_EXECUTED)
        vm_interrupt(vm);
}

static void run_trial(Trial *trial, char *path)
{
    LaunchOptions options = launch_options_default();
    options.config.gc.quantum = QUANTUM;
    Launch *launch = launch_open("test", &options);
    assert_non_null(launch);
    Vm *vm = trial->vm = launch_vm(launch);
    trial->driver.run = trial->way == BY_STAMPS || trial->way == BY_CHANCE ? drive : drive_loop;
    trial->listener.notice = notice;
    trial->listener.wanted =
        EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_QUANTUM) | EVENT_BIT(EVENT_NEW_CODE);
    probe_listen(&vm->probe, &trial->listener);
    vm->driver = &trial->driver;
    assert_non_null(launch_start(launch, &path, 1));
    launch_run(launch);
    assert_true(vm->code_end < MOST_ADDRESSES);
    VEC_EACH (code, &vm->codes)
        code_counts(vm, *code, trial->counted + (*code)->first);
    trial->schedule += run_executed(vm);
    launch_close(launch);
    launch_options_free(&options);
}

static void compare_loops(const char *folder, char *path)
{
    Trial *trials = NEW_ARRAY(Trial, WAY_COUNT);
    StandardFiles files = standard_files_silence();
    for (Way way = BY_STAMPS; way < WAY_COUNT; way++) {
        trials[way].way = way;
        run_trial(&trials[way], path);
    }
    standard_files_restore(files);
    for (Way way = BY_STAMPS; way < WAY_COUNT; way++) {
        if (trials[way].schedule != trials[BY_STAMPS].schedule)
            fail_msg("%s: way %d is scheduled differently", folder, way);
        if (memcmp(trials[way].counted, trials[BY_STAMPS].seen, sizeof trials->seen) != 0)
            fail_msg("%s: way %d has the wrong counts", folder, way);
    }
    free(trials);
}

TEST(the_loops_agree)
{
    each_repeatable_program(compare_loops);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_loops_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
