#include "profile/format/label.h"

#include "profile/saved.h"
#include "profile/times.h"

#include <math.h>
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

void label_operands(Buffer *out, const Profile *profile, uint32_t index)
{
    enum { MOST_CALLEES = 3 };
    const ProfileInstruction *instruction = &profile->instructions.at[index];
    const char *operands = instruction->names ? instruction->names : instruction->operands;
    buffer_add_text(out, operands ? operands : "");
    const char *arrow = operands && *operands ? " -> " : "-> ";
    size_t first = 0;
    for (size_t end = profile->calls.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (profile->calls.at[middle].instruction < index)
            first = middle + 1;
        else
            end = middle;
    }
    size_t shown = 0;
    for (; first + shown < profile->calls.count &&
           profile->calls.at[first + shown].instruction == index;
         shown++) {
        buffer_add_text(out, shown > 0 ? ", " : arrow);
        if (shown == MOST_CALLEES) {
            buffer_add_text(out, "...");
            return;
        }
        label_function(out, profile, profile->calls.at[first + shown].callee);
    }
    if (instruction->builtin)
        buffer_printf(out, "%s%s", shown > 0 ? ", " : arrow, instruction->builtin);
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
        return times->timed > 0 || (figure == TIME_MEAN && times->mean_ns > 0);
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

static Figure label_mean(const Times *times)
{
    static const double rough_error = 0.1, least_error_ns = 0.05;
    Figure text = units_time_within(times->mean_ns, times->mean_error_ns);
    bool is_rough = times->mean_error_ns > fmax(rough_error * times->mean_ns, least_error_ns);
    return is_rough ? estimated(text) : text;
}

Figure label_time(const Method *method, const Times *times, uint64_t count, TimeFigure figure)
{
    /* Of a figure that comes from a few of the executions. */
    static const double drawn_error = 0.02;
    double ns;
    /* Of one execution, the mean says all. */
    if (count == 1 && times->timed == 0 && times->mean_ns > 0)
        return figure == TIME_STDDEV ? (Figure){"."} : label_mean(times);
    if (!time_figure(times, figure, &ns) ||
        (figure == TIME_STDDEV && times->timed == 1 && count > 1 && ns == 0))
        return (Figure){"-"};
    if (!method->timed_means && (figure == TIME_MEAN || (count == 1 && figure != TIME_STDDEV &&
                                                         ns >= 1.5 * method->resolution_ns)))
        return label_mean(times);
    /* A reading of one step says only that the clock happened to move. */
    if (ns < 1.5 * method->resolution_ns)
        return (Figure){"."};
    /* Slow executions are all timed, and they all but fix the deviation. */
    bool is_slow = times->max_ns >= (method->timed_means ? 3e6 : SLOW_NS) &&
                   times->max_cause != SLOW_FAULT && (figure == TIME_MAX || figure == TIME_STDDEV);
    double error_ns = fmax(method->resolution_ns / 3, 0.5);
    if (times->timed >= count || is_slow)
        return units_time_within(ns, error_ns);
    return estimated(units_time_within(ns, fmax(error_ns, drawn_error * ns)));
}

Figure label_cause(const Times *times)
{
    Figure text = {""};
    bool is_large = times->max_ns >= (times->max_cause == SLOW_FAULT ? SLOW_NS / 8 : SLOW_NS);
    if (is_large && times->max_cause != SLOW_UNKNOWN)
        snprintf(text.text, sizeof text.text, "(%.30s)",
                 times->max_cause == SLOW_SIZE ? units_bytes((double)times->max_size).text
                                               : slow_cause_names[times->max_cause]);
    return text;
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
