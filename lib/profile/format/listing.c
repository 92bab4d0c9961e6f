/* The paper's listing: each source line, and under it the instructions that it ran. */
#include "profile/format/label.h"
#include "profile/format/tables.h"
#include "profile/format/text.h"
#include "report/escape.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TAB_COLUMNS = 4, SHARE_COLUMNS = 7, BAR_COLUMNS = 4, LEAST_TEXT_COLUMNS = 16 };

static const char memory_heading[] = "  allocated";

/* The widths are those of one file, so that its columns line up from top to bottom. */
typedef struct Listing {
    const View *view;
    const Terminal *terminal;
    int number_width, op_width, count_width, time_widths[TIME_FIGURES], cause_width;
    bool waiting, memory;
    bool lines_alone;   /* each line has the figures, and no instructions follow it */
    double greatest_ns; /* a line's that gets the whole bar */
} Listing;

static void widen(int *width, const char *text)
{
    if ((int)strlen(text) > *width)
        *width = (int)strlen(text);
}

static Figure plain_count(uint64_t count)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%" PRIu64, count);
    return figure;
}

static Listing listing_begin(const View *view, const Terminal *terminal)
{
    Listing listing = {view,          terminal,         .number_width = 4,
                       .op_width = 2, .count_width = 5, .memory = view->options->memory};
    for (TimeFigure figure = 0; figure < TIME_FIGURES; figure++)
        widen(&listing.time_widths[figure], time_figure_names[figure]);
    return listing;
}

static void measure_margin(Listing *listing, uint32_t number, Spent self)
{
    widen(&listing->number_width, plain_count(number).text);
    listing->greatest_ns = fmax(listing->greatest_ns, spent_ns(self));
    listing->waiting |= view_share(listing->view, self.waiting_ns) >= 0.0005;
}

static void measure_figures(Listing *listing, uint64_t count, const Times *times)
{
    const Method *method = &listing->view->profile->method;
    widen(&listing->count_width, plain_count(count).text);
    for (TimeFigure figure = 0; figure < time_figures_shown(listing->view); figure++)
        widen(&listing->time_widths[figure], label_time(method, times, count, figure).text);
    widen(&listing->cause_width, label_cause(times).text);
}

static void measure_instruction(Listing *listing, const ProfileInstruction *instruction)
{
    if (instruction->count == 0)
        return;
    widen(&listing->op_width, profile_op_name(listing->view->profile, instruction));
    measure_figures(listing, instruction->count, &instruction->times);
}

static int figures_width(const Listing *listing)
{
    int width = listing->count_width + (listing->cause_width ? 1 + listing->cause_width : 0);
    for (TimeFigure figure = 0; figure < time_figures_shown(listing->view); figure++)
        width += 2 + listing->time_widths[figure];
    return width + (listing->memory ? (int)strlen(memory_heading) : 0);
}

static int margin_width(const Listing *listing)
{
    if (listing->lines_alone)
        return listing->number_width + SHARE_COLUMNS + 2 + figures_width(listing) + 2;
    int shares = 2 + listing->waiting;
    return listing->number_width + shares * SHARE_COLUMNS + 1 + BAR_COLUMNS + 1;
}

/* Instructions begin where the source does, unless they would then pass the terminal's edge. */
static int op_column(const Listing *listing)
{
    int room = listing->terminal->width - (listing->op_width + 1 + figures_width(listing)) -
               LEAST_TEXT_COLUMNS;
    if (room >= margin_width(listing) || !terminal_has_edge(listing->terminal))
        return margin_width(listing);
    return room < 2 ? 2 : room;
}

static void set_style(const Listing *listing, Style style)
{
    fputs(terminal_style(listing->terminal, style), listing->terminal->out);
}

