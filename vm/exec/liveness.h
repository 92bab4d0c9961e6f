/* Finding the temporaries that need not be stored. */
#pragma once

#include "exec/slot.h"

/* Sets MARK_SHORT_LIVED in the function's decoded notes. */
void liveness_mark(const Heap *heap, const Code *code, const FunctionExtent *function);
