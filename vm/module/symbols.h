/* What a .sbl file says of a module: where each instruction came from, and its functions. */
#pragma once

#include "module/module.h"

typedef struct SourceFile {
    const char *name; /* as the compiler was given it */
    const char *text; /* the very bytes that were compiled, if known; else NULL */
    size_t length;
    uint64_t digest; /* of its lines, if the symbol file gives one; else 0 */

    /* What a search for the source found. */
    const char *path; /* absolute, on the host; NULL if it is bundled or was not found */
    bool stale;       /* it has changed since it was compiled, so `text` is NULL */
} SourceFile;

/* Lines count from 1, columns (in characters) from 0. */
typedef struct SourcePoint {
    uint32_t file, line, column;
} SourcePoint;

typedef struct SourceSpan {
    SourcePoint start, end;
    uint32_t statement;
} SourceSpan;

typedef struct FunctionSymbol {
    const char *name; /* "step", or "Sample.add" in an adt */
    uint32_t pc;
    const char *variables; /* its arguments, locals and result, as .sbl text */
} FunctionSymbol;

/* A variable's name and where it is declared: evidence of what the source was. */
typedef struct Landmark {
    const char *name;
    SourcePoint point;
} Landmark;

/* Only debuggers need the tables of types and variables, so they are kept as .sbl text. */
struct Symbols {
    SourceFile *files; /* files[0] is the module's own */
    uint32_t file_count;
    SourceSpan *spans;         /* one for each instruction */
    FunctionSymbol *functions; /* in order of pc */
    uint32_t function_count;
    const char *type_table; /* with its line that counts the entries */
    const char *data_table; /* likewise */

    /* Only when they were read from a file. */
    const char *path;
    const Landmark *landmarks;
    uint32_t landmark_count;
};

/* These give NULL, or line 0, for a module without symbols or a pc outside its code. */
const FunctionSymbol *symbols_function_at(const Module *module, uint32_t pc);
const SourceFile *symbols_file_at(const Module *module, uint32_t pc);
uint32_t symbols_line_at(const Module *module, uint32_t pc);
/* The name of the function that starts at `first_pc`, by the symbols or the exports; or NULL. */
const char *module_function_name(const Module *module, uint32_t first_pc);

/* Never 0. A BOM, CRLF and the last newline make no difference to it. */
uint64_t symbols_digest(const char *text, size_t length);
/*
 * Whether `text` can be file number `file`. That is certain where there is a digest; without one,
 * every position must exist and every landmark be on its line.
 */
bool symbols_fit_source(const Module *module, uint32_t file, const char *text, size_t length);
