/* The sheets of functions, files, lines, instructions, opcodes and modules. */
#include "profile/format/label.h"
#include "profile/viewer/figures.h"
#include "profile/viewer/sheets.h"
#include "profile/viewer/shell.h"

#include <math.h>

Numbering sheets_number(const View *view, ExtraFunctions *extras)
{
    const Profile *profile = view->profile;
    Numbering numbering = numbering_new(view, extras);
    extras->first = (uint32_t)profile->functions.count;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        numbering.functions[i] = i;
    uint32_t next = (uint32_t)profile->lines.count;
    for (uint32_t i = 0; i < profile->instructions.count; i++) {
        uint32_t line = profile->instructions.at[i].line;
        numbering.lines[i] = line == NO_INDEX ? next++ : line;
    }
    return numbering;
}

/* For each row of the sheet its place in the table, or NO_INDEX if it was not chosen or not run. */
static uint32_t *rank_rows(const Numbering *numbering, RowKind kind, size_t count)
{
    uint32_t *ranks = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = NO_INDEX;
    Rows rows = view_rows(numbering->view, kind, SORT_SELF);
    for (uint32_t rank = 0; rank < rows.count; rank++) {
        const Row *row = &rows.at[rank];
        ranks[row->kind == ROW_INSTRUCTION ? numbering->lines[row->index] : row->index] = rank;
    }
    VEC_FREE(&rows);
    return ranks;
}

/* The waits of each row of `functions` or of `lines`. The caller frees them. */
static Waited *sum_waits(const Numbering *numbering, RowKind kind, size_t count)
{
    Waited *sums = NEW_ARRAY(Waited, count);
    VEC_EACH (wait, &numbering->view->profile->threading.waits) {
        uint32_t row = kind == ROW_LINE ? numbering_line_at(numbering, wait->instruction)
                                        : numbering_function_at(numbering, wait->instruction);
        if (row == NO_INDEX)
            continue;
        Waited sum = sums[row], part = wait->waited;
        sums[row] = (Waited){sum.count + part.count, sum.timed + part.timed, sum.ns + part.ns,
                             fmax(sum.max_ns, part.max_ns)};
    }
    return sums;
}

/* Empties the buffer. */
static void add_buffer(Sheet *sheet, const char *key, Buffer *text)
{
    sheet_text(sheet, key, buffer_text(text));
    buffer_free(text);
}

static void add_code(Sheet *sheet, const Profile *profile, uint32_t instruction)
{
    Buffer code = {0};
    buffer_printf(&code, "%s ", profile_op_name(profile, &profile->instructions.at[instruction]));
    label_operands(&code, profile, instruction);
    add_buffer(sheet, "code", &code);
}

void sheets_add_extras(Sheet *functions, const ExtraFunctions *extras)
{
    VEC_EACH (extra, &extras->list) {
        sheet_row(functions);
        sheet_text(functions, "name", extra->name);
        sheet_text(functions, "kind", extra->kind);
    }
}

void sheets_add_functions(const Numbering *numbering, Buffer *part)
{
    const View *view = numbering->view;
    const Profile *profile = view->profile;
    uint32_t *ranks = rank_rows(numbering, ROW_FUNCTION, profile->functions.count);
    Waited *waits = sum_waits(numbering, ROW_FUNCTION, profile->functions.count);
    Sheet sheet = {0};
    Buffer name = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const ProfileFunction *function = &profile->functions.at[i];
        Row row = view_row(view, ROW_FUNCTION, i);
        sheet_row(&sheet);
        label_function(&name, profile, i);
        add_buffer(&sheet, "name", &name);
        sheet_index(&sheet, "rank", ranks[i]);
        sheet_index(&sheet, "line",
                    function->first_line != NO_INDEX
                        ? function->first_line
                        : numbering->lines[function->first_instruction]);
        figures_add_row(&sheet, view, &row);
        figures_add_histogram(&sheet, &row.times);
        figures_add_waited(&sheet, waits[i]);
    }
    free(waits);
    sheets_add_extras(&sheet, numbering->extras);
    figures_add_outside(&sheet, view, profile->functions.count);
    sheet_finish(&sheet, "functions", part);
    free(ranks);
}

void sheets_add_file(Sheet *files, const View *view, uint32_t file)
{
    const ProfileFile *own = &view->profile->files.at[file];
    sheet_row(files);
    sheet_text(files, "name", label_file(own));
    if (own->state != SOURCE_PRESENT)
        sheet_text(files, "note",
                   own->state == SOURCE_STALE ? "It has changed since it was compiled."
                                              : "Its text was not found.");
    if (view_lists_file(view, file))
        sheet_value(files, "listed", 1);
    Buffer text = {0};
    VEC_EACH (line, &view->sources.files[file]) {
        if (line->text) {
            buffer_add_text(&text, line->text);
            buffer_add_byte(&text, '\n');
        }
    }
    add_buffer(files, "text", &text);
}

static void add_line(Sheet *lines, const View *view, const Row *row, uint32_t instruction)
{
    Buffer name = {0};
    label_location(&name, view->profile, instruction);
    add_buffer(lines, "name", &name);
    sheet_index(lines, "function", view->profile->instructions.at[instruction].function);
    figures_add_row(lines, view, row);
    if (row->totals.instructions_run > 0 && row->totals.instructions_run < row->totals.instructions)
        sheet_value(lines, "partly_run", 1);
}

