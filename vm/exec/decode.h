/* From a verified module's instructions to slots, with all that can be worked out beforehand. */
#pragma once

#include "exec/code.h"

bool decode_module(Vm *vm, Code *code, Error *error);
/* Copies the operands from the note to where handlers read them. */
void decode_pack(Slot *slot);
