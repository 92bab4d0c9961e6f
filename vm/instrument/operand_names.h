/* An instruction's operands as the program's author knows them, such as "p.x, $1, sum". */
#pragma once

#include "base/buffer.h"
#include "module/module.h"

typedef struct OperandNames OperandNames;

OperandNames *operand_names_open(const Module *module);
void operand_names_close(OperandNames *names);
/* Appends them. What has no name stays as `dis dump` prints it. It is quickest in order of pc. */
void operand_names_print(OperandNames *names, uint32_t pc, Buffer *out);
