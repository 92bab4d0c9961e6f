/*
 * The loaded code as the instruments see it: for each instruction its line and function, and how
 * control reaches it. Instructions, lines and functions are numbered as in the profile.
 */
#pragma once

#include "exec/code.h"
#include "profile/profile.h"

typedef struct Site {
    uint32_t instruction; /* these three are NO_INDEX where there is none */
    uint32_t line, function;
    CodeAddress target; /* of a branch, a jump, a call or a spawn */
    Opcode op : 8;
    ControlFlow flow : 8;
    bool falls_in_line : 1;  /* going on to the next instruction goes on with this line */
    bool jumps_in_line : 1;  /* and likewise going to `target` */
    bool picked_in_line : 1; /* and coming here by a table */
    bool begins_line : 1;    /* nothing goes on with its line here */
    bool is_simple : 1;      /* it has a fixed, small amount of work */
} Site;

typedef struct AtlasLine {
    uint32_t module, file; /* the file's number in the module's symbols */
    uint32_t number;
} AtlasLine;

typedef struct AtlasFunction {
    Code *code;
    const FunctionExtent *extent;
    CodeAddress entry;
} AtlasFunction;

/* A zeroed one is empty. */
typedef struct Atlas {
    VEC(Site) sites; /* by CodeAddress, so that some between modules are no instructions */
    VEC(AtlasLine) lines;
    VEC(AtlasFunction) functions;
    uint32_t instruction_count;
} Atlas;

/* In the order of loading. */
void atlas_add(Atlas *atlas, Code *code);
void atlas_free(Atlas *atlas);

static inline bool atlas_has(const Atlas *atlas, CodeAddress address)
{
    return address < atlas->sites.count && atlas->sites.at[address].instruction != NO_INDEX;
}

/* Whether going from the atlas's site at `address` to `next` continues one execution of a line. */
static inline bool site_continues(const Site *site, CodeAddress address, CodeAddress next)
{
    if (site->flow == FLOW_TABLE) {
        const Site *target = site - address + next;
        return target->picked_in_line && target->line == site->line;
    }
    if (next == address + 1)
        return site->falls_in_line;
    return next == site->target && site->jumps_in_line;
}

/* How control went, by address. */
typedef struct Flows {
    const int64_t *counts;  /* executions */
    const int64_t *taken;   /* those of a branch or a jump that went to its target */
    const int64_t *picked;  /* arrivals by a table */
    const int64_t *reached; /* executions, and the threads that will run it next */
} Flows;

/* How often each line was entered and each function called. Both arrays must be zeroed. */
void atlas_count_entries(const Atlas *atlas, const Flows *flows, int64_t *line_entries,
                         int64_t *function_calls);
