/* Builds a module that runs an unrolled loop, and runs it on a bare machine. */
#pragma once

#include "bench/ops/cases.h"
#include "exec/code.h"

/* A machine without builtins, on which `load` gives the running module itself. */
Vm *loop_open_machine(bool no_fusion, Error *error);

typedef struct UnrolledLoop {
    Vm *vm;
    Code *code;
} UnrolledLoop;

/* With this many copies of the case's body. */
bool loop_build(UnrolledLoop *loop, Vm *vm, const OpCase *op_case, uint32_t copies, Error *error);

typedef struct LoopRun {
    uint64_t cycles, executed;
} LoopRun;

bool loop_run(const UnrolledLoop *loop, uint32_t passes, LoopRun *run, Error *error);

/* Whether the bodies of two loops of one case and length are run by the same handlers. */
bool loop_has_same_handlers(const UnrolledLoop *a, const UnrolledLoop *b);
/* What one instruction takes once it is translated. */
size_t loop_slot_bytes(void);
