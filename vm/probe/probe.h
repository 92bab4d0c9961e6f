/*
 * What a machine shows to its instruments: where it is and what it is doing, for a sampler, and
 * events, for listeners. An event that nobody listens to costs one test of a bit.
 */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Numbers every instruction of every module that a machine has loaded. 0 is none. */
typedef uint32_t CodeAddress;

typedef enum Activity {
    ACTIVITY_INTERPRETING,
    ACTIVITY_BUILTIN,
    ACTIVITY_ALLOCATING, /* beyond taking a block from a free list */
    ACTIVITY_FREEING,    /* beyond the first few objects of a cascade */
    ACTIVITY_ROOTS,
    ACTIVITY_MARKING,
    ACTIVITY_SWEEPING,
    ACTIVITY_SCHEDULING,
    ACTIVITY_LOADING,
    ACTIVITY_WAITING,
    ACTIVITY_COUNT
} Activity;

static inline bool activity_is_collecting(Activity activity)
{
    return activity == ACTIVITY_ROOTS || activity == ACTIVITY_MARKING ||
           activity == ACTIVITY_SWEEPING;
}

/* Each kind's comment says what `subject` and `amount` are. */
typedef enum EventKind {
    EVENT_GC_BEGIN,      /* a GcCause; the Activity that the step starts in */
    EVENT_GC_END,        /* a GcCause; blocks visited */
    EVENT_CASCADE_BEGIN, /* one release has gone on to free many objects */
    EVENT_CASCADE_END,   /* -; objects freed */
    EVENT_HEAP_GROWTH,   /* -; bytes that the heap had not used before, or had given back */
    EVENT_ALLOCATE,      /* the object; its block's bytes */
    EVENT_FREE,          /* the object; its block's bytes */
    EVENT_COPY,          /* -; bytes, of one instruction that moves a kilobyte or more */
    EVENT_WORK_BEGIN,    /* a WorkKind: an instruction begins what may take long */
    EVENT_WORK_END,      /* -; the bytes that it went through */
    EVENT_CALLEE,        /* the CodeAddress that this mcall goes to, if it went elsewhere before */
    EVENT_THREAD_START,  /* the new thread's id; the CodeAddress where it starts */
    EVENT_THREAD_END,    /* its id */
    EVENT_SWITCH,        /* the id of the thread that runs from now on */
    EVENT_BLOCK,         /* the running thread's id; the ThreadState that it goes into */
    EVENT_WAKE,          /* a thread's id, if Probe.stamp changed while it was blocked; its index */
    EVENT_QUANTUM,       /* the id of the thread that used it up */
    EVENT_IDLE_BEGIN,    /* the machine is about to wait for the host */
    EVENT_IDLE_END,
    EVENT_BUILTIN_BEGIN, /* the thread's id; also when a blocked builtin goes on */
    EVENT_BUILTIN_END,   /* the thread's id; a NativeStatus */
    EVENT_LOAD_BEGIN,
    EVENT_LOAD_END,
    EVENT_ASIDE_BEGIN, /* the machine does what the program would not, such as compile a library */
    EVENT_ASIDE_END,
    EVENT_NEW_CODE,  /* its id; none of it has run yet */
    EVENT_UNLOAD,    /* the id of code that goes now, between two runs of the loop */
    EVENT_UNWIND,    /* the thread's id; how many calls an exception or its end abandons */
    EVENT_TIMESTAMP, /* the program read $Bench's clock or /dev/busec */
    EVENT_KIND_COUNT
} EventKind;

typedef enum WorkKind { WORK_SIZED, WORK_ALLOCATING, WORK_BUILTIN, WORK_UNWINDING } WorkKind;

_Static_assert(EVENT_KIND_COUNT <= 32, "each kind has a bit");
#define EVENT_BIT(kind) (UINT32_C(1) << (kind))

typedef struct Event {
    EventKind kind;
    uint32_t subject;
    uint64_t amount;
} Event;

/* Embed it in a struct of your own. It is called at once, and must not change the Dis heap. */
typedef struct Listener Listener;
struct Listener {
    uint32_t wanted; /* EVENT_BITs */
    void (*notice)(Listener *listener, const Event *event);
    Listener *next;
};

typedef struct Probe {
    /* Stored before each call out of line, so right in every listener. See exec/position.h. */
    const struct Slot *volatile ip;
    uint8_t *volatile fp;
    /* Differs between any two executions of one instruction within a run of the loop. */
    volatile intptr_t budget_offset;

    volatile uint64_t stamp; /* an instrument may change it, to hear only of long waits */

    /* From each slot to its WorkCounts, in bytes; 0 if no instrument keeps them. */
    intptr_t work_distance;

    volatile Activity activity;
    uint32_t wanted;
    Listener *listeners;
} Probe;

void probe_listen(Probe *probe, Listener *listener);
void probe_unlisten(Probe *probe, Listener *listener);
void probe_announce(Probe *probe, EventKind kind, uint32_t subject, uint64_t amount);

static inline void probe_event(Probe *probe, EventKind kind, uint32_t subject, uint64_t amount)
{
    if (UNLIKELY(probe->wanted & EVENT_BIT(kind)))
        probe_announce(probe, kind, subject, amount);
}

/* In one store, since a signal between two would find a stack that never was. */
static ALWAYS_INLINE void probe_show(Probe *probe, const struct Slot *ip, const uint8_t *fp)
{
    typedef uintptr_t Pair __attribute__((vector_size(16), aligned(8), may_alias));
    _Static_assert(offsetof(Probe, ip) == 0 && offsetof(Probe, fp) == 8, "they make a Pair");
    *(volatile Pair *)probe = (Pair){(uintptr_t)ip, (uintptr_t)fp};
}

/* Returns the activity to go back to. */
static inline Activity probe_enter(Probe *probe, Activity activity)
{
    Activity outer = probe->activity;
    probe->activity = activity;
    return outer;
}
