/*
 * One self-contained page. The tables and the source are plain HTML; a line's instructions are
 * data, which page.js turns into a table when the line is opened, so that a long file loads fast.
 */
#include "report/html.h"

#include "profile/format/formats.h"
#include "profile/format/label.h"
#include "profile/format/native.h"
#include "profile/format/page.h"
#include "profile/format/prose.h"
#include "profile/format/tables.h"
#include "report/escape.h"

#include <math.h>

enum { USUAL_ROWS = 200, LINES_PER_CHUNK = 200 };

static void write_owned(FILE *out, const char *tag, char *text)
{
    html_element(out, tag, text);
    free(text);
}

static void write_overview(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    write_owned(out, "p id=\"whole\"", prose_whole(view));
    fprintf(
        out,
        "<div class=\"parts\" aria-hidden=\"true\"><i class=\"running\" style=\"flex:%.2f\"></i>"
        "<i class=\"collector\" style=\"flex:%.2f\"></i>"
        "<i class=\"waiting\" style=\"flex:%.2f\"></i></div>\n",
        100 * view_share(view, profile->spent.running_ns),
        100 * view_share(view, profile->spent.collector_ns),
        100 * view_share(view, profile->spent.waiting_ns));
    sentences_write_html(prose_warnings(view), "p class=\"note\"", out);
    sentences_write_html(prose_notes(view), "p", out);
    write_owned(out, "p class=\"muted\"", prose_shares(view));
    write_owned(out, "p class=\"muted\"", prose_times(view));
    Advice advice = prose_advice(view);
    if (advice.finding) {
        write_owned(out, "p", advice.finding);
        write_owned(out, "pre", advice.command);
    }
}

/* The line that a row leads to, or NO_INDEX. */
static uint32_t target_of(const Profile *profile, const Row *row)
{
    if (row->kind == ROW_LINE)
        return row->index;
    return row->kind == ROW_FUNCTION ? profile->functions.at[row->index].first_line : NO_INDEX;
}

typedef void TableFiller(const View *view, RowKind kind, Shown shown, Table *table);

/* Frees the rows. */
static void write_table(const View *view, TableFiller *fill, RowKind kind, Rows rows, FILE *out)
{
    size_t most = view->options->top ? view->options->top : USUAL_ROWS;
    fputs("<div class=\"rows\" data-targets=\"", out);
    for (size_t i = 0; i < rows.count && i < most; i++) {
        uint32_t line = target_of(view->profile, &rows.at[i]);
        fprintf(out, line == NO_INDEX ? "," : "L%u,", line);
    }
    fputs("\">\n", out);
    Table table = {0};
    fill(view, kind, (Shown){.rows = &rows, .most = most}, &table);
    table_write_html(&table, out);
    fputs("</div>\n", out);
    table_free(&table);
    VEC_FREE(&rows);
}

static void write_time_table(const View *view, RowKind kind, FILE *out)
{
    write_table(view, tables_time, kind, view_rows(view, kind, SORT_SELF), out);
}

static void write_functions(const View *view, FILE *out)
{
    write_time_table(view, ROW_FUNCTION, out);
}

static void write_lines(const View *view, FILE *out)
{
    write_time_table(view, ROW_LINE, out);
}

static void write_opcodes(const View *view, FILE *out)
{
    write_time_table(view, ROW_OPCODE, out);
}

static void write_modules(const View *view, FILE *out)
{
    write_time_table(view, ROW_MODULE, out);
}

static void write_filled(const View *view, void (*fill)(const View *, size_t, Table *), FILE *out)
{
    Table table = {0};
    fill(view, view->options->top ? view->options->top : USUAL_ROWS, &table);
    fputs("<div class=\"rows\">\n", out);
    table_write_html(&table, out);
    fputs("</div>\n", out);
    table_free(&table);
}

static void write_threads(const View *view, FILE *out)
{
    write_filled(view, tables_threads, out);
}

static void write_calls(const View *view, FILE *out)
{
    write_filled(view, tables_calls, out);
}

