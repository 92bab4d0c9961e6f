/* For each of the costliest functions, who called it and whom it called. */
#include "profile/format/label.h"
#include "profile/format/tables.h"
#include "profile/format/text.h"

typedef enum Direction { CALLERS, CALLEES } Direction;

typedef struct Edge {
    const ProfileCall *call;
} Edge;

static int compare_edges(const void *left, const void *right)
{
    const ProfileCall *a = ((const Edge *)left)->call;
    const ProfileCall *b = ((const Edge *)right)->call;
    if (spent_ns(a->total) != spent_ns(b->total))
        return spent_ns(a->total) > spent_ns(b->total) ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return COMPARE(a, b);
}

typedef VEC(Edge) Edges;

static void add_call_figures(Table *table, const View *view, const ProfileCall *call)
{
    const Profile *profile = view->profile;
    if (call->spawns)
        table_number(table, 0, "spawn");
    else if (profile->instructions.at[call->instruction].function == call->callee)
        table_number(table, 0, "recursive");
    else
        table_number(table, spent_ns(call->total),
                     label_total_share(view, &(Totals){.total = call->total}).text);
    table_count(table, call->count);
}

/* Whether another of the edges joins the same two functions, in the same way, on the same line. */
static bool has_twin(const Profile *profile, const Edges *edges, const ProfileCall *call)
{
    const ProfileInstruction *site = &profile->instructions.at[call->instruction];
    if (site->line == NO_INDEX)
        return false;
    VEC_EACH (edge, edges) {
        const ProfileInstruction *other = &profile->instructions.at[edge->call->instruction];
        if (other != site && other->line == site->line && other->function == site->function &&
            edge->call->callee == call->callee && edge->call->spawns == call->spawns)
            return true;
    }
    return false;
}

static void add_edge(Table *table, const View *view, const Edges *edges, const ProfileCall *call,
                     Direction direction)
{
    const Profile *profile = view->profile;
    uint32_t caller = profile->instructions.at[call->instruction].function;
    bool spawns = call->spawns;
    table_text(table, "");
    add_call_figures(table, view, call);
    Buffer text = {0};
    if (direction == CALLERS)
        buffer_add_text(&text, spawns ? "    spawned by " : "    called by ");
    else
        buffer_add_text(&text, spawns ? "    spawns " : "    calls ");
    label_function(&text, profile, direction == CALLERS ? caller : call->callee);
    buffer_add_text(&text, " at ");
    label_location(&text, profile, call->instruction);
    if (has_twin(profile, edges, call))
        buffer_printf(&text, " pc %u", profile->instructions.at[call->instruction].pc);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

static void add_edges(Table *table, const View *view, uint32_t function, Direction direction,
                      size_t most)
{
    const Profile *profile = view->profile;
    Edges edges = {0};
    VEC_EACH (call, &profile->calls) {
        uint32_t caller = profile->instructions.at[call->instruction].function;
        if (direction == CALLERS ? call->callee == function
                                 : caller == function && call->callee != function)
            VEC_PUSH(&edges, (Edge){call});
    }
    if (edges.count > 0)
        qsort(edges.at, edges.count, sizeof(Edge), compare_edges);
    for (size_t i = 0; i < edges.count && i < most; i++)
        add_edge(table, view, &edges, edges.at[i].call, direction);
    if (edges.count > most) {
        for (int i = 0; i < 3; i++)
            table_text(table, "");
        table_printf(table, "    (%zu more %s)", edges.count - most,
                     direction == CALLERS ? "callers" : "callees");
        table_style(table, STYLE_DIM);
    }
    VEC_FREE(&edges);
}

void text_callers(const View *view, const Terminal *terminal, size_t most)
{
    Table table = {0};
    table_column(&table, "self", ALIGN_RIGHT);
    table_column(&table, "total", ALIGN_RIGHT);
    table_column(&table, "calls", ALIGN_RIGHT);
    table_column(&table, "function, its callers and its callees", ALIGN_LEFT_CUT);
    Rows rows = view_rows(view, ROW_FUNCTION, SORT_TOTAL);
    Buffer name = {0};
    for (size_t i = 0; i < rows.count && i < most; i++) {
        const Row *row = &rows.at[i];
        table_text(&table, label_share(view, spent_ns(row->totals.self)).text);
        table_style(&table, tables_heat(view_share(view, spent_ns(row->totals.self))));
        table_text(&table, label_total_share(view, &row->totals).text);
        table_count(&table, row->count);
        buffer_clear(&name);
        label_function(&name, view->profile, row->index);
        table_text(&table, buffer_text(&name));
        table_style(&table, STYLE_BOLD);
        add_edges(&table, view, row->index, CALLERS, most);
        add_edges(&table, view, row->index, CALLEES, most);
    }
    text_table(&table, terminal);
    buffer_free(&name);
    VEC_FREE(&rows);
}
