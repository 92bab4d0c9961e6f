#include "exec/timer.h"

#include "exec/code.h"

bool timer_command(Vm *vm, TimerCommand command, Error *error)
{
    return vm->timer ? vm->timer->command(vm->timer, vm, command, error)
                     : error_set(error, "another tool is timing this program");
}

void timer_close(Vm *vm)
{
    if (vm->timer && vm->timer->close)
        vm->timer->close(vm->timer);
}

static void add_duration(Buffer *text, double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 1000 && unit + 1 < COUNT_OF(units); ns /= 1000)
        unit++;
    buffer_printf(text, " %.2f %s", ns, units[unit]);
}

/* Count, mean, minimum, maximum and deviation. */
static void add_figures(Buffer *text, const Stats *stats)
{
    buffer_printf(text, " %.0f", stats->weight);
    add_duration(text, stats->mean);
    add_duration(text, stats->min);
    add_duration(text, stats->max);
    add_duration(text, stats_stddev(stats));
    buffer_add_byte(text, '\n');
}

void timer_report(Vm *vm, Buffer *text)
{
    for (size_t i = 0; vm->timer && vm->timer->times && i < vm->codes.count; i++) {
        const Code *code = vm->codes.at[i];
        for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
            Stats stats = vm->timer->times(vm->timer, code->first + pc);
            if (stats.count == 0)
                continue;
            buffer_printf(text, "%s %u %s", code->path, pc,
                          opcode_table[code->module->code[pc].op].name);
            add_figures(text, &stats);
        }
    }
}

void timer_summary(Vm *vm, Buffer *text)
{
    Stats by_opcode[OPCODE_COUNT] = {0};
    for (size_t i = 0; vm->timer && vm->timer->times && i < vm->codes.count; i++) {
        const Code *code = vm->codes.at[i];
        for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
            Stats stats = vm->timer->times(vm->timer, code->first + pc);
            stats_merge(&by_opcode[code->module->code[pc].op], &stats);
        }
    }
    for (int op = 0; op < OPCODE_COUNT; op++) {
        buffer_printf(text, "%d %s", op, opcode_table[op].name);
        add_figures(text, &by_opcode[op]);
    }
}
