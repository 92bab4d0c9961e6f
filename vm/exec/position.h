/* Where the machine is. Everything here is safe in a signal handler on the machine's thread. */
#pragma once

#include "exec/vm.h"

#include <ucontext.h>

/* The instruction that is running, or that ran last; in the plain loop, right only in a listener.
 */
CodeAddress position_now(const Vm *vm);

/* With position_now, tells one execution from another. It means nothing in the plain loop. */
uint64_t position_progress(const Vm *vm);

/*
 * The running thread's stack: the instruction, then the calls that led to it, innermost first.
 * Returns how many it stored. Give a signal's context, or NULL: with it, the plain loop's registers
 * are read where the build allows.
 */
size_t position_stack(const Vm *vm, const ucontext_t *context, CodeAddress *stack, size_t most);

/* The same for any thread, outside the loops. A blocked thread is at the instruction that blocked.
 */
size_t position_thread_stack(const Vm *vm, const Thread *thread, CodeAddress *stack, size_t most);

/* Whether a native address lies in an instruction's handler. They are named op_NAME... */
bool position_in_handler(uintptr_t native_pc);
