#include "launch/loader.h"

#include "base/file.h"
#include "module/format.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static Code *code_of(const ModuleFile *file, Error *error)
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

static Module *read_object(const Loader *loader, const char *path, const Buffer *contents,
                           Error *error)
{
    Module *module = module_read(path, buffer_text(contents), contents->length, error);
    if (module)
        search_symbols(&loader->options->search, loader->command, module, path);
    return module;
}

static Code *load_contents(Loader *loader, const SearchPath *search, const char *path,
                           const Buffer *contents, bool is_source, Error *error)
{
    error->text[0] = '\0';
    Module *module = is_source ? search_compile(search, loader->options->no_folding, path, contents)
                               : read_object(loader, path, contents, error);
    probe_event(&loader->vm->probe, EVENT_ASIDE_BEGIN, 0, 0);
    Module *rebuilt = module ? tree_compile(&loader->tree, loader->options, module) : NULL;
    probe_event(&loader->vm->probe, EVENT_ASIDE_END, 0, 0);
    if (rebuilt)
        module_free(module);
    module = rebuilt ? rebuilt : module;
    Code *code = module ? versions_supersede(&loader->versions, path, module, is_source) : NULL;
    if (code)
        module_free(module);
    else if ((code = add_module(loader, module, path, error)))
        versions_add(&loader->versions, code, is_source);
    return code;
}

Code *loader_load_bundled(Loader *loader, const BundledFile *bundled, Error *error)
{
    ModuleFile file = {.bundled = bundled};
    const ModuleFile *known = versions_recall(&loader->versions, &file);
    if (known)
        return code_of(known, error);
    error->text[0] = '\0';
    probe_event(&loader->vm->probe, EVENT_ASIDE_BEGIN, 0, 0);
    Module *module = search_compile_bundled(loader->options->no_folding, bundled);
    probe_event(&loader->vm->probe, EVENT_ASIDE_END, 0, 0);
    file.code = add_module(loader, module, bundled->name, error);
    versions_remember(&loader->versions, file, error);
    return file.code;
}

static Code *load_host_file(Loader *loader, const SearchPath *search, const char *path,
                            Error *error)
{
    ModuleFile file = {.is_source = strcmp(path_ending(path), ".dis") != 0};
    bool has_identity = system_identify_host_file(path, &file.identity);
    const ModuleFile *known = has_identity ? versions_recall(&loader->versions, &file) : NULL;
    if (known)
        return code_of(known, error);
    Buffer contents = {0};
    if (file_read(path, MODULE_MAX_FILE_BYTES, &contents, error)) {
        file.is_source = !search_is_object(path, &contents);
        file.code = load_contents(loader, search, path, &contents, file.is_source, error);
        if (has_identity)
            versions_remember(&loader->versions, file, error);
    }
    buffer_free(&contents);
    return file.code;
}

/* NULL if it is no object file. */
static Module *peek_at_object(const char *path)
{
    Buffer contents = {0};
    Error error;
    struct stat facts;
    Module *module = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
                             file_read(path, MODULE_MAX_FILE_BYTES, &contents, &error)
                         ? module_read(path, buffer_text(&contents), contents.length, &error)
                         : NULL;
    buffer_free(&contents);
    return module;
}

/* Where a path that the program might load lies on the host, at the start. The caller frees it. */
static char *first_host_path(const Loader *loader, const char *path)
{
    const char *root = loader->options->search.root;
    return xsprintf("%s%s", root && path[0] == '/' ? root : "", path);
}

/* `host_path` may be NULL. */
static const Substitute *find_substitute(const Loader *loader, const char *path,
                                         const char *host_path)
{
    VEC_EACH (substitute, &loader->options->substitutes) {
        char *original = first_host_path(loader, substitute->path);
        bool matches = strcmp(substitute->path, path) == 0 ||
                       (host_path && (file_is_same(host_path, original) ||
                                      file_is_same(host_path, substitute->path)));
        free(original);
        if (matches)
            return substitute;
    }
    return NULL;
}

