/* Says where a program was when it damaged the machine, or a C function crashed. */
#pragma once

#include "exec/vm.h"

/*
 * From now on a fault gives a message. In a C function it ends that call; elsewhere it ends the
 * process, with status 1. Once the run is over, call this again with no machine: damage may show
 * only when that is reported on, or closed.
 */
void faults_report(const char *command, Vm *running);
void faults_leave(void);
