/* Turns the name of a program, or the path in a `load`, into code. A file is translated once. */
#pragma once

#include "builtin/builtin.h"
#include "exec/code.h"
#include "launch/tree.h"

typedef struct LoadedFile {
    FileIdentity identity;
    const BundledFile *bundled; /* or NULL */
    bool is_source;
    Code *code;
    char *failure; /* why there is no code */
} LoadedFile;

/* What was found out about an object file that has a source beside it. */
typedef struct Pair {
    char *path;
    FileIdentity object, source;
    bool is_edited;
} Pair;

typedef struct Loader {
    const char *command;
    const LaunchOptions *options;
    Vm *vm;
    VEC(LoadedFile) files;
    VEC(Pair) pairs;
    VEC(const Substitute *) used_substitutes;
    Tree tree;
} Loader;

/* An empty error means that the compiler has said what is wrong. */
Code *loader_load_program(Loader *loader, const char *name, Error *error);
/* Through the name space of the running thread. The error is what %r should say. */
Code *loader_load_module(Loader *loader, const char *path, bool *is_missing, Error *error);
Code *loader_load_bundled(Loader *loader, const BundledFile *bundled, Error *error);
/* Says on standard error what was loaded from elsewhere than was asked for, or was not. */
void loader_report(const Loader *loader);
void loader_free(Loader *loader);
