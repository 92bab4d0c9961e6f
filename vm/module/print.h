/* Instructions and whole modules as text. */
#pragma once

#include "base/buffer.h"
#include "module/module.h"

void operand_print(const Operand *operand, Buffer *out);
/* Appends such as "40(fp), $1, 0(44(fp))". */
void instruction_print_operands(const Instruction *instruction, Buffer *out);
/* Appends the opcode's name, padded, and the operands. */
void instruction_print(const Instruction *instruction, Buffer *out);
/* Appends all of a module: its code, under the source lines if they are known, and its tables. */
void module_print(const Module *module, Buffer *out);
