#include "launch/faults.h"

#include "base/number.h"
#include "base/signals.h"
#include "builtin/foreign_guard.h"
#include "exec/code.h"
#include "exec/position.h"
#include "module/symbols.h"

#include <string.h>
#include <unistd.h>

static struct {
    const char *command;
    Vm *volatile running;
    volatile sig_atomic_t is_reporting;
} faults;

static void say(const char *text)
{
    (void)!write(STDERR_FILENO, text, strlen(text));
}

static void say_number(uint32_t number)
{
    char digits[NUMBER_TEXT_MAX];
    number_format_integer(digits, number);
    say(digits);
}

static void say_place(const Vm *vm, const ucontext_t *context)
{
    CodeAddress address = 0;
    const Code *code = position_stack(vm, context, &address, 1) ? vm_code_at(vm, address) : NULL;
    if (!code)
        return;
    say("\tin module ");
    say(code->module->name);
    say(", near pc ");
    say_number(address - code->first);
    if (code->module->symbols) {
        say(", line ");
        say_number(symbols_line_at(code->module, address - code->first));
    }
    say("\n");
}

/* The machine's state is damaged, so looking for the place may fault again. */
static void on_fault(int number, const ucontext_t *context)
{
    if (!faults.is_reporting) {
        faults.is_reporting = true;
        say(faults.command);
        say(number == SIGFPE    ? ": arithmetic fault"
            : number == SIGABRT ? ": aborted"
                                : ": memory fault");
        if (faults.running) {
            say(": a module, or a C function that it called, misused a pointer or a type\n");
            say_place(faults.running, context);
        } else {
            say(" after the run: the program may have misused a pointer, and damaged the "
                "machine\n");
        }
    }
    faults.is_reporting = false;
    foreign_guard_escape(FOREIGN_CRASHED);
    _exit(STATUS_FAILED);
}

void faults_report(const char *command, Vm *running)
{
    faults.command = command;
    faults.running = running;
    signals_catch_faults(on_fault);
}

void faults_leave(void)
{
    signals_catch_faults(NULL);
}
