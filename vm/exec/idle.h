/* Collecting while no thread wants the machine, as GcSettings.idle says. */
#pragma once

#include "exec/vm.h"

enum { IDLE_EPOCHS = 3 };

/* When a builtin let go of the interpreter. */
typedef struct Released {
    uint64_t ticks;
} Released;

/* No thread is ready, and some wait for the host. */
void idle_collect(Vm *vm);
Released idle_release(Vm *vm);
/* The builtin wants the interpreter back. */
void idle_acquire(Vm *vm, Released released);
