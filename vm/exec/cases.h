/* Jumping by the tables that module/jump_table.h describes. */
#pragma once

#include "exec/slot.h"

/* Each gives a pc. */
uint32_t case_of_big(const uint8_t *start, int64_t value);
uint32_t case_of_string(const Heap *heap, const uint8_t *start, Ptr value);

/* Marks all targets as leaders, and decodes the tables of `case` and `goto` into their slots. */
void cases_decode(Code *code);
