/* Choosing each slot's handler among the variants that handlers.tab describes. */
#pragma once

#include "exec/run.h"
#include "exec/slot.h"

typedef struct DispatchLoop {
    /* Runs vm->current until the first jump past `run_bytes` worth of slots, or another outcome. */
    Outcome (*enter)(Vm *vm, intptr_t run_bytes);
    Handler trap;
    const Handler *handlers; /* by variant */
} DispatchLoop;

extern const DispatchLoop main_loop, timed_loop;

/* Finds the cheapest way through each stretch of the module's decoded slots. */
void variant_choose(Vm *vm, const Code *code);
/* Picks the slot's handler in the timed loop. */
void variant_choose_step(SlotNote *note);
/* Sets the handlers of the main loop, or the trap where a member of the group has one. */
void variant_install(const Code *code);
/* Puts the real handler back if the traps have been cleared since. */
bool variant_still_trapped(Slot *slot);
