#include "kprof/phase.h"

/* The linker marks out the sections of heap/internal.h. */
extern const char allocates_start[] __asm__("__start_dis_allocates");
extern const char allocates_end[] __asm__("__stop_dis_allocates");
extern const char frees_start[] __asm__("__start_dis_frees");
extern const char frees_end[] __asm__("__stop_dis_frees");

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

Activity phase_of(Activity announced, uintptr_t pc)
{
    if (announced != ACTIVITY_INTERPRETING && announced != ACTIVITY_BUILTIN)
        return announced;
    if (pc >= (uintptr_t)allocates_start && pc < (uintptr_t)allocates_end)
        return ACTIVITY_ALLOCATING;
    return pc >= (uintptr_t)frees_start && pc < (uintptr_t)frees_end ? ACTIVITY_FREEING : announced;
}
