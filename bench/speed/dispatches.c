/*
 * For tuning handlers.tab. Runs a program, and appends to a file a row for each place where a
 * handler was entered: about how often, which handler, the true modes of its first instruction, and
 * the handler that follows on the same source line (or "-").
 */
#include "exec/run.h"
#include "exec/slot.h"
#include "launch/launch.h"
#include "module/symbols.h"

#include <stdio.h>

static const char help[] = "Usage: dispatches [OPTION...] FILE PROGRAM [ARG...]\n\n" LAUNCH_HELP;

static const char *const variant_names[] = {
#define VARIANT_HANDLER(name) #name,
#include "exec/variant_list.inc"
};

/* Adds the entries at `pc` to its group's other members, and gives the last member. */
static uint32_t cover_group(const Code *code, const int64_t *counts, uint32_t pc, double entries,
                            double *covered)
{
    for (uint32_t left = code->notes[pc].group_length; left > 1; left--) {
        const Slot *slot = &code->slots[pc];
        if (opcode_table[form_opcode(slot->form)].flow == FLOW_BRANCH && counts[pc])
            entries *= 1 - (double)slot_note(slot)->taken / (double)counts[pc];
        slot = slot->form == OP_JMP ? slot->target : slot + 1;
        pc = (uint32_t)(slot - code->slots);
        covered[pc] += entries;
    }
    return pc;
}

static const char *follower(const Code *code, uint32_t last)
{
    ControlFlow flow = opcode_table[form_opcode(code->slots[last].form)].flow;
    bool goes_on = (flow == FLOW_NEXT || flow == FLOW_BRANCH) &&
                   symbols_line_at(code->module, last) == symbols_line_at(code->module, last + 1);
    return goes_on ? variant_names[code->notes[last + 1].variant] : "-";
}

static void print_dispatches(FILE *file, const Vm *vm, const Code *code)
{
    static const char letters[] = "_IFMXY";
    uint32_t count = code->module->code_count;
    int64_t *counts = NEW_ARRAY(int64_t, count);
    double *covered = NEW_ARRAY(double, count);
    code_counts(vm, code, counts);
    /* The first pass finds what groups that go through a jump cover behind them. */
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t pc = 0; pc < count; pc++) {
            const Slot *slot = &code->slots[pc];
            double entries = (double)counts[pc] - covered[pc];
            covered[pc] = 0;
            uint32_t last = cover_group(code, counts, pc, entries, covered);
            if (pass == 1 && entries >= 1)
                fprintf(file, "%.0f %s %c%c%c %s\n", entries,
                        variant_names[code->notes[pc].variant], letters[slot->s_mode],
                        letters[slot->m_mode], letters[slot->d_mode], follower(code, last));
        }
    }
    free(covered);
    free(counts);
}

int main(int argc, char **argv)
{
    static const CliOption option_table[] = {LAUNCH_OPTIONS, {0}};
    LaunchOptions options = launch_options_default();
    Cli cli = cli_begin("dispatches", help, option_table, argc, argv);
    cli.stop_at_operand = true;
    while (cli_next(&cli))
        launch_option(&options, &cli);
    if (cli.operand_count < 2)
        cli_usage_error(cli.command, "a file and a program are needed");
    FILE *file = fopen(cli.operands[0], "a");
    if (!file) {
        perror(cli.operands[0]);
        return STATUS_FAILED;
    }

    Launch *launch = launch_open(cli.command, &options);
    if (launch && launch_start(launch, cli.operands + 1, cli.operand_count - 1)) {
        Vm *vm = launch_vm(launch);
        launch_run(launch);
        VEC_EACH (code, &vm->codes)
            print_dispatches(file, vm, *code);
    }
    int status = launch_status(launch);
    launch_close(launch);
    launch_options_free(&options);
    return fclose(file) == 0 ? status : STATUS_FAILED;
}
