/* A module as the machine holds it. exec/unload.h says for how long. */
#pragma once

#include "exec/vm.h"
#include "module/verify.h"

typedef struct SlotNote SlotNote;

struct Code {
    Module *module;
    char *path;
    uint32_t id;       /* in vm->codes_by_id */
    CodeAddress first; /* of pc 0; the others follow */
    Verified verified;

    Slot *slots;
    SlotNote *notes;
    TypeId *types; /* by the module's own numbers */
    struct Link *exports;
    Ptr shared_data; /* if all its instances have the same */
    RootId shared_root;

    uint32_t instances;
    uint64_t last_load; /* orders codes by when they were last loaded */
    bool may_unload;    /* the host sets these two */
    bool is_outdated;   /* its file has changed, so it is unlikely to be loaded again */
};

/* Frees it, and its id and addresses for other code. */
void vm_remove_code(Vm *vm, Code *code);
/* NULL if there is none. */
Code *vm_code_at(const Vm *vm, CodeAddress address);
const FunctionExtent *code_function_at(const Code *code, uint32_t pc);
/* From the symbols, else from the exports, else made from the pc. Appends to `name`. */
void code_function_name(const Code *code, const FunctionExtent *function, Buffer *name);

enum { GROUP_MAX = 8 };

/* The instructions that one handler runs from `pc` on. */
uint32_t code_group(const Code *code, uint32_t pc, uint32_t members[GROUP_MAX]);

/*
 * How often each instruction has begun, into counts[code_count]. Not for use inside a listener or a
 * builtin.
 */
void code_counts(const Vm *vm, const Code *code, int64_t *counts);
