/* Stacks in the Callgrind format. Samples do not count calls, so each is said to happen once. */
#include "report/escape.h"
#include "report/stacks.h"

#include <inttypes.h>

static void write_function(const Stacks *stacks, uint32_t node, const char *prefix, FILE *out)
{
    static const StackFunction root = {.name = "all"};
    const StackFunction *function =
        node == STACKS_ROOT ? &root : &stacks->functions.at[stacks->nodes.at[node].function];
    fprintf(out, "%sfl=", prefix);
    escape_write(out, ESCAPE_TERMINAL, function->file ? function->file : "???");
    /* A name that begins with a parenthesis would be read as an abbreviation. */
    fprintf(out, "\n%sfn=%s", prefix, function->name[0] == '(' ? "vm " : "");
    escape_write(out, ESCAPE_TERMINAL, function->name);
    fputc('\n', out);
}

static bool is_recursive(const StacksNode *nodes, uint32_t node)
{
    for (uint32_t above = nodes[node].parent; above != STACKS_ROOT; above = nodes[above].parent)
        if (nodes[above].function == nodes[node].function)
            return true;
    return false;
}

void stacks_write_callgrind(const Stacks *stacks, FILE *out)
{
    const StacksNode *nodes = stacks->nodes.at;
    int64_t *totals = NEW_ARRAY(int64_t, stacks->nodes.count);
    fputs("# callgrind format\nversion: 1\ncreator: kprof\ncmd: ", out);
    escape_write(out, ESCAPE_TERMINAL, stacks->program);
    fputs("\npositions: line\nevents: Nanoseconds\n\n", out);
    for (uint32_t i = (uint32_t)stacks->nodes.count; i-- > 1;) {
        totals[i] += stacks_value(stacks, i, 0);
        totals[nodes[i].parent] += totals[i];
        write_function(stacks, i, "", out);
        fprintf(out, "%u %" PRId64 "\n", nodes[i].place, stacks_value(stacks, i, 0));
        write_function(stacks, nodes[i].parent, "", out);
        write_function(stacks, i, "c", out);
        /* Readers add up a function's incoming calls, so a recursion must count only once. */
        fprintf(out, "calls=1 %u\n%u %" PRId64 "\n", nodes[i].place, nodes[nodes[i].parent].place,
                is_recursive(nodes, i) ? 0 : totals[i]);
    }
    fprintf(out, "\ntotals: %" PRId64 "\n", totals[STACKS_ROOT]);
    free(totals);
}
