/* $Math: each thread's rounding mode, and its record of floating-point exceptions. */
#include "builtin/call.h"
#include "builtin/modules.h"

#include <fenv.h>

enum { REAL_ZERO_DIVIDE = 2, REAL_EXCEPTIONS = 0x1F, ROUNDING_SHIFT = 8, ROUNDING_MASK = 0x300 };

/* In the order of math.m's constants. */
static const int host_exceptions[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW,
                                      FE_INEXACT};
static const int host_roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};

static void collect_status(Process *process)
{
    int raised = fetestexcept(FE_ALL_EXCEPT);
    for (size_t i = 0; process && i < COUNT_OF(host_exceptions); i++)
        if (raised & host_exceptions[i])
            process->real_status |= 1U << i;
    if (raised)
        feclearexcept(FE_ALL_EXCEPT);
}

static void hand_over(System *system, Process *process)
{
    collect_status(system->real_owner);
    system->real_owner = process;
    fesetround(host_roundings[process ? process->real_control >> ROUNDING_SHIFT : 0]);
}

static void notice_switch(Listener *listener, const Event *event)
{
    System *system = CONTAINER_OF(listener, System, real_switcher);
    const Thread *thread = system->vm->current;
    if (!thread || thread->id != event->subject)
        thread = thread_find(system->vm, event->subject);
    hand_over(system, thread ? thread->process : NULL);
}

/* Only a program that asks for them pays for switching them. */
static void keep_apart(Process *process)
{
    System *system = process->system;
    if (!system->real_switcher.notice) {
        system->real_switcher = (Listener){EVENT_BIT(EVENT_SWITCH), notice_switch, NULL};
        thread_keep_index(system->vm);
        probe_listen(&system->vm->probe, &system->real_switcher);
        system->real_owner = process;
    }
    hand_over(system, process);
}

void real_state_forget(Process *process)
{
    if (process->system->real_owner == process)
        hand_over(process->system, NULL);
}

/* Gives the old bits under the mask. */
static NativeStatus exchange_bits(const NativeCall *call, uint16_t *word, uint32_t known)
{
    ARGUMENTS(call, uint32_t bits, mask);
    uint32_t mask = in->mask & known, old = *word;
    *word = (uint16_t)((old & ~mask) | (in->bits & mask));
    return return_int(call, (int32_t)(old & mask));
}

NativeStatus math_get_control(NativeCall *call)
{
    return return_int(call, call_process(call)->real_control);
}

NativeStatus math_control(NativeCall *call)
{
    Process *process = call_process(call);
    uint16_t old = process->real_control;
    exchange_bits(call, &process->real_control, REAL_EXCEPTIONS | ROUNDING_MASK);
    call->thread->zero_divide_masked = !(process->real_control & REAL_ZERO_DIVIDE);
    if ((old ^ process->real_control) & ROUNDING_MASK)
        keep_apart(process);
    return NATIVE_DONE;
}

NativeStatus math_get_status(NativeCall *call)
{
    keep_apart(call_process(call));
    return return_int(call, call_process(call)->real_status);
}

NativeStatus math_status(NativeCall *call)
{
    keep_apart(call_process(call));
    return exchange_bits(call, &call_process(call)->real_status, REAL_EXCEPTIONS);
}
