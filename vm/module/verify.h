/* Checks a module before it runs, and finds its functions. */
#pragma once

#include "base/error.h"
#include "module/module.h"

/* The largest object, frame or module data; and how deeply initialised arrays may nest. */
enum { VERIFY_MAX_TYPE_BYTES = 256 << 20, VERIFY_MAX_DATA_DEPTH = 64 };

/* Instructions first_pc up to but not including end_pc, which all run in frames of one type. */
typedef struct FunctionExtent {
    uint32_t first_pc, end_pc;
    int32_t frame_type; /* -1 if nothing can call it */
} FunctionExtent;

/* The functions are in order, and cover the code. They live in the module's arena. */
typedef struct Verified {
    const FunctionExtent *functions;
    uint32_t function_count;
} Verified;

/*
 * Once this has passed: every opcode is known, and has the operands and modes that it needs; type,
 * import and export indices are in range; a pointer map is no longer than its type; frames have
 * room for their header; direct offsets, and the first offsets of indirect operands, lie in the
 * frame or the module's data, and both offsets of an indirect operand fit in 16 bits; jumps and
 * handlers stay in their function, and no function runs off its end; a call goes to the start of a
 * function, with a frame of its type; data items fit where they go. The targets in `case` tables
 * are data that a program can overwrite, so the machine checks those as it runs.
 */
bool module_verify(Module *module, Verified *verified, Error *error);

/* NULL if `pc` lies outside the code. */
const FunctionExtent *verified_function_at(const Verified *verified, uint32_t pc);
