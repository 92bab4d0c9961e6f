/* The signals that concern a running machine. Handlers are the process's, so there is one set. */
#pragma once

#include "exec/vm.h"

/* While `vm` runs, a memory fault ends the process with a message and status 1. NULL ends that. */
void signals_report_faults(const char *command, Vm *vm);
/* SIGINT, SIGTERM and SIGHUP interrupt `vm`. NULL gives them back their earlier actions. */
void signals_interrupt(Vm *vm);
/* The last of those that came, or 0. */
int signals_received(void);
