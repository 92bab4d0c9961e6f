#include "profile/format/notes.h"

#include "base/file.h"
#include "profile/format/label.h"
#include "profile/format/threads.h"
#include "profile/variation.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMED = 3 };
static const double notable_ns = 3e6, notable_share = 0.05;

char *notes_whole(const View *view)
{
    const Profile *profile = view->profile;
    Buffer text = {0};
    buffer_printf(&text, "%s instruction%s in %s", units_count(profile->executed).text,
                  units_plural(profile->executed), units_time(view->whole_ns).text);
    if (profile->runs > 1)
        buffer_printf(&text, " over %u runs", profile->runs);
    buffer_printf(&text, ": %s running, %s gc, %s waiting",
                  label_share(view, profile->spent.running_ns).text,
                  label_share(view, profile->spent.collector_ns).text,
                  label_share(view, profile->spent.waiting_ns).text);
    return text.bytes;
}

char *notes_memory(const View *view)
{
    const Memory *whole = &view->profile->memory;
    return xsprintf("%s allocation%s, %s bytes: %s live at the peak, %s at the end%s",
                    units_count(whole->allocations).text, units_plural(whole->allocations),
                    units_count(whole->bytes).text, units_bytes((double)whole->peak_bytes).text,
                    units_bytes((double)whole->live_bytes).text,
                    view->profile->runs > 1 ? "s of all runs together" : "");
}

/* "a, b, c and 2 more". */
typedef struct NameList {
    Buffer text;
    size_t count;
} NameList;

static void list_name(NameList *list, const char *name)
{
    if (list->count++ < MOST_NAMED)
        buffer_printf(&list->text, "%s%s", list->count > 1 ? ", " : "", name);
}

static void warn_of(Sentences *warnings, const char *before, NameList *list, const char *after)
{
    if (list->count > MOST_NAMED)
        buffer_printf(&list->text, " and %zu more", list->count - MOST_NAMED);
    if (list->count > 0)
        SAY(warnings, "%s%s%s", before, buffer_text(&list->text), after);
    buffer_free(&list->text);
}

static void warn_of_sources(const Profile *profile, Sentences *warnings)
{
    NameList stale = {0};
    NameList missing = {0};
    NameList bare = {0};
    VEC_EACH (file, &profile->files)
        if (file->state != SOURCE_PRESENT && profile->modules.at[file->module].totals.executed > 0)
            list_name(file->state == SOURCE_STALE ? &stale : &missing, file->name);
    VEC_EACH (module, &profile->modules)
        if (!module->has_symbols && !profile->method.is_hosted && module->totals.executed > 0)
            list_name(&bare, path_base(module->path));
    warn_of(warnings, "Changed since it was compiled: ", &stale,
            ". Its text is not shown, as the lines would be wrong; compile it again.");
    warn_of(warnings, "Source not found: ", &missing,
            profile->method.is_hosted ? "." : ". For its text, run with -I DIR naming its folder.");
    warn_of(warnings, "No .sbl file for ", &bare,
            ", so the code is shown by function and pc. For lines, keep the .sbl that "
            "`dis compile` or `limbo -g` writes beside the .dis.");
}

Sentences notes_warnings(const View *view)
{
    const Profile *profile = view->profile;
    Sentences warnings = {0};
    if (view->options->native) {
        VEC_EACH (warning, &profile->native.warnings)
            VEC_PUSH(&warnings, xstrdup(*warning));
        return warnings;
    }
    if (profile->partial)
        SAY(&warnings, "This profile is partial: %s.", profile->partial);
    warn_of_sources(profile, &warnings);
    threads_warn(view, &warnings);
    return warnings;
}

Sentences notes_caveats(const View *view)
{
    const Profile *profile = view->profile;
    Sentences notes = {0};
    threads_name_bottleneck(view, &notes);
    double busy_share = profile_busy_share(profile);
    if (!profile_leaves_out_host(profile) && profile->descheduled_ns > notable_ns &&
        busy_share > notable_share)
        SAY(&notes, "The host ran something else for %s of the run; times include it.",
            units_percent(busy_share).text);
    if (profile->method.timed_means)
        SAY(&notes, "This profile is of format version 1. Its means were measured the old way, by "
                    "timing single executions, so they overstate cheap code and do not add up.");
    VEC_EACH (note, &profile->notes)
        VEC_PUSH(&notes, xstrdup(*note));
    return notes;
}

char *notes_shares(const View *view)
{
    const Profile *profile = view->profile;
    Buffer text = {0};
    if (profile->method.shares == SHARES_TIMED && profile->method.exact) {
        buffer_add_text(&text,
                        "Shares are from timed executions, which overstate cheap instructions");
    } else if (profile->method.shares == SHARES_TIMED) {
        buffer_add_text(&text, "The run was too short to sample: shares are from timed executions");
    } else if (profile->samples == 0) {
        buffer_add_text(&text,
                        "No sample fell in this run: means and shares are from timed executions");
    } else {
        /* The 95% interval of a share of one half, which is the widest. */
        double points = 100 * 1.96 * 0.5 / sqrt(fmax((double)profile->samples, 1));
        buffer_printf(&text, "%s are from %s sample%s (+/-%.1f points)",
                      profile->method.timed_means ? "Shares" : "Means and shares",
                      units_count(profile->samples).text, units_plural(profile->samples), points);
    }
    buffer_add_text(&text, profile->frames_estimated ? ", and ~totals from call counts." : ".");
    return text.bytes;
}

char *notes_times(const View *view)
{
    const Method *method = &view->profile->method;
    return xsprintf("~ is rough, and . is too small for a clock that moves by %s.%s",
                    units_time_within(method->resolution_ns, 0.1 * method->resolution_ns).text,
                    method->raw ? " Times include the probe's floor." : "");
}

Advice notes_advice(const View *view)
{
    const Profile *profile = view->profile;
    Variation variation = variation_find(view);
    if (variation.function == NO_INDEX || profile->method.is_hosted)
        return (Advice){0};
    const char *name = profile->functions.at[variation.function].name;
    return (Advice){
        xsprintf("Calls of %s vary wildly: usually %s, but up to %s. To see why:", name,
                 units_time_resolved(variation.usual_ns, profile->method.resolution_ns).text,
                 units_time(variation.longest_ns).text),
        xsprintf("bench explain --function %s %s", name, profile->method.command)};
}
