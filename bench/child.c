#include "bench/child.h"

#include "base/alloc.h"
#include "base/signals.h"
#include "launch/launch.h"
#include "report/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 2000 };

/* In memory that the child shares with its parent. */
typedef struct Shared {
    bool came_back;
    uint8_t bytes[];
} Shared;

static void redirect(int messages)
{
    launch_send_dumps_to(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    int null = open("/dev/null", O_RDWR);
    if (lseek(STDIN_FILENO, 0, SEEK_SET) < 0 || isatty(STDIN_FILENO))
        dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}

typedef struct ChildStopper {
    SignalListener listener;
    pid_t process;
    volatile sig_atomic_t is_late;
} ChildStopper;

static void stop_child(SignalListener *listener, SignalRequest request)
{
    ChildStopper *stopper = CONTAINER_OF(listener, ChildStopper, listener);
    stopper->is_late |= request == SIGNAL_ALARM;
    /* Only the child can show its threads. If it does not end, the stop becomes overdue. */
    bool is_quit = request == SIGNAL_STOP && signals_stop() == SIGQUIT;
    kill(stopper->process, request == SIGNAL_SNAPSHOT ? SIGUSR1 : is_quit ? SIGQUIT : SIGKILL);
}

static void add_messages(int messages, Buffer *said)
{
    char text[MESSAGE_BYTES];
    off_t length = lseek(messages, 0, SEEK_END);
    ssize_t count = pread(messages, text, sizeof text, length - LEAST(length, MESSAGE_BYTES));
    if (count > 0)
        buffer_printf(said, "%.*s", (int)count, text);
}

static void wait_for(pid_t process, uint64_t limit_ns, int messages, Buffer *said)
{
    ChildStopper stopper = {{stop_child}, process, false};
    signals_listen(&stopper.listener);
    signals_set_alarm(limit_ns);
    if (signals_stop())
        stop_child(&stopper.listener, SIGNAL_STOP);
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        ;
    signals_set_alarm(0);
    signals_listen(NULL);
    add_messages(messages, said);
    if (stopper.is_late)
        buffer_printf(said, "it was still running after %s\n", units_time((double)limit_ns).text);
    else if (WIFSIGNALED(status))
        buffer_printf(said, "ended by a signal: %s\n", strsignal(WTERMSIG(status)));
}

bool child_run(Child *child, size_t size, uint64_t limit_ns, Buffer *said)
{
    Shared *shared = mmap(NULL, sizeof *shared + size, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        out_of_memory();
    fflush(NULL);
    int messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t process = messages < 0 ? -1 : fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signals_catch_quit();
        redirect(messages);
        child->run(child);
        memcpy(shared->bytes, child, size);
        shared->came_back = true;
        exit(0);
    }
    if (process < 0)
        buffer_printf(said, "cannot start a process: %s\n", strerror(errno));
    else
        wait_for(process, limit_ns, messages, said);
    if (messages >= 0)
        close(messages);
    bool came_back = shared->came_back && !signals_stop();
    if (came_back)
        memcpy(child, shared->bytes, size);
    munmap(shared, sizeof *shared + size);
    return came_back;
}
