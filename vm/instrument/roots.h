/* The pointers from which the live heap hangs, each with the variable or the threads that own it.
 */
#pragma once

#include "heap/pointers.h"
#include "instrument/names.h"
#include "profile/heap.h"

typedef struct Holder {
    HolderKind kind;
    const char *name;
} Holder;

typedef struct Root {
    Ptr object;
    uint32_t holder;
    Address base, place;            /* the frame or the module's data, and the pointer in it */
    const SymbolVariable *variable; /* or NULL */
    const char *owner;              /* what a path begins with: a function, a module, or "" */
    enum { ROOT_POINTER, ROOT_STACK, ROOT_DATA } kind; /* the last two hold only other roots */
} Root;

typedef struct Roots {
    const Vm *vm;
    Arena arena;
    VEC(Holder) holders;
    VEC(Root) all;
    Map holder_index;
    Visited data;
    ModuleVariables *variables; /* by the id of the Code */
    bool *has_variables;
} Roots;

/* Those of the threads, the machine, and the modules that these are in. */
void roots_open(Roots *roots, const Vm *vm);
/* Adds the variables of an instance that a walk has found, unless it is known. */
void roots_add_data(Roots *roots, Ptr data, const Code *code);
void roots_close(Roots *roots);