static void write_heading(const Listing *listing, const char *name, const char *number_heading)
{
    FILE *out = listing->terminal->out;
    set_style(listing, STYLE_BOLD);
    fputs("-- ", out);
    escape_write(out, ESCAPE_TERMINAL, name);
    set_style(listing, STYLE_PLAIN);
    fputc('\n', out);
    set_style(listing, STYLE_BOLD);
    int column =
        fprintf(out, "%*s%*s", listing->number_width, number_heading, SHARE_COLUMNS, "self");
    if (listing->lines_alone) {
        fputc(' ', out);
    } else {
        if (listing->waiting)
            column += fprintf(out, "%*s", SHARE_COLUMNS, "(wait)");
        column += fprintf(out, "%*s", SHARE_COLUMNS, "total");
        if (column >= op_column(listing)) {
            fputc('\n', out);
            column = 0;
        }
        fprintf(out, "%*s%-*s", op_column(listing) - column, "", listing->op_width, "op");
    }
    fprintf(out, " %*s", listing->count_width, "count");
    for (TimeFigure figure = 0; figure < time_figures_shown(listing->view); figure++)
        fprintf(out, "  %*s%*s", listing->time_widths[figure], time_figure_names[figure],
                figure == TIME_MAX && listing->cause_width ? 1 + listing->cause_width : 0, "");
    fputs(listing->memory ? memory_heading : "", out);
    fputs(listing->lines_alone ? "  source" : "  operands", out);
    set_style(listing, STYLE_PLAIN);
    fputc('\n', out);
}

static void write_figures(const Listing *listing, uint64_t count, const Times *times,
                          const Memory *memory)
{
    FILE *out = listing->terminal->out;
    fprintf(out, " %*" PRIu64, listing->count_width, count);
    for (TimeFigure figure = 0; figure < time_figures_shown(listing->view); figure++) {
        fprintf(out, "  %*s", listing->time_widths[figure],
                label_time(&listing->view->profile->method, times, count, figure).text);
        if (figure == TIME_MAX && listing->cause_width)
            fprintf(out, " %-*s", listing->cause_width, label_cause(times).text);
    }
    if (listing->memory)
        fprintf(out, "%*s", (int)strlen(memory_heading),
                memory->allocations > 0 ? units_bytes((double)memory->bytes).text : "");
}

/* Tabs are narrow here, so that nested code still fits beside the margin. */
static void write_text_from(const Listing *listing, int first_column, const char *text)
{
    Buffer shown = {0};
    size_t column = 0;
    while (*text) {
        size_t length = strcspn(text, "\t");
        size_t start = shown.length;
        escape_add(&shown, ESCAPE_TERMINAL, text, length);
        column += text_width(buffer_text(&shown) + start, shown.length - start);
        text += length;
        for (; *text == '\t'; text++) {
            size_t spaces = TAB_COLUMNS - column % TAB_COLUMNS;
            buffer_printf(&shown, "%*s", (int)spaces, "");
            column += spaces;
        }
    }
    int room = listing->terminal->width - first_column;
    size_t most = (size_t)(room < LEAST_TEXT_COLUMNS / 2 ? LEAST_TEXT_COLUMNS / 2 : room);
    bool cut = terminal_has_edge(listing->terminal) && column > most;
    size_t length = cut ? text_fit(buffer_text(&shown), shown.length, most - 3) : shown.length;
    fwrite(buffer_text(&shown), 1, length, listing->terminal->out);
    fputs(cut ? "..." : "", listing->terminal->out);
    buffer_free(&shown);
}

