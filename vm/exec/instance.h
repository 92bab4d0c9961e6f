/* What `load` gives: a module's data, and its functions in the order of the loader's imports. */
#pragma once

#include "exec/slot.h"

typedef struct Link {
    int32_t entry; /* a slot_offset, which is negative, or an index into vm->natives */
    FrameShape frame;
} Link;

typedef struct Instance {
    Ptr data;         /* nil for a builtin module */
    uint32_t code_id; /* likewise 0 */
    uint32_t link_count;
    Link links[];
} Instance;

static inline Instance *instance_at(const Vm *vm, Ptr instance)
{
    return HEAP_AT(&vm->heap, Instance, instance);
}

void instance_define_types(Vm *vm);

/* A negative index counts among the module's exports. NULL if there is no such function. */
const Link *instance_export(const Vm *vm, const Instance *instance, int32_t index);

/* The module's data as a program first sees it, or NIL when the heap is full. */
Ptr instance_new_data(Vm *vm, Code *code);
/* `load` and `self`, for the running thread, which is in `code`. The first may be done, and yet
 * give LEFT_FOR_SCHEDULER. */
Outcome instance_load(Vm *vm, Code *code, Ptr path, const ImportTable *imports, Ptr *place);
Outcome instance_self(Vm *vm, Code *code, Ptr *place);
