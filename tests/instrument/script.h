/*
 * Runs Limbo under the instruments with a scripted clock, so that every figure is known. Each read
 * of the clock takes READ_NS, and otherwise time passes only where the program says so:
 *
 *     t->work(us)      runs, and the sampler ticks meanwhile
 *     t->spin(ns)      the same, in a builtin that is left to the samples as an instruction is
 *     t->away(us)      the host runs something else, and a tick comes at the end
 *     t->deaf(us)      runs with the ticks held back, so that one comes at the end
 *     t->wait(us)      blocks, and the machine is idle
 *     t->timer(n)      gives a TimerCommand
 *     t->stop()        makes vm_run return
 */
#pragma once

#include "instrument/parts.h"
#include "tests/unit.h"

#define MS 1e6
enum { READ_NS = 10 };

typedef struct Scripted Scripted;

/* `source` is the functions of a module, with `main()` among them; `t` is loaded. It begins on
 * line 1. */
Scripted *script_open(const char *source, InstrumentOptions options, const char *gc);
/* Runs until the program ends or stops, and gives a derived and checked profile. */
Profile *script_run(Scripted *scripted);
/* From now on, each tick takes from a half to one and a half times this. */
void script_set_tick_cost(Scripted *scripted, double ns);
Vm *script_vm(const Scripted *scripted);
void script_close(Scripted *scripted);
/* The first two, with the default collector. script_end closes it. */
Profile *script_profile(const char *source, InstrumentOptions options);

void script_end(void);

const ProfileLine *line_at(const Profile *profile, uint32_t number);
const ProfileFunction *function_named(const Profile *profile, const char *name);
/* The first of that opcode on the line. */
const ProfileInstruction *instruction_at(const Profile *profile, uint32_t number, Opcode op);
