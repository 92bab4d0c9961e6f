#include "report/stacks.h"

#include "base/random.h"
#include "report/escape.h"

#include <inttypes.h>
#include <string.h>

/* How an index finds the entries of one of the tables. */
typedef struct Keying {
    uint64_t (*hash)(const Stacks *stacks, size_t entry);
    bool (*same)(const Stacks *stacks, size_t a, size_t b);
} Keying;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return random_next(&(Random){hash * 31 + value});
}

static const char *file_of(const StackFunction *function)
{
    return function->file ? function->file : "";
}

static uint64_t hash_function(const Stacks *stacks, size_t entry)
{
    uint64_t hash = 0;
    for (const char *c = stacks->functions.at[entry].name; *c; c++)
        hash = hash * 131 + (uint8_t)*c;
    return mix(hash, 0);
}

static bool same_function(const Stacks *stacks, size_t a, size_t b)
{
    const StackFunction *one = &stacks->functions.at[a], *other = &stacks->functions.at[b];
    return strcmp(one->name, other->name) == 0 && strcmp(file_of(one), file_of(other)) == 0;
}

static uint64_t hash_node(const Stacks *stacks, size_t entry)
{
    const StacksNode *node = &stacks->nodes.at[entry];
    return mix(mix(0, (uint64_t)node->parent << 32 | node->function), node->line);
}

static bool same_node(const Stacks *stacks, size_t a, size_t b)
{
    return memcmp(&stacks->nodes.at[a], &stacks->nodes.at[b], sizeof(StacksNode)) == 0;
}

static uint32_t *find_slot(const Stacks *stacks, StackIndex *index, Keying keying, size_t entry)
{
    for (uint64_t at = keying.hash(stacks, entry);; at++) {
        uint32_t *slot = &index->slots[at & (index->size - 1)];
        if (*slot == 0 || keying.same(stacks, *slot - 1, entry))
            return slot;
    }
}

/* `entry` is the last of its table. Returns an earlier one that equals it, or else itself. */
static uint32_t intern(const Stacks *stacks, StackIndex *index, Keying keying, size_t entry)
{
    if (2 * entry >= index->size) {
        free(index->slots);
        index->size = index->size ? 4 * index->size : 64;
        index->slots = NEW_ARRAY(uint32_t, index->size);
        for (size_t i = 0; i < entry; i++)
            *find_slot(stacks, index, keying, i) = (uint32_t)i + 1;
    }
    uint32_t *slot = find_slot(stacks, index, keying, entry);
    if (*slot == 0)
        *slot = (uint32_t)entry + 1;
    return *slot - 1;
}

Stacks *stacks_new(const StackMetric *metrics, size_t metric_count)
{
    Stacks *stacks = NEW(Stacks);
    memcpy(stacks->metrics, metrics, metric_count * sizeof *metrics);
    stacks->metric_count = metric_count;
    stacks_child(stacks, STACKS_ROOT, UINT32_MAX, 0);
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    if (!stacks)
        return;
    arena_free(&stacks->arena);
    VEC_FREE(&stacks->functions);
    VEC_FREE(&stacks->nodes);
    VEC_FREE(&stacks->values);
    free(stacks->function_index.slots);
    free(stacks->node_index.slots);
    free(stacks);
}

uint32_t stacks_function(Stacks *stacks, StackFunction function)
{
    size_t added = stacks->functions.count;
    VEC_PUSH(&stacks->functions, function);
    uint32_t found =
        intern(stacks, &stacks->function_index, (Keying){hash_function, same_function}, added);
    if (found != added) {
        stacks->functions.count--;
        return found;
    }
    StackFunction *kept = &stacks->functions.at[added];
    kept->name = arena_strdup(&stacks->arena, function.name);
    kept->file = function.file ? arena_strdup(&stacks->arena, function.file) : NULL;
    return found;
}

uint32_t stacks_child(Stacks *stacks, uint32_t parent, uint32_t function, uint32_t line)
{
    size_t added = stacks->nodes.count;
    VEC_PUSH(&stacks->nodes, (StacksNode){parent, function, line});
    uint32_t found = intern(stacks, &stacks->node_index, (Keying){hash_node, same_node}, added);
    if (found != added) {
        stacks->nodes.count--;
        return found;
    }
    for (size_t i = 0; i < stacks->metric_count; i++)
        VEC_PUSH(&stacks->values, 0);
    return found;
}

void stacks_add(Stacks *stacks, uint32_t node, size_t metric, int64_t value)
{
    stacks->values.at[node * stacks->metric_count + metric] += value;
}

Stacks *stacks_by_function(const Stacks *stacks, size_t metric)
{
    Stacks *merged = stacks_new(&stacks->metrics[metric], 1);
    VEC_EACH (function, &stacks->functions)
        stacks_function(merged, *function);
    uint32_t *moved = NEW_ARRAY(uint32_t, stacks->nodes.count);
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        const StacksNode *node = &stacks->nodes.at[i];
        moved[i] = stacks_child(merged, moved[node->parent], node->function, 0);
        stacks_add(merged, moved[i], 0, stacks_value(stacks, i, metric));
    }
    free(moved);
    return merged;
}

void stacks_write_folded(const Stacks *stacks, size_t metric, FILE *out)
{
    Stacks *merged = stacks_by_function(stacks, metric);
    VEC(uint32_t) path = {0};
    for (uint32_t leaf = 1; leaf < merged->nodes.count; leaf++) {
        int64_t value = stacks_value(merged, leaf, 0);
        if (value <= 0)
            continue;
        for (uint32_t node = leaf; node != STACKS_ROOT; node = merged->nodes.at[node].parent)
            VEC_PUSH(&path, merged->nodes.at[node].function);
        while (path.count > 0) {
            escape_write(out, ESCAPE_FOLDED, merged->functions.at[VEC_POP(&path)].name);
            fputc(path.count > 0 ? ';' : ' ', out);
        }
        fprintf(out, "%" PRId64 "\n", value);
    }
    VEC_FREE(&path);
    stacks_free(merged);
}
