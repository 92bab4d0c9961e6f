/* The sheets of kprof's symbols and phases, and of the lines at which the collector ran. */
#include "profile/viewer/sheets.h"

#include <string.h>

uint32_t sheets_native_function(ExtraFunctions *extras, const NativePart *part, PhaseKind kind)
{
    static const char *const kinds[] = {[PHASE_KIND_BYTECODE] = KIND_NATIVE,
                                        [PHASE_KIND_RUNNING] = KIND_NATIVE,
                                        [PHASE_KIND_COLLECTOR] = KIND_COLLECTOR,
                                        [PHASE_KIND_WAITING] = KIND_WAITING};
    char *name = part->library ? xsprintf("%s (%s)", part->name, part->library)
                               : xstrdup(part->label ? part->label : part->name);
    uint32_t row = extra_function(extras, name, kinds[kind]);
    free(name);
    return row;
}

static void add_sampled(Sheet *sheet, const ProfileNative *native, Sampled part)
{
    sheet_index(sheet, "rank", sheet_row(sheet));
    if (part.ns <= 0)
        return;
    sheet_figure(sheet, "self", part.ns, units_percent(native_share(native, part)));
    Figure error;
    double points = 100 * native_share_error(native, part);
    snprintf(error.text, sizeof error.text, "%.1f", points);
    sheet_figure(sheet, "error", points, error);
    sheet_time(sheet, "self_time", part.ns);
}

/* Each symbol's time with its callees; recursion counts once. The caller frees them. */
static double *symbol_totals(const ProfileNative *native)
{
    double *totals = NEW_ARRAY(double, native->symbols.count);
    uint32_t *counted_for = NEW_ARRAY(uint32_t, native->symbols.count); /* a frame, plus one */
    for (uint32_t leaf = 0; leaf < native->frames.count; leaf++) {
        double ns = native->frames.at[leaf].ns;
        for (uint32_t i = leaf; ns > 0 && i != NO_INDEX; i = native->frames.at[i].parent) {
            uint32_t symbol = native->frames.at[i].symbol;
            if (symbol != NO_INDEX && counted_for[symbol] != leaf + 1) {
                counted_for[symbol] = leaf + 1;
                totals[symbol] += ns;
            }
        }
    }
    free(counted_for);
    return totals;
}

static uint32_t line_of_trigger(const View *view, const ProfileTrigger *trigger)
{
    for (size_t file = 0; file < view->profile->files.count; file++) {
        const ProfileFile *own = &view->profile->files.at[file];
        const SourceLines *lines = &view->sources.files[file];
        bool is_named = !strcmp(own->label, trigger->file) || !strcmp(own->name, trigger->file);
        if (is_named && own->text && trigger->line > 0 && trigger->line <= lines->count)
            return lines->at[trigger->line - 1].measured;
    }
    return NO_INDEX;
}

static void add_trigger(Sheet *sheet, const View *view, const ProfileTrigger *trigger)
{
    add_sampled(sheet, &view->profile->native, trigger->self);
    sheet_text(sheet, "phase", trigger->phase);
    sheet_text(sheet, "begun_by", trigger->cause);
    uint32_t line = line_of_trigger(view, trigger);
    if (line != NO_INDEX) {
        sheet_index(sheet, "line", line);
        sheet_index(sheet, "function", view->profile->lines.at[line].function);
        return;
    }
    char *place = trigger->line > 0
                      ? xsprintf("%s:%u in %s", trigger->file, trigger->line, trigger->function)
                      : xsprintf("%s in %s", trigger->file, trigger->function);
    sheet_text(sheet, "line", *trigger->function ? place : "(no thread was running)");
    free(place);
}

void sheets_add_native(const Numbering *numbering, Buffer *part)
{
    const ProfileNative *native = &numbering->view->profile->native;
    Sheet sheet = {0};
    double *totals = symbol_totals(native);
    for (size_t i = 0; i < native->symbols.count; i++) {
        const NativePart *symbol = &native->symbols.at[i];
        add_sampled(&sheet, native, symbol->self);
        sheet_index(&sheet, "function",
                    sheets_native_function(numbering->extras, symbol, PHASE_KIND_RUNNING));
        sheet_share(&sheet, "total", totals[i], native->listed.ns);
    }
    free(totals);
    sheet_finish(&sheet, "symbols", part);
    VEC_EACH (phase, &native->phases) {
        add_sampled(&sheet, native, phase->self);
        sheet_text(&sheet, "name", phase->name);
    }
    sheet_finish(&sheet, "phases", part);
    VEC_EACH (trigger, &native->triggers)
        add_trigger(&sheet, numbering->view, trigger);
    sheet_finish(&sheet, "triggers", part);
}
