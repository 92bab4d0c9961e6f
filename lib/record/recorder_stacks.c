/* Finds a thread's stack in the recorder's tree. */
#include "record/recorder.h"

enum { LEAST_TREE_NODES = 1000, TREE_NODES_PER_INSTRUCTION = 2 };

static NodeId outer_callers(Recorder *recorder, uint32_t thread, NodeId root, uint32_t call)
{
    StackTree *tree = &recorder->tree;
    NodeId found = recorder->find_outer_callers
                       ? recorder->find_outer_callers(recorder, thread, root, call)
                       : NO_NODE;
    return found != NO_NODE ? found
                            : stack_tree_child(tree, stack_tree_child(tree, root, 0), call + 1);
}

NodeId recorder_enter_stack(Recorder *recorder, const Position *position)
{
    size_t depth = position->depth;
    NodeId base = stack_tree_root(&recorder->tree,
                                  recorder_thread_row(recorder, position->thread, position->entry));
    if (depth == STACK_DEPTH)
        base = outer_callers(recorder, position->thread, base, position->frames[--depth]);

    size_t same = 1;
    if (recorder->levels.count > 0 && recorder->levels.at[0].callers == base) {
        while (same < depth && same < recorder->levels.count &&
               recorder->levels.at[same].call == position->frames[depth - same])
            same++;
        recorder->levels.count = same;
    } else {
        recorder->levels.count = 0;
        VEC_PUSH(&recorder->levels, (StackLevel){NO_INDEX, base});
    }
    for (; same < depth; same++)
        recorder_enter_call(recorder, position->frames[depth - same]);
    return VEC_LAST(&recorder->levels).callers;
}

void recorder_enter_call(Recorder *recorder, uint32_t call)
{
    NodeId callers = VEC_LAST(&recorder->levels).callers;
    VEC_PUSH(&recorder->levels,
             (StackLevel){call, stack_tree_call(&recorder->tree, callers, call + 1)});
}

void recorder_leave_call(Recorder *recorder)
{
    recorder->levels.count -= recorder->levels.count > 1;
}

/* The callers' node remembers the answer in its lowest bit, and the function above that. */
bool recorder_is_calling(Recorder *recorder, uint32_t function)
{
    StackNode *nodes = recorder->tree.nodes.at;
    const ProfileInstruction *code = recorder->profile->instructions.at;
    NodeId id = VEC_LAST(&recorder->levels).callers;
    uint32_t *memo = &nodes[id].memo;
    if (*memo >> 1 != function + 1) {
        while (id != NO_NODE &&
               (nodes[id].address == 0 || code[nodes[id].address - 1].function != function))
            id = nodes[id].parent;
        *memo = (function + 1) << 1 | (id != NO_NODE);
    }
    return *memo & 1;
}

void recorder_thin_stacks(Recorder *recorder, size_t slack)
{
    size_t due = LEAST_TREE_NODES + TREE_NODES_PER_INSTRUCTION * recorder->instructions.count;
    /* If the last thinning fell short, another would be wasted until the tree has grown. */
    size_t reachable = recorder->thinned_size > due ? recorder->thinned_size : due;
    if (recorder->tree.nodes.count <= slack * reachable)
        return;
    stack_tree_thin(&recorder->tree, due);
    recorder->thinned_size = recorder->tree.nodes.count;
    recorder->levels.count = 0;
    recorder->tree_version++;
}
