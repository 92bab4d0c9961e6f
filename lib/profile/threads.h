/*
 * The part of a profile that says who waited for whom. A place is an index into the profile's
 * instructions, or NO_INDEX where none is known.
 */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct RowRange {
    uint32_t first, count;
} RowRange;

/* Some waits. Threads wait side by side, so these can add up to more than the run. */
typedef struct Waited {
    uint64_t count;
    uint64_t timed; /* those that the clock was read for; the others were sampled */
    double ns;
    double max_ns; /* some wait was at least this long, and if all were timed, none was longer */
} Waited;

/* An instruction that threads were blocked in. The last wait of a leaked thread is left out. */
typedef struct ProfileWait {
    uint32_t instruction;
    Waited waited;
    RowRange wakers; /* derived; the greatest is first */
} ProfileWait;

/* The part of an instruction's waits that another instruction ended. A pair stands once. */
typedef struct ProfileWaker {
    uint32_t instruction;
    uint32_t waker; /* NO_INDEX is the host: a timer or a file */
    double ns;
} ProfileWaker;

/* All channels that one instruction made. */
typedef struct ProfileChannel {
    uint32_t instruction;
    uint64_t made;
    Waited waited;       /* that they ended */
    uint32_t capacity;   /* the largest */
    uint32_t most_held;  /* values in one buffer */
    uint64_t buffered;   /* values that went through a buffer */
    uint64_t held_after; /* the sum, over those, of what the buffer held once each was in it */
} ProfileChannel;

/* Where some threads came from. */
typedef struct ThreadOrigin {
    uint32_t spawn; /* NO_INDEX for the first thread */
    uint32_t entry; /* the first instruction that they ran */
} ThreadOrigin;

/* The lives of all threads of one origin, added up. */
typedef struct ProfileLives {
    ThreadOrigin origin;
    uint64_t threads;
    double running_ns, ready_ns, blocked_ns;
} ProfileLives;

/* Like threads that were left when the profile was taken. */
typedef struct ProfileLiveThreads {
    ThreadOrigin origin;
    uint32_t instruction;
    const char *state; /* "receiving from a channel" */
    bool leaked;       /* nothing that can still run can reach what they wait for */
    uint64_t threads;
} ProfileLiveThreads;

/* Like threads that died of an exception. */
typedef struct ProfileDeadThreads {
    ThreadOrigin origin;
    uint32_t instruction;
    const char *exception; /* the first one's */
    uint64_t threads;
} ProfileDeadThreads;

typedef enum MomentKind {
    MOMENT_START,     /* `thread` is ready to begin; `other` spawned it at `place`, or is 0 */
    MOMENT_RUN,       /* it has the machine from now on */
    MOMENT_BLOCK,     /* it waits at `place` */
    MOMENT_WAKE,      /* it is ready again, thanks to `other` at `place`, or to the host if 0 */
    MOMENT_END,       /* it has ended */
    MOMENT_COLLECTOR, /* a step of the collector ended, which took `other` nanoseconds */
    MOMENT_HEAP,      /* `other` bytes are in use */
} MomentKind;

typedef struct Moment {
    double ns; /* since the run began */
    MomentKind kind;
    uint32_t thread, other, place;
    uint32_t entry; /* where `thread` began, since its start may have been forgotten */
} Moment;

/* The latest stretch of a run. It is recorded only on request, and is not saved. */
typedef struct Timeline {
    VEC(Moment) moments; /* each at least 2 ns after the last */
    uint64_t forgotten;  /* earlier moments */
    double end_ns;
} Timeline;

/* The strings are in the profile's arena. */
typedef struct ProfileThreading {
    VEC(ProfileWait) waits;
    VEC(ProfileWaker) wakers;
    VEC(ProfileChannel) channels;
    VEC(ProfileLives) lives;
    VEC(ProfileLiveThreads) live;
    VEC(ProfileDeadThreads) dead;
    Timeline timeline;
    double span_ns; /* the length of the run, by the clock that timed the waits */
} ProfileThreading;

/* Sorts the waits, the longest first, and their wakers. */
void threading_derive(ProfileThreading *threading);

static inline void threading_free(ProfileThreading *threading)
{
    VEC_FREE(&threading->waits);
    VEC_FREE(&threading->wakers);
    VEC_FREE(&threading->channels);
    VEC_FREE(&threading->lives);
    VEC_FREE(&threading->live);
    VEC_FREE(&threading->dead);
    VEC_FREE(&threading->timeline.moments);
}
