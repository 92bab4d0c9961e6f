/* What opcodes.def says of each instruction, as an enum and a table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum Opcode {
#define OP(NAME, name, number, ...) OP_##NAME = (number),
#include "module/opcodes.def"
#undef OP
    OPCODE_COUNT
} Opcode;

/*
 * What an instruction does with an operand. An absent middle operand stands for the destination,
 * unless it is OPERAND_OPTIONAL.
 */
typedef enum OperandKind {
    OPERAND_NONE,
    OPERAND_BYTE, /* values that are read */
    OPERAND_SHORT,
    OPERAND_WORD,
    OPERAND_BIG,
    OPERAND_REAL,
    OPERAND_PTR,
    OPERAND_OUT_BYTE, /* places that are written, and perhaps read first */
    OPERAND_OUT_SHORT,
    OPERAND_OUT_WORD,
    OPERAND_OUT_BIG,
    OPERAND_OUT_REAL,
    OPERAND_OUT_PTR,
    OPERAND_MEMORY,   /* a place whose size another operand, a channel or its contents give */
    OPERAND_SIZE,     /* a word that counts bytes */
    OPERAND_OPTIONAL, /* a word that is 0 when absent */
    OPERAND_TYPE,     /* an immediate index into the module's type descriptors */
    OPERAND_IMPORTS,  /* an immediate index into the module's import tables */
    OPERAND_PC,       /* an immediate instruction number */
} OperandKind;

typedef enum ControlFlow {
    FLOW_NEXT,   /* goes on to the next instruction */
    FLOW_BRANCH, /* goes to d, or on */
    FLOW_JUMP,   /* goes to d */
    FLOW_TABLE,  /* goes to a pc found in a table in memory */
    FLOW_CALL,   /* comes back to the next instruction */
    FLOW_STOP,   /* leaves the function */
} ControlFlow;

static inline bool flow_goes_on(ControlFlow flow)
{
    return flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_CALL;
}

static inline bool flow_jumps(ControlFlow flow)
{
    return flow == FLOW_BRANCH || flow == FLOW_JUMP;
}

typedef struct OpcodeInfo {
    const char *name;
    OperandKind source, middle, destination;
    ControlFlow flow;
    const char *description;
} OpcodeInfo;

extern const OpcodeInfo opcode_table[OPCODE_COUNT];
