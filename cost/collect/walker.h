/* Finds a thread's stack in the ledger's tree. */
#pragma once

#include "cost/collect/ledger.h"
#include "exec/thread.h"

/* A stack is read to this depth. One that fills it may be deeper. */
enum { STACK_DEPTH = 1024 };

/* As position_stack gives it: the instruction, then the calls that led to it. */
typedef struct RawStack {
    uint32_t thread;
    CodeAddress entry; /* where the thread began */
    const CodeAddress *frames;
    size_t depth;
} RawStack;

typedef struct Level {
    CodeAddress site; /* the call that made this frame; 0 in the outermost */
    NodeId callers;
} Level;

enum { DEEP_THREADS = 16, BASE_FRAMES = 48 };

/* A deep stack as it was last read whole, which is too slow to do for every sample. */
typedef struct DeepStack {
    uint32_t thread; /* or 0 */
    NodeId callers;
    /* Its outermost frames. When the thread has left them, others are written over them. */
    struct {
        Address frame;
        int32_t return_offset;
    } base[BASE_FRAMES];
} DeepStack;

typedef struct Walker {
    Vm *vm;
    Ledger *ledger;
    VEC(Level) levels; /* of the last stack, outermost first; the next often begins alike */

    DeepStack deep[DEEP_THREADS]; /* by thread */
    VEC(CodeAddress) whole_stack;
    uint64_t last_walk_end, last_walk_ticks;
} Walker;

/* The callers of frames[0], which are also the last of `levels`. The depth must not be 0. */
NodeId walker_enter(Walker *walker, const RawStack *stack);
/* The same for a thread as it stands; NO_NODE if it stands nowhere. */
NodeId walker_enter_thread(Walker *walker, const Thread *thread, CodeAddress *address);

/* These keep `levels` in step with the thread. */
static inline void walker_call(Walker *walker, CodeAddress site)
{
    NodeId callers = VEC_LAST(&walker->levels).callers;
    VEC_PUSH(&walker->levels, (Level){site, stack_tree_call(&walker->ledger->tree, callers, site)});
}

static inline void walker_return(Walker *walker)
{
    walker->levels.count -= walker->levels.count > 1;
}

/* After the tree has been thinned or cleared. */
void walker_forget(Walker *walker);
void walker_free(Walker *walker);
