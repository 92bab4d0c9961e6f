/*
 * Exact counts from few counters. An instruction runs as often as control flows into it: from the
 * one before, from jumps and calls that count themselves, and from what its SlotNote records.
 * Each call is taken to return, and each fault to go on, until these functions put that right.
 */
#pragma once

#include "exec/slot.h"
#include "exec/thread.h"
#include "probe/moved.h"

/* The thread's ip is just past an instruction, but control may not have flowed there. */
void counts_stop_after(const Thread *thread);
/* The thread will not go on from its ip, nor return to calls above `frame` (NULL for all). */
void counts_abandon(Vm *vm, const Thread *thread, const uint8_t *frame);

/* How often an mcall has called Limbo since this was last asked, and what. See EVENT_CALLEE. */
uint64_t code_take_calls(const Vm *vm, CodeAddress mcall, CodeAddress *callee);

/* Starts to count the bytes that each instruction allocates and moves. False if that is going on.
 */
bool counts_begin_work(Vm *vm);
void counts_end_work(Vm *vm);
/* For code that is added meanwhile. */
void counts_clear_work(const Vm *vm, const Code *code);
/* What each execution does, where that is fixed; and what all did besides, since counting began. */
WorkCounts code_fixed_work(const Vm *vm, const Code *code, uint32_t pc);
WorkCounts code_told_work(const Vm *vm, const Code *code, uint32_t pc);
