/*
 * Keeps what a C function does to the process from costing a command its results. The function may
 * exit, crash, hang, fork or change folder. Those are facts of the process, so this state is
 * global.
 */
#pragma once

#include <stdbool.h>

typedef enum ForeignEnd {
    FOREIGN_RETURNED,
    FOREIGN_EXITED,
    FOREIGN_CRASHED,
    FOREIGN_ABANDONED, /* it still ran when a stop was overdue */
} ForeignEnd;

/* As dlopen and dlsym. */
void *foreign_guard_open(const char *library);
void *foreign_guard_find(void *library, const char *name);

/* `body` calls C functions. Embed this in a struct of your own. */
typedef struct GuardedCall GuardedCall;
struct GuardedCall {
    void (*body)(GuardedCall *call);
};

/* False if the body did not come back by itself. No C function may be called after that. */
bool foreign_guard_call(GuardedCall *call);
/* For a signal handler: leaves the body that this thread is in. Returns if it is in none. */
void foreign_guard_escape(ForeignEnd end);
/* How the last body ended; and after FOREIGN_EXITED, the status that it gave. */
ForeignEnd foreign_guard_end(void);
int foreign_guard_exit_status(void);

bool foreign_guard_is_fork(void);
/* The results are the parent's to write, so a process that a C function forked ends here. */
void foreign_guard_end_fork(int status);

/* The user's paths count from the folder that the command began in. These go there and back. */
void foreign_guard_enter_home(void);
void foreign_guard_leave_home(void);
