#include "kprof/phase.h"

#include <string.h>

const char *phase_name(Activity phase)
{
    static const char *const names[ACTIVITY_COUNT] = {
        [ACTIVITY_INTERPRETING] = "interpreting",
        [ACTIVITY_BUILTIN] = "builtins",
        [ACTIVITY_ALLOCATING] = "allocation",
        [ACTIVITY_FREEING] = "freeing",
        [ACTIVITY_ROOTS] = "roots",
        [ACTIVITY_MARKING] = "marking",
        [ACTIVITY_SWEEPING] = "sweeping",
        [ACTIVITY_SCHEDULING] = "scheduling",
        [ACTIVITY_LOADING] = "compiling and loading",
        [ACTIVITY_WAITING] = "waiting",
    };
    return names[phase];
}

const char *cause_name(GcCause cause)
{
    static const char *const names[] = {[GC_BY_ALLOCATION] = "allocation",
                                        [GC_BY_QUANTUM] = "quantum",
                                        [GC_BY_IDLENESS] = "idleness",
                                        [GC_BY_REQUEST] = "request"};
    return names[cause];
}

Activity phase_of(Activity announced, const char *symbol)
{
    static const struct {
        const char *symbol;
        Activity phase;
    } known[] = {
        {"heap_new", ACTIVITY_ALLOCATING},
        {"heap_new_sized", ACTIVITY_ALLOCATING},
        {"allocate_cleared", ACTIVITY_ALLOCATING},
        {"allocate_slowly", ACTIVITY_ALLOCATING},
        {"array_new", ACTIVITY_ALLOCATING},
        {"array_slice", ACTIVITY_ALLOCATING},
        {"list_cons_pointer", ACTIVITY_ALLOCATING},
        {"destroy", ACTIVITY_FREEING},
        {"freeptrs", ACTIVITY_FREEING},
        {"free_block_carefully", ACTIVITY_FREEING},
        {"pools_page_reached_goal", ACTIVITY_FREEING},
        {"pages_release", ACTIVITY_FREEING},
    };
    if (!symbol || (announced != ACTIVITY_INTERPRETING && announced != ACTIVITY_BUILTIN))
        return announced;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(known[i].symbol, symbol) == 0)
            return known[i].phase;
    return announced;
}
