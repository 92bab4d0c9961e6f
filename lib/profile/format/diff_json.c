#include "profile/format/diff.h"
#include "report/document.h"

static const char *const version_names[VERSIONS] = {"old", "new"};

static void set_figures(json_t *object, const Change *change, Version side)
{
    document_set_number(object, "executed", (double)change->executed[side]);
    document_set_number(object, "self_ns", change->self_ns[side]);
}

static json_t *one_side(const Profile *profile, RowKind kind, const Change *change, Version side)
{
    uint32_t index = change->index[side];
    if (index == NO_INDEX)
        return json_null();
    json_t *object = json_object();
    const ProfileLine *line = kind == ROW_LINE ? &profile->lines.at[index] : NULL;
    const ProfileFunction *function = &profile->functions.at[line ? line->function : index];
    document_set_text(object, "module", profile->modules.at[function->module].label);
    document_set_text(object, "function", function->name);
    if (line) {
        document_set_text(object, "file", profile->files.at[line->file].name);
        document_set_number(object, "line", line->number);
    }
    document_set_number(object, line ? "count" : "calls", (double)change->count[side]);
    set_figures(object, change, side);
    return object;
}

static json_t *all_changes(const Diff *diff, RowKind kind, const Changes *changes)
{
    json_t *table = json_array();
    VEC_EACH (change, changes) {
        json_t *row = json_object();
        document_set_text(row, "status",
                          *change_status(change) ? change_status(change) : "changed");
        document_set_flag(row, "time_differs", change->time_differs);
        for (Version side = 0; side < VERSIONS; side++)
            json_object_set_new(row, version_names[side],
                                one_side(diff->views[side]->profile, kind, change, side));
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
        set_figures(whole, &diff->whole, side);
        json_object_set_new(document, version_names[side], whole);
    }
    document_set_flag(document, "time_differs", diff->whole.time_differs);
    json_object_set_new(document, "functions", all_changes(diff, ROW_FUNCTION, &diff->functions));
    json_object_set_new(document, "lines", all_changes(diff, ROW_LINE, &diff->lines));
    document_write(document, out);
    json_decref(document);
}
