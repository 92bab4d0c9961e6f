/* Where the machine is. Everything here is safe in a signal handler on the machine's thread. */
#pragma once

#include "exec/slot.h"
#include "exec/thread.h"

#include <ucontext.h>

/* In a listener or a builtin: the instruction that is running, or that ran last. */
CodeAddress position_now(const Vm *vm);

/* These three take a signal's context, or NULL elsewhere. */

/* Whose stack position_stack gives, or NULL. In the middle of a switch, it is not vm->current. */
const Thread *position_thread(const Vm *vm, const ucontext_t *context);

/* With the instruction, tells one execution from another. */
uint64_t position_progress(const Vm *vm, const ucontext_t *context);

/* The running thread's instruction, then the calls that led to it. Returns how many it stored. */
size_t position_stack(const Vm *vm, const ucontext_t *context, CodeAddress *stack, size_t most);

/* The same for any thread, outside the loops. A blocked one is at the instruction that blocked. */
size_t position_thread_stack(const Vm *vm, const Thread *thread, CodeAddress *stack, size_t most);

/* Whether a native address lies in an instruction's handler. They are named op_NAME... */
bool position_in_handler(uintptr_t native_pc);
