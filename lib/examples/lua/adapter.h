/* The hooks that insert.awk puts into Lua 5.4. */
#pragma once

#include "devbench.h"

#include <stdio.h>

struct lua_State;
struct CallInfo;

void hook_start(struct lua_State *state, struct CallInfo *call);
void hook_resume(struct lua_State *state);

static inline void hook_restore(const DevbenchMark *mark)
{
    DEVBENCH_RESTORE(*mark);
}

#define HOOK_OPEN()                                                                                \
    do {                                                                                           \
        const char *refusal = devbench_open();                                                     \
        if (refusal)                                                                               \
            fprintf(stderr, "%s\n", refusal);                                                      \
    } while (0)

/* Lua has moved its pc past the instruction already. */
#define HOOK_STEP(proto, pc) DEVBENCH_STEP((proto)->hooked, (pc) - (proto)->code - 1)
#define HOOK_START(state, call) (DEVBENCH_RECORDING ? hook_start(state, call) : (void)0)
#define HOOK_RESUME(state) (DEVBENCH_RECORDING ? hook_resume(state) : (void)0)

/* Errors and yields both leave calls by a long jump to one function, which has this at its top. */
#define HOOK_RESTORE_ON_LEAVING()                                                                  \
    __attribute__((cleanup(hook_restore))) DevbenchMark hook_mark = DEVBENCH_MARK()

/* The rest of the function is in this phase. */
#define HOOK_PHASE(phase)                                                                          \
    HOOK_RESTORE_ON_LEAVING();                                                                     \
    DEVBENCH_PHASE(phase)
