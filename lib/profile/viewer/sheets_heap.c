/* The sheets of who holds the memory, and of how that changed between two profiles. */
#include "profile/growth.h"
#include "profile/viewer/sheets.h"

#include <math.h>

static void add_holder(Sheet *sheet, const ProfileHolder *holder, const ProfileHolding *holding)
{
    char *name = xsprintf("%s%s", holder_prefix(holder->kind), holder->name);
    sheet_text(sheet, "holder", name);
    free(name);
    if (holding) {
        sheet_text(sheet, "type", holding->type);
        sheet_text(sheet, "path", holding->path);
    }
}

static void add_held(Sheet *sheet, uint64_t objects, uint64_t bytes, double whole)
{
    sheet_index(sheet, "rank", sheet_row(sheet));
    sheet_bytes(sheet, "held", bytes);
    sheet_share(sheet, "held_share", (double)bytes, whole);
    sheet_count(sheet, "objects", objects);
}

void sheets_add_heap(const Numbering *numbering, Buffer *part)
{
    const ProfileHeap *heap = &numbering->view->profile->heap;
    double whole = 0;
    VEC_EACH (holder, &heap->holders)
        whole += (double)holder->bytes;
    Sheet sheet = {0};
    VEC_EACH (holder, &heap->holders) {
        add_held(&sheet, holder->objects, holder->bytes, whole);
        add_holder(&sheet, holder, NULL);
    }
    sheet_finish(&sheet, "holders", part);
    VEC_EACH (holding, &heap->holdings) {
        add_held(&sheet, holding->objects, holding->bytes, whole);
        add_holder(&sheet, &heap->holders.at[holding->holder], holding);
    }
    sheet_finish(&sheet, "holdings", part);

    VEC_EACH (cycle, &heap->cycles) {
        sheets_add_place(&sheet, numbering, cycle->instruction);
        sheet_bytes(&sheet, "bytes", cycle->bytes);
        sheet_count(&sheet, "objects", cycle->objects);
    }
    sheet_finish(&sheet, "cycles", part);
}

static void add_change(Sheet *sheet, const char *key, const uint64_t values[VERSIONS],
                       bool is_bytes)
{
    double change = (double)values[VERSION_NEW] - (double)values[VERSION_OLD];
    Figure figure,
        size = is_bytes ? units_bytes(fabs(change)) : units_count((uint64_t)fabs(change));
    snprintf(figure.text, sizeof figure.text, "%c%.38s", change > 0 ? '+' : '-', size.text);
    if (change != 0)
        sheet_figure(sheet, key, change, figure);
}

static void add_live(Sheet *sheet, const MemoryChange *change)
{
    sheet_index(sheet, "rank", sheet_row(sheet));
    add_change(sheet, "live_change", change->live_bytes, true);
    sheet_bytes(sheet, "old_live", change->live_bytes[VERSION_OLD]);
    sheet_bytes(sheet, "new_live", change->live_bytes[VERSION_NEW]);
}

void sheets_add_growth(const Diff *diff, const Numbering *const numberings[VERSIONS], Buffer *part)
{
    Growth growth;
    if (!growth_init(&growth, diff))
        return;
    Sheet sheet = {0};
    VEC_EACH (change, &growth.holdings) {
        Version side = memory_change_side(change);
        const ProfileHeap *heap = &diff->views[side]->profile->heap;
        const ProfileHolding *holding = &heap->holdings.at[change->index[side]];
        add_live(&sheet, change);
        add_change(&sheet, "objects_change", change->live_objects, false);
        add_holder(&sheet, &heap->holders.at[holding->holder], holding);
    }
    sheet_finish(&sheet, "grown_holdings", part);
    VEC_EACH (change, &growth.lines) {
        Version side = memory_change_side(change);
        uint32_t first =
            diff->views[side]->profile->lines.at[change->index[side]].first_instruction;
        add_live(&sheet, change);
        add_change(&sheet, "allocated_change", change->bytes, true);
        sheet_index(&sheet, "function", numbering_function_at(numberings[side], first));
        sheet_index(&sheet, "line", numbering_line_at(numberings[side], first));
    }
    sheet_finish(&sheet, "grown_lines", part);
    growth_free(&growth);
}
