/* What the source calls the objects of the heap, and the places in them. */
#pragma once

#include "exec/vm.h"
#include "module/variables.h"

/* An object, and what the pointer that led to it was declared as: NULL if that is not known. */
typedef struct Typed {
    Ptr object;
    const SymbolType *type;
} Typed;

/*
 * Each follows the pointer at `place`, and appends the step, such as ".next", unless `path` is
 * NULL. A declaration that the object does not fit is dropped, since variables share places.
 */
Typed names_follow_variable(const Vm *vm, const SymbolVariable *variable, Address base,
                            Address place, Buffer *path);
Typed names_follow(const Vm *vm, Typed from, Address place, Buffer *path);

/* Objects with one key have one name, such as "array of byte". */
uint64_t names_type_key(const Vm *vm, Typed typed);
void names_add_type(const Vm *vm, Typed typed, Buffer *name);
