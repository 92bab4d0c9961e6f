/*
 * Follows the machine's calls and phases. The stack is our own copy, since a signal could find the
 * machine's in any state.
 */
#include "guest/guest.h"

/*
 * A tick can fall between the two stores of a call or a return. Their order makes it see the call
 * twice, which guest_read_stack mends, and never a callee without its caller.
 */
static void push(DevbenchCode *next)
{
    if (LIKELY(guest->depth < MOST_CALLERS))
        guest->callers[guest->depth] = devbench_state.at;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    guest->depth++;
    devbench_state.at = next;
}

static void pop(void)
{
    uint32_t depth = guest->depth - 1;
    if (LIKELY(depth < MOST_CALLERS))
        devbench_state.at = guest->callers[depth];
    guest->depth = depth;
}

static void change_callee(DevbenchCode *call, DevbenchCode *function)
{
    SamplerState state = sampler_enter_light_probe(&guest->recorder.sampler);
    if (call) {
        guest_take_calls(call);
        call->callee = function;
        call->calls = 1;
    } else {
        guest_add_edge(NO_INDEX, function, 1);
        guest->entry = LEAST(guest->entry, function->instruction);
    }
    sampler_leave_light_probe(&guest->recorder.sampler, state);
}

static __attribute__((noinline)) void count_new_callee(DevbenchCode *call, DevbenchCode *function)
{
    UNLESS_MEMORY_FAILS(change_callee(call, function));
}

void devbench_call(DevbenchCode *function, int replaces_caller)
{
    DevbenchCode *call = devbench_state.at;
    if (LIKELY(call && call->callee == function))
        call->calls++;
    else
        count_new_callee(call, function);
    if (replaces_caller && call)
        devbench_state.at = function;
    else if (LIKELY(DEVBENCH_RECORDING))
        push(function);
}

void devbench_reenter(DevbenchCode *instruction)
{
    push(instruction);
}

void devbench_return(void)
{
    if (LIKELY(guest->depth > 0))
        pop();
}

uint32_t guest_read_stack(uint32_t *frames, uint32_t most)
{
    const DevbenchCode *at = devbench_state.at;
    uint32_t depth = 0;
    if (!at)
        return 0;
    frames[depth++] = at->instruction;
    uint32_t callers = LEAST(guest->depth, MOST_CALLERS);
    callers -= callers > 0 && guest->callers[callers - 1] == at;
    for (uint32_t i = callers; i-- > 0 && depth < most;)
        if (guest->callers[i])
            frames[depth++] = guest->callers[i]->instruction;
    return depth;
}

void guest_find_position(Sampler *sampler, const ucontext_t *context, Position *position)
{
    (void)sampler, (void)context;
    const DevbenchCode *at = devbench_state.at;
    if (!at)
        return;
    position->thread = 1;
    position->entry = guest->entry;
    position->execution = (uint64_t)at->count;
    position->depth = guest_read_stack(position->frames, STACK_DEPTH);
}

static void end_collector_step(void)
{
    Recorder *recorder = &guest->recorder;
    uint32_t instruction = devbench_state.at ? devbench_state.at->instruction : NO_INDEX;
    Span span;
    if (!recorder_end_span(recorder, instruction, 0, &span))
        return;
    Blindness blindness = sampler_go_blind(&recorder->sampler);
    Position position = {.frames = guest->frames};
    guest_find_position(&recorder->sampler, NULL, &position);
    if (position.depth > 0)
        recorder_add_span(recorder, &position, recorder_enter_stack(recorder, &position), &span);
    else
        recorder_add_span(recorder, NULL, NO_NODE, &span);
    sampler_see_again(&recorder->sampler, blindness);
}

void devbench_phase(DevbenchPhase phase)
{
    DevbenchPhase before = guest->phase;
    guest->phase = phase;
    if (guest->is_native)
        return;
    if (before == DEVBENCH_RUNNING && phase != DEVBENCH_RUNNING)
        recorder_begin_span(&guest->recorder, SLOW_GC);
    else if (before != DEVBENCH_RUNNING && phase == DEVBENCH_RUNNING)
        UNLESS_MEMORY_FAILS(end_collector_step());
}

DevbenchMark devbench_mark(void)
{
    return (DevbenchMark){devbench_state.at, guest->depth, guest->phase};
}

void devbench_restore(DevbenchMark mark)
{
    if (mark.phase != guest->phase)
        devbench_phase(mark.phase);
    if (!DEVBENCH_RECORDING)
        return;
    while (guest->depth > mark.depth)
        pop();
    devbench_state.at = mark.at;
}
