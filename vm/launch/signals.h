/* The signals that concern a running machine. Handlers are the process's, so there is one set. */
#pragma once

#include "exec/vm.h"

/*
 * From now on, a fault ends the process with a message and status 1. Once the run is over, call it
 * again with no machine: damage may show only when that is reported on, or closed.
 */
void signals_report_faults(const char *command, Vm *running);
void signals_leave_faults(void);
/* SIGINT, SIGTERM and SIGHUP interrupt `vm`. NULL gives them back their earlier actions. */
void signals_interrupt(Vm *vm);
/* The last of those that came, or 0. */
int signals_received(void);
