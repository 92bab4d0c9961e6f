/* bench ops: what each Dis instruction costs, without a probe. */
#include "base/cli.h"
#include "base/signals.h"
#include "base/text.h"
#include "bench/commands.h"
#include "bench/ops/measure.h"
#include "bench/output.h"
#include "bench/series.h"
#include "report/table.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

static const char command[] = "bench ops";

static const char help[] =
    "Usage: bench ops [--rounds N] [-o FILE] [OPCODE...]\n"
    "\n"
    "Measures what each Dis instruction costs, by addressing mode: the time of an unrolled\n"
    "loop, less that of a shorter one. Without an OPCODE it measures all that can be repeated.\n"
    "\n"
    "      --rounds N      how often each is measured (10)\n"
    "  -o, --output FILE   also save the result as JSON, for bench compare\n"
    "\n"
    "Examples:\n"
    "  bench ops\n"
    "  bench ops movw beqw call\n"
    "  bench ops -o before.json\n";

enum { OPTION_ROUNDS = CLI_LONG_ONLY, DEFAULT_ROUNDS = 10 };

static const CliOption options[] = {{OPTION_ROUNDS, "rounds", "N"}, OUTPUT_OPTION, {0}};

static bool is_measured(const OpCases *cases, const char *opcode)
{
    VEC_EACH (each, cases)
        if (case_measures(each, opcode))
            return true;
    return false;
}

static void check_opcode(const OpCases *cases, const char *name)
{
    NearestName nearest = {.wanted = name};
    if (is_measured(cases, name))
        return;
    for (Opcode op = 0; op < OPCODE_COUNT; op++) {
        if (strcmp(opcode_table[op].name, name) == 0)
            cli_usage_error(command, "%s cannot be repeated in a loop by itself", name);
        nearest_name_offer(&nearest, opcode_table[op].name);
    }
    if (nearest.best)
        cli_usage_error(command, "there is no opcode %s; did you mean %s?", name, nearest.best);
    cli_usage_error(command, "there is no opcode %s", name);
}

static void choose_rows(OpsRun *run, const OpCases *cases, char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        check_opcode(cases, names[i]);
    VEC_EACH (each, cases) {
        bool wanted = count == 0;
        for (int i = 0; i < count; i++)
            wanted |= case_measures(each, names[i]);
        if (wanted)
            VEC_PUSH(&run->rows, (OpRow){.op_case = *each});
    }
}

static void add_cost(Table *table, const OpTiming *timing, const char *mark)
{
    OpCost cost = ops_cost(timing);
    double reach = fmax(cost.interval.high - cost.ns, cost.ns - cost.interval.low);
    int decimals = cost.ns < 9.995 ? 2 : cost.ns < 99.95 ? 1 : 0;
    table_printf(table, "%s%.*f+-%.*f", mark, decimals, cost.ns, decimals, reach);
}

static void fill_modes(Table *table, const OpsRun *run)
{
    const OpRow *row = run->rows.at, *end = row + run->rows.count;
    table_column(table, "ns", ALIGN_LEFT);
    for (size_t i = 0; i < CASE_MODES; i++)
        table_column(table, case_mode_name(case_modes[i]), ALIGN_RIGHT);
    while (row < end && row->op_case.length == USUAL_LOOP) {
        const char *name = row->op_case.name;
        table_text(table, name);
        for (size_t i = 0; i < CASE_MODES; i++)
            if (row < end && strcmp(row->op_case.name, name) == 0 &&
                (row->op_case.mode == case_modes[i] || row->op_case.mode == ADDRESS_NONE)) {
                add_cost(table, &row->fused, ops_fusion_matters(row) ? "*" : "");
                row++;
            } else
                table_text(table, "");
    }
}

static void fill_fusion(Table *table, const OpsRun *run)
{
    table_column(table, "* fusion changes", ALIGN_LEFT);
    table_column(table, "mode", ALIGN_LEFT);
    table_column(table, "fused", ALIGN_RIGHT);
    table_column(table, "unfused", ALIGN_RIGHT);
    VEC_EACH (row, &run->rows)
        if (ops_fusion_matters(row)) {
            table_text(table, row->op_case.name);
            table_text(table, case_mode_name(row->op_case.mode));
            add_cost(table, &row->fused, "");
            add_cost(table, &row->unfused, "");
        }
}

static void fill_lengths(Table *table, const OpsRun *run)
{
    table_column(table, "long loops", ALIGN_LEFT);
    table_column(table, "instructions", ALIGN_RIGHT);
    table_column(table, "code", ALIGN_RIGHT);
    table_column(table, "ns", ALIGN_RIGHT);
    VEC_EACH (row, &run->rows)
        if (row->op_case.length != USUAL_LOOP) {
            table_text(table, row->op_case.name);
            table_count(table, row->op_case.length);
            table_text(table,
                       units_bytes((double)row->op_case.length * (double)loop_slot_bytes()).text);
            add_cost(table, &row->fused, "");
        }
}

