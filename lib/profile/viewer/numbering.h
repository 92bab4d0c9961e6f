/* Which rows of the page's `functions` and `lines` stand for a profile's code. */
#pragma once

#include "profile/view.h"

/* Chooses a frame's colour; the script knows these names. */
#define KIND_NATIVE "native"
#define KIND_COLLECTOR "collector"
#define KIND_WAITING "waiting"

/* A frame that is none of the profile's functions, such as a builtin or "(waiting)". */
typedef struct ExtraFunction {
    const char *name, *kind;
} ExtraFunction;

/* They follow the profile's functions, from row `first` on. */
typedef struct ExtraFunctions {
    uint32_t first;
    VEC(ExtraFunction) list;
    Map by_name;
    Arena arena;
} ExtraFunctions;

typedef struct Numbering {
    const View *view;
    uint32_t *functions; /* for each of the profile's */
    uint32_t *lines;     /* for each instruction; NO_INDEX if it has no row */
    ExtraFunctions *extras;
} Numbering;

/* With room for the rows, which the caller fills in. */
Numbering numbering_new(const View *view, ExtraFunctions *extras);
void numbering_free(Numbering *numbering);

/* The row of the function that holds an instruction; NO_INDEX for NO_INDEX. */
uint32_t numbering_function_at(const Numbering *numbering, uint32_t instruction);
uint32_t numbering_line_at(const Numbering *numbering, uint32_t instruction);

/* Finds or adds its row. It copies the name. */
uint32_t extra_function(ExtraFunctions *extras, const char *name, const char *kind);
void extra_functions_free(ExtraFunctions *extras);
