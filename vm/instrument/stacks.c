#include "instrument/parts.h"

#include "exec/position.h"
#include "exec/stack.h"
#include "native/context.h"

#include <string.h>

/* Reading whole stacks may take one part in so many of the run: to be fresh, or from need. */
enum { FRESH_WALK_SHARE = 100, NEEDED_WALK_SHARE = 5 };

/* Turns addresses into instructions. A signal may find a stack half made, which gives depth 0. */
static void translate(const Instrument *instrument, const Thread *thread, size_t depth,
                      Position *position)
{
    const CodeMap *map = &instrument->code_map;
    position->thread = thread->id;
    position->entry = code_map_instruction(map, thread->entry);
    for (size_t i = 0; i < depth; i++)
        if ((position->frames[i] = code_map_instruction(map, position->frames[i])) == NO_INDEX)
            return;
    position->depth = (uint32_t)depth;
}

/* An exception moves the thread to its handler before the unwinding is done. */
static void keep_with_span(const Instrument *instrument, Position *position)
{
    const ProfileInstruction *code = instrument->recorder.profile->instructions.at;
    uint32_t owner = instrument->spans.instruction;
    if (owner == NO_INDEX)
        return;
    if (code[owner].function != code[position->frames[0]].function &&
        position->depth < STACK_DEPTH - 1)
        memmove(position->frames + 1, position->frames,
                position->depth++ * sizeof *position->frames);
    position->frames[0] = owner;
}

static void find_position(Sampler *sampler, const ucontext_t *context, Position *position)
{
    Instrument *instrument = CONTAINER_OF(sampler, Instrument, recorder.sampler);
    const Vm *vm = instrument->vm;
    threads_tick(instrument, position_thread(vm, context));
    if (!instrument_is_at_instruction(instrument))
        return;
    translate(instrument, position_thread(vm, context),
              position_stack(vm, context, position->frames, STACK_DEPTH), position);
    if (sampler->in_span && position->depth > 0)
        keep_with_span(instrument, position);
    position->execution = position_progress(vm, context);
    position->cannot_stall =
        context && !sampler->in_span && position_in_handler(native_pc(context));
}

Position stacks_position(const Instrument *instrument, const Thread *thread, uint32_t *frames)
{
    Position position = {.frames = frames};
    translate(instrument, thread,
              position_thread_stack(instrument->vm, thread, frames, STACK_DEPTH), &position);
    return position;
}

/* Notes the outermost frames as well. Returns the depth. */
static size_t read_whole_stack(Instrument *instrument, const Thread *thread, DeepStack *deep)
{
    const Heap *heap = &instrument->vm->heap;
    size_t depth = 1;
    *deep = (DeepStack){.thread = thread->id, .tree_version = instrument->recorder.tree_version};
    for (const uint8_t *frame = thread->fp; frame_header(frame)->caller; depth++) {
        deep->base[depth % BASE_FRAMES].frame = heap_address(heap, frame);
        deep->base[depth % BASE_FRAMES].return_offset = frame_header(frame)->return_offset;
        frame = heap_base(heap) + frame_header(frame)->caller;
    }
    VEC_RESERVE(&instrument->stacks.whole_stack, depth);
    return position_thread_stack(instrument->vm, thread, instrument->stacks.whole_stack.at, depth);
}

static void walk_deep(Instrument *instrument, const Thread *thread, NodeId root, DeepStack *deep)
{
    DeepStacks *stacks = &instrument->stacks;
    uint64_t start = clock_ticks(&instrument->clock);
    NodeId callers = root;
    for (size_t i = read_whole_stack(instrument, thread, deep); i-- > 1;)
        callers = stack_tree_call(
            &instrument->recorder.tree, callers,
            code_map_instruction(&instrument->code_map, stacks->whole_stack.at[i]) + 1);
    deep->callers = callers;
    stacks->last_walk_end = clock_ticks(&instrument->clock);
    stacks->last_walk_ticks = clock_elapsed(start, stacks->last_walk_end);
}

static bool has_same_base(const Heap *heap, const DeepStack *deep)
{
    for (size_t i = 0; i < BASE_FRAMES; i++) {
        const uint8_t *frame = heap_base(heap) + deep->base[i].frame;
        if (deep->base[i].frame &&
            (!heap_contains(heap, frame, sizeof(FrameHeader)) ||
             frame_header(frame)->return_offset != deep->base[i].return_offset))
            return false;
    }
    return true;
}

/* They are taken from the thread's whole stack, as it was a short while ago or is now. */
static NodeId find_outer_callers(Recorder *recorder, uint32_t id, NodeId root, uint32_t call)
{
    Instrument *instrument = CONTAINER_OF(recorder, Instrument, recorder);
    const Vm *vm = instrument->vm;
    DeepStacks *stacks = &instrument->stacks;
    DeepStack *deep = &stacks->deep[id % DEEP_THREADS];
    bool is_kept = deep->thread == id && deep->tree_version == recorder->tree_version;
    NodeId known =
        is_kept ? stack_tree_find_above(&recorder->tree, deep->callers, call + 1) : NO_NODE;
    uint64_t since = clock_elapsed(stacks->last_walk_end, clock_ticks(&instrument->clock));
    /* The program has paid for this walk, by building a new stack. */
    bool changed = deep->thread == id && (!is_kept || !has_same_base(&vm->heap, deep));
    uint64_t share = known != NO_NODE ? FRESH_WALK_SHARE : NEEDED_WALK_SHARE;
    if (!changed && since < stacks->last_walk_ticks * share)
        return known;
    const Thread *thread = vm->current && vm->current->id == id ? vm->current : thread_find(vm, id);
    /* Inside the loop, a running thread's own record of its frame is out of date. */
    if (!thread || (thread == vm->current && vm->run_length))
        return known;
    walk_deep(instrument, thread, root, deep);
    NodeId found = stack_tree_find_above(&recorder->tree, deep->callers, call + 1);
    return found != NO_NODE ? found : known;
}

void stacks_open(Instrument *instrument)
{
    instrument->recorder.sampler.find_position = find_position;
    instrument->recorder.find_outer_callers = find_outer_callers;
}

void stacks_close(DeepStacks *stacks)
{
    VEC_FREE(&stacks->whole_stack);
    *stacks = (DeepStacks){0};
}
