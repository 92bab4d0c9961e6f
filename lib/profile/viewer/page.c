/* The page of one profile. */
#include "profile/format/formats.h"
#include "profile/format/native.h"
#include "profile/format/notes.h"
#include "profile/viewer/sheets.h"
#include "profile/viewer/shell.h"
#include "report/html.h"
#include "report/units.h"

static void write_header(const View *view, FILE *out)
{
    const Spent spent = view->profile->spent;
    bool has_code = view->profile->modules.count > 0;
    shell_element(out, "p",
                  has_code ? notes_whole(view)
                           : xsprintf("%s in all; shares are of the %s in symbols",
                                      units_time(view->whole_ns).text,
                                      units_time(view->profile->native.listed.ns).text));
    sentences_write_html(notes_warnings(view), "p class=\"note\"", out);
    if (view_is_filtered(view))
        html_element(out, "p class=\"note\"",
                     "The tables and the flame graph hold only what -m and --function chose.");
    if (!has_code)
        return;
    fprintf(
        out,
        "<div class=\"parts\" aria-hidden=\"true\"><i class=\"running\" style=\"flex:%.2f\"></i>"
        "<i class=\"collector\" style=\"flex:%.2f\"></i>"
        "<i class=\"waiting\" style=\"flex:%.2f\"></i></div>\n",
        100 * view_share(view, spent.running_ns), 100 * view_share(view, spent.collector_ns),
        100 * view_share(view, spent.waiting_ns));
}

static void write_findings(const View *view, FILE *out)
{
    sentences_write_html(notes_caveats(view), "p", out);
    Advice advice = notes_advice(view);
    if (advice.finding) {
        shell_element(out, "p", advice.finding);
        shell_element(out, "pre", advice.command);
    }
    if (view->profile->method.memory)
        shell_element(out, "p", notes_memory(view));
}

static void write_summary(const View *view, FILE *out)
{
    const Method *method = &view->profile->method;
    if (view->options->native)
        shell_element(out, "p", native_notes(view->profile));
    else
        write_findings(view, out);
    fputs("<div id=\"costliest\"></div>\n<h2>Method</h2>\n", out);
    if (!view->options->native) {
        shell_element(out, "p", notes_shares(view));
        shell_element(out, "p", notes_times(view));
    }
    if (*method->host)
        shell_element(out, "p", xsprintf("Host: %s.", method->host));
    if (method->resolution_ns > 0)
        shell_element(out, "p",
                      xsprintf("Clock: %s, in steps of %s. With its probes the run took %s.",
                               method->clock, units_time(method->resolution_ns).text,
                               units_time(view->profile->elapsed_ns).text));
    if (*method->gc)
        shell_element(out, "p", xsprintf("Collector: %s.", method->gc));
}

static void add_about(const View *view, Buffer *part)
{
    const ViewOptions *options = view->options;
    Sheet about = {0};
    sheet_row(&about);
    sheet_value(&about, "time", options->native ? view->profile->native.listed.ns : view->whole_ns);
    sheet_value(&about, "bytes", (double)view->profile->memory.bytes);
    const ProfileThreading *threading = &view->profile->threading;
    double blocked_ns = 0;
    VEC_EACH (wait, &threading->waits)
        blocked_ns += wait->waited.ns;
    sheet_value(&about, "blocked", blocked_ns);
    sheet_value(&about, "timeline_end", threading->timeline.end_ns);
    sheet_value(&about, "forgotten", (double)threading->timeline.forgotten);
    sheet_value(&about, "lines_per_part", LINES_PER_PART);
    sheet_value(&about, "estimated", view->profile->frames_estimated);
    sheet_text(&about, "sort", options->has_sort ? sort_key_names[options->sort] : NULL);
    sheet_finish(&about, "about", part);
}

void write_html(const View *view, FILE *out)
{
    /* Only kprof's command begins with its name. */
    char *title =
        xsprintf("%s%s", view->profile->native.text ? "" : "cost ", view->profile->method.command);
    shell_begin(out, title);
    free(title);
    write_header(view, out);
    shell_begin_summary(out);
    write_summary(view, out);
    shell_end_summary(out);

    ExtraFunctions extras = {0};
    Numbering numbering = sheets_number(view, &extras);
    Buffer part = {0};
    add_about(view, &part);
    sheets_add_source(&numbering, &part);
    sheets_add_sums(&numbering, &part);
    sheets_add_calls(&numbering, &part);
    sheets_add_stacks(&numbering, &part);
    sheets_add_threads(&numbering, &part);
    sheets_add_timeline(&numbering, &part);
    sheets_add_heap(&numbering, &part);
    if (view->options->native)
        sheets_add_native(&numbering, &part);
    sheets_add_functions(&numbering, &part);
    shell_part(out, "profile", &part);
    sheets_write_code(&numbering, out);
    shell_end(out);
    numbering_free(&numbering);
    extra_functions_free(&extras);
}