static void write_memory(const View *view, FILE *out)
{
    static const RowKind kinds[] = {ROW_LINE, ROW_FUNCTION, ROW_MODULE};
    write_owned(out, "p", prose_memory(view));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        write_table(view, tables_memory, kinds[i], tables_allocating_rows(view, kinds[i]), out);
}

static void write_source_line(const View *view, const SourceLine *source, double greatest_ns,
                              FILE *out)
{
    if (source->measured == NO_INDEX) {
        fprintf(out, "<div class=\"line\"><i>%u</i><code>", source->number);
    } else {
        const ProfileLine *line = &view->profile->lines.at[source->measured];
        const Totals *totals = &line->totals;
        double self_ns = spent_ns(totals->self);
        const char *coverage = totals->instructions_run ? " part" : " never";
        fprintf(out,
                "<div class=\"line%s\" id=\"L%u\" role=\"button\" tabindex=\"-1\" "
                "aria-expanded=\"false\"",
                totals->instructions_run < totals->instructions ? coverage : "", source->measured);
        if (self_ns > 0)
            fprintf(out, " style=\"--heat:%.3f\"", sqrt(self_ns / greatest_ns));
        fprintf(out, "><i>%u</i><b>", source->number);
        escape_write(out, ESCAPE_MARKUP, self_ns > 0 ? label_share(view, self_ns).text : "");
        fputs("</b><b>", out);
        if (spent_ns(totals->total) > self_ns * (1 + 1e-6))
            escape_write(out, ESCAPE_MARKUP, label_total_share(view, totals).text);
        fprintf(out, "</b><b>%s</b><code>", units_count(line->count).text);
    }
    escape_write(out, ESCAPE_MARKUP, source->text ? source->text : "");
    fputs("</code></div>\n", out);
}

static void write_file(const View *view, uint32_t index, double greatest_ns, FILE *out)
{
    const Profile *profile = view->profile;
    const SourceLines *lines = &view->sources.files[index];
    double ns = 0;
    VEC_EACH (source, lines)
        if (source->measured != NO_INDEX)
            ns += spent_ns(profile->lines.at[source->measured].totals.self);
    fprintf(out, "<details class=\"file\"%s>", view_lists_file(view, index) ? " open" : "");
    write_owned(
        out, "summary",
        xsprintf("%s (%s)", label_file(&profile->files.at[index]), label_share(view, ns).text));
    fputs("<div class=\"line heading\"><i>line</i><b>self</b><b>total</b><b>count</b></div>\n",
          out);
    for (size_t first = 0; first < lines->count; first += LINES_PER_CHUNK) {
        size_t end =
            first + LINES_PER_CHUNK < lines->count ? first + LINES_PER_CHUNK : lines->count;
        fprintf(out, "<div class=\"chunk\" style=\"--lines:%zu\">\n", end - first);
        for (size_t i = first; i < end; i++)
            write_source_line(view, &lines->at[i], greatest_ns, out);
        fputs("</div>\n", out);
    }
    fputs("</details>\n", out);
}

static void write_source(const View *view, FILE *out)
{
    double greatest_ns = 0;
    VEC_EACH (line, &view->profile->lines)
        greatest_ns = fmax(greatest_ns, spent_ns(line->totals.self));
    fputs(
        "<p class=\"muted\"><kbd>n</kbd> and <kbd>p</kbd> go from one costly line to the next; "
        "<kbd>j</kbd> and <kbd>k</kbd> step; <kbd>Enter</kbd> or a click opens a line. "
        "A solid edge marks a line that never ran, and a dotted one a line that ran in part.</p>\n",
        out);
    for (uint32_t i = 0; i < view->profile->files.count; i++)
        write_file(view, i, greatest_ns, out);
}

static void write_string(FILE *out, const char *text)
{
    fputc('"', out);
    escape_write(out, ESCAPE_SCRIPT, text);
    fputs("\",", out);
}