static bool is_used(const Loader *loader, const Substitute *substitute)
{
    VEC_EACH (used, &loader->used_substitutes)
        if (*used == substitute)
            return true;
    return false;
}

/* A copy of a source in the tree still finds the files that lie beside the original. */
static Code *load_substitute(Loader *loader, const Substitute *substitute, const char *host_path,
                             Error *error)
{
    SearchPath search = loader->options->search;
    if (is_used(loader, substitute))
        return load_host_file(loader, &search, substitute->file, error);
    VEC_PUSH(&loader->used_substitutes, substitute);
    Module *original = host_path ? peek_at_object(host_path) : NULL;
    char *source = original ? tree_source_path(&search, original) : NULL;
    char *folder = source ? path_beside(source, ".") : NULL;
    search.folders = (__typeof__(search.folders)){0};
    VEC_EACH (given, &loader->options->search.folders)
        VEC_PUSH(&search.folders, *given);
    if (folder)
        VEC_PUSH(&search.folders, folder);
    Code *code = load_host_file(loader, &search, substitute->file, error);
    VEC_FREE(&search.folders);
    free(folder);
    free(source);
    module_free(original);
    return code;
}

/* Whether the source beside an object file on the host has been edited since it was compiled. */
static bool has_edited_source(Loader *loader, const char *path, const FileIdentity *identity)
{
    if (loader->options->prebuilt || strcmp(path_ending(path), ".dis") != 0)
        return false;
    char *source = path_with_ending(path, ".b");
    SourcePair now = {.object = *identity}, *known = NULL;
    if (system_identify_host_file(source, &now.source)) {
        VEC_EACH (pair, &loader->pairs)
            known = strcmp(pair->path, path) == 0 ? pair : known;
        if (!known) {
            VEC_PUSH(&loader->pairs, (SourcePair){.path = xstrdup(path)});
            known = &VEC_LAST(&loader->pairs);
        }
        bool is_same = identity_is_same(&known->object, &now.object) &&
                       identity_is_same(&known->source, &now.source);
        now.is_edited = is_same ? known->is_edited : search_is_edited(path, source);
        now.path = known->path;
        *known = now;
    }
    free(source);
    return now.is_edited;
}

/* A file that the user names is run, whatever lies beside it. */
static Code *load_named_file(Loader *loader, const char *path, Error *error)
{
    FileIdentity identity;
    if (loader->options->needs_no_lines && system_identify_host_file(path, &identity) &&
        has_edited_source(loader, path, &identity))
        cli_warn(loader->command, "%s is older than the edits to its source, which do not run",
                 path);
    return load_host_file(loader, &loader->options->search, path, error);
}

