#include "record/stack_tree.h"

#include <math.h>
#include <stdbool.h>

enum { COARSEST_THINNING = 200 };

void node_time_add(NodeTime *sum, const NodeTime *part)
{
    sum->sampled += part->sampled;
    sum->measured += part->measured;
    sum->collector += part->collector;
    sum->waiting += part->waiting;
    sum->visits += part->visits;
}

static NodeId find_or_add(StackTree *tree, uint64_t key, NodeId parent, uint32_t address,
                          uint32_t owner)
{
    NodeId id = map_get(&tree->children, key);
    if (id == MAP_ABSENT) {
        id = (NodeId)tree->nodes.count;
        VEC_PUSH(&tree->nodes, (StackNode){.parent = parent, .address = address, .owner = owner});
        map_put(&tree->children, key, id);
    }
    return id;
}

NodeId stack_tree_root(StackTree *tree, uint32_t owner)
{
    return find_or_add(tree, map_pair(NO_NODE, owner), NO_NODE, 0, owner);
}

NodeId stack_tree_child(StackTree *tree, NodeId callers, uint32_t address)
{
    uint32_t owner = tree->nodes.at[callers].owner;
    return find_or_add(tree, map_pair(callers, address), callers, address, owner);
}

NodeId stack_tree_follow_slowly(StackTree *tree, NodeId last, NodeId callers, uint32_t address)
{
    NodeId id = stack_tree_child(tree, callers, address);
    NodeId *followers = tree->nodes.at[last].followers;
    followers[1] = followers[0];
    followers[0] = id;
    return id;
}

NodeId stack_tree_find_above(const StackTree *tree, NodeId from, uint32_t address)
{
    while (from != NO_NODE && tree->nodes.at[from].address != address)
        from = tree->nodes.at[from].parent;
    return from;
}

static bool adds_no_site(const StackTree *tree, NodeId inner, NodeId outer)
{
    for (; inner != outer; inner = tree->nodes.at[inner].parent)
        if (stack_tree_find_above(tree, outer, tree->nodes.at[inner].address) == NO_NODE)
            return false;
    return true;
}

NodeId stack_tree_call(StackTree *tree, NodeId callers, uint32_t site)
{
    uint64_t key = map_pair(callers, site);
    NodeId id = map_get(&tree->callees, key);
    if (id != MAP_ABSENT)
        return id;
    id = stack_tree_find_above(tree, callers, site);
    if (id == NO_NODE || !adds_no_site(tree, callers, id))
        id = stack_tree_child(tree, callers, site);
    map_put(&tree->callees, key, id);
    return id;
}

/* A visit counts as a tick, so that a stack which was only passed through weighs something. */
static double weight_of(const NodeTime *time)
{
    return time->sampled + fabs(time->measured) + time->collector + time->waiting + time->visits;
}

/* The nodes in depth-first order, in which neighbours share most of their callers. */
static NodeId *depth_first(const StackTree *tree)
{
    uint32_t count = (uint32_t)tree->nodes.count;
    uint32_t *parents = NEW_ARRAY(uint32_t, count);
    for (NodeId i = 0; i < count; i++)
        parents[i] = tree->nodes.at[i].parent;
    NodeId *order = forest_preorder(parents, count);
    free(parents);
    return order;
}

/* Gives the time of both nodes to one of them, and returns that one. */
static NodeId merge_pair(StackTree *tree, NodeId a, NodeId b)
{
    double a_weight = weight_of(&tree->nodes.at[a].time);
    double both = a_weight + weight_of(&tree->nodes.at[b].time);
    bool keep_a = (double)(random_next(&tree->random) >> 11) * 0x1p-53 * both < a_weight;
    NodeId kept = keep_a ? a : b;
    NodeTime *lost = &tree->nodes.at[keep_a ? b : a].time;
    node_time_add(&tree->nodes.at[kept].time, lost);
    *lost = (NodeTime){0};
    return kept;
}

static void merge_lighter_than(StackTree *tree, double least)
{
    NodeId *order = depth_first(tree);
    Map gathering = {0}; /* by owner and address: the light node that is taking in others */
    for (size_t i = 0; i < tree->nodes.count; i++) {
        NodeId id = order[i];
        const StackNode *node = &tree->nodes.at[id];
        double weight = weight_of(&node->time);
        if (weight == 0 || weight >= least)
            continue;
        uint64_t key = map_pair(node->owner, node->address);
        NodeId other = map_get(&gathering, key);
        if (other != MAP_ABSENT)
            id = merge_pair(tree, id, other);
        if (weight_of(&tree->nodes.at[id].time) < least)
            map_put(&gathering, key, id);
        else
            map_remove(&gathering, key);
    }
    map_free(&gathering);
    free(order);
}

static void drop_empty_branches(StackTree *tree)
{
    size_t count = tree->nodes.count;
    bool *needed = NEW_ARRAY(bool, count);
    for (size_t i = count; i-- > 0;) {
        const StackNode *node = &tree->nodes.at[i];
        needed[i] = needed[i] || weight_of(&node->time) > 0;
        if (needed[i] && node->parent != NO_NODE)
            needed[node->parent] = true;
    }
    StackTree kept = {.random = tree->random};
    NodeId *new_ids = NEW_ARRAY(NodeId, count);
    for (size_t i = 0; i < count; i++) {
        const StackNode *node = &tree->nodes.at[i];
        if (!needed[i])
            continue;
        new_ids[i] = node->parent == NO_NODE
                         ? stack_tree_root(&kept, node->owner)
                         : stack_tree_child(&kept, new_ids[node->parent], node->address);
        kept.nodes.at[new_ids[i]].time = node->time;
    }
    free(new_ids);
    free(needed);
    stack_tree_free(tree);
    *tree = kept;
}

void stack_tree_thin(StackTree *tree, size_t most)
{
    double total = 0;
    VEC_EACH (node, &tree->nodes)
        total += weight_of(&node->time);
    drop_empty_branches(tree);
    for (size_t parts = 8 * most; tree->nodes.count > most && parts >= COARSEST_THINNING;
         parts /= 2) {
        merge_lighter_than(tree, total / (double)parts);
        drop_empty_branches(tree);
    }
}

void stack_tree_free(StackTree *tree)
{
    VEC_FREE(&tree->nodes);
    map_free(&tree->children);
    map_free(&tree->callees);
}
