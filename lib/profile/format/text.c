/* The text report: the one-screen summary, or the parts that were asked for. */
#include "profile/format/text.h"

#include "profile/format/formats.h"
#include "profile/format/heap.h"
#include "profile/format/notes.h"
#include "profile/format/tables.h"
#include "profile/format/threads.h"
#include "report/escape.h"

#include <limits.h>

/* What a summary prints besides the rows of its three tables. */
enum { SUMMARY_OTHER_LINES = 20, FEWEST_ROWS = 3, USUAL_ROWS = 10, MOST_THREADS = 20 };
enum { NARROW_COLUMNS = 100, TALL_LINES = 50 };

void text_table(Table *table, const Terminal *terminal)
{
    fputc('\n', terminal->out);
    table_write_text(table, terminal);
    table_free(table);
}

void text_styled(const Terminal *terminal, Style style, const char *text)
{
    fputs(terminal_style(terminal, style), terminal->out);
    /* A file or a pipe gets whole sentences, which can be searched. */
    Terminal wrapping = *terminal;
    if (!terminal_has_edge(terminal))
        wrapping.width = INT_MAX;
    terminal_paragraph(&wrapping, text);
    fputs(terminal_style(terminal, STYLE_PLAIN), terminal->out);
}

static void write_owned(const Terminal *terminal, Style style, char *text)
{
    text_styled(terminal, style, text);
    free(text);
}

static void write_all(const Terminal *terminal, Style style, const char *kind, Sentences sentences)
{
    VEC_EACH (sentence, &sentences)
        write_owned(terminal, style, xsprintf("%s: %s", kind, *sentence));
    sentences_free(sentences);
}

static int count_sentences(Sentences sentences)
{
    int count = (int)sentences.count;
    sentences_free(sentences);
    return count;
}

static size_t rows_per_table(const View *view, const Terminal *terminal)
{
    if (view->options->top > 0)
        return view->options->top;
    if (!terminal->is_tty)
        return USUAL_ROWS;
    int remarks = tables_shows_host(view->profile) + count_sentences(notes_caveats(view)) +
                  2 * count_sentences(notes_warnings(view));
    int rows = (terminal->height - SUMMARY_OTHER_LINES - remarks) / 3;
    if (rows < FEWEST_ROWS)
        return FEWEST_ROWS;
    return rows < USUAL_ROWS ? (size_t)rows : USUAL_ROWS;
}

static Shown shown_on(const Terminal *terminal, const Rows *rows, size_t most)
{
    bool narrow = terminal->width < NARROW_COLUMNS;
    return (Shown){rows, most, narrow, .cramped = narrow && terminal_has_edge(terminal)};
}

static void write_time_table(const View *view, const Terminal *terminal, RowKind kind, size_t most)
{
    /* The table above these has the collector's and the scheduler's rows. */
    bool brief = (kind == ROW_LINE || kind == ROW_OPCODE) &&
                 (view->options->listing || (terminal->is_tty && terminal->height < TALL_LINES));
    Rows rows = view_rows(view, kind, SORT_SELF);
    Table table = {0};
    Shown shown = shown_on(terminal, &rows, most);
    shown.brief = brief;
    tables_time(view, kind, shown, &table);
    text_table(&table, terminal);
    VEC_FREE(&rows);
}

static void write_memory(const View *view, const Terminal *terminal, size_t most)
{
    static const RowKind kinds[] = {ROW_LINE, ROW_FUNCTION, ROW_MODULE};
    write_owned(terminal, STYLE_BOLD, notes_memory(view));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Rows rows = tables_allocating_rows(view, kinds[i]);
        Table table = {0};
        tables_memory(view, kinds[i], shown_on(terminal, &rows, most), &table);
        text_table(&table, terminal);
        VEC_FREE(&rows);
    }
    if (view->options->callers)
        text_allocating_callers(view, terminal, most);
    text_holders(view, terminal, most);
}

static void write_threads(const View *view, const Terminal *terminal)
{
    Table table = {0};
    size_t most = view->options->top ? view->options->top : MOST_THREADS;
    tables_threads(view, most, &table);
    text_table(&table, terminal);
    text_thread_groups(view, terminal, most);
}

static void write_advice(const View *view, const Terminal *terminal)
{
    Advice advice = notes_advice(view);
    if (!advice.finding)
        return;
    write_owned(terminal, STYLE_YELLOW, advice.finding);
    /* Never wrapped, so that it can be pasted. */
    fputs("    ", terminal->out);
    escape_write(terminal->out, ESCAPE_TERMINAL, advice.command);
    fputc('\n', terminal->out);
    free(advice.command);
}

static void write_times(const View *view, const Terminal *terminal, bool summary)
{
    const ViewOptions *options = view->options;
    size_t most = rows_per_table(view, terminal);
    if (options->listing)
        text_listing(view, terminal);
    write_owned(terminal, STYLE_BOLD, notes_whole(view));
    if (options->listing) {
        write_time_table(view, terminal, ROW_MODULE, SIZE_MAX);
        write_time_table(view, terminal, ROW_LINE, options->top ? options->top : FEWEST_ROWS);
    }
    if (summary) {
        write_time_table(view, terminal, ROW_FUNCTION, most);
        write_time_table(view, terminal, ROW_LINE, most);
        write_time_table(view, terminal, ROW_OPCODE, most);
    }
    if (options->callers || (summary && options->functions.count > 0))
        text_callers(view, terminal, most);
    if (options->threads)
        write_threads(view, terminal);
    if (!terminal->is_tty || terminal->height > SUMMARY_OTHER_LINES + 3 * FEWEST_ROWS)
        fputc('\n', terminal->out);
    write_owned(terminal, STYLE_DIM, notes_shares(view));
    write_owned(terminal, STYLE_DIM, notes_times(view));
    write_advice(view, terminal);
}

void text_report(const View *view, const Terminal *terminal)
{
    const ViewOptions *options = view->options;
    bool asks_times = options->listing || options->callers || options->threads;
    bool summary = !asks_times && !options->blocking && !options->memory && !options->coverage;
    bool has_times = asks_times || summary;
    if (has_times)
        write_times(view, terminal, summary);
    if (options->blocking) {
        fputs(has_times ? "\n" : "", terminal->out);
        text_blocking(view, terminal, options->top ? options->top : USUAL_ROWS);
        has_times = true;
    }
    if (options->memory) {
        fputs(has_times ? "\n" : "", terminal->out);
        write_memory(view, terminal, rows_per_table(view, terminal));
    }
    if (options->coverage) {
        fputs(has_times || options->memory ? "\n" : "", terminal->out);
        text_coverage(view, terminal);
    }
    /* Last, where a long report leaves the reader's eye. */
    write_all(terminal, STYLE_PLAIN, "Note", notes_caveats(view));
    write_all(terminal, STYLE_YELLOW, "Warning", notes_warnings(view));
}

void write_text(const View *view, FILE *out)
{
    Terminal terminal = terminal_of(out);
    text_report(view, &terminal);
}
