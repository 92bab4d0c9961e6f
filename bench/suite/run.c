#include "bench/suite/run.h"

#include "base/file.h"
#include "base/signals.h"
#include "bench/plot/observations.h"
#include "exec/thread.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char command[] = "bench";

static VmOutcome run_until_stopped(Launch *launch, uint64_t limit_ns)
{
    signals_set_alarm(limit_ns);
    VmOutcome outcome = launch_run(launch);
    signals_set_alarm(0);
    return outcome;
}

static bool run_test(const LaunchOptions *options, const SuiteRun *run, uint64_t limit_ns,
                     SuiteOutcome *outcome)
{
    /* A test that is cut short leaves its helper threads behind. */
    LaunchOptions until_init = *options;
    until_init.config.until_init = true;
    Launch *launch = launch_open(command, &until_init);
    if (!launch)
        return false;
    VmOutcome ending = suite_start(launch, run) ? run_until_stopped(launch, limit_ns) : VM_FAILED;
    if (ending == VM_STOPPED) {
        Vm *vm = launch_vm(launch);
        outcome->timed_out = !signals_stop();
        bool is_printing = lseek(STDOUT_FILENO, 0, SEEK_CUR) > 0;
        if (vm->first_thread && !is_printing)
            thread_interrupt(vm, vm->first_thread, "fail:interrupted");
        ending = vm->executed > 0 ? launch_run(launch) : VM_FINISHED;
    }
    launch_close(launch);
    return ending == VM_FINISHED || signals_stop();
}

bool suite_run(const LaunchOptions *options, const SuiteRun *run, uint64_t limit_ns,
               SuiteOutcome *outcome)
{
    *outcome = (SuiteOutcome){0};
    fflush(stdout);
    int capture = memfd_create("suite", MFD_CLOEXEC), saved = dup(STDOUT_FILENO);
    Error error;
    bool ran = false;
    bool captured = (capture >= 0 && saved >= 0 && dup2(capture, STDOUT_FILENO) >= 0) ||
                    error_set(&error, "cannot capture the suite's output: %s", strerror(errno));
    if (captured) {
        ran = run_test(options, run, limit_ns, outcome);
        dup2(saved, STDOUT_FILENO);
        lseek(capture, 0, SEEK_SET);
        captured = file_read_descriptor(capture, run->test, OBSERVATIONS_MAX_BYTES, &outcome->line,
                                        &error);
    }
    if (capture >= 0)
        close(capture);
    if (saved >= 0)
        close(saved);
    if (!captured)
        cli_fail(command, "%s", error.text);
    return ran && captured;
}
