/*
 * A machine with its builtins and its loader, ready for a command to run a program on.
 *
 *     Launch *launch = launch_open("cost", &options);
 *     ... listen to launch_vm(launch)->probe, set its driver ...
 *     if (launch_start(launch, cli.operands, cli.operand_count)) {
 *         launch_catch_signals(launch);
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

/*
 * Compiles the bundled modules that `program` names now, so that a profile of its `load` lines
 * shows the loading and not the compiling.
 */
void launch_precompile(Launch *launch, const Code *program);

/*
 * From now until launch_close, SIGINT, SIGTERM and SIGHUP make launch_run return VM_STOPPED. If
 * the machine has not stopped a second later, another one ends the process.
 */
void launch_catch_signals(Launch *launch);
/* After VM_STOPPED it can be called again. */
VmOutcome launch_run(Launch *launch);

/* The signal that stopped the run, or 0. */
int launch_signal(const Launch *launch);
/* Why the program did not run to its end, such as "uncaught exception: zero divide"; or NULL. */
const char *launch_failure(const Launch *launch);
/* 0; 1 if the program did not start, failed or deadlocked; 128 plus a signal that stopped it. */
int launch_status(const Launch *launch);

/* Sets text, path and stale in the module's SourceFiles. It can be called more than once. */
void launch_find_sources(Launch *launch, const Code *code);
