/*
 * For choose.py. Runs a program, and writes a row for each instruction that ran:
 *
 *     ADDRESS COUNT TAKEN FLOW MEMBER...
 *
 * The members are the longest group that could begin there, each as ADDRESS:FORM:S:M:D. The last
 * three are the letters of the modes that would serve, with the cheapest first.
 */
#include "exec/modes.h"
#include "exec/run.h"
#include "launch/launch.h"

#include <inttypes.h>
#include <stdio.h>

static const char help[] = "Usage: sites [OPTION...] FILE PROGRAM [ARG...]\n\n" LAUNCH_HELP;

static const char *form_name(Form form)
{
    static const char *const names[] = {
#define FORM(NAME, name, ...) #name,
#include "exec/forms.def"
#undef FORM
    };
    return form < FORM_LAST_OPCODE + 1 ? opcode_table[form].name
                                       : names[form - FORM_LAST_OPCODE - 1];
}

/* Gives the cheapest. */
static uint64_t print_modes(FILE *file, OperandKind kind, AddressMode mode, uint64_t possible)
{
    static const char letters[] = "_GFMIXYDARPEBNQTZCO";
    static const Mode by_cost[] = {MODE_T, MODE_A, MODE_R, MODE_Q, MODE_E, MODE_N,
                                   MODE_D, MODE_C, MODE_O, MODE_B, MODE_I, MODE_P,
                                   MODE_F, MODE_M, MODE_Z, MODE_X, MODE_Y};
    uint64_t cheapest = 0;
    fputc(':', file);
    if (kind == OPERAND_NONE || kind >= OPERAND_TYPE || mode == ADDRESS_NONE)
        possible = 0;
    for (size_t i = 0; i < sizeof by_cost / sizeof *by_cost; i++) {
        if (possible & BIT(by_cost[i])) {
            fputc(letters[by_cost[i]], file);
            cheapest = cheapest || by_cost[i] == MODE_T ? cheapest : BIT(by_cost[i]);
        }
    }
    fputs("_G", file);
    return cheapest;
}

static void print_group(FILE *file, const Vm *vm, const Slot *slot, Known known)
{
    bool jumped = false;
    for (int member = 0; member < GROUP_MAX; member++) {
        const SlotNote *note = slot_note(slot);
        const OpcodeInfo *info = info_of(note);
        uint64_t possible = possible_modes(&known, note);
        bool has_table =
            info->flow == FLOW_TABLE && note->form != OP_CASEC && note->form != OP_CASEL;
        fprintf(file, " %u:%s", slot_address(vm, slot), form_name(note->form));
        uint64_t modes = print_modes(file, info->source, note->s_mode, possible);
        modes |= print_modes(file, info->middle, note->m_mode, possible >> M_MODES) << M_MODES;
        modes |=
            print_modes(file, info->destination, note->d_mode, has_table ? 0 : possible >> D_MODES)
            << D_MODES;
        known = known_after(known, note, modes);
        if (info->flow == FLOW_NEXT || info->flow == FLOW_BRANCH) {
            slot++;
        } else if (info->flow == FLOW_JUMP && !jumped) {
            slot = slot->target;
            jumped = true;
        } else {
            return;
        }
    }
}

static void print_sites(FILE *file, const Vm *vm, const Code *code)
{
    static const char *const flows[] = {
        [FLOW_NEXT] = "next",   [FLOW_BRANCH] = "branch", [FLOW_JUMP] = "jump",
        [FLOW_TABLE] = "table", [FLOW_CALL] = "call",     [FLOW_STOP] = "stop"};
    int64_t *counts = NEW_ARRAY(int64_t, code->module->code_count);
    Known *known = known_at_each_pc(code);
    code_counts(vm, code, counts);
    for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
        const Slot *slot = &code->slots[pc];
        ControlFlow flow = info_of(slot_note(slot))->flow;
        if (counts[pc] <= 0)
            continue;
        fprintf(file, "%u %" PRId64 " %" PRId64 " %s", slot_address(vm, slot), counts[pc],
                flow == FLOW_BRANCH ? slot->taken : 0, flows[flow]);
        print_group(file, vm, slot, known[pc]);
        fputc('\n', file);
    }
    free(known);
    free(counts);
}

int main(int argc, char **argv)
{
    static const CliOption option_table[] = {LAUNCH_OPTIONS, {0}};
    LaunchOptions options = launch_options_default();
    Cli cli = cli_begin("sites", help, option_table, argc, argv);
    cli.stop_at_operand = true;
    while (cli_next(&cli))
        launch_option(&options, &cli);
    if (cli.operand_count < 2)
        cli_usage_error(cli.command, "a file and a program are needed");
    FILE *file = fopen(cli.operands[0], "w");
    if (!file) {
        perror(cli.operands[0]);
        return STATUS_FAILED;
    }

    Launch *launch = launch_open(cli.command, &options);
    if (launch && launch_start(launch, cli.operands + 1, cli.operand_count - 1)) {
        Vm *vm = launch_vm(launch);
        launch_run(launch);
        VEC_EACH (code, &vm->codes)
            print_sites(file, vm, *code);
    }
    int status = launch_status(launch);
    launch_close(launch);
    launch_options_free(&options);
    return fclose(file) == 0 ? status : STATUS_FAILED;
}
