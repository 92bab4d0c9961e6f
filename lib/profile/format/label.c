#include "profile/format/label.h"

#include "profile/times.h"

#include <string.h>

const char *const time_figure_names[TIME_FIGURES] = {"mean", "min", "max", "stddev", "p50", "p99"};

char *label_qualified(const Profile *profile, uint32_t function)
{
    const ProfileFunction *found = &profile->functions.at[function];
    return xsprintf("%s.%s", profile->modules.at[found->module].label, found->name);
}

void label_function(Buffer *out, const Profile *profile, uint32_t function)
{
    const ProfileFunction *found = &profile->functions.at[function];
    const ProfileModule *module = &profile->modules.at[found->module];
    if (!module->is_program)
        buffer_printf(out, "%s.", module->label);
    buffer_add_text(out, found->name);
}

void label_location(Buffer *out, const Profile *profile, uint32_t instruction)
{
    if (instruction == NO_INDEX) {
        buffer_add_text(out, "(no known place)");
        return;
    }
    const ProfileInstruction *found = &profile->instructions.at[instruction];
    if (found->line == NO_INDEX) {
        label_function(out, profile, found->function);
        buffer_printf(out, " pc %u", found->pc);
        return;
    }
    const ProfileLine *line = &profile->lines.at[found->line];
    buffer_printf(out, "%s:%u", profile->files.at[line->file].label, line->number);
}

void label_source(Buffer *out, const View *view, uint32_t instruction)
{
    label_location(out, view->profile, instruction);
    uint32_t line =
        instruction == NO_INDEX ? NO_INDEX : view->profile->instructions.at[instruction].line;
    if (line != NO_INDEX && *view->sources.trimmed[line])
        buffer_printf(out, "  %s", view->sources.trimmed[line]);
}

void label_code(Buffer *out, const Profile *profile, const ProfileInstruction *instruction)
{
    buffer_add_text(out, profile_op_name(profile, instruction));
    if (instruction->operands && *instruction->operands)
        buffer_printf(out, " %s", instruction->operands);
    if (instruction->builtin)
        buffer_printf(out, "  # %s", instruction->builtin);
}

const char *label_file(const ProfileFile *file)
{
    return strstr(file->name, file->label) ? file->name : file->label;
}

const char *label_path(const ProfileFile *file)
{
    return file->path ? file->path : file->name;
}

TimeFigure time_figures_shown(const View *view)
{
    return view->options->percentiles ? TIME_FIGURES : TIME_P50;
}

bool time_figure(const Times *times, TimeFigure figure, double *ns)
{
    const double moments[] = {times->mean_ns, times->min_ns, times->max_ns, times->stddev_ns};
    if (figure < TIME_P50) {
        *ns = moments[figure];
        return times->timed > 0;
    }
    *ns = times_percentile(times, figure == TIME_P50 ? 0.5 : 0.99);
    return times->bucket_count > 0;
}

static Figure estimated(Figure figure)
{
    Figure marked;
    snprintf(marked.text, sizeof marked.text, "~%.38s", figure.text);
    return marked;
}

Figure label_time(const Method *method, const Times *times, uint64_t count, TimeFigure figure)
{
    double ns;
    if (!time_figure(times, figure, &ns))
        return (Figure){"-"};
    if (figure == TIME_STDDEV && times->timed == 1)
        return count <= 1 ? units_time(0) : (Figure){"-"};
    Figure text = units_time_resolved(ns, method->resolution_ns);
    bool certain = times->timed >= count || (figure == TIME_MAX && ns >= STALL_NS);
    return certain || text.text[0] == '<' ? text : estimated(text);
}

Figure label_share(const View *view, double ns)
{
    return units_percent(view_share(view, ns));
}

Figure label_total_share(const View *view, const Totals *totals)
{
    Figure share = label_share(view, spent_ns(totals->total));
    bool has_callees = spent_ns(totals->total) > spent_ns(totals->self) * (1 + 1e-6);
    return view->profile->frames_estimated && has_callees && share.text[0] != '<' ? estimated(share)
                                                                                  : share;
}
