#include "profile/format/growth.h"

#include "profile/format/label.h"
#include "profile/format/text.h"
#include "profile/growth.h"
#include "report/document.h"

static const char *sign_of(const uint64_t values[VERSIONS])
{
    return values[1] > values[0] ? "+" : values[1] < values[0] ? "-" : "";
}

static uint64_t size_of(const uint64_t values[VERSIONS])
{
    return values[1] > values[0] ? values[1] - values[0] : values[0] - values[1];
}

static void add_bytes(Table *table, const uint64_t bytes[VERSIONS])
{
    table_printf(table, "%s%s", sign_of(bytes), units_bytes((double)size_of(bytes)).text);
    table_style(table, bytes[1] > bytes[0] ? STYLE_RED : size_of(bytes) ? STYLE_GREEN : STYLE_DIM);
}

static void add_holding(Table *table, const View *view, const MemoryChange *change, uint32_t index)
{
    const ProfileHolding *holding = &view->profile->heap.holdings.at[index];
    const ProfileHolder *holder = &view->profile->heap.holders.at[holding->holder];
    table_printf(table, "%s%s", sign_of(change->live_objects),
                 units_count(size_of(change->live_objects)).text);
    table_printf(table, "%s%s: %s%s%s", holder_prefix(holder->kind), holder->name, holding->type,
                 *holding->path ? ", as in " : "", holding->path);
}

static void add_line(Table *table, const View *view, const MemoryChange *change, uint32_t index)
{
    add_bytes(table, change->bytes);
    Buffer text = {0};
    label_source(&text, view, view->profile->lines.at[index].first_instruction);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

static void write_changes(const Diff *diff, const Terminal *terminal, const MemoryChanges *changes,
                          bool of_lines, size_t most)
{
    if (changes->count == 0)
        return;
    Table table = {0};
    table_column(&table, "live", ALIGN_RIGHT);
    table_column(&table, "to", ALIGN_RIGHT);
    table_column(&table, of_lines ? "allocated" : "objects", ALIGN_RIGHT);
    table_column(&table, of_lines ? "line" : "holder and type", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < changes->count && i < most; i++) {
        const MemoryChange *change = &changes->at[i];
        Version side = memory_change_side(change);
        add_bytes(&table, change->live_bytes);
        table_text(&table, units_bytes((double)change->live_bytes[VERSION_NEW]).text);
        (of_lines ? add_line : add_holding)(&table, diff->views[side], change, change->index[side]);
    }
    text_table(&table, terminal);
    if (changes->count > most)
        fprintf(terminal->out, "(%zu more; see --top)\n", changes->count - most);
}

void text_growth(const Diff *diff, const Terminal *terminal, size_t most)
{
    Growth growth;
    if (!growth_init(&growth, diff))
        return;
    uint64_t live[VERSIONS];
    uint64_t allocated[VERSIONS];
    for (Version side = 0; side < VERSIONS; side++) {
        const Profile *profile = diff->views[side]->profile;
        live[side] = profile->memory.live_bytes / profile->runs;
        allocated[side] = profile->memory.bytes / profile->runs;
    }
    char *whole = xsprintf(
        "Memory (exact): live %s -> %s, %s%s; allocated %s -> %s",
        units_bytes((double)live[0]).text, units_bytes((double)live[1]).text, sign_of(live),
        size_of(live) ? units_bytes((double)size_of(live)).text : "no change",
        units_bytes((double)allocated[0]).text, units_bytes((double)allocated[1]).text);
    fputc('\n', terminal->out);
    text_styled(terminal, STYLE_BOLD, whole);
    free(whole);
    write_changes(diff, terminal, &growth.holdings, false, most);
    write_changes(diff, terminal, &growth.lines, true, most);
    growth_free(&growth);
}

static json_t *figures_json(const MemoryChange *change, const char *key, const uint64_t *values)
{
    json_t *object = json_object();
    for (Version side = 0; side < VERSIONS; side++) {
        json_t *figures = json_object();
        document_set_number(figures, "live_bytes", (double)change->live_bytes[side]);
        document_set_number(figures, key, (double)values[side]);
        json_object_set_new(object, side == VERSION_OLD ? "old" : "new", figures);
    }
    return object;
}

void json_add_growth(const Diff *diff, json_t *document)
{
    Growth growth;
    if (!growth_init(&growth, diff))
        return;
    json_t *holdings = json_array();
    VEC_EACH (change, &growth.holdings) {
        const ProfileHeap *heap = &diff->views[memory_change_side(change)]->profile->heap;
        const ProfileHolding *holding =
            &heap->holdings.at[change->index[memory_change_side(change)]];
        json_t *object = figures_json(change, "objects", change->live_objects);
        document_set_text(object, "kind",
                          holder_kind_names[heap->holders.at[holding->holder].kind]);
        document_set_text(object, "holder", heap->holders.at[holding->holder].name);
        document_set_text(object, "type", holding->type);
        json_array_append_new(holdings, object);
    }
    json_t *lines = json_array();
    VEC_EACH (change, &growth.lines) {
        const Profile *profile = diff->views[memory_change_side(change)]->profile;
        const ProfileLine *line = &profile->lines.at[change->index[memory_change_side(change)]];
        json_t *object = figures_json(change, "bytes", change->bytes);
        document_set_text(object, "file", profile->files.at[line->file].name);
        document_set_number(object, "line", line->number);
        json_array_append_new(lines, object);
    }
    json_object_set_new(document, "holdings", holdings);
    json_object_set_new(document, "memory_lines", lines);
    growth_free(&growth);
}