/* [pc, code, "self|count|the times if any", [ns, weight, ns, weight, ...]] */
static void write_detail(const View *view, const Row *row, const char *pc, const char *name,
                         FILE *out)
{
    fputc('[', out);
    write_string(out, pc);
    write_string(out, name);
    fprintf(out, "\"%s|%s", label_share(view, spent_ns(row->totals.self)).text,
            units_count(row->count).text);
    for (TimeFigure figure = 0; row->times.timed > 0 && figure < TIME_FIGURES; figure++)
        fprintf(out, "|%s",
                label_time(&view->profile->method, &row->times, row->count, figure).text);
    fputs("\",", out);
    fputc('[', out);
    for (uint32_t i = 0; i < row->times.bucket_count; i++) {
        const TimeBucket *bucket = &row->times.buckets[i];
        fprintf(out, "%s%.0f,%.4g", i ? "," : "", (bucket->low_ns + bucket->high_ns) / 2,
                bucket->weight);
    }
    fputs("]]", out);
}

static void write_details(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Buffer code = {0};
    /* A line of JSON for each source line, so that only the one that is opened is parsed. */
    fputs("<script type=\"text/plain\" id=\"details\">", out);
    for (uint32_t i = 0; i < profile->lines.count; i++) {
        Row row = view_row(view, ROW_LINE, i);
        fputc('[', out);
        write_detail(view, &row, "", "the whole line", out);
        for (uint32_t j = profile->lines.at[i].first_instruction; j != NO_INDEX;
             j = profile->instructions.at[j].next_in_line) {
            char pc[16];
            snprintf(pc, sizeof pc, "%u", profile->instructions.at[j].pc);
            buffer_clear(&code);
            label_code(&code, profile, &profile->instructions.at[j]);
            row = view_row(view, ROW_INSTRUCTION, j);
            fputc(',', out);
            write_detail(view, &row, pc, buffer_text(&code), out);
        }
        fputs("]\n", out);
    }
    fputs("</script>\n", out);
    buffer_free(&code);
}

static void write_method(const View *view, FILE *out)
{
    const Method *method = &view->profile->method;
    write_owned(out, "p", xsprintf("Host: %s.", method->host));
    write_owned(out, "p",
                xsprintf("Clock: %s, in steps of %s. With its probes the run took %s.",
                         method->clock, units_time(method->resolution_ns).text,
                         units_time(view->profile->elapsed_ns).text));
    write_owned(out, "p", xsprintf("Collector: %s.", method->gc));
}

typedef struct Section {
    const char *id, *title;
    Writer *write;
} Section;

static const Section sections[] = {
    {"native", "Native code", write_native_tables},
    {"functions", "Functions", write_functions},
    {"lines", "Lines", write_lines},
    {"flame", "Flame graph", write_flame},
    {"memory", "Memory", write_memory},
    {"calls", "Calls", write_calls},
    {"opcodes", "Opcodes", write_opcodes},
    {"modules", "Modules", write_modules},
    {"threads", "Threads", write_threads},
    {"method", "Method", write_method},
    {"source", "Source", write_source},
};

static bool has_section(const View *view, const Section *section)
{
    if (section->write == write_native_tables)
        return view->options->native;
    if (section->write == write_source)
        return view->profile->files.count > 0;
    return section->write != write_memory || view->profile->method.memory;
}

void write_html(const View *view, FILE *out)
{
    char *title = xsprintf("cost %s", view->profile->method.command);
    html_begin(out, title, page_css);
    free(title);
    fputs("<nav>", out);
    for (const Section *section = sections; section < sections + COUNT_OF(sections); section++)
        if (has_section(view, section))
            fprintf(out, "<a href=\"#%s\">%s</a>\n", section->id, section->title);
    fputs("</nav>\n", out);
    write_overview(view, out);
    for (const Section *section = sections; section < sections + COUNT_OF(sections); section++) {
        if (!has_section(view, section))
            continue;
        fprintf(out, "<section id=\"%s\"><h2>%s</h2>\n", section->id, section->title);
        section->write(view, out);
        fputs("</section>\n", out);
    }
    write_details(view, out);
    html_end(out, page_js);
}
