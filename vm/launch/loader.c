#include "launch/loader.h"

#include "base/file.h"
#include "module/format.h"

#include <errno.h>
#include <string.h>

static bool is_same_file(const FileIdentity *a, const FileIdentity *b)
{
    return a->device == b->device && a->inode == b->inode && a->length == b->length &&
           a->modified_ns == b->modified_ns && a->changed_ns == b->changed_ns;
}

static const LoadedFile *recall(const Loader *loader, const LoadedFile *wanted)
{
    VEC_EACH (file, &loader->files)
        if (file->bundled == wanted->bundled && file->is_source == wanted->is_source &&
            is_same_file(&file->identity, &wanted->identity))
            return file;
    return NULL;
}

/* Failures are kept too, so that a loop of loads reports its compile errors once. */
static Code *remember(Loader *loader, LoadedFile file, const Error *error)
{
    file.failure = file.code ? NULL : xstrdup(error->text);
    VEC_PUSH(&loader->files, file);
    return file.code;
}

static Code *code_of(const LoadedFile *file, Error *error)
{
    if (!file->code)
        error_set(error, "%s", file->failure);
    return file->code;
}

static Code *add_module(Loader *loader, Module *module, const char *path, Error *error)
{
    Code *code = module ? vm_add_module(loader->vm, module, path, error) : NULL;
    if (module && !code && strncmp(error->text, path, strlen(path)) != 0)
        error_set(error, "%s: %s", path, error->text);
    return code;
}

static Code *load_contents(Loader *loader, const char *path, const Buffer *contents, bool is_source,
                           Error *error)
{
    const LaunchOptions *options = loader->options;
    Module *module = NULL;
    error->text[0] = '\0';
    if (!is_source) {
        module = module_read(path, buffer_text(contents), contents->length, error);
        if (module)
            search_symbols(&options->search, loader->command, module, path);
    } else {
        module = search_compile(&options->search, options->no_folding, path, contents);
    }
    return add_module(loader, module, path, error);
}

static Precompiled *find_precompiled(const Loader *loader, const BundledFile *bundled)
{
    VEC_EACH (ready, &loader->precompiled)
        if (ready->bundled == bundled)
            return ready;
    return NULL;
}

static Module *take_bundled(Loader *loader, const BundledFile *bundled)
{
    Precompiled *ready = find_precompiled(loader, bundled);
    if (!ready)
        return search_compile_bundled(loader->options->no_folding, bundled);
    Module *module = ready->module;
    ready->module = NULL;
    return module;
}

Code *loader_load_bundled(Loader *loader, const BundledFile *bundled, Error *error)
{
    LoadedFile file = {.bundled = bundled};
    const LoadedFile *known = recall(loader, &file);
    if (known)
        return code_of(known, error);
    error->text[0] = '\0';
    file.code = add_module(loader, take_bundled(loader, bundled), bundled->name, error);
    return remember(loader, file, error);
}

static Code *load_host_file(Loader *loader, const char *path, Error *error)
{
    Buffer contents = {0};
    LoadedFile file = {0};
    if (file_read(path, MODULE_MAX_FILE_BYTES, &contents, error)) {
        file.is_source = !search_is_object(path, &contents);
        file.code = load_contents(loader, path, &contents, file.is_source, error);
    }
    buffer_free(&contents);
    /* If the program loads itself, it gets the same code. */
    System *system = loader->vm->system;
    char *name = system_name_of_host_path(system, path);
    Error ignored;
    if (file.code && system_identify_file(system, NULL, name, &file.identity, NULL, &ignored))
        remember(loader, file, error);
    free(name);
    return file.code;
}

Code *loader_load_program(Loader *loader, const char *name, Error *error)
{
    const LaunchOptions *options = loader->options;
    ProgramPlace place;
    if (!search_program(&options->search, options->files.at, options->files.count, name, &place,
                        error))
        return NULL;
    Code *code = place.bundled ? loader_load_bundled(loader, place.bundled, error)
                               : load_host_file(loader, place.path, error);
    free(place.path);
    return code;
}

/*
 * Reports use the program's own name for a file wherever the host agrees with it. Elsewhere the
 * host's name is absolute only if the user's --root is. The caller frees it.
 */
static char *shown_path(const Loader *loader, const char *path, const char *host_path)
{
    const char *root = loader->options->search.root;
    if (!host_path || file_is_same(path, host_path))
        return xstrdup(path);
    return root && root[0] == '/' ? xstrdup(host_path) : path_from_here(host_path);
}

/* Returns false only if there is no such file. */
static bool try_file(Loader *loader, const char *path, bool is_source, Code **code, Error *error)
{
    System *system = loader->vm->system;
    const Thread *thread = loader->vm->current;
    LoadedFile file = {.is_source = is_source};
    char *host_path = NULL;
    if (!system_identify_file(system, thread, path, &file.identity, &host_path, error))
        return errno != ENOENT;
    const LoadedFile *known = recall(loader, &file);
    Buffer contents = {0};
    if (known) {
        *code = code_of(known, error);
    } else if (system_read_file(system, thread, path, MODULE_MAX_FILE_BYTES, &contents, error)) {
        char *shown = shown_path(loader, path, host_path);
        file.code = load_contents(loader, shown, &contents, is_source, error);
        free(shown);
        if (!file.code && !error->text[0])
            error_set(error, "%s does not compile", path);
        *code = remember(loader, file, error);
    }
    buffer_free(&contents);
    free(host_path);
    return true;
}

static const BundledFile *bundled_module(const char *path)
{
    static const char folder[] = "/dis/lib/";
    bool is_in_folder = strncmp(path, folder, strlen(folder)) == 0;
    return is_in_folder && strcmp(path_ending(path), ".dis") == 0
               ? search_bundled_source(path + strlen(folder))
               : NULL;
}

Code *loader_load_module(Loader *loader, const char *path, Error *error)
{
    Code *code = NULL;
    if (try_file(loader, path, false, &code, error) || strcmp(path_ending(path), ".dis") != 0)
        return code;
    Error missing = *error;
    char *source = path_with_ending(path, ".b");
    bool has_source = try_file(loader, source, true, &code, error);
    free(source);
    if (has_source)
        return code;
    *error = missing;
    const BundledFile *bundled = bundled_module(path);
    return bundled ? loader_load_bundled(loader, bundled, error) : NULL;
}

void loader_precompile(Loader *loader, const Module *module)
{
    for (const DataItem *item = module->data; item < module->data + module->data_count; item++) {
        if (item->kind != DATA_STRING)
            continue;
        char *path = xstrndup((const char *)item->bytes, item->count);
        const BundledFile *bundled = bundled_module(path);
        free(path);
        if (!bundled || find_precompiled(loader, bundled))
            continue;
        Module *compiled = search_compile_bundled(loader->options->no_folding, bundled);
        VEC_PUSH(&loader->precompiled, (Precompiled){bundled, compiled});
        if (compiled)
            loader_precompile(loader, compiled);
    }
}

void loader_free(Loader *loader)
{
    VEC_EACH (file, &loader->files)
        free(file->failure);
    VEC_FREE(&loader->files);
    VEC_EACH (ready, &loader->precompiled)
        module_free(ready->module);
    VEC_FREE(&loader->precompiled);
}
