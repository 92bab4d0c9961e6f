#include "profile/format/heap.h"

#include "base/forest.h"
#include "profile/format/label.h"
#include "profile/format/ranking.h"

enum { TYPES_SHOWN = 3 };

static void add_amount(Table *table, uint64_t bytes, uint64_t objects)
{
    table_text(table, units_bytes((double)bytes).text);
    table_count(table, objects);
}

static void add_types(Table *table, const ProfileHeap *heap, uint32_t holder, size_t most)
{
    Ranking ranking = {0};
    for (uint32_t i = 0; i < heap->holdings.count; i++)
        if (heap->holdings.at[i].holder == holder)
            VEC_PUSH(&ranking, (Ranked){i, (double)heap->holdings.at[i].bytes});
    ranking_sort(&ranking);
    ProfileHolding rest = {0};
    for (size_t i = 0; i < ranking.count; i++) {
        const ProfileHolding *holding = &heap->holdings.at[ranking.at[i].index];
        if (i < most || ranking.count == most + 1) {
            add_amount(table, holding->bytes, holding->objects);
            table_printf(table, "  %s", holding->type);
            table_text(table, holding->path);
        } else {
            rest.bytes += holding->bytes;
            rest.objects += holding->objects;
        }
    }
    if (rest.objects > 0) {
        add_amount(table, rest.bytes, rest.objects);
        table_printf(table, "  (%zu more types)", ranking.count - most);
        table_text(table, "");
    }
    VEC_FREE(&ranking);
}

static void write_holders(const View *view, const Terminal *terminal, size_t most)
{
    const ProfileHeap *heap = &view->profile->heap;
    Ranking ranking = {0};
    for (uint32_t i = 0; i < heap->holders.count; i++)
        VEC_PUSH(&ranking, (Ranked){i, (double)heap->holders.at[i].bytes});
    ranking_sort(&ranking);
    Table table = {0};
    table_column(&table, "live", ALIGN_RIGHT);
    table_column(&table, "objects", ALIGN_RIGHT);
    table_column(&table, "holder, and its types", ALIGN_LEFT_CUT);
    table_column(&table, "a shortest path", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < ranking.count && i < most; i++) {
        const ProfileHolder *holder = &heap->holders.at[ranking.at[i].index];
        add_amount(&table, holder->bytes, holder->objects);
        table_printf(&table, "%s%s", holder_prefix(holder->kind), holder->name);
        table_style(&table, STYLE_BOLD);
        table_text(&table, "");
        add_types(&table, heap, ranking.at[i].index,
                  view->options->top ? view->options->top : TYPES_SHOWN);
    }
    ranking_write(&ranking, most, &table, terminal);
}

static void write_cycles(const View *view, const Terminal *terminal, size_t most)
{
    const Profile *profile = view->profile;
    Ranking ranking = {0};
    for (uint32_t i = 0; i < profile->heap.cycles.count; i++) {
        const ProfileCycle *cycle = &profile->heap.cycles.at[i];
        if (view->chosen_functions[profile->instructions.at[cycle->instruction].function])
            VEC_PUSH(&ranking, (Ranked){i, (double)cycle->bytes});
    }
    ranking_sort(&ranking);
    Table table = {0};
    table_column(&table, "in cycles", ALIGN_RIGHT);
    table_column(&table, "objects", ALIGN_RIGHT);
    table_column(&table, "line whose garbage only the collector could free", ALIGN_LEFT_CUT);
    Buffer text = {0};
    for (size_t i = 0; i < ranking.count && i < most; i++) {
        const ProfileCycle *cycle = &profile->heap.cycles.at[ranking.at[i].index];
        add_amount(&table, cycle->bytes, cycle->objects);
        buffer_clear(&text);
        label_source(&text, view, cycle->instruction);
        table_text(&table, buffer_text(&text));
    }
    buffer_free(&text);
    ranking_write(&ranking, most, &table, terminal);
}

void text_holders(const View *view, const Terminal *terminal, size_t most)
{
    write_holders(view, terminal, most);
    write_cycles(view, terminal, most);
}

/* What was allocated in and below a function, when called from one place or, if NO_INDEX, any. */
typedef struct Below {
    uint32_t function, caller;
    uint32_t on_stack;
    ProfileAllocation sum;
} Below;

typedef struct Belows {
    VEC(Below) all;
    Map index;
} Belows;

