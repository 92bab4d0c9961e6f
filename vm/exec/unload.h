/*
 * Unloading code that nothing refers to, so that a program can load new versions without end.
 *
 * An instance refers to its code, and so does a thread that runs it, will return to it, or began or
 * was spawned in it. Instances are counted. Threads are searched, between two runs of the loop.
 */
#pragma once

#include "exec/vm.h"

/* Whether so much code has been added that the scheduler should call unload_unused. */
bool unload_is_due(const Vm *vm);
void unload_note_new(Vm *vm, const Code *code);
void unload_unused(Vm *vm);
