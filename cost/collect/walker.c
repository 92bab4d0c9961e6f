#include "cost/collect/walker.h"

#include "exec/position.h"
#include "exec/stack.h"

/* Reading whole stacks may take one part in so many of the run: to be fresh, or from need. */
enum { FRESH_WALK_SHARE = 100, NEEDED_WALK_SHARE = 5 };

/* Notes the outermost frames as well. Returns the depth. */
static size_t read_whole_stack(Walker *walker, const Thread *thread, DeepStack *deep)
{
    const Heap *heap = &walker->vm->heap;
    size_t depth = 1;
    *deep = (DeepStack){.thread = thread->id};
    for (const uint8_t *frame = thread->fp; frame_header(frame)->caller; depth++) {
        deep->base[depth % BASE_FRAMES].frame = heap_address(heap, frame);
        deep->base[depth % BASE_FRAMES].return_offset = frame_header(frame)->return_offset;
        frame = heap_base(heap) + frame_header(frame)->caller;
    }
    VEC_RESERVE(&walker->whole_stack, depth);
    return position_thread_stack(walker->vm, thread, walker->whole_stack.at, depth);
}

static void walk_deep(Walker *walker, const Thread *thread, NodeId root, DeepStack *deep)
{
    const Clock *clock = &walker->vm->clock;
    uint64_t start = clock_ticks(clock);
    NodeId callers = root;
    for (size_t i = read_whole_stack(walker, thread, deep); i-- > 1;)
        callers = stack_tree_call(&walker->ledger->tree, callers, walker->whole_stack.at[i]);
    deep->callers = callers;
    walker->last_walk_end = clock_ticks(clock);
    walker->last_walk_ticks = clock_elapsed(start, walker->last_walk_end);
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

/*
 * The callers of a stack that was cut off at the call `site`. They are taken from the thread's
 * whole stack, as it was a short while ago or is now, up to that same call.
 */
static NodeId outer_callers(Walker *walker, uint32_t id, NodeId root, CodeAddress site)
{
    const Vm *vm = walker->vm;
    StackTree *tree = &walker->ledger->tree;
    DeepStack *deep = &walker->deep[id % DEEP_THREADS];
    NodeId known = deep->thread == id ? stack_tree_find_above(tree, deep->callers, site) : NO_NODE;
    uint64_t since = clock_elapsed(walker->last_walk_end, clock_ticks(&vm->clock));
    /* The program has paid for this walk, by building a new stack. */
    bool changed = deep->thread == id && !has_same_base(&vm->heap, deep);
    bool good = known != NO_NODE;
    if (changed ||
        since >= walker->last_walk_ticks * (good ? FRESH_WALK_SHARE : NEEDED_WALK_SHARE)) {
        const Thread *thread =
            vm->current && vm->current->id == id ? vm->current : thread_find(vm, id);
        if (thread)
            walk_deep(walker, thread, root, deep);
        NodeId found = thread ? stack_tree_find_above(tree, deep->callers, site) : NO_NODE;
        if (found != NO_NODE)
            return found;
    }
    return known != NO_NODE ? known : stack_tree_child(tree, stack_tree_child(tree, root, 0), site);
}

NodeId walker_enter(Walker *walker, const RawStack *stack)
{
    Ledger *ledger = walker->ledger;
    size_t depth = stack->depth;
    NodeId base =
        stack_tree_root(&ledger->tree, ledger_thread_row(ledger, stack->thread, stack->entry));
    if (depth == STACK_DEPTH)
        base = outer_callers(walker, stack->thread, base, stack->frames[--depth]);

    size_t same = 1;
    if (walker->levels.count > 0 && walker->levels.at[0].callers == base) {
        while (same < depth && same < walker->levels.count &&
               walker->levels.at[same].site == stack->frames[depth - same])
            same++;
        walker->levels.count = same;
    } else {
        walker->levels.count = 0;
        VEC_PUSH(&walker->levels, (Level){0, base});
    }
    for (; same < depth; same++)
        walker_call(walker, stack->frames[depth - same]);
    return VEC_LAST(&walker->levels).callers;
}

NodeId walker_enter_thread(Walker *walker, const Thread *thread, CodeAddress *address)
{
    CodeAddress frames[STACK_DEPTH];
    size_t depth = position_thread_stack(walker->vm, thread, frames, STACK_DEPTH);
    if (depth == 0)
        return NO_NODE;
    *address = frames[0];
    return walker_enter(walker, &(RawStack){thread->id, thread->entry, frames, depth});
}

void walker_forget(Walker *walker)
{
    walker->levels.count = 0;
    for (size_t i = 0; i < DEEP_THREADS; i++)
        walker->deep[i].thread = 0;
    walker->last_walk_ticks = 0;
}

void walker_free(Walker *walker)
{
    VEC_FREE(&walker->levels);
    VEC_FREE(&walker->whole_stack);
}
