#include "module/opcode.h"

const OpcodeInfo opcode_table[OPCODE_COUNT] = {
#define OP(NAME, name, number, s, m, d, flow, description)                                         \
    [number] = {#name, OPERAND_##s, OPERAND_##m, OPERAND_##d, FLOW_##flow, description},
#include "module/opcodes.def"
#undef OP
};
