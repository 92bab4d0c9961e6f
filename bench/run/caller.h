/* Calls a program's bench_ functions after its init has returned. */
#pragma once

#include "bench/run/plan.h"
#include "launch/launch.h"

#define BENCHMARK_PREFIX "bench_"

typedef struct LimboCaller {
    Caller caller;
    EndWatcher watcher;
    const char *command;
    Launch *launch;
    Code *code;
    const Export *function;
    Ptr data, result;
    Thread *next; /* made as each call ends, and so with its files and name space */
    Error failure;
    bool has_failed;
} LimboCaller;

/* Whether it takes one int, and gives nothing or a number. */
bool caller_can_call(const Export *function);
/* Runs init. End with caller_close in any case. */
bool caller_open(LimboCaller *caller, const char *command, const LaunchOptions *options,
                 char *program, const char *function, Error *error);
void caller_close(LimboCaller *caller);
