/*
 * A machine with its builtins and its loader, ready for a command to run a program on.
 *
 *     Launch *launch = launch_open("cost", &options);
 *     ... listen to launch_vm(launch)->probe, set its driver ...
 *     if (launch_start(launch, cli.operands, cli.operand_count)) {
 *         signals_catch();
 *         launch_run(launch);
 *         ... report ...
 *     }
 *     int status = launch_status(launch);
 *     launch_close(launch);
 *
 * Whatever goes wrong, from a missing file to a deadlock, is said here, on standard error.
 */
#pragma once

#include "exec/code.h"
#include "launch/options.h"

typedef struct Launch Launch;

/* NULL on failure. `command` and `options` must last until launch_close. */
Launch *launch_open(const char *command, const LaunchOptions *options);
void launch_close(Launch *launch);
Vm *launch_vm(const Launch *launch);

/* Finds PROGRAM, which is arguments[0], loads it and makes its first thread. NULL on failure. */
Code *launch_start(Launch *launch, char *const *arguments, int count);
/* The same for a module that the caller made, which the machine then owns. */
Code *launch_start_module(Launch *launch, Module *module, char *const *arguments, int count);

/* Reports on the run so far, while the program stands still. Embed it in a struct of your own. */
typedef struct SnapshotTaker SnapshotTaker;
struct SnapshotTaker {
    void (*take)(SnapshotTaker *taker);
};

/* Hears of a thread's end while that can still spawn another. Embed it in a struct of your own. */
typedef struct EndWatcher EndWatcher;
struct EndWatcher {
    void (*notice)(EndWatcher *watcher, Thread *thread, const char *exception);
};

void launch_watch_ends(Launch *launch, EndWatcher *watcher);
/* From now on SIGUSR1 calls `taker`, from within launch_run. */
void launch_take_snapshots(Launch *launch, SnapshotTaker *taker);
/*
 * Returns VM_STOPPED after a stop or an alarm (base/signals.h), and can then be called again. It
 * also does when a C function has not returned (builtin/foreign_guard.h), and then the run is over.
 */
VmOutcome launch_run(Launch *launch);
/* After that, for a caller who times the machine: it obeys signals, and makes no system call. */
VmOutcome launch_run_again(Launch *launch);
/* Where this process shows threads on SIGQUIT and SIGUSR1, if nobody sees its standard error. */
void launch_send_dumps_to(int descriptor);

/* Why the program did not run to its end, such as "uncaught exception: zero divide"; or NULL. */
const char *launch_failure(const Launch *launch);
/* 0; 1 if the program did not start, failed or deadlocked; or what a C function exited with. */
int launch_status(const Launch *launch);

/* Sets text, path and stale in the module's SourceFiles. It can be called more than once. */
void launch_find_sources(Launch *launch, const Code *code);
