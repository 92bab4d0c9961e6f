#include "cost/collect/walker.h"

#include "exec/position.h"

/* Reading whole deep stacks may take one part in so many of the run. */
enum { DEEP_WALK_SHARE = 100 };

static NodeId find_site(const StackTree *tree, NodeId from, CodeAddress site)
{
    while (from != NO_NODE && tree->nodes.at[from].address != site)
        from = tree->nodes.at[from].parent;
    return from;
}

static size_t read_whole_stack(Walker *walker, const Thread *thread)
{
    for (size_t most = (size_t)2 * STACK_DEPTH;; most *= 4) {
        VEC_RESERVE(&walker->deep.frames, most);
        most = walker->deep.frames.capacity;
        size_t depth = position_thread_stack(walker->vm, thread, walker->deep.frames.at, most);
        if (depth < most)
            return depth;
    }
}

static void walk_deep(Walker *walker, const Thread *thread, NodeId root)
{
    const Clock *clock = &walker->vm->clock;
    uint64_t start = clock_ticks(clock);
    NodeId callers = root;
    for (size_t i = read_whole_stack(walker, thread); i-- > 1;)
        callers = stack_tree_call(&walker->ledger->tree, callers, walker->deep.frames.at[i]);
    uint64_t end = clock_ticks(clock);
    walker->deep.thread = thread->id;
    walker->deep.callers = callers;
    walker->deep.good_until = end + DEEP_WALK_SHARE * clock_elapsed(start, end);
}

/*
 * The callers of a stack that was cut off at the call `site`. They are taken from the thread's
 * whole stack, as it was a short while ago or is now, up to that same call.
 */
static NodeId outer_callers(Walker *walker, uint32_t id, NodeId root, CodeAddress site)
{
    StackTree *tree = &walker->ledger->tree;
    NodeId known =
        walker->deep.thread == id ? find_site(tree, walker->deep.callers, site) : NO_NODE;
    if (known != NO_NODE && clock_ticks(&walker->vm->clock) < walker->deep.good_until)
        return known;
    const Thread *thread = walker->vm->current;
    if (!thread || thread->id != id)
        thread = thread_find(walker->vm, id);
    if (thread) {
        walk_deep(walker, thread, root);
        NodeId found = find_site(tree, walker->deep.callers, site);
        if (found != NO_NODE)
            return found;
    }
    if (known != NO_NODE)
        return known;
    return stack_tree_child(tree, stack_tree_child(tree, root, 0), site);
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
    walker->deep.thread = 0;
}

void walker_free(Walker *walker)
{
    VEC_FREE(&walker->levels);
    VEC_FREE(&walker->deep.frames);
}
