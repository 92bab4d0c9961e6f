#include "report/stacks.h"

#include "report/escape.h"

#include <inttypes.h>
#include <string.h>

static void add_node(Stacks *stacks, StacksNode node)
{
    VEC_PUSH(&stacks->nodes, node);
    for (size_t i = 0; i < stacks->metric_count; i++)
        VEC_PUSH(&stacks->values, 0);
}

Stacks *stacks_new(const StackMetric *metrics, size_t metric_count)
{
    Stacks *stacks = NEW(Stacks);
    memcpy(stacks->metrics, metrics, metric_count * sizeof *metrics);
    stacks->metric_count = metric_count;
    add_node(stacks, (StacksNode){STACKS_ROOT, UINT32_MAX, 0, 0});
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    arena_free(&stacks->arena);
    VEC_FREE(&stacks->functions);
    VEC_FREE(&stacks->nodes);
    VEC_FREE(&stacks->values);
    map_free(&stacks->function_index);
    map_free(&stacks->locations);
    map_free(&stacks->children);
    free(stacks);
}

uint32_t stacks_function(Stacks *stacks, StackFunction function)
{
    const char *name = function.name, *file = function.file ? function.file : "";
    const StackFunction *known = stacks->functions.at;
    uint64_t key = map_text_key(name, strlen(name));
    uint32_t index;
    MAP_SEARCH(&stacks->function_index, key, index,
               strcmp(known[index].name, name) == 0 &&
                   strcmp(known[index].file ? known[index].file : "", file) == 0);
    if (index != MAP_ABSENT)
        return index;
    function.name = arena_strdup(&stacks->arena, name);
    function.file = function.file ? arena_strdup(&stacks->arena, file) : NULL;
    VEC_PUSH(&stacks->functions, function);
    return map_intern(&stacks->function_index, key);
}

uint32_t stacks_child(Stacks *stacks, uint32_t parent, uint32_t function, uint32_t place)
{
    uint32_t location = map_intern(&stacks->locations, map_pair(function, place)) + 1;
    uint32_t node = map_intern(&stacks->children, map_pair(parent, location)) + 1;
    if (node == stacks->nodes.count)
        add_node(stacks, (StacksNode){parent, function, place, location});
    return node;
}

void stacks_add(Stacks *stacks, uint32_t node, size_t metric, int64_t value)
{
    stacks->values.at[node * stacks->metric_count + metric] += value;
}

void stacks_write_folded(const Stacks *stacks, FILE *out)
{
    VEC(uint32_t) path = {0};
    for (uint32_t leaf = 1; leaf < stacks->nodes.count; leaf++) {
        int64_t value = stacks_value(stacks, leaf, 0);
        if (value <= 0)
            continue;
        for (uint32_t node = leaf; node != STACKS_ROOT; node = stacks->nodes.at[node].parent)
            VEC_PUSH(&path, stacks->nodes.at[node].function);
        while (path.count > 0) {
            escape_write(out, ESCAPE_FOLDED, stacks->functions.at[VEC_POP(&path)].name);
            fputc(path.count > 0 ? ';' : ' ', out);
        }
        fprintf(out, "%" PRId64 "\n", value);
    }
    VEC_FREE(&path);
}
