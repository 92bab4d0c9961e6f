/* Dis modules written by hand, and a bare machine to run them on. */
#pragma once

#include <stdint.h>

#include "exec/code.h"
#include "exec/thread.h"
#include "exec/values.h"
#include "tests/unit.h"

#include <string.h>

#define IMM(n) ((Operand){ADDRESS_IMMEDIATE, n, 0})
#define FP(n) ((Operand){ADDRESS_FP, n, 0})
#define MP(n) ((Operand){ADDRESS_MP, n, 0})
#define NONE ((Operand){ADDRESS_NONE, 0, 0})

/* The data and the frame both have this size, and pointers from POINTERS up to NUMBERS. */
enum { POINTERS = 32, NUMBERS = 64, BLOCK_BYTES = 256, MOST_INSTRUCTIONS = 512 };
enum { DATA_TYPE, FRAME_TYPE, NUMBERS_TYPE, WORD_TYPE, ASSEMBLER_TYPES };

static inline Module *assembler_begin(void)
{
    static const uint8_t map[] = {0x00, 0xFF};
    Module *module = module_new();
    module->name = "Test";
    module->data_size = BLOCK_BYTES;
    module->entry_pc = 0;
    module->entry_type = FRAME_TYPE;
    module->code = ARENA_ARRAY(&module->arena, Instruction, MOST_INSTRUCTIONS);
    module->data = ARENA_ARRAY(&module->arena, DataItem, 4);
    module->types = ARENA_ARRAY(&module->arena, TypeDescriptor, ASSEMBLER_TYPES);
    module->type_count = ASSEMBLER_TYPES;
    module->types[DATA_TYPE] = (TypeDescriptor){BLOCK_BYTES, sizeof map, map};
    module->types[FRAME_TYPE] = module->types[DATA_TYPE];
    module->types[NUMBERS_TYPE].size = BLOCK_BYTES;
    module->types[WORD_TYPE].size = 4;
    return module;
}

static inline void emit(Module *module, Opcode op, Operand s, Operand m, Operand d)
{
    assert_true(module->code_count < MOST_INSTRUCTIONS);
    module->code[module->code_count++] = (Instruction){op, s, m, d};
}

/* A machine, and how its last program ended. */
typedef struct Ending {
    VmHost host;
    Vm *vm;
    uint8_t data[BLOCK_BYTES];
    Error exception; /* or why the module was refused */
    uint64_t executed;
} Ending;

static inline void ending_started(VmHost *host, Thread *thread, Thread *parent)
{
    (void)host, (void)thread, (void)parent;
}

static inline void ending_ended(VmHost *host, Thread *thread, const char *exception)
{
    Ending *ending = CONTAINER_OF(host, Ending, host);
    memcpy(ending->data, heap_base(&ending->vm->heap) + thread->data, BLOCK_BYTES);
    error_set(&ending->exception, "%s", exception);
}

/* Opening a machine is slow in an emulator, so one runs program after program. */
static inline void assembler_open(Ending *ending, bool no_fusion)
{
    *ending = (Ending){.host = {.thread_started = ending_started, .thread_ended = ending_ended}};
    VmConfig config = {.gc = gc_default_settings(), .no_fusion = no_fusion};
    ending->vm = vm_open(&config, &ending->host, &ending->exception);
    assert_non_null(ending->vm);
}

static inline void assembler_run(Module *module, Ending *ending)
{
    uint64_t before = ending->vm->executed;
    Code *code = vm_add_module(ending->vm, module, "test.dis", &ending->exception);
    if (code && vm_start(ending->vm, code, NULL, 0, &ending->exception))
        vm_run(ending->vm);
    ending->executed = ending->vm->executed - before;
}
