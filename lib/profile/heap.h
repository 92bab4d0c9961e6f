/* The part of a profile that says who allocated the memory, and who holds it. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

typedef enum HolderKind {
    HOLDER_GLOBAL, /* a variable, in all instances of its module */
    HOLDER_THREAD, /* all threads that began in one function */
    HOLDER_MODULE, /* a module's data itself, with its constants */
    HOLDER_SHARED, /* what several holders reach, and so none would free alone */
    HOLDER_MACHINE,
} HolderKind;

extern const char *const holder_kind_names[];

/* What would be freed with a holder. Each live object belongs to one. */
typedef struct ProfileHolder {
    HolderKind kind;
    const char *name; /* "cache"; outside the program's own module, "Regex.cache" */
    uint64_t objects, bytes;
} ProfileHolder;

/* The part of that which has one type. */
typedef struct ProfileHolding {
    uint32_t holder;
    const char *type; /* "array of byte" */
    const char *path; /* a shortest way to one of them: "cache.hd.data" */
    uint64_t objects, bytes;
} ProfileHolding;

/* What a line allocated and counts could not free: it was in a cycle, or hung from one. */
typedef struct ProfileCycle {
    uint32_t instruction; /* the line's first */
    uint64_t objects, bytes;
} ProfileCycle;

/* The stacks that allocated, as a tree like that of the sampled ones. Its figures are exact. */
typedef struct ProfileAllocation {
    uint32_t parent;      /* an earlier node, or NO_INDEX */
    uint32_t instruction; /* NO_INDEX stands for frames that were left out */
    uint64_t objects, bytes, live_bytes;
} ProfileAllocation;

/* All empty unless Method.memory. The strings are in the profile's arena. */
typedef struct ProfileHeap {
    VEC(ProfileHolder) holders;
    VEC(ProfileHolding) holdings;
    VEC(ProfileCycle) cycles;
    VEC(ProfileAllocation) allocations;
} ProfileHeap;

static inline void profile_heap_free(ProfileHeap *heap)
{
    VEC_FREE(&heap->holders);
    VEC_FREE(&heap->holdings);
    VEC_FREE(&heap->cycles);
    VEC_FREE(&heap->allocations);
}

/* What goes before a holder's name in a report. */
static inline const char *holder_prefix(HolderKind kind)
{
    static const char *const prefixes[] = {[HOLDER_GLOBAL] = "global ",
                                           [HOLDER_THREAD] = "threads in ",
                                           [HOLDER_MODULE] = "module ",
                                           [HOLDER_SHARED] = "shared by ",
                                           [HOLDER_MACHINE] = ""};
    return prefixes[kind];
}
