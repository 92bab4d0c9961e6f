#include "profile/format/diff.h"
#include "profile/format/growth.h"
#include "report/document.h"

static const char *const version_names[VERSIONS] = {"old", "new"};

static void set_figures(json_t *object, const Diff *diff, const Change *change, Version side)
{
    static const char *const keys[COUNTERS] = {"executed", "allocated_bytes", "moved_bytes"};
    for (Counter counter = 0; counter < diff->counters; counter++)
        document_set_number(object, keys[counter], change->work[counter][side]);
    document_set_number(object, "self_ns", change->self_ns[side]);
}

static void set_verdict(json_t *object, const Change *change)
{
    document_set_flag(object, "time_differs", change->time == TIME_DIFFERS);
    document_set_flag(object, "time_unsure", change->time == TIME_UNSURE);
}

static json_t *one_side(const Diff *diff, RowKind kind, const Change *change, Version side)
{
    const Profile *profile = diff->views[side]->profile;
    uint32_t index = change->index[side];
    if (index == NO_INDEX)
        return json_null();
    json_t *object = json_object();
    if (change->part) {
        document_set_text(object, "name", change->part->name);
        document_set_text(object, "library", change->part->library);
        document_set_number(object, "self_ns", change->self_ns[side]);
        return object;
    }
    const ProfileLine *line = kind == ROW_LINE ? &profile->lines.at[index] : NULL;
    const ProfileFunction *function = &profile->functions.at[line ? line->function : index];
    document_set_text(object, "module", profile->modules.at[function->module].label);
    document_set_text(object, "function", function->name);
    if (line) {
        document_set_text(object, "file", profile->files.at[line->file].name);
        document_set_number(object, "line", line->number);
    }
    document_set_number(object, line ? "count" : "calls", change->count[side]);
    set_figures(object, diff, change, side);
    return object;
}

static json_t *all_changes(const Diff *diff, RowKind kind, const Changes *changes)
{
    json_t *table = json_array();
    VEC_EACH (change, changes) {
        json_t *row = json_object();
        document_set_text(row, "status",
                          *change_status(change) ? change_status(change) : "changed");
        set_verdict(row, change);
        for (Version side = 0; side < VERSIONS; side++)
            json_object_set_new(row, version_names[side], one_side(diff, kind, change, side));
        json_array_append_new(table, row);
    }
    return table;
}

void write_diff_json(const Diff *diff, FILE *out)
{
    const Method *method = &diff->views[VERSION_NEW]->profile->method;
    DocumentHeader header = {.format = "devbench-cost-diff",
                             .version = 1,
                             .command = method->command,
                             .clock = method->clock,
                             .resolution_ns = method->resolution_ns,
                             .floor_ns = method->floor_ns,
                             .hz = method->hz,
                             .gc = method->gc,
                             .host = method->host};
    json_t *document = document_new(&header);
    for (Version side = 0; side < VERSIONS; side++) {
        json_t *whole = json_object();
        document_set_text(whole, "command", diff->views[side]->profile->method.command);
        document_set_number(whole, "runs", diff->views[side]->profile->runs);
        set_figures(whole, diff, &diff->whole, side);
        json_object_set_new(document, version_names[side], whole);
    }
    set_verdict(document, &diff->whole);
    double died = 0;
    VEC_EACH (dead, &diff->deaths)
        died += (double)(*dead)->threads;
    document_set_number(document, "threads_died", died);
    json_object_set_new(document, "functions", all_changes(diff, ROW_FUNCTION, &diff->functions));
    json_object_set_new(document, "lines", all_changes(diff, ROW_LINE, &diff->lines));
    json_add_growth(diff, document);
    if (diff->views[VERSION_NEW]->profile->native.text) {
        json_object_set_new(document, "symbols", all_changes(diff, ROW_FUNCTION, &diff->symbols));
        json_object_set_new(document, "phases", all_changes(diff, ROW_FUNCTION, &diff->phases));
    }
    document_write(document, out);
    json_decref(document);
}
