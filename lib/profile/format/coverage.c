/* Coverage as text: the lines that never ran or ran in part, then the sums by file. */
#include "profile/format/label.h"
#include "profile/format/text.h"

typedef struct Coverage {
    uint64_t lines, whole, part;
    uint64_t instructions, instructions_run;
} Coverage;

static void count_line(Coverage *coverage, const Totals *totals)
{
    coverage->lines++;
    coverage->whole += totals->instructions_run == totals->instructions;
    coverage->part +=
        totals->instructions_run > 0 && totals->instructions_run < totals->instructions;
    coverage->instructions += totals->instructions;
    coverage->instructions_run += totals->instructions_run;
}

static void add_gap(Table *gaps, const View *view, uint32_t index)
{
    const ProfileLine *line = &view->profile->lines.at[index];
    if (line->totals.instructions_run == line->totals.instructions)
        return;
    if (line->totals.instructions_run == 0)
        table_text(gaps, "never");
    else
        table_printf(gaps, "part (%u of %u)", line->totals.instructions_run,
                     line->totals.instructions);
    table_style(gaps, line->totals.instructions_run ? STYLE_YELLOW : STYLE_RED);
    table_printf(gaps, "%s:%u", label_file(&view->profile->files.at[line->file]), line->number);
    table_text(gaps, view->sources.trimmed[index]);
}

/* Rounded down, so that 100% means all. */
static void add_part(Table *table, uint64_t part, uint64_t whole)
{
    uint64_t thousandths = whole ? 1000 * part / whole : 0;
    table_percent(table, (double)thousandths / 1000);
}

static void add_sums(Table *sums, const Coverage *coverage, const char *name)
{
    table_count(sums, coverage->lines);
    table_count(sums, coverage->whole);
    table_count(sums, coverage->part);
    table_count(sums, coverage->lines - coverage->whole - coverage->part);
    add_part(sums, coverage->whole + coverage->part, coverage->lines);
    add_part(sums, coverage->instructions_run, coverage->instructions);
    table_text(sums, name);
}

void text_coverage(const View *view, const Terminal *terminal)
{
    static const char *const headings[] = {"lines", "in full",   "in part",
                                           "never", "lines run", "instructions run"};
    const Profile *profile = view->profile;
    Table gaps = {0};
    table_column(&gaps, "run", ALIGN_LEFT);
    table_column(&gaps, "line", ALIGN_LEFT);
    table_column(&gaps, "", ALIGN_LEFT_CUT);
    Table sums = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&sums, headings[i], ALIGN_RIGHT);
    table_column(&sums, "file", ALIGN_LEFT_CUT);

    Coverage all = {0};
    size_t files = 0;
    for (uint32_t i = 0; i < profile->files.count; i++) {
        if (!view_covers_file(view, i))
            continue;
        Coverage own = {0};
        VEC_EACH (source, &view->sources.files[i]) {
            if (!view_chooses_line(view, source))
                continue;
            count_line(&own, &profile->lines.at[source->measured].totals);
            count_line(&all, &profile->lines.at[source->measured].totals);
            add_gap(&gaps, view, source->measured);
        }
        add_sums(&sums, &own, label_file(&profile->files.at[i]));
        files++;
    }
    if (files > 1)
        add_sums(&sums, &all, "(all)");

    if (gaps.cells.count > 0)
        table_write_text(&gaps, terminal);
    else
        terminal_paragraph(terminal,
                           files ? "Every line ran in full." : "There are no lines to cover.");
    table_free(&gaps);
    text_table(&sums, terminal);
}
