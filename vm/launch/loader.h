/* Turns the name of a program, or the path in a `load`, into code. A file is translated once. */
#pragma once

#include "launch/tree.h"
#include "launch/versions.h"

/* What was found out about an object file that has a source beside it. */
typedef struct SourcePair {
    char *path;
    FileIdentity object, source;
    bool is_edited;
} SourcePair;

typedef struct Loader {
    const char *command;
    const LaunchOptions *options;
    Vm *vm;
    Versions versions;
    VEC(SourcePair) pairs;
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
/* The code is about to be unloaded. */
void loader_forget(Loader *loader, const Code *code);
void loader_free(Loader *loader);
