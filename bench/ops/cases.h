/* What bench ops measures: each instruction that can be repeated, in each addressing mode. */
#pragma once

#include "base/vec.h"
#include "module/module.h"

/*
 * The operands lie in an area, of which the frame, the module's data and a record on the heap each
 * hold a copy. These are offsets in it. Each _S is less than its _M, and _D is for results.
 */
enum {
    WORD_S = 0,
    WORD_M = 4,
    BIG_S = 8,
    BIG_M = 16,
    REAL_S = 24,
    REAL_M = 32,
    SCALAR_D = 40,
    BLOCK_D = 48, /* 16 bytes */
    STRING_S = 64,
    STRING_M = 68,
    POINTER_D = 72,
    OBJECT = 76,       /* whatever a case sets up */
    POINTER_PAIR = 80, /* an OPS_TYPE_PAIR */
    POINTER_PAIR_D = 88,
    AREA_BYTES = 96,
};

enum { WORD_S_VALUE = 7, WORD_M_VALUE = 1000003 };

/* In the frame: the record, then the area. */
enum { FRAME_RECORD = 40, FRAME_AREA = 48 };

enum {
    OPS_TYPE_DATA,
    OPS_TYPE_FRAME,
    OPS_TYPE_AREA,
    OPS_TYPE_CALLEE, /* the frame of a function that only returns */
    OPS_TYPE_BYTE,
    OPS_TYPE_WORD,
    OPS_TYPE_LONG,
    OPS_TYPE_PAIR, /* two pointers */
    OPS_TYPE_COUNT
};

/* Where a branch of a case goes; the builder makes these into pcs. */
enum { TO_NEXT_COPY = -1, TO_END = -2, TO_CALLEE = -3 };

enum { CASE_INSTRUCTIONS = 2, CASE_SETUP = 2, CASE_MODES = 5 };

typedef struct OpCase {
    char name[32];    /* "addw", "beqw taken" or "frame+call+ret" */
    AddressMode mode; /* of its source, or else of its destination, or else ADDRESS_NONE */
    Instruction setup[CASE_SETUP], body[CASE_INSTRUCTIONS];
    uint32_t setup_count, body_count;
    uint32_t executed; /* instructions, in one copy of the body */
    uint32_t length;   /* copies in the longer loop */
} OpCase;

typedef VEC(OpCase) OpCases;

enum { SHORT_LOOP = 128, USUAL_LOOP = 256 };

extern const AddressMode case_modes[CASE_MODES];
/* "fp", "imm", "mp", "n(fp)" or "n(mp)"; "" for none. */
const char *case_mode_name(AddressMode mode);

/* The modes of one name follow each other. The cases with long loops come last. */
OpCases cases_make(void);
/* Whether an opcode is among those that the case is named for. */
bool case_measures(const OpCase *op_case, const char *opcode);
