/* Tells the recorder where the machine's threads are. */
#pragma once

#include "exec/thread.h"
#include "record/recorder.h"

typedef struct Instrument Instrument;

enum { DEEP_THREADS = 16, BASE_FRAMES = 48 };

/* A deep stack as it was last read whole, which is too slow to do for every sample. */
typedef struct DeepStack {
    uint32_t thread; /* or 0 */
    uint32_t tree_version;
    NodeId callers;
    /* Its outermost frames. When the thread has left them, others are written over them. */
    struct {
        Address frame;
        int32_t return_offset;
    } base[BASE_FRAMES];
} DeepStack;

typedef struct DeepStacks {
    DeepStack deep[DEEP_THREADS]; /* by thread */
    VEC(CodeAddress) whole_stack;
    uint64_t last_walk_end, last_walk_ticks;
} DeepStacks;

/* Gives the recorder its functions for reading stacks. */
void stacks_open(Instrument *instrument);
void stacks_close(DeepStacks *stacks);

/* Of any thread, outside a signal handler. `frames` has room for STACK_DEPTH. The depth may be 0.
 */
Position stacks_position(const Instrument *instrument, const Thread *thread, uint32_t *frames);