/* A module's code without lines is shown as a file, with an instruction on each line. */
static void add_code_without_lines(const View *view, const uint32_t *ranks, const Waited *waits,
                                   Sheet *files, Sheet *lines)
{
    const Profile *profile = view->profile;
    uint32_t last_module = NO_INDEX;
    for (uint32_t i = 0; i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        uint32_t module = profile->functions.at[instruction->function].module;
        if (instruction->line != NO_INDEX)
            continue;
        if (module != last_module) {
            sheet_row(files);
            sheet_text(files, "name", profile->modules.at[module].path);
            sheet_text(files, "note", "It has no lines, so this is its code, by pc.");
            if (view_lists_code(view, module))
                sheet_value(files, "listed", 1);
            last_module = module;
        }
        Row row = view_row(view, ROW_INSTRUCTION, i);
        sheet_index(lines, "rank", ranks[sheet_row(lines)]);
        sheet_index(lines, "file", files->length - 1);
        sheet_value(lines, "number", instruction->pc);
        add_code(lines, profile, i);
        add_line(lines, view, &row, i);
        figures_add_waited(lines, waits[lines->length - 1]);
    }
}

void sheets_add_source(const Numbering *numbering, Buffer *part)
{
    const View *view = numbering->view;
    const Profile *profile = view->profile;
    Sheet files = {0}, lines = {0};
    for (uint32_t i = 0; i < profile->files.count; i++)
        sheets_add_file(&files, view, i);
    size_t count = profile->lines.count;
    VEC_EACH (instruction, &profile->instructions)
        count += instruction->line == NO_INDEX;
    uint32_t *ranks = rank_rows(numbering, ROW_LINE, count);
    Waited *waits = sum_waits(numbering, ROW_LINE, count);
    for (uint32_t i = 0; i < profile->lines.count; i++) {
        const ProfileLine *line = &profile->lines.at[i];
        Row row = view_row(view, ROW_LINE, i);
        sheet_index(&lines, "rank", ranks[sheet_row(&lines)]);
        sheet_index(&lines, "file", line->file);
        sheet_value(&lines, "number", line->number);
        add_line(&lines, view, &row, line->first_instruction);
        figures_add_waited(&lines, waits[i]);
    }
    add_code_without_lines(view, ranks, waits, &files, &lines);
    free(waits);
    figures_add_outside(&lines, view, lines.length);
    free(ranks);
    sheet_finish(&files, "files", part);
    sheet_finish(&lines, "lines", part);
}

static void add_sums(const View *view, RowKind kind, const char *name, Buffer *part)
{
    const Profile *profile = view->profile;
    Sheet sheet = {0};
    Rows rows = view_rows(view, kind, SORT_SELF);
    VEC_EACH (row, &rows) {
        sheet_index(&sheet, "rank", sheet_row(&sheet));
        if (kind == ROW_OPCODE) {
            sheet_text(&sheet, "name", profile->opcodes.at[row->index]);
            figures_add_histogram(&sheet, &row->times);
        } else {
            sheet_text(&sheet, "name", profile->modules.at[row->index].label);
            sheet_text(&sheet, "path", profile->modules.at[row->index].path);
        }
        figures_add_row(&sheet, view, row);
    }
    figures_add_outside(&sheet, view, rows.count);
    sheet_finish(&sheet, name, part);
    VEC_FREE(&rows);
}

void sheets_add_sums(const Numbering *numbering, Buffer *part)
{
    add_sums(numbering->view, ROW_MODULE, "modules", part);
    if (numbering->view->profile->executed > 0)
        add_sums(numbering->view, ROW_OPCODE, "opcodes", part);
}

static void add_detail(Sheet *sheet, const View *view, uint32_t line, RowKind kind, uint32_t index)
{
    Row row = view_row(view, kind, index);
    sheet_row(sheet);
    sheet_index(sheet, "line", line);
    figures_add_row(sheet, view, &row);
    figures_add_histogram(sheet, &row.times);
    if (kind == ROW_INSTRUCTION) {
        add_code(sheet, view->profile, index);
        sheet_value(sheet, "pc", view->profile->instructions.at[index].pc);
    }
}

/* Writes the part once `lines` rows fill it, or if they are the last. */
static void flush_code(Sheet *sheet, uint32_t lines, bool is_last, FILE *out)
{
    if (sheet->length == 0 || (lines % LINES_PER_PART != 0 && !is_last))
        return;
    char name[32];
    snprintf(name, sizeof name, "code-%u", (lines - 1) / LINES_PER_PART);
    Buffer part = {0};
    sheet_finish(sheet, "code", &part);
    shell_part(out, name, &part);
}

void sheets_write_code(const Numbering *numbering, FILE *out)
{
    const View *view = numbering->view;
    const Profile *profile = view->profile;
    Sheet sheet = {.is_unsorted = true};
    uint32_t line = 0;
    while (line < profile->lines.count) {
        add_detail(&sheet, view, line, ROW_LINE, line);
        for (uint32_t i = profile->lines.at[line].first_instruction; i != NO_INDEX;
             i = profile->instructions.at[i].next_in_line)
            add_detail(&sheet, view, line, ROW_INSTRUCTION, i);
        flush_code(&sheet, ++line, false, out);
    }
    for (uint32_t i = 0; i < profile->instructions.count; i++) {
        if (profile->instructions.at[i].line == NO_INDEX) {
            add_detail(&sheet, view, line, ROW_INSTRUCTION, i);
            flush_code(&sheet, ++line, false, out);
        }
    }
    flush_code(&sheet, line, true, out);
}
