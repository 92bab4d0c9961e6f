#include "kprof/phase.h"
#include "kprof/write.h"
#include "report/escape.h"
#include "report/table.h"
#include "report/units.h"

#include <inttypes.h>

enum { LINES_PER_PHASE = 5, NS_PER_MS = 1000000 };

static uint64_t whole_ms(uint64_t ns)
{
    return (ns + NS_PER_MS / 2) / NS_PER_MS;
}

/* As in the paper, the percentage is cut to tenths, not rounded. */
static void write_figures(const KernelProfile *profile, Tally tally, FILE *out)
{
    unsigned tenths = (unsigned)(share_of(tally, profile->listed) * 1000 + 1e-9);
    fprintf(out, "%" PRIu64 "\t%3u.%u\t", whole_ms(tally.ns), tenths / 10, tenths % 10);
}

static void write_symbols(const KernelProfile *profile, size_t top, FILE *out)
{
    uint64_t total = whole_ms(profile->total.ns), outside = whole_ms(profile->outside.ns);
    fprintf(out,
            "total: %" PRIu64 "\tin kernel text: %" PRIu64 "\toutside kernel text: %" PRIu64 "\n",
            total, total - outside, outside);
    fprintf(out, "KTZERO %08" PRIx64 "\nms\t  %%\tsym\n", profile->ktzero);
    size_t shown = top > 0 && top < profile->symbols.count ? top : profile->symbols.count;
    Tally rest = {0};
    for (size_t i = 0; i < profile->symbols.count; i++) {
        const SymbolRow *row = &profile->symbols.at[i];
        if (i >= shown) {
            tally_add(&rest, row->tally);
            continue;
        }
        write_figures(profile, row->tally, out);
        escape_write(out, ESCAPE_TERMINAL, row->name);
        if (row->library) {
            fputs(" (", out);
            escape_write(out, ESCAPE_TERMINAL, row->library);
            fputc(')', out);
        }
        fputc('\n', out);
    }
    if (shown < profile->symbols.count) {
        write_figures(profile, rest, out);
        fprintf(out, "[%zu more; --top 0 lists all]\n", profile->symbols.count - shown);
    }
}

static void add_share_columns(Table *table)
{
    table_column(table, "ms", ALIGN_RIGHT);
    table_column(table, "%", ALIGN_RIGHT);
    table_column(table, "+/-", ALIGN_RIGHT);
}

static void add_share(Table *table, const KernelProfile *profile, Tally tally, bool with_error)
{
    table_printf(table, "%.1f", (double)tally.ns / NS_PER_MS);
    table_printf(table, "%.1f", 100 * share_of(tally, profile->total));
    if (with_error)
        table_printf(table, "%.1f", 100 * share_error(profile, tally, profile->total));
    else
        table_text(table, "");
}

static void finish_table(Table *table, const Terminal *terminal)
{
    fputc('\n', terminal->out);
    table_write_text(table, terminal);
    table_free(table);
}

static void write_phases(const KernelProfile *profile, const Terminal *terminal)
{
    Table table = {0};
    table_column(&table, "phase", ALIGN_LEFT);
    add_share_columns(&table);
    for (Activity phase = 0; phase < ACTIVITY_COUNT; phase++) {
        table_text(&table, phase_name(phase));
        add_share(&table, profile, profile->phases[phase], true);
    }
    table_text(&table, "all");
    add_share(&table, profile, profile->total, false);
    finish_table(&table, terminal);
}

static void add_trigger(Table *table, const KernelProfile *profile, const TriggerRow *row)
{
    table_text(table, phase_name(row->phase));
    add_share(table, profile, row->tally, true);
    table_text(table, cause_name(row->cause));
    if (row->line > 0)
        table_printf(table, "%s:%u in %s", row->file, row->line, row->function);
    else if (row->function[0])
        table_printf(table, "%s in %s", row->file, row->function);
    else
        table_text(table, "(no thread was running)");
}

static void write_triggers(const KernelProfile *profile, const Terminal *terminal)
{
    Table table = {0};
    table_column(&table, "collector", ALIGN_LEFT);
    add_share_columns(&table);
    table_column(&table, "begun by", ALIGN_LEFT);
    table_column(&table, "at line", ALIGN_LEFT_CUT);
    for (Activity phase = 0; phase < ACTIVITY_COUNT; phase++) {
        size_t count = 0;
        Tally rest = {0};
        VEC_EACH (row, &profile->triggers) {
            if (row->phase == phase && count++ < LINES_PER_PHASE)
                add_trigger(&table, profile, row);
            else if (row->phase == phase)
                tally_add(&rest, row->tally);
        }
        if (count > LINES_PER_PHASE) {
            table_text(&table, phase_name(phase));
            add_share(&table, profile, rest, true);
            table_text(&table, "");
            table_printf(&table, "(%zu more)", count - LINES_PER_PHASE);
        }
    }
    finish_table(&table, terminal);
}

static void describe_collector(const KernelProfile *profile, Buffer *text)
{
    const HeapStatistics *heap = &profile->heap;
    if (heap->steps == 0) {
        buffer_add_text(text, "The collector never ran. ");
        return;
    }
    Tally sampled = profile_collector(profile);
    if (profile->total.samples > 0)
        buffer_printf(text, "The collector took %.1f%% +/- %.1f by the samples. ",
                      100 * share_of(sampled, profile->total),
                      100 * share_error(profile, sampled, profile->total));
    buffer_printf(text, "By its own clock, its %s steps took %s", units_count(heap->steps).text,
                  units_time(heap->collector_ns).text);
    if (profile->total.samples > 0)
        buffer_printf(text, ", or %.1f%%", 100 * heap->collector_ns / (double)profile->total.ns);
    buffer_add_text(text, ". ");
}

/* Of a symbol that has one in so many of the samples. */
static double typical_error(const KernelProfile *profile, unsigned one_in)
{
    Tally whole = profile->listed;
    Tally part = {whole.samples / one_in, whole.ns / one_in, whole.squares / one_in};
    /* A wait is measured, and has little doubt in it. A symbol's samples each have a tick's. */
    double by_chance = (double)part.ns * (double)profile->tick_ns;
    if (by_chance > part.squares) {
        whole.squares += by_chance - part.squares;
        part.squares = by_chance;
    }
    return share_error(profile, part, whole);
}

static void write_method(const KernelProfile *profile, const Terminal *terminal)
{
    Buffer text = {0};
    if (profile->from_run)
        describe_collector(profile, &text);

    buffer_printf(&text, "Times are estimates, in ms, from %s samples %s apart.",
                  units_count(profile->total.samples).text,
                  units_time((double)profile->tick_ns).text);
    if (profile->listed.samples > 0)
        buffer_printf(
            &text,
            " With 95%% confidence, a symbol's share near 50%% is within %.1f points, and "
            "one near 5%% within %.1f.",
            100 * typical_error(profile, 2), 100 * typical_error(profile, 20));
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, buffer_text(&text));
    VEC_EACH (warning, &profile->warnings) {
        buffer_clear(&text);
        buffer_printf(&text, "warning: %s", *warning);
        terminal_paragraph(terminal, buffer_text(&text));
    }
    buffer_free(&text);
}

void write_text(const KernelProfile *profile, size_t top, FILE *out)
{
    Terminal terminal = terminal_of(out);
    write_symbols(profile, top, out);
    if (profile->from_run && profile->total.samples > 0)
        write_phases(profile, &terminal);
    if (profile->triggers.count > 0)
        write_triggers(profile, &terminal);
    write_method(profile, &terminal);
}
