#include "launch/tree.h"

#include "base/file.h"

#include <string.h>
#include <unistd.h>

/* A module records where its source lay when it was built, which may have been another tree. */
char *tree_source_path(const SearchPath *search, const Module *module)
{
    const char *recorded = search->root ? module->source_path : NULL;
    if (!recorded || recorded[0] != '/')
        return NULL;
    size_t length = strlen(search->root);
    while (length > 0 && search->root[length - 1] == '/')
        length--;
    for (const char *rest = recorded; rest; rest = strstr(rest + 1, "/appl/")) {
        char *path = xsprintf("%.*s%s", (int)length, search->root, rest);
        if (access(path, R_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static bool offers(const Module *module, const Export *wanted)
{
    for (uint32_t i = 0; i < module->export_count; i++)
        if (strcmp(module->exports[i].name, wanted->name) == 0)
            return module->exports[i].signature == wanted->signature;
    return false;
}

static bool can_stand_in(const Module *module, const Module *prebuilt)
{
    for (uint32_t i = 0; i < prebuilt->export_count; i++)
        if (!offers(module, &prebuilt->exports[i]))
            return false;
    return strcmp(module->name, prebuilt->name) == 0;
}

static TreeSource *source_of(Tree *tree, const LaunchOptions *options, const Module *prebuilt)
{
    if (prebuilt->symbols || options->prebuilt || options->needs_no_lines)
        return NULL;
    char *path = tree_source_path(&options->search, prebuilt);
    if (!path)
        return NULL;
    VEC_EACH (source, &tree->sources)
        if (strcmp(source->path, path) == 0) {
            free(path);
            return source;
        }
    VEC_PUSH(&tree->sources, (TreeSource){.path = path});
    return &VEC_LAST(&tree->sources);
}

Module *tree_compile(Tree *tree, const LaunchOptions *options, const Module *prebuilt)
{
    TreeSource *source = source_of(tree, options, prebuilt);
    if (!source || source->is_unfit)
        return NULL;
    Module *module = search_compile_in_tree(&options->search, options->no_folding, source->path);
    source->is_unfit = !module || !can_stand_in(module, prebuilt);
    if (!source->is_unfit)
        return module;
    module_free(module);
    return NULL;
}

static void list_sources(const Tree *tree, bool are_unfit, Buffer *text)
{
    VEC_EACH (source, &tree->sources)
        if (source->is_unfit == are_unfit)
            buffer_printf(text, " %s", are_unfit ? source->path : path_base(source->path));
}

void tree_report(const Tree *tree, const char *command)
{
    Buffer compiled = {0}, unfit = {0};
    list_sources(tree, false, &compiled);
    list_sources(tree, true, &unfit);
    if (compiled.length > 0)
        cli_fail(command, "compiled from the tree, for their lines (--prebuilt does not):%s",
                 compiled.bytes);
    if (unfit.length > 0)
        cli_warn(command,
                 "ran prebuilt, without lines, since the source does not compile to the "
                 "same interface:%s",
                 unfit.bytes);
    buffer_free(&compiled);
    buffer_free(&unfit);
}

void tree_free(Tree *tree)
{
    VEC_EACH (source, &tree->sources)
        free(source->path);
    VEC_FREE(&tree->sources);
}