Code *loader_load_program(Loader *loader, const char *name, Error *error)
{
    const LaunchOptions *options = loader->options;
    ProgramPlace place;
    if (!search_program(&options->search, options->files.at, options->files.count, name, &place,
                        error))
        return NULL;
    const Substitute *substitute = find_substitute(loader, name, place.path);
    Code *code = substitute      ? load_substitute(loader, substitute, place.path, error)
                 : place.bundled ? loader_load_bundled(loader, place.bundled, error)
                                 : load_named_file(loader, place.path, error);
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

static Code *load_found(Loader *loader, const char *path, const char *host_path, ModuleFile file,
                        Error *error)
{
    ModuleFile *known = versions_recall(&loader->versions, &file);
    if (known && !known->is_fresh)
        return code_of(known, error);
    file.is_fresh = versions_is_fresh(&file.identity);
    Buffer contents = {0};
    bool was_read =
        system_read_file(loader->vm->current, path, MODULE_MAX_FILE_BYTES, &contents, error);
    if (known || file.is_fresh)
        file.contents = versions_digest(&contents);
    if (was_read && known && memcmp(&known->contents, &file.contents, sizeof file.contents) == 0) {
        known->is_fresh = file.is_fresh;
        file.code = code_of(known, error);
    } else if (was_read) {
        char *shown = shown_path(loader, path, host_path);
        file.code = load_contents(loader, &loader->options->search, shown, &contents,
                                  file.is_source, error);
        free(shown);
        if (!file.code && !error->text[0])
            error_set(error, "%s does not compile", path);
        versions_remember(&loader->versions, file, error);
    }
    buffer_free(&contents);
    return file.code;
}

/* Returns false only if there is no such file, or it is an object file that is out of date. */
static bool try_file(Loader *loader, const char *path, bool is_source, Code **code, Error *error)
{
    ModuleFile file = {.is_source = is_source};
    char *host_path = NULL;
    bool exists =
        system_identify_file(loader->vm->current, path, &file.identity, &host_path, error);
    if (!exists && errno != ENOENT)
        return true;
    const Substitute *substitute = find_substitute(loader, path, host_path);
    if (!substitute && host_path && has_edited_source(loader, host_path, &file.identity)) {
        exists = false;
        error_set(error, "%s is older than its source", path);
    }
    if (substitute)
        *code = load_substitute(loader, substitute, host_path, error);
    else if (exists)
        *code = load_found(loader, path, host_path, file, error);
    free(host_path);
    return substitute || exists;
}

/* The object file, or else its source. */
static bool try_module(Loader *loader, const char *path, Code **code, Error *error)
{
    if (try_file(loader, path, false, code, error))
        return true;
    if (strcmp(path_ending(path), ".dis") != 0)
        return false;
    Error missing = *error;
    char *source = path_with_ending(path, ".b");
    bool has_source = try_file(loader, source, true, code, error);
    free(source);
    if (!has_source)
        *error = missing;
    return has_source;
}

static bool try_folders(Loader *loader, const char *path, Code **code, Error *error)
{
    bool is_relative = path[0] != '/' && path[0] != '#' && path[0] != '\0';
    bool found = false;
    VEC_EACH (folder, &loader->options->search.folders) {
        char *real = is_relative && !found ? realpath(*folder, NULL) : NULL;
        if (!real)
            continue;
        char *name = xsprintf("#U*%s/%s", real, path);
        Error cause;
        found = try_module(loader, name, code, &cause);
        if (found && !*code)
            *error = cause;
        free(name);
        free(real);
    }
    return found;
}

static const BundledFile *bundled_module(const char *path)
{
    static const char folder[] = "/dis/lib/";
    bool is_in_folder = strncmp(path, folder, strlen(folder)) == 0;
    return is_in_folder && strcmp(path_ending(path), ".dis") == 0
               ? search_bundled_source(path + strlen(folder))
               : NULL;
}

Code *loader_load_module(Loader *loader, const char *path, bool *is_missing, Error *error)
{
    Code *code = NULL;
    const BundledFile *bundled = bundled_module(path);
    *is_missing =
        !try_module(loader, path, &code, error) && !try_folders(loader, path, &code, error);
    if (*is_missing && bundled) {
        *is_missing = false;
        code = loader_load_bundled(loader, bundled, error);
    }
    if (!code && !error->text[0])
        error_set(error, "%s does not compile", path);
    return code;
}

void loader_report(const Loader *loader)
{
    tree_report(&loader->tree, loader->command);
    VEC_EACH (substitute, &loader->options->substitutes)
        if (!is_used(loader, substitute))
            cli_warn(loader->command, "--module: the program never loaded %s, so %s did not run",
                     substitute->path, substitute->file);
}

void loader_forget(Loader *loader, const Code *code)
{
    /* A profiler must take the source now. */
    if (loader->vm->probe.wanted & EVENT_BIT(EVENT_UNLOAD))
        search_sources(&loader->options->search, loader->command, code->module, code->path);
    versions_forget(&loader->versions, code);
}

void loader_free(Loader *loader)
{
    versions_free(&loader->versions);
    VEC_EACH (pair, &loader->pairs)
        free(pair->path);
    VEC_FREE(&loader->pairs);
    VEC_FREE(&loader->used_substitutes);
    tree_free(&loader->tree);
}
