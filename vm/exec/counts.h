/*
 * Exact counts from few counters. An instruction runs as often as control flows into it: from the
 * one before, from jumps and calls that count themselves, and from what its SlotNote records.
 * Each call is taken to return, and each fault to go on, until these functions put that right.
 */
#pragma once

#include "exec/slot.h"
#include "exec/thread.h"

/* The thread's ip is just past an instruction, but control may not have flowed there. */
void counts_stop_after(const Thread *thread);
/* The thread will not go on from its ip, nor return to calls above `frame` (NULL for all). */
void counts_abandon(Vm *vm, const Thread *thread, const uint8_t *frame);
