/* What stands behind the `dis timer` commands of /dev/bctl. */
#pragma once

#include "exec/vm.h"
#include "probe/timing.h"

typedef enum TimerCommand { TIMER_START_CLEAR, TIMER_START, TIMER_STOP } TimerCommand;

/* What carries the commands out: vm->timer. A profiler embeds one in a struct of its own. */
typedef struct DisTimer DisTimer;
struct DisTimer {
    void (*command)(DisTimer *timer, Vm *vm, TimerCommand command);
    /* An instruction's readings in clock ticks, weighted to its count, and the floor in them. */
    Stats (*times)(const DisTimer *timer, CodeAddress address, double *floor_ticks);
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

enum { FLOOR_MOST_READINGS = 100 };

/* Adds so many readings of the timed loop's floor. */
void timer_measure_floor(Vm *vm, Floor *floor, size_t count);

/* Frees what timer_command made. Call it before vm_close. */
void timer_close(Vm *vm);
