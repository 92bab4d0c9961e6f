/* What a command says about the threads of a program that may have hung. */
#pragma once

#include "exec/vm.h"

/* Appends what each thread waits for, and its stack. Like threads make one group. */
void threads_describe(const Vm *vm, size_t most_groups, Buffer *text);
/* The same for those that sleep, or wait for a host file or a connection. */
void threads_describe_host_waits(const Vm *vm, size_t most_groups, Buffer *text);

/* Says once, on standard error, that the first thread can never run again while others do. */
typedef struct HangWatch {
    Listener listener;
    const char *command;
    Vm *vm;
    uint32_t quanta;
    uint64_t due_ns;        /* the next look */
    uint64_t affordable_ns; /* the soonest that the cost of the last one allows */
} HangWatch;

void hang_watch_begin(HangWatch *watch, const char *command, Vm *vm);
void hang_watch_end(HangWatch *watch);
