/* The part of the device #x that a tool may also use directly. */
#pragma once

#include "exec/vm.h"

enum { LIVE_OBJECTS_LIMIT = 100000000 };

/*
 * Keeps this many small objects alive, in place of any kept before, so that the collector has work
 * as in a running system. False if they do not fit in the heap.
 */
bool bench_device_hold_live(Vm *vm, uint32_t objects);
