/* A profile as one report sees it: what the user chose, and the rows that this gives. */
#pragma once

#include "profile/profile.h"
#include "profile/source.h"
#include "report/sentences.h"

typedef VEC(const char *) Names;

typedef enum RowKind {
    ROW_LINE, /* gives ROW_INSTRUCTION for code that has no lines */
    ROW_FUNCTION,
    ROW_INSTRUCTION,
    ROW_OPCODE,
    ROW_MODULE,
} RowKind;

typedef enum SortKey {
    SORT_SELF,
    SORT_TOTAL,
    SORT_COUNT,
    SORT_INSTRUCTIONS,
    SORT_MEAN,
    SORT_MAX,
    SORT_STDDEV,
    SORT_ALLOCATIONS,
    SORT_BYTES,
    SORT_LIVE,
    SORT_PEAK,
    SORT_SOURCE,
} SortKey;

/* By RowKind and by SortKey; each ends with NULL. */
extern const char *const row_kind_names[];
extern const char *const sort_key_names[];

/* A zeroed one is the summary of everything. */
typedef struct ViewOptions {
    bool listing, callers, threads, blocking, memory, coverage, percentiles;
    bool native;                     /* by symbol and phase, as kprof shows it */
    bool lines_alone;                /* the listing has no instructions */
    Names files, modules, functions; /* functions may be shell patterns */
    size_t top;                      /* rows of a table; 0 chooses */
    bool has_sort;
    SortKey sort;
    RowKind csv_rows;
} ViewOptions;

typedef struct View {
    const Profile *profile;
    const ViewOptions *options;
    Sources sources;
    bool *chosen_functions; /* by -m and --function */
    double whole_ns;
    Arena *arena; /* for the histograms of opcodes' rows */
} View;

/* A line, a function, an instruction, an opcode or a module, with its figures in one shape. */
typedef struct Row {
    RowKind kind;
    uint32_t index;
    uint64_t count; /* a function's calls; a module's instructions executed */
    Times times;
    Totals totals;
    double key; /* that it was sorted by */
} Row;

typedef VEC(Row) Rows;

/* The profile must be derived. */
void view_init(View *view, const Profile *profile, const ViewOptions *options);
void view_free(View *view);

bool view_is_filtered(const View *view);
/* NO_INDEX, for no instruction, is chosen only if all is. */
bool view_chooses_instruction(const View *view, uint32_t instruction);
/* Whether the line has code of a chosen function. */
bool view_chooses_line(const View *view, const SourceLine *line);
/* Whether a listing shows the file: one chosen by -f, -m or --function, or the program's own. */
bool view_lists_file(const View *view, uint32_t file);
/* Likewise for a module that has no symbols, and so no files. */
bool view_lists_code(const View *view, uint32_t module);
/* Likewise for coverage, where the default is every file that is not bundled with the tools. */
bool view_covers_file(const View *view, uint32_t file);
/* A sentence for each -f, -m or --function that matches nothing. Use sentences_free. */
Sentences view_unmatched(const View *view);

/* A part of the whole time. */
double view_share(const View *view, double ns);

Row view_row(const View *view, RowKind kind, uint32_t index);
/* Those that were chosen and ran, in the order of --sort or else of `usual`. Use VEC_FREE. */
Rows view_rows(const View *view, RowKind kind, SortKey usual);
