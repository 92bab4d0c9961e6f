/*
 * Stacks and the time spent in them, as a tree whose size follows the program's. Recursion
 * is folded as a stack goes in, and light stacks are merged when there are too many.
 */
#pragma once

#include "base/forest.h"
#include "base/macros.h"
#include "base/map.h"
#include "base/random.h"
#include "base/vec.h"

typedef uint32_t NodeId;
#define NO_NODE NO_PARENT

/* In clock ticks. */
typedef struct NodeTime {
    double sampled;   /* running, seen by the sampler: it belongs to a whole fused group */
    double measured;  /* running, of this very instruction: timed executions and stalls */
    double collector; /* in collector steps */
    double waiting;
    double visits; /* not a time: how many executions the timed ones stand for */
} NodeTime;

/* A root has no parent and no address. Any other node without an address is a gap in a stack. */
typedef struct StackNode {
    NodeId parent; /* an earlier node */
    uint32_t address;
    uint32_t owner;      /* that of its root */
    NodeId followers[2]; /* see stack_tree_follow */
    uint32_t memo;       /* the user's; 0 at first */
    NodeTime time;
} StackNode;

/* A zeroed one is empty. */
typedef struct StackTree {
    VEC(StackNode) nodes;
    Map children; /* by parent and address */
    Map callees;  /* what stack_tree_call gave */
    Random random;
} StackTree;

NodeId stack_tree_root(StackTree *tree, uint32_t owner);
/* The frame under `callers` that stands at `address`. */
NodeId stack_tree_child(StackTree *tree, NodeId callers, uint32_t address);
NodeId stack_tree_follow_slowly(StackTree *tree, NodeId last, NodeId callers, uint32_t address);

/* stack_tree_child, but quick where the same node has lately come after the node `last`. */
static inline NodeId stack_tree_follow(StackTree *tree, NodeId last, NodeId callers,
                                       uint32_t address)
{
    const StackNode *nodes = tree->nodes.at;
    for (size_t i = 0; i < COUNT_OF(nodes->followers); i++) {
        NodeId id = nodes[last].followers[i];
        if (nodes[id].address == address && nodes[id].parent == callers)
            return id;
    }
    return stack_tree_follow_slowly(tree, last, callers, address);
}

/* The innermost node at `address` on the path up from `from`, or NO_NODE. */
NodeId stack_tree_find_above(const StackTree *tree, NodeId from, uint32_t address);
/*
 * The callers of whatever the instruction at `site` calls. A turn of a recursion that passes
 * through no new site is cut out, so the path keeps every site, and only true neighbours.
 */
NodeId stack_tree_call(StackTree *tree, NodeId callers, uint32_t site);

/*
 * Merges light stacks until about `most` nodes are left, which changes every NodeId. Time moves
 * only between nodes of one owner and address, by lot in proportion to time: so those totals stay,
 * and the callers' totals are right on average. It stops short of moving 1/200 of the time at once.
 */
void stack_tree_thin(StackTree *tree, size_t most);
void stack_tree_free(StackTree *tree);

void node_time_add(NodeTime *sum, const NodeTime *part);
