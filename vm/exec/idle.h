/* Collecting while no thread wants the machine, as GcSettings.idle says. */
#pragma once

#include "exec/vm.h"

/* No thread is ready, and some wait for the host. */
void idle_collect(Vm *vm);
/* A builtin that released the interpreter when vm->clock showed `released` wants it back. */
void idle_acquire(Vm *vm, uint64_t released);
