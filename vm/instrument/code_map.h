/* Describes a machine's code in the profile, and carries its exact counts there. */
#pragma once

#include "exec/code.h"
#include "profile/profile.h"

/* What the instruments need to know of one of the profile's instructions. */
typedef struct Site {
    Opcode op : 8;
    bool is_simple : 1; /* it has a fixed, small amount of work */
    bool is_inner : 1;  /* it is in a loop within one statement, such as fills an array */
    uint32_t callee;    /* of a `call`, as a function; else NO_INDEX */
    uint32_t next;      /* where control goes if it takes no branch, or NO_INDEX */
    uint32_t table;     /* a `case` or an `alt` that jumps here, or NO_INDEX */
} Site;

/* One of the profile's modules. */
typedef struct MappedModule {
    uint32_t first_instruction, first_file, file_count;
} MappedModule;

/* Set `profile`, and leave the rest zeroed. */
typedef struct CodeMap {
    Profile *profile;
    VEC(uint32_t) instructions; /* by CodeAddress; NO_INDEX between modules */
    VEC(Site) sites;            /* by instruction */
    VEC(MappedModule) modules;
    Map module_index;       /* by a digest */
    VEC(ProfileCall) edges; /* those of mcalls and spawns */
    Map edge_index;
    bool owns_work; /* it is taking the machine's counts of work and of calls */
} CodeMap;

static inline uint32_t code_map_instruction(const CodeMap *map, CodeAddress address)
{
    return address < map->instructions.count ? map->instructions.at[address] : NO_INDEX;
}

/* Code that was seen before, on this machine or an earlier one, keeps its rows. */
void code_map_add(CodeMap *map, const Code *code);
/* Gives the code's rows what only a report needs: source text, and operands. */
void code_map_describe(CodeMap *map, const Code *code);
void code_map_free(CodeMap *map);

/* counts.c. The profile has what the machine counted between each beginning and each end. */

void counts_begin(CodeMap *map, Vm *vm);
void counts_end(CodeMap *map, Vm *vm);
/* The code is about to be unloaded. */
void counts_take_code(CodeMap *map, const Vm *vm, const Code *code);
/* An mcall is about to change its callee. */
void counts_take_calls(CodeMap *map, const Vm *vm, CodeAddress address);
/* `instruction` is NO_INDEX for a thread that the machine began. */
void counts_add_thread(CodeMap *map, uint32_t instruction, uint32_t function);
/* Fills the profile's calls and its functions' counts, and mends those that its lines have. */
void counts_fill(const CodeMap *map);
void counts_clear(CodeMap *map);