static void write_instruction(const Listing *listing, uint32_t index)
{
    const Profile *profile = listing->view->profile;
    const ProfileInstruction *instruction = &profile->instructions.at[index];
    if (instruction->count == 0 || listing->lines_alone)
        return;
    FILE *out = listing->terminal->out;
    Style heat = tables_heat(view_share(listing->view, spent_ns(instruction->self)));
    set_style(listing, heat == STYLE_PLAIN ? STYLE_DIM : heat);
    fprintf(out, "%*s%-*s", op_column(listing), "- ", listing->op_width,
            profile_op_name(profile, instruction));
    write_figures(listing, instruction->count, &instruction->times, &instruction->memory);
    Buffer operands = {0};
    label_operands(&operands, profile, index);
    int column = op_column(listing) + listing->op_width + 1 + figures_width(listing) + 2;
    if (operands.length > 0 &&
        (!terminal_has_edge(listing->terminal) || column + 8 < listing->terminal->width)) {
        fputs("  ", out);
        write_text_from(listing, column, buffer_text(&operands));
    }
    buffer_free(&operands);
    set_style(listing, STYLE_PLAIN);
    fputc('\n', out);
}

static void write_bar(const Listing *listing, double ns)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    bool matters = view_share(listing->view, ns) >= 0.01;
    long left = matters ? lround(ns / listing->greatest_ns * BAR_COLUMNS * 8) : 0;
    fputc(' ', listing->terminal->out);
    for (int i = 0; i < BAR_COLUMNS; i++, left -= 8) {
        long filled = left < 0 ? 0 : left;
        if (listing->terminal->unicode)
            fputs(eighths[filled > 8 ? 8 : filled], listing->terminal->out);
        else
            fputc(filled >= 4 ? '#' : ' ', listing->terminal->out);
    }
}

static void write_shares(const Listing *listing, const Totals *totals)
{
    const View *view = listing->view;
    FILE *out = listing->terminal->out;
    double self_ns = spent_ns(totals->self);
    bool has_callees = view_share(view, spent_ns(totals->total) - self_ns) >= 0.0005;
    set_style(listing, tables_heat(view_share(view, self_ns)));
    fprintf(out, "%*s", SHARE_COLUMNS, label_share(view, self_ns).text);
    if (listing->waiting)
        fprintf(out, "%*s", SHARE_COLUMNS,
                totals->self.waiting_ns > 0 ? label_share(view, totals->self.waiting_ns).text : "");
    fprintf(out, "%*s", SHARE_COLUMNS, has_callees ? label_total_share(view, totals).text : "");
    write_bar(listing, self_ns);
    set_style(listing, STYLE_PLAIN);
}

/* `row` is NULL for a line that has no code. */
static void write_line(const Listing *listing, uint32_t number, const Row *row, const char *text)
{
    FILE *out = listing->terminal->out;
    set_style(listing, STYLE_DIM);
    fprintf(out, "%*u", listing->number_width, number);
    set_style(listing, STYLE_PLAIN);
    bool ran = row && (row->totals.executed > 0 || spent_ns(row->totals.total) > 0);
    if (ran && listing->lines_alone) {
        set_style(listing, tables_heat(view_share(listing->view, spent_ns(row->totals.self))));
        fprintf(out, "%*s ", SHARE_COLUMNS,
                label_share(listing->view, spent_ns(row->totals.self)).text);
        write_figures(listing, row->count, &row->times, &row->totals.memory);
        set_style(listing, STYLE_PLAIN);
    } else if (ran) {
        write_shares(listing, &row->totals);
    }
    if (text && *text) {
        fprintf(out, "%*s",
                ran ? 1 + listing->lines_alone : margin_width(listing) - listing->number_width, "");
        write_text_from(listing, margin_width(listing), text);
    }
    fputc('\n', out);
}

static bool is_closing_brace(const SourceLine *line)
{
    return line->text && strcmp(line->text, "}") == 0;
}

/* With --function: the lines of its body, and the two above, which as a rule hold its name. */
static bool *choose_lines(const View *view, const SourceLines *lines)
{
    bool *chosen = NEW_ARRAY(bool, lines->count);
    bool inside = false;
    size_t first_plain = 0;
    for (size_t i = 0; i < lines->count; i++) {
        chosen[i] |= view->options->functions.count == 0;
        if (lines->at[i].measured == NO_INDEX)
            continue;
        bool was_inside = inside;
        inside = view_chooses_line(view, &lines->at[i]);
        size_t first = was_inside || i - first_plain < 2 ? first_plain : i - 2;
        for (size_t j = first; inside && j <= i; j++)
            chosen[j] = true;
        first_plain = i + 1;
        if (inside && first_plain < lines->count && is_closing_brace(&lines->at[first_plain]))
            chosen[first_plain] = true;
    }
    return chosen;
}

