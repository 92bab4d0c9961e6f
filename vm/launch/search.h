/* Where source, included files and programs are found. None of this needs a machine. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"
#include "library/bundle.h"
#include "module/module.h"

enum { SOURCE_MAX_FILE_BYTES = 64 << 20 };

typedef struct SearchPath {
    VEC(const char *) folders;   /* -I */
    const char *root;            /* --root, or NULL */
    const char *exported_prefix; /* for the compiler; see CompileOptions */
    bool warns;                  /* likewise */
} SearchPath;

/* Each returns NULL if there were errors. Diagnostics go to standard error. */
Module *search_compile(const SearchPath *search, bool no_folding, const char *path,
                       const Buffer *text);
Module *search_compile_bundled(bool no_folding, const BundledFile *file);
/* For a source of the tree. It prints nothing, and includes only what is beside it or in /module.
 */
Module *search_compile_in_tree(const SearchPath *search, bool no_folding, const char *path);

/* Whether a file is to be read as an object file, not compiled. */
bool search_is_object(const char *path, const Buffer *contents);

/* The bundled file that stands in for `name` when that is not here: bench.src for bench.b too. */
const BundledFile *search_bundled_source(const char *name);

/* Where a program is: one of the two. The caller frees `path`. */
typedef struct ProgramPlace {
    char *path;
    const BundledFile *bundled;
} ProgramPlace;

/* A name without an ending is sought in `files`, here, in the root's /dis, then in the bundle. */
bool search_program(const SearchPath *search, const char *const *files, size_t file_count,
                    const char *name, ProgramPlace *place, Error *error);

/* For a module read from `object_path`. Warns, as `command`, of a symbol file that does not fit. */
void search_symbols(const SearchPath *search, const char *command, Module *module,
                    const char *object_path);
/* Whether an object file was compiled from an earlier version of the source beside it. */
bool search_is_edited(const char *object_path, const char *source_path);
/* Sets text, path and stale in each SourceFile. Warns once of a source that may have changed. */
void search_sources(const SearchPath *search, const char *command, Module *module,
                    const char *object_path);
