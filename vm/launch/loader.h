/* Turns the name of a program, or the path in a `load`, into code. A file is translated once. */
#pragma once

#include "builtin/builtin.h"
#include "exec/code.h"
#include "launch/options.h"

typedef struct LoadedFile {
    FileIdentity identity;
    const BundledFile *bundled; /* or NULL */
    Code *code;
    char *failure; /* why there is no code */
} LoadedFile;

typedef struct Loader {
    const char *command;
    const LaunchOptions *options;
    Vm *vm;
    VEC(LoadedFile) files;
} Loader;

/* An empty error means that the compiler has said what is wrong. */
Code *loader_load_program(Loader *loader, const char *name, Error *error);
/* Through the name space of the running thread. The error is what %r should say. */
Code *loader_load_module(Loader *loader, const char *path, Error *error);
void loader_free(Loader *loader);
