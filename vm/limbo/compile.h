/* The Limbo compiler. */
#pragma once

#include "base/buffer.h"
#include "module/module.h"

/* Where included files come from. Embed it in a struct of your own to give `read` its context. */
typedef struct IncludeFinder IncludeFinder;
struct IncludeFinder {
    /* Appends the file that `includer` calls `name` to `text`, and its path to `path`. */
    bool (*read)(const IncludeFinder *finder, const char *name, const char *includer, Buffer *path,
                 Buffer *text);
};

typedef struct CompileOptions {
    const IncludeFinder *includes;
    bool no_folding; /* leaves arithmetic on constants to the machine where the language allows */
    const char *exported_prefix; /* functions whose names begin so are exported too; or NULL */
    bool warns;                  /* of unused variables and unreachable code */
} CompileOptions;

/*
 * Compiles `text`, which came from `path`. Returns a module with symbols that hold the source text,
 * or NULL if there were errors. Diagnostics are appended to `diagnostics`, ready to print.
 */
Module *limbo_compile(const char *path, const char *text, size_t length,
                      const CompileOptions *options, Buffer *diagnostics);
