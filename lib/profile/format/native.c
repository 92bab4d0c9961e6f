/* kprof's report: by symbol as in the paper, by phase, and by the lines that began collections. */
#include "profile/format/native.h"

#include "profile/format/text.h"
#include "report/escape.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

enum { SYMBOLS_OF_A_RUN = 20, LINES_PER_PHASE = 5, NS_PER_MS = 1000000 };

/* As in the paper, the percentage is cut to tenths, not rounded. */
static void write_figures(const ProfileNative *native, Sampled part, FILE *out)
{
    unsigned tenths = (unsigned)(native_share(native, part) * 1000 + 1e-9);
    fprintf(out, "%.0f\t%3u.%u\t", round(part.ns / NS_PER_MS), tenths / 10, tenths % 10);
}

static void write_symbols(const View *view, FILE *out)
{
    const ProfileNative *native = &view->profile->native;
    double total = round(view->whole_ns / NS_PER_MS),
           outside = round(native->outside_ns / NS_PER_MS);
    fprintf(out, "total: %.0f\tin kernel text: %.0f\toutside kernel text: %.0f\nKTZERO ", total,
            total - outside, outside);
    fprintf(out, "%08llx\nms\t  %%\tsym\n",
            strtoull(native->ktzero ? native->ktzero : "", NULL, 16));
    size_t usual = native->phases.count > 0 ? SYMBOLS_OF_A_RUN : SIZE_MAX;
    size_t shown = 0, more = 0, top = view->options->top ? view->options->top : usual;
    Sampled rest = {0};
    /* Those that were seen only as callers come last, and are left out. */
    VEC_EACH (symbol, &native->symbols) {
        if (symbol->self.ns <= 0 || shown++ >= top) {
            sampled_add(&rest, symbol->self);
            more += symbol->self.ns > 0;
            continue;
        }
        write_figures(native, symbol->self, out);
        escape_write(out, ESCAPE_TERMINAL, symbol->name);
        if (symbol->library) {
            fputs(" (", out);
            escape_write(out, ESCAPE_TERMINAL, symbol->library);
            fputc(')', out);
        }
        fputc('\n', out);
    }
    if (more > 0) {
        write_figures(native, rest, out);
        fprintf(out, "[%zu more; --top 0 lists all]\n", more);
    }
}

static void add_columns(Table *table, const char *first)
{
    table_column(table, first, ALIGN_LEFT);
    table_column(table, "ms", ALIGN_RIGHT);
    table_column(table, "%", ALIGN_RIGHT);
    table_column(table, "+/-", ALIGN_RIGHT);
}

static void add_share(Table *table, const ProfileNative *native, const char *name, Sampled part)
{
    const double values[] = {part.ns / NS_PER_MS, 100 * native_share(native, part),
                             100 * native_share_error(native, part)};
    table_text(table, name);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        Figure figure;
        snprintf(figure.text, sizeof figure.text, "%.1f", values[i]);
        table_number(table, values[i], figure.text);
    }
}

static void fill_symbols(const ProfileNative *native, Table *table)
{
    add_columns(table, "symbol");
    table_column(table, "library", ALIGN_LEFT);
    for (size_t i = 0; i < native->symbols.count; i++) {
        const NativePart *symbol = &native->symbols.at[i];
        if (symbol->self.ns <= 0)
            break;
        add_share(table, native, symbol->name, symbol->self);
        table_text(table, symbol->library ? symbol->library : "");
    }
}

static void fill_phases(const ProfileNative *native, Table *table)
{
    add_columns(table, "phase");
    VEC_EACH (phase, &native->phases)
        add_share(table, native, phase->name, phase->self);
    add_share(table, native, "all", native->listed);
    VEC_LAST(&table->cells) = (TableCell){.text = ""};
}

static void add_trigger(Table *table, const ProfileNative *native, const ProfileTrigger *row)
{
    add_share(table, native, row->phase, row->self);
    table_text(table, row->cause);
    if (row->line > 0)
        table_printf(table, "%s:%u in %s", row->file, row->line, row->function);
    else if (row->function[0])
        table_printf(table, "%s in %s", row->file, row->function);
    else
        table_text(table, "(no thread was running)");
}

