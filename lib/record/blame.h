/*
 * Charges the time in which no thread could run to the wait that held up the program.
 *
 * At an idle instant the leading thread is in some wait. If the host ends that wait, the instant is
 * its fault. If a thread does, the fault lies with the wait which that thread was in at the
 * instant, and so on. This is known only afterwards, so each thread leaves a trail of its waits.
 *
 * Times here are readings of `idle`, which stands still while any thread runs.
 */
#pragma once

#include "base/vec.h"

#include <stdint.h>

/* Stands for a thread's waits so far. 0 is none. */
typedef uint64_t Trail;

typedef struct BlameLink {
    uint64_t from, to;
    uint32_t earlier;   /* 1 + an index into `links`, or 0 */
    uint32_t waker;     /* likewise: the trail of the thread that ended the wait */
    uint32_t cause;     /* the user's number; BLAME_NO_CAUSE if a thread ended it */
    uint64_t execution; /* the user's, too */
} BlameLink;

#define BLAME_NO_CAUSE UINT32_MAX

/* Set `charge`, and leave the rest zeroed. */
typedef struct Blame Blame;
struct Blame {
    /* So much idle time is the fault of a wait for the host, or of none that is known if NULL. */
    void (*charge)(Blame *blame, const BlameLink *wait, uint64_t time);
    uint64_t idle;     /* the user adds to it */
    VEC(Trail) trails; /* the user's: a new thread takes a copy of its parent's */

    uint64_t settled;
    VEC(BlameLink) links;
    Trail base;     /* trails up to this one lie before `settled` */
    uint64_t grain; /* less one: above 0 once there were too many links to keep */
    size_t thinned_count;
    size_t most_links; /* besides some for each thread; 0 chooses */
};

/* Each ends a wait of `thread`, an index into `trails`, that began at `from`. It takes the
 * place of those that began since. */
void blame_host_wait(Blame *blame, uint32_t thread, uint64_t from, uint32_t cause,
                     uint64_t execution);
void blame_thread_wait(Blame *blame, uint32_t thread, uint64_t from, uint32_t waker);
/* Charges all idle time so far along a thread's trail. */
void blame_settle(Blame *blame, uint32_t thread);
void blame_free(Blame *blame);
