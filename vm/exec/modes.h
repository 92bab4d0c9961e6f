/* The ways in which a handler may reach an instruction's operands. */
#pragma once

#include "exec/slot.h"

/* The letters of handlers.tab. */
typedef enum Mode {
    MODE__,
    MODE_G,
    MODE_F,
    MODE_M,
    MODE_I,
    MODE_X,
    MODE_Y,
    MODE_D,
    MODE_A,
    MODE_R,
    MODE_P,
    MODE_E,
    MODE_B,
    MODE_N,
    MODE_Q,
} Mode;

#define BIT(mode) (1U << (mode))

/* Rough costs, in the processor's instructions. */
#define MODE_COST(mode)                                                                            \
    ((mode) == MODE_G                                           ? 10                               \
     : (mode) == MODE_X || (mode) == MODE_Y                     ? 4                                \
     : (mode) == MODE_F || (mode) == MODE_M || (mode) == MODE_P ? 2                                \
     : (mode) == MODE_I || (mode) == MODE_B                     ? 1                                \
                                                                : 0)

/* A word of the frame or of the module's data. */
typedef struct Location {
    AddressMode mode; /* ADDRESS_NONE for none */
    uint32_t offset;
} Location;

/* What a handler has in registers as it comes to an instruction. */
typedef struct Known {
    Location result, base;
    Location earlier_real; /* the result before `result`, if both are reals */
    OperandKind result_kind;
    bool result_is_element;
} Known;

static inline const OpcodeInfo *info_of(const Slot *slot)
{
    return &opcode_table[form_opcode(slot->form)];
}

/* The modes that would serve, as three sets of 16 bits: s, m, d. */
uint64_t possible_modes(const Known *known, const Slot *slot);
/* Mirrors what loop.h and the meanings leave in Registers, given one mode in each set. */
Known known_after(Known known, const Slot *slot, uint64_t modes);
/* For a handler that begins there. The caller frees it. */
Known *known_at_each_pc(const Code *code);
