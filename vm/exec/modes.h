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
    MODE_T,
    MODE_Z,
    MODE_C,
    MODE_O,
} Mode;

#define BIT(mode) (1U << (mode))

/* One word holds three sets of modes: for s, m and d. */
enum { M_MODES = 21, D_MODES = 2 * M_MODES };
#define MODE_SETS(s, m, d) ((uint64_t)(s) | (uint64_t)(m) << M_MODES | (uint64_t)(d) << D_MODES)

/* The modes that take the last instruction's result from a register. */
#define FROM_REGISTER (BIT(MODE_A) | BIT(MODE_R) | BIT(MODE_P) | BIT(MODE_E))

/* Rough costs, in the processor's instructions. */
#define MODE_COST(mode)                                                                            \
    ((mode) == MODE_G                                           ? 10                               \
     : (mode) == MODE_X || (mode) == MODE_Y                     ? 4                                \
     : (mode) == MODE_Z                                         ? 3                                \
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
    bool result_is_unstored; /* its mode was T */
} Known;

static inline const OpcodeInfo *info_of(const SlotNote *note)
{
    return &opcode_table[form_opcode(note->form)];
}

/* An index instruction leaves its result in m. */
static inline OperandKind result_kind(const SlotNote *note)
{
    const OpcodeInfo *info = info_of(note);
    return info->middle == OPERAND_OUT_WORD ? info->middle : info->destination;
}

/* Of one value. */
static inline uint32_t operand_bytes(OperandKind kind)
{
    switch (kind) {
    case OPERAND_BYTE:
    case OPERAND_OUT_BYTE:
        return sizeof(uint8_t);
    case OPERAND_SHORT:
    case OPERAND_OUT_SHORT:
        return sizeof(int16_t);
    case OPERAND_BIG:
    case OPERAND_OUT_BIG:
    case OPERAND_REAL:
    case OPERAND_OUT_REAL:
        return sizeof(int64_t);
    default:
        return sizeof(int32_t);
    }
}

/* Whether the result is a new frame or object, with its pointers cleared. */
static inline bool makes_base(const SlotNote *note)
{
    Opcode op = form_opcode(note->form);
    return op == OP_FRAME || op == OP_MFRAME || op == OP_NEW || op == OP_NEWZ;
}

/* See Slot.m. */
static inline bool slot_has_room_for_middle(const SlotNote *note)
{
    return info_of(note)->flow == FLOW_NEXT && note->form != OP_FRAME && note->form != OP_MFRAME;
}

/* An operand's width in Slot.packed. */
static inline uint32_t packed_bits(OperandKind kind, AddressMode mode)
{
    if (kind == OPERAND_NONE || kind >= OPERAND_TYPE || mode == ADDRESS_NONE)
        return 0;
    return mode == ADDRESS_FP || mode == ADDRESS_MP ? NARROW_BITS : WIDE_BITS;
}

/* Where the result is stored, if the next instruction also finds it in a register. */
const SlotOperand *result_of(const SlotNote *note, AddressMode *mode);
/* The modes that would serve, as MODE_SETS. */
uint64_t possible_modes(const Known *known, const SlotNote *note);
/* Mirrors what loop.h and the meanings leave in Registers, given one mode in each set. */
Known known_after(Known known, const SlotNote *note, uint64_t modes);
/* For a handler that begins there. The caller frees it. */
Known *known_at_each_pc(const Code *code);