static void print_notes(const OpsRun *run, const OpCases *cases, const Terminal *terminal)
{
    const OpTiming *first = &run->rows.at[0].fused;
    Buffer note = {0};
    buffer_printf(
        &note,
        "%sThe median of %u round%s, +- the reach of its %.0f%% interval. The columns are "
        "the mode of the source, or else of the destination. Names joined by + are timed "
        "together. Every branch and dispatch is predicted here, so a real program may "
        "pay more.",
        signals_stop() ? "Partial (interrupted). " : "", first->round_count,
        units_plural(first->round_count),
        floor(100 * fmin(ops_cost(first).interval.confidence, 0.95) + 1e-9));
    const char *separator = " Not measured: ";
    for (Opcode op = 0; run->rows.count == cases->count && op < OPCODE_COUNT; op++)
        if (!is_measured(cases, opcode_table[op].name)) {
            buffer_printf(&note, "%s%s", separator, opcode_table[op].name);
            separator = ", ";
        }
    buffer_add_text(&note, *separator == ',' ? "." : "");
    terminal_paragraph(terminal, buffer_text(&note));
    buffer_free(&note);
}

static void print_report(const OpsRun *run, const OpCases *cases)
{
    static void (*const fillers[])(Table *, const OpsRun *) = {fill_modes, fill_fusion,
                                                               fill_lengths};
    Terminal terminal = terminal_of(stdout);
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        Table table = {0};
        fillers[i](&table, run);
        if (table.cells.count > 0) {
            table_write_text(&table, &terminal);
            putchar('\n');
        }
        table_free(&table);
    }
    print_notes(run, cases, &terminal);
}

static char *series_name(const OpCase *op_case)
{
    if (op_case->length != USUAL_LOOP)
        return xsprintf("%s x%u", op_case->name, op_case->length);
    return xsprintf("%s%s%s", op_case->name, op_case->mode == ADDRESS_NONE ? "" : " ",
                    case_mode_name(op_case->mode));
}

static void save_row(json_t *document, const OpRow *row)
{
    json_t *saved = json_object();
    OpCost cost = ops_cost(&row->fused);
    char *name = series_name(&row->op_case);
    document_set_text(saved, "name", name);
    document_set_text(saved, "op", row->op_case.name);
    document_set_text(saved, "mode", case_mode_name(row->op_case.mode));
    document_set_number(saved, "length", row->op_case.length);
    document_set_number(saved, "ns", cost.ns);
    document_set_number(saved, "low_ns", cost.interval.low);
    document_set_number(saved, "high_ns", cost.interval.high);
    document_set_number(saved, "unfused_ns",
                        row->unfused.round_count ? ops_cost(&row->unfused).ns : NAN);
    document_set_flag(saved, "fusion_matters", ops_fusion_matters(row));
    json_array_append_new(json_object_get(document, "rows"), saved);
    series_save(document,
                &(SavedSeries){name, "ns", row->fused.rounds, row->fused.round_count, 0.01, false});
    free(name);
}

/* After Ctrl-C it ends the turn, so that all rows have had as many. */
static bool measure(OpsRun *run, int64_t rounds, Error *error)
{
    Progress progress = progress_start();
    int64_t turns = rounds * OPS_TURNS_PER_ROUND;
    bool measured = ops_prepare(run, error);
    for (int64_t turn = 0; measured && turn < turns && (turn == 0 || !signals_stop()); turn++) {
        progress_update(&progress, (double)turn / (double)turns, "timing instructions");
        measured = ops_take_turn(run, (uint32_t)(turn % rounds), error);
    }
    progress_clear(&progress);
    return measured;
}

static int report(const OpsRun *run, const OpCases *cases, BenchOutput *output)
{
    json_t *document = bench_output_document(output, "devbench-ops", &run->fused->clock, 0);
    json_object_set_new(document, "rows", json_array());
    VEC_EACH (row, &run->rows)
        save_row(document, row);
    if (bench_output_wants_report(output))
        print_report(run, cases);
    return bench_output_end(output, document);
}

int bench_ops_main(int argc, char **argv)
{
    BenchOutput output = bench_output_begin(command, argc, argv);
    int64_t rounds = DEFAULT_ROUNDS;
    Cli cli = cli_begin(command, help, options, argc, argv);
    for (int id; (id = cli_next(&cli));)
        if (id == OPTION_ROUNDS)
            rounds = cli_integer(&cli, 1, OPS_ROUNDS_LIMIT);
        else
            output.path = cli.value;
    OpCases cases = cases_make();
    OpsRun run = {0};
    choose_rows(&run, &cases, cli.operands, cli.operand_count);
    bench_output_check(&output);

    Error error;
    signals_catch();
    int status = measure(&run, rounds, &error) ? report(&run, &cases, &output)
                                               : bench_output_fail(&output, &error);
    ops_close(&run);
    VEC_FREE(&cases);
    return status;
}
