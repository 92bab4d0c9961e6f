/* The tables of case, casel, casec and goto, which lie in a module's data. */
#pragma once

#include "exec/slot.h"

/* Each gives a pc. */
uint32_t case_of_big(const uint8_t *table, int64_t value);
uint32_t case_of_string(const Heap *heap, const uint8_t *table, Ptr value);

/* Marks every table's targets as leaders, and decodes those of `case` and `goto` into their slots.
 */
bool cases_decode(Code *code, Error *error);
