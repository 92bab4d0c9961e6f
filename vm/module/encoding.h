/* The numbers that the reader and the writer of object files agree on. */
#pragma once

#include "module/module.h"

enum { MAGIC_PLAIN = 819248, MAGIC_SIGNED = 923426 };

/* An instruction's mode byte: two bits for the middle operand, three each for the others. */
enum { MIDDLE_SHIFT = 6, SOURCE_SHIFT = 3, MODE_MASK = 7 };
static const AddressMode middle_modes[] = {ADDRESS_NONE, ADDRESS_IMMEDIATE, ADDRESS_FP, ADDRESS_MP};
static const AddressMode outer_modes[] = {ADDRESS_MP,   ADDRESS_FP,          ADDRESS_IMMEDIATE,
                                          ADDRESS_NONE, ADDRESS_MP_INDIRECT, ADDRESS_FP_INDIRECT};

/* A data item's first byte holds its kind, and its count if that is from 1 to 15. */
enum { DATA_KIND_SHIFT = 4, DATA_SHORT_COUNT = 15 };

/* A handler's two counts share a number. */
enum { DECLARED_SHIFT = 16, CASE_COUNT_MASK = 0xFFFF };
