/* What stands behind the `dis timer` commands of /dev/bctl. */
#pragma once

#include "base/stats.h"
#include "exec/vm.h"

typedef enum TimerCommand { TIMER_START_CLEAR, TIMER_START, TIMER_STOP } TimerCommand;

/* What carries the commands out: vm->timer. A profiler embeds one in a struct of its own. */
typedef struct DisTimer DisTimer;
struct DisTimer {
    bool (*command)(DisTimer *timer, Vm *vm, TimerCommand command, Error *error);
    /* An instruction's times in nanoseconds. It is NULL while nothing has been timed. */
    Stats (*times)(DisTimer *timer, CodeAddress address);
    void (*close)(DisTimer *timer); /* NULL if it has an owner */
};

/*
 * For a builtin; it takes effect when that returns. Under cost it bounds the profile. Otherwise
 * every instruction is timed between a start and a stop. It fails if another tool drives the
 * machine.
 */
bool timer_command(Vm *vm, TimerCommand command, Error *error);

/*
 * These append what /dev/bdata gives, as it stood at the last stop: a line for each instruction
 * that ran, or for every opcode.
 */
void timer_report(Vm *vm, Buffer *text);
void timer_summary(Vm *vm, Buffer *text);

/* Frees what timer_command made. Call it before vm_close. */
void timer_close(Vm *vm);
