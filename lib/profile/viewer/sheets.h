/* The sheets of a page. script/profile.js says what their columns mean. */
#pragma once

#include "profile/diff.h"
#include "profile/viewer/numbering.h"
#include "profile/viewer/sheet.h"

#include <stdio.h>

/* Code without lines gets a row of `lines` for each instruction, after the profile's own. */
Numbering sheets_number(const View *view, ExtraFunctions *extras);

/* These add to a part. Functions come last, since the others may add extra ones. */
void sheets_add_source(const Numbering *numbering, Buffer *part);
void sheets_add_sums(const Numbering *numbering, Buffer *part);
void sheets_add_calls(const Numbering *numbering, Buffer *part);
void sheets_add_stacks(const Numbering *numbering, Buffer *part);
void sheets_add_threads(const Numbering *numbering, Buffer *part);
void sheets_add_timeline(const Numbering *numbering, Buffer *part);
void sheets_add_heap(const Numbering *numbering, Buffer *part);
void sheets_add_native(const Numbering *numbering, Buffer *part);
void sheets_add_growth(const Diff *diff, const Numbering *const numberings[VERSIONS], Buffer *part);
void sheets_add_functions(const Numbering *numbering, Buffer *part);

/* The parts "code-0", "code-1", ...: the instructions of LINES_PER_PART rows of `lines` each. */
enum { LINES_PER_PART = 512 };
void sheets_write_code(const Numbering *numbering, FILE *out);

/* Begins a row that stands for an instruction. It is listed if that was chosen. */
void sheets_add_place(Sheet *sheet, const Numbering *numbering, uint32_t instruction);

/* Rows that the page of a comparison has too. */
void sheets_add_file(Sheet *files, const View *view, uint32_t file);
void sheets_add_extras(Sheet *functions, const ExtraFunctions *extras);
/* The row of `functions` for a symbol or a phase. */
uint32_t sheets_native_function(ExtraFunctions *extras, const NativePart *part, PhaseKind kind);

/* Where the amounts of some stacks go. */
typedef struct StackColumns {
    const char *key;
    double scale;
    bool is_native; /* the native frames hold the time, and the bytecode only leads to them */
    /*
     * In a comparison, NULL or a column that repeats the times with `sign`: for each function, or
     * if `is_native` for each symbol.
     */
    const char **changes;
    double sign;
} StackColumns;

/* The sampled stacks. */
void sheets_add_frames(Sheet *stacks, const Numbering *numbering, StackColumns columns);
