/* The causes of an outlier. Each instant has one: the first in this list that fits. */
#pragma once

#include "bench/explain/event_log.h"

/* Enumerator, name, colour in a chart, meaning. account.c decides which fits. */
#define CAUSES(X)                                                                                  \
    X(CAUSE_DESCHEDULED, "descheduled", COLOUR_RED, "ready, but the OS ran something else")        \
    X(CAUSE_FAULT, "fault", COLOUR_YELLOW, "page faults, heap growth")                             \
    X(CAUSE_GC, "gc", COLOUR_PURPLE, "collector steps")                                            \
    X(CAUSE_FREE, "free", COLOUR_BROWN, "a cascade of reference-count frees")                      \
    X(CAUSE_THREAD, "thread", COLOUR_GREEN, "another Limbo thread ran")                            \
    X(CAUSE_WAIT, "wait", COLOUR_CYAN, "blocked in a builtin or on a channel")                     \
    X(CAUSE_WORK, "work", COLOUR_BLUE, "more instructions run, or more bytes moved")               \
    X(CAUSE_UNEXPLAINED, "unexplained", COLOUR_GREY, "no record in the VM or the kernel")

typedef enum Cause {
#define CAUSE_ENUMERATOR(cause, ...) cause,
    CAUSES(CAUSE_ENUMERATOR)
#undef CAUSE_ENUMERATOR
        CAUSE_COUNT
} Cause;

const char *cause_name(Cause cause);
const char *cause_meaning(Cause cause);

/* What was behind some of a cause's time. The first five fields tell one from another. */
typedef struct Culprit {
    EventSite site; /* for thread, where that thread began */
    /* wait: the builtin or the channel operation; work: a builtin, "load" or NULL */
    const char *call;
    uint8_t cause; /* a Cause */
    uint8_t kind;  /* gc: a GcCause; descheduled: moved to another CPU; fault: the heap grew */
    uint8_t phase; /* gc: an Activity */
    float ns;
    uint64_t amount; /* faults; objects freed; bytes moved; a thread's id, or 0 for several */
} Culprit;

/* Orders culprits by identity; 0 if they are the same one. */
int culprit_compare(const Culprit *a, const Culprit *b);
/* Adds `weight` times another sighting of the same culprit. */
void culprit_merge(Culprit *into, const Culprit *from, double weight);
