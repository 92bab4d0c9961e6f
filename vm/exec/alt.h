/* Choosing among communications. */
#pragma once

#include "exec/slot.h"

/* Gives GO_ON, a fault, or if `may_block` BLOCKED. The index of the choice goes to `result`. */
Outcome alt_choose(Vm *vm, const uint8_t *table, uint8_t *result, bool may_block);
