/* What the parts of the verifier share. */
#pragma once

#include "module/verify.h"

bool verify_data(const Module *module, Error *error);
/* `frame_size` is that of the function which holds `pc`. */
bool verify_operands(const Module *module, uint32_t pc, uint32_t frame_size, Error *error);
/* The operands must have passed with the largest frame size. */
bool verify_flow(Module *module, Verified *verified, Error *error);

/* Names the instruction and its source line, then the cause. Returns false. */
bool verify_refuse(const Module *module, uint32_t pc, Error *error, const char *cause);

static inline bool verify_is_type(const Module *module, int32_t type)
{
    return (uint32_t)type < module->type_count;
}

static inline bool verify_is_frame_type(const Module *module, int32_t type)
{
    return verify_is_type(module, type) && module->types[type].size >= FRAME_ARGUMENTS &&
           (module->types[type].map_bytes == 0 || module->types[type].map[0] >> 3 == 0);
}
