#include "builtin/foreign_guard.h"

#include "base/macros.h"
#include "base/overwrite.h"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    pid_t process; /* 0 until a library is opened */
    sigset_t usual_mask;
    char *home, *away;
    volatile ForeignEnd end;
    volatile int exit_status;
} guard;

static _Thread_local sigjmp_buf *volatile way_out;

void foreign_guard_escape(ForeignEnd end)
{
    sigjmp_buf *target = way_out;
    if (!target || foreign_guard_is_fork())
        return;
    way_out = NULL;
    guard.end = end;
    siglongjmp(*target, 1);
}

static void escape_from_exit(int status)
{
    if (way_out)
        guard.exit_status = status & 0xFF;
    foreign_guard_escape(FOREIGN_EXITED);
}

/* The GNU C library goes on with the remaining handlers when the command exits in its turn. */
static void on_foreign_exit(int status, void *unused)
{
    (void)unused;
    escape_from_exit(status);
}

/* These three run no such handler, so they take the place of the C library's own. */
void _exit(int status)
{
    escape_from_exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

void _Exit(int status)
{
    _exit(status);
}

void quick_exit(int status)
{
    escape_from_exit(status);
    ((void (*)(int))dlsym(RTLD_NEXT, "quick_exit"))(status);
    _exit(status);
}

/* The C library's own ends the parent from within, where neither way above sees it. */
int daemon(int nochdir, int noclose)
{
    pid_t child = fork();
    if (child > 0)
        _exit(0);
    return child < 0 ? -1 : ((int (*)(int, int))dlsym(RTLD_NEXT, "daemon"))(nochdir, noclose);
}

void *foreign_guard_open(const char *library)
{
    if (!guard.process) {
        guard.process = getpid();
        guard.home = getcwd(NULL, 0);
        sigprocmask(SIG_BLOCK, NULL, &guard.usual_mask);
        on_exit(on_foreign_exit, NULL);
    }
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    struct link_map *loaded;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0)
        overwrite_protect_path(loaded->l_name);
    return handle;
}

/* A lookup in one library does not see what the executable defines. */
void *foreign_guard_find(void *library, const char *name)
{
    static const char *const replaced[] = {"_exit", "_Exit", "quick_exit", "daemon"};
    for (size_t i = 0; i < COUNT_OF(replaced); i++)
        if (strcmp(name, replaced[i]) == 0)
            return dlsym(RTLD_DEFAULT, name);
    return dlsym(library, name);
}

bool foreign_guard_call(GuardedCall *call)
{
    /* Saving the signal mask here would put a system call into the time of every C call. */
    sigjmp_buf here;
    if (sigsetjmp(here, 0)) {
        sigprocmask(SIG_SETMASK, &guard.usual_mask, NULL);
        return false;
    }
    way_out = &here;
    call->body(call);
    way_out = NULL;
    return true;
}

ForeignEnd foreign_guard_end(void)
{
    return guard.end;
}

int foreign_guard_exit_status(void)
{
    return guard.exit_status;
}

bool foreign_guard_is_fork(void)
{
    return guard.process && getpid() != guard.process;
}

void foreign_guard_end_fork(int status)
{
    if (!foreign_guard_is_fork())
        return;
    fflush(NULL);
    _exit(status);
}

void foreign_guard_enter_home(void)
{
    if (!guard.home)
        return;
    free(guard.away);
    guard.away = getcwd(NULL, 0);
    (void)!chdir(guard.home);
}

void foreign_guard_leave_home(void)
{
    if (guard.away)
        (void)!chdir(guard.away);
}
