#include "launch/signals.h"

#include "base/number.h"
#include "exec/code.h"
#include "exec/position.h"
#include "module/symbols.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

/* The C library aborts when it finds its own heap damaged. */
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT};
static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    const char *command;
    Vm *volatile running;
    volatile sig_atomic_t has_faulted;
    struct sigaction before_faults[COUNT_OF(fault_signals)];
    char stack[64 * 1024];

    Vm *volatile stoppable;
    volatile sig_atomic_t received;
    int64_t received_ms;
    struct sigaction before_stops[COUNT_OF(stop_signals)];
} handlers;

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(STATUS_FAILED);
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
static void on_fault(int number, siginfo_t *information, void *context)
{
    (void)information;
    if (!handlers.has_faulted) {
        handlers.has_faulted = true;
        say(handlers.command);
        say(number == SIGFPE    ? ": arithmetic fault"
            : number == SIGABRT ? ": aborted"
                                : ": memory fault");
        if (handlers.running) {
            say(": a module, or a C function that it called, misused a pointer or a type\n");
            say_place(handlers.running, context);
        } else {
            say(" after the run: the program may have misused a pointer, and damaged the "
                "machine\n");
        }
    }
    _exit(STATUS_FAILED);
}

void signals_report_faults(const char *command, Vm *running)
{
    bool were_caught = handlers.command != NULL;
    handlers.command = command;
    handlers.running = running;
    if (were_caught)
        return;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = handlers.stack, .ss_size = sizeof handlers.stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        sigdelset(&action.sa_mask, fault_signals[i]);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        sigaction(fault_signals[i], &action, &handlers.before_faults[i]);
}

void signals_leave_faults(void)
{
    for (size_t i = 0; handlers.command && i < COUNT_OF(fault_signals); i++)
        sigaction(fault_signals[i], &handlers.before_faults[i], NULL);
    handlers.command = NULL;
}

/* A terminal and `timeout` can each deliver one request twice, so only a later one insists. */
static void on_stop(int number)
{
    enum { PATIENCE_MS = 1000 };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!handlers.received) {
        handlers.received_ms = now_ms;
    } else if (now_ms - handlers.received_ms >= PATIENCE_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
    handlers.received = number;
    vm_interrupt(handlers.stoppable);
}

void signals_interrupt(Vm *vm)
{
    if (vm) {
        handlers.stoppable = vm;
        handlers.received = 0;
    }
    struct sigaction action = {.sa_handler = on_stop, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction *before = &handlers.before_stops[i];
        if (vm)
            sigaction(stop_signals[i], &action, before);
        bool under_nohup = stop_signals[i] == SIGHUP && before->sa_handler == SIG_IGN;
        if (!vm || under_nohup)
            sigaction(stop_signals[i], before, NULL);
    }
}

int signals_received(void)
{
    return handlers.received;
}