static void fill_triggers(const ProfileNative *native, Table *table)
{
    add_columns(table, "collector");
    table_column(table, "begun by", ALIGN_LEFT);
    table_column(table, "at line", ALIGN_LEFT_CUT);
    VEC_EACH (phase, &native->phases) {
        size_t count = 0;
        Sampled rest = {0};
        VEC_EACH (row, &native->triggers) {
            if (strcmp(row->phase, phase->name) != 0)
                continue;
            if (count++ < LINES_PER_PHASE)
                add_trigger(table, native, row);
            else
                sampled_add(&rest, row->self);
        }
        if (count > LINES_PER_PHASE) {
            add_share(table, native, phase->name, rest);
            table_text(table, "");
            table_printf(table, "(%zu more)", count - LINES_PER_PHASE);
        }
    }
}

static void describe_collector(const Profile *profile, Buffer *text)
{
    const ProfileNative *native = &profile->native;
    uint64_t steps = profile->collector.steps;
    if (steps == 0 && native->collector.samples == 0 && !profile->method.is_hosted)
        buffer_add_text(text, "The collector never ran. ");
    else if (native->listed.samples > 0)
        buffer_printf(text, "The collector took %.1f%% +/- %.1f by the samples. ",
                      100 * native_share(native, native->collector),
                      100 * native_share_error(native, native->collector));
    if (native->collector_ns <= 0)
        return;
    buffer_printf(text, "By its own clock, its %s steps took %s", units_count(steps).text,
                  units_time(native->collector_ns).text);
    if (native->listed.samples > 0)
        buffer_printf(text, ", or %.1f%%", 100 * native->collector_ns / native->listed.ns);
    buffer_add_text(text, ". ");
}

/* Of a symbol that has one in so many of the samples. */
static double typical_error(ProfileNative native, unsigned one_in)
{
    Sampled part = {.ns = native.listed.ns / one_in, .squares = native.listed.squares / one_in};
    /* A wait is measured, and has little doubt in it. A symbol's samples each have a tick's. */
    double missing = fmax(part.ns * native.tick_ns - part.squares, 0);
    native.listed.squares += missing;
    part.squares += missing;
    return native_share_error(&native, part);
}

char *native_notes(const Profile *profile)
{
    const ProfileNative *native = &profile->native;
    Buffer text = {0};
    if (native->phases.count > 0)
        describe_collector(profile, &text);
    buffer_printf(&text, "Times are estimates, in ms, from %s samples %s apart",
                  units_count(profile->samples).text, units_time(native->tick_ns).text);
    if (profile->runs > 1)
        buffer_printf(&text, ", over %u runs", profile->runs);
    if (native->listed.samples > 0)
        buffer_printf(&text,
                      ". With 95%% confidence, a symbol's share near 50%% is within %.1f points, "
                      "and one near 5%% within %.1f",
                      100 * typical_error(*native, 2), 100 * typical_error(*native, 20));
    buffer_add_byte(&text, '.');
    return text.bytes;
}

void write_native_text(const View *view, FILE *out)
{
    const ProfileNative *native = &view->profile->native;
    Terminal terminal = terminal_of(out);
    write_symbols(view, out);
    Table phases = {0}, triggers = {0};
    if (native->phases.count > 0 && native->listed.samples > 0) {
        fill_phases(native, &phases);
        text_table(&phases, &terminal);
    }
    if (native->triggers.count > 0) {
        fill_triggers(native, &triggers);
        text_table(&triggers, &terminal);
    }
    fputc('\n', out);
    Sentences sentences = {0};
    VEC_PUSH(&sentences, native_notes(view->profile));
    VEC_EACH (warning, &native->warnings)
        SAY(&sentences, "warning: %s", *warning);
    sentences_print(sentences, &terminal);
}

void write_native_csv(const View *view, FILE *out)
{
    Table table = {0};
    fill_symbols(&view->profile->native, &table);
    table_write_csv(&table, out);
    table_free(&table);
}
