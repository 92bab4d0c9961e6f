/* Tells a tracer where observations begin and end, if they are the calls of a function. */
#pragma once

#include "bench/explain/tracer.h"
#include "exec/code.h"
#include "exec/run.h"

/* Addresses `first` up to but not including `end`. */
typedef struct TrappedFunction {
    Code *code;
    CodeAddress first, end;
    VEC(uint32_t) traps; /* the pcs of its entry and of each `ret` */
} TrappedFunction;

/*
 * A trap at every recursive call would take far longer than the calls do. So in a deep recursion
 * the function's traps are lifted, and one is set where the outermost call returns to, until it
 * has returned or another thread runs.
 */
typedef struct Descent {
    Watch *watch;             /* NULL if there is none */
    VEC(CodeAddress) returns; /* that have a trap */
    const uint8_t *caller_frame;
    Listener listener;
} Descent;

typedef struct Observer {
    Tracer *tracer;
    const char *function;
    Listener listener;
    Driver driver;
    VEC(TrappedFunction) targets;
    VEC(CodeAddress) stack;
    uint64_t nested_calls, nested_lately; /* that were trapped; the second, since a call began */
    Descent descent;
} Observer;

/* Before any module is loaded. `function` is "name", "Adt.name" or "Module.name". */
void observer_attach(Observer *observer, Tracer *tracer, const char *function);
void observer_detach(Observer *observer);

/* Appends up to three names of loaded functions that are near the one asked for. */
void observer_suggest(const Observer *observer, Buffer *out);
/* Appends the names of the first few functions of the program. */
void observer_list(const Observer *observer, Buffer *out);
