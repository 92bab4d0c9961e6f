/* Which `load` left a module nil, and what the user can do about it. */
#pragma once

#include "exec/thread.h"
#include "launch/search.h"

typedef struct FailedLoad {
    CodeAddress address;
    char *text; /* the place, the path and the cause */
} FailedLoad;

typedef struct FailedLoads {
    VEC(FailedLoad) failures; /* the last of each instruction, the most recent last */
    CodeAddress last;         /* the last load that began, and its path */
    Buffer path;
    char *missing, *advice; /* the first module that an option would have found; or NULL */
} FailedLoads;

/* These two are for the `load` that is running. One of "$self" comes only to the second. */
void failed_loads_begin(FailedLoads *loads, const Vm *vm, const char *path);
void failed_loads_note(FailedLoads *loads, const Vm *vm, const char *cause);
/* Appends the failures that may explain why `thread` called a module that is nil. */
void failed_loads_explain(const FailedLoads *loads, const Vm *vm, const Thread *thread,
                          Buffer *text);
/* A program may try several places, so finding a module of the same name withdraws the advice. */
void failed_loads_missed(FailedLoads *loads, const Vm *vm, const SearchPath *search,
                         const char *path);
void failed_loads_found(FailedLoads *loads, const char *path);
/* Says on standard error which option would have found a module. */
void failed_loads_advise(const FailedLoads *loads, const char *command);
void failed_loads_free(FailedLoads *loads);