static void list_file(const View *view, const Terminal *terminal, uint32_t file)
{
    const Profile *profile = view->profile;
    const SourceLines *lines = &view->sources.files[file];
    Listing listing = listing_begin(view, terminal);
    listing.lines_alone = view->options->lines_alone;
    VEC_EACH (source, lines) {
        widen(&listing.number_width, plain_count(source->number).text);
        if (!view_chooses_line(view, source))
            continue;
        const ProfileLine *line = &profile->lines.at[source->measured];
        measure_margin(&listing, source->number, line->totals.self);
        if (listing.lines_alone)
            measure_figures(&listing, line->count, &line->times);
        for (uint32_t i = line->first_instruction; i != NO_INDEX && !listing.lines_alone;
             i = profile->instructions.at[i].next_in_line)
            measure_instruction(&listing, &profile->instructions.at[i]);
    }
    write_heading(&listing, label_file(&profile->files.at[file]), "line");

    bool *chosen = choose_lines(view, lines);
    for (size_t i = 0; i < lines->count; i++) {
        const SourceLine *source = &lines->at[i];
        const ProfileLine *line =
            source->measured == NO_INDEX ? NULL : &profile->lines.at[source->measured];
        if (!chosen[i])
            continue;
        Row row = line ? view_row(view, ROW_LINE, source->measured) : (Row){0};
        write_line(&listing, source->number, line ? &row : NULL, source->text);
        for (uint32_t j = line ? line->first_instruction : NO_INDEX; j != NO_INDEX;
             j = profile->instructions.at[j].next_in_line)
            write_instruction(&listing, j);
    }
    fputc('\n', terminal->out);
    free(chosen);
}

/* Without symbols, the code that ran stands in for the source. */
static void list_code(const View *view, const Terminal *terminal, const ProfileModule *module)
{
    const Profile *profile = view->profile;
    uint32_t end = module->first_instruction + module->totals.instructions;
    Listing listing = listing_begin(view, terminal);
    for (uint32_t i = module->first_instruction; i < end; i++) {
        measure_margin(&listing, profile->instructions.at[i].pc, profile->instructions.at[i].self);
        measure_instruction(&listing, &profile->instructions.at[i]);
    }
    listing.lines_alone = view->options->lines_alone;
    write_heading(&listing, module->path, "pc");
    Buffer text = {0};
    uint32_t function = NO_INDEX;
    for (uint32_t i = module->first_instruction; i < end; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        if (instruction->count == 0 || !view->chosen_functions[instruction->function])
            continue;
        if (instruction->function != function) {
            function = instruction->function;
            fprintf(terminal->out, "%*s", margin_width(&listing), "");
            write_text_from(&listing, margin_width(&listing), profile->functions.at[function].name);
            fputs(":\n", terminal->out);
        }
        buffer_clear(&text);
        buffer_add_text(&text, "\t");
        label_code(&text, profile, instruction);
        Row row = view_row(view, ROW_INSTRUCTION, i);
        write_line(&listing, instruction->pc, &row, buffer_text(&text));
        write_instruction(&listing, i);
    }
    fputc('\n', terminal->out);
    buffer_free(&text);
}

void text_listing(const View *view, const Terminal *terminal)
{
    const Profile *profile = view->profile;
    for (uint32_t i = 0; i < profile->files.count; i++)
        if (view_lists_file(view, i))
            list_file(view, terminal, i);
    for (uint32_t i = 0; i < profile->modules.count; i++)
        if (view_lists_code(view, i))
            list_code(view, terminal, &profile->modules.at[i]);
}
