#include "record/sleeps.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NO_NUMBER = -1, ARGUMENTS = 6 };

/* A system call that has just returned. */
typedef struct Interrupted {
    long *result; /* NULL if there is none */
    long number;
    long arguments[ARGUMENTS];
} Interrupted;

#if defined(__x86_64__)
/* The result has replaced the number, which is known only if the instruction before set it. */
static Interrupted find_interrupted(ucontext_t *context)
{
    static const uint8_t system_call[] = {0x0F, 0x05};
    enum { MOVE_TO_EAX = 0xB8, MOVE_BYTES = 5, PAGE_BYTES = 4096 };
    greg_t *saved = context->uc_mcontext.gregs;
    /* The instruction leaves its own end in rcx, so the bytes before are there to be read. */
    const uint8_t *end = (const uint8_t *)saved[REG_RIP]; // NOLINT(performance-no-int-to-ptr)
    if (saved[REG_RCX] != saved[REG_RIP] || memcmp(end - 2, system_call, 2) != 0)
        return (Interrupted){0};
    int32_t number = NO_NUMBER;
    if ((uintptr_t)(end - 2) % PAGE_BYTES >= MOVE_BYTES && end[-2 - MOVE_BYTES] == MOVE_TO_EAX)
        memcpy(&number, end - 2 - sizeof number, sizeof number);
    return (Interrupted){(long *)&saved[REG_RAX],
                         number,
                         {saved[REG_RDI], saved[REG_RSI], saved[REG_RDX], saved[REG_R10],
                          saved[REG_R8], saved[REG_R9]}};
}
#elif defined(__aarch64__)
/* The result has replaced the first argument, so only the kernel can go on with the call. */
static Interrupted find_interrupted(ucontext_t *context)
{
    const uint32_t system_call = 0xD4000001;
    mcontext_t *saved = &context->uc_mcontext;
    if ((long)saved->regs[0] != -EINTR || ((const uint32_t *)saved->pc)[-1] != system_call)
        return (Interrupted){0};
    return (Interrupted){.result = (long *)&saved->regs[0], .number = NO_NUMBER};
}
#else
static Interrupted find_interrupted(ucontext_t *context)
{
    (void)context;
    return (Interrupted){0};
}
#endif

/* For these the kernel remembers how much of the time is left. */
static bool is_remembered(const Interrupted *call)
{
    const long absolute = 1;
#ifdef SYS_poll
    if (call->number == SYS_poll)
        return true;
#endif
    return call->number == NO_NUMBER || call->number == SYS_nanosleep ||
           (call->number == SYS_clock_nanosleep && !(call->arguments[1] & absolute));
}

static long go_on(const Interrupted *call)
{
    const long *arguments = call->arguments;
    long result = is_remembered(call)
                      ? syscall(SYS_restart_syscall)
                      : syscall(call->number, arguments[0], arguments[1], arguments[2],
                                arguments[3], arguments[4], arguments[5]);
    return result == -1 ? -errno : result;
}

/* The handler blocks all signals, so another that also ended the call is still pending. */
static bool has_other_cause(int number, const sigset_t *blocked)
{
    sigset_t pending;
    sigpending(&pending);
    for (int other = 1; other < NSIG; other++)
        if (other != number && sigismember(&pending, other) == 1 &&
            sigismember(blocked, other) != 1)
            return true;
    return false;
}

bool sleeps_is_cut_short(ucontext_t *context)
{
    const long *result = find_interrupted(context).result;
    return result && *result == -EINTR;
}

bool sleeps_finish(int number, ucontext_t *context)
{
    /* A call that sets its own signal mask lets this signal in again. */
    static __thread volatile uintptr_t waiting_frame __attribute__((tls_model("initial-exec")));
    static __thread volatile bool came_again __attribute__((tls_model("initial-exec")));
    enum { NEAR_BYTES = 16384 };
    Interrupted call = find_interrupted(context);
    if (!call.result || *call.result != -EINTR || has_other_cause(number, &context->uc_sigmask))
        return true;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (sigismember(&context->uc_sigmask, number) == 1 && waiting_frame - frame < NEAR_BYTES) {
        came_again = true;
        return false;
    }
    sigset_t during = context->uc_sigmask;
    sigset_t before;
    sigaddset(&during, number);
    waiting_frame = frame;
    sigprocmask(SIG_SETMASK, &during, &before);
    do {
        came_again = false;
        *call.result = go_on(&call);
    } while (*call.result == -EINTR && came_again);
    sigprocmask(SIG_SETMASK, &before, NULL);
    waiting_frame = 0;
    return true;
}
