/* Source lines for the prebuilt modules of a tree, by compiling their sources in memory. */
#pragma once

#include "launch/options.h"

typedef struct TreeSource {
    char *path;
    bool is_unfit; /* it does not compile, or not to what the prebuilt module offers */
} TreeSource;

typedef struct Tree {
    VEC(TreeSource) sources;
} Tree;

/* Where the source of a module lies under --root, or NULL. The caller frees it. */
char *tree_source_path(const SearchPath *search, const Module *module);
/* A module to load in place of `prebuilt`, or NULL. */
Module *tree_compile(Tree *tree, const LaunchOptions *options, const Module *prebuilt);
/* Says on standard error which modules were compiled, and which could not be. */
void tree_report(const Tree *tree, const char *command);
void tree_free(Tree *tree);