static Below *below_at(Belows *belows, uint32_t function, uint32_t caller)
{
    uint64_t key = map_pair(function, caller);
    if (map_get(&belows->index, key) == MAP_ABSENT) {
        map_put(&belows->index, key, (uint32_t)belows->all.count);
        VEC_PUSH(&belows->all, (Below){.function = function, .caller = caller});
    }
    return &belows->all.at[map_get(&belows->index, key)];
}

static void add_allocation(ProfileAllocation *sum, const ProfileAllocation *part)
{
    sum->objects += part->objects;
    sum->bytes += part->bytes;
    sum->live_bytes += part->live_bytes;
}

/* Enters a node, given with all that is below it, or leaves it. Recursion counts once. */
static void cross(Belows *belows, const Profile *profile, const ProfileAllocation *node,
                  bool enters)
{
    if (node->instruction == NO_INDEX)
        return;
    const uint32_t callers[] = {NO_INDEX,
                                node->parent == NO_INDEX
                                    ? NO_INDEX
                                    : profile->heap.allocations.at[node->parent].instruction};
    for (size_t i = 0; i < (callers[1] == NO_INDEX ? 1 : COUNT_OF(callers)); i++) {
        Below *below =
            below_at(belows, profile->instructions.at[node->instruction].function, callers[i]);
        if (!enters)
            below->on_stack--;
        else if (below->on_stack++ == 0)
            add_allocation(&below->sum, node);
    }
}

static Belows add_up_below(const Profile *profile)
{
    uint32_t count = (uint32_t)profile->heap.allocations.count;
    ProfileAllocation *totals = NEW_ARRAY(ProfileAllocation, count);
    uint32_t *parents = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        totals[i] = profile->heap.allocations.at[i];
        parents[i] = totals[i].parent;
    }
    for (uint32_t i = count; i-- > 0;)
        if (parents[i] != NO_INDEX)
            add_allocation(&totals[parents[i]], &totals[i]);
    Belows belows = {0};
    uint32_t *order = forest_preorder(parents, count);
    for (uint32_t i = 0, inside = NO_INDEX; i < count; inside = order[i++]) {
        for (; inside != parents[order[i]]; inside = parents[inside])
            cross(&belows, profile, &totals[inside], false);
        cross(&belows, profile, &totals[order[i]], true);
    }
    free(order);
    free(parents);
    free(totals);
    return belows;
}

static void add_below(Table *table, const Profile *profile, const Below *below)
{
    add_amount(table, below->sum.bytes, below->sum.objects);
    table_text(table, units_bytes((double)below->sum.live_bytes).text);
    Buffer text = {0};
    if (below->caller == NO_INDEX) {
        label_function(&text, profile, below->function);
    } else {
        buffer_add_text(&text, "    called by ");
        label_function(&text, profile, profile->instructions.at[below->caller].function);
        buffer_add_text(&text, " at ");
        label_location(&text, profile, below->caller);
    }
    table_text(table, buffer_text(&text));
    table_style(table, below->caller == NO_INDEX ? STYLE_BOLD : STYLE_PLAIN);
    buffer_free(&text);
}

/* The chosen functions if `function` is NO_INDEX, or else the callers of that one. */
static Ranking rank_below(const View *view, const Belows *belows, uint32_t function)
{
    Ranking ranking = {0};
    for (uint32_t i = 0; i < belows->all.count; i++) {
        const Below *below = &belows->all.at[i];
        if (function == NO_INDEX
                ? below->caller == NO_INDEX && view->chosen_functions[below->function]
                : below->caller != NO_INDEX && below->function == function)
            VEC_PUSH(&ranking, (Ranked){i, (double)below->sum.bytes});
    }
    ranking_sort(&ranking);
    return ranking;
}

void text_allocating_callers(const View *view, const Terminal *terminal, size_t most)
{
    Belows belows = add_up_below(view->profile);
    Ranking functions = rank_below(view, &belows, NO_INDEX);
    Table table = {0};
    table_column(&table, "allocated", ALIGN_RIGHT);
    table_column(&table, "objects", ALIGN_RIGHT);
    table_column(&table, "live", ALIGN_RIGHT);
    table_column(&table, "function with its callees, and its callers", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < functions.count && i < most; i++) {
        const Below *function = &belows.all.at[functions.at[i].index];
        add_below(&table, view->profile, function);
        Ranking callers = rank_below(view, &belows, function->function);
        for (size_t j = 0; j < callers.count && j < most; j++)
            add_below(&table, view->profile, &belows.all.at[callers.at[j].index]);
        VEC_FREE(&callers);
    }
    ranking_write(&functions, most, &table, terminal);
    VEC_FREE(&belows.all);
    map_free(&belows.index);
}
