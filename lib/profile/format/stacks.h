/* A profile's stacks as they are shown: with named frames for what is not bytecode. */
#pragma once

#include "profile/view.h"
#include "report/stacks.h"

typedef enum StackMeasure {
    STACKS_OF_TIME, /* builtins, the collector and waiting have frames of their own */
    STACKS_OF_NATIVE_TIME,
    STACKS_OF_BYTES,
    STACKS_OF_ALL, /* a metric for each kind of time, for instructions and for memory */
} StackMeasure;

/* What tells the frames of one function apart, and so what a node's `place` is. */
typedef enum StackGrain {
    STACKS_BY_FUNCTION,
    STACKS_BY_LINE,
    STACKS_BY_INDEX, /* of the instruction or the native symbol, plus one; 0 for other frames */
} StackGrain;

/* With -m or --function, only the stacks that pass through what was chosen count. */
Stacks *stacks_of(const View *view, StackMeasure measure, StackGrain grain);
