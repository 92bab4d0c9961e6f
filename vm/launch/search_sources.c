/* The .sbl file and the source that belong to an object file. */
#include "base/cli.h"
#include "base/file.h"
#include "launch/search.h"
#include "module/format.h"
#include "module/symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* Files that are copied or checked out together differ by less than this. */
enum { SAME_TIME_SECONDS = 2 };

typedef VEC(char *) Paths;

static void free_paths(Paths *paths)
{
    VEC_EACH (path, paths)
        free(*path);
    VEC_FREE(paths);
}

static void add_folders(Paths *paths, const SearchPath *search, const char *name)
{
    VEC_EACH (folder, &search->folders) {
        VEC_PUSH(paths, xsprintf("%s/%s", *folder, name));
        if (path_base(name) != name)
            VEC_PUSH(paths, xsprintf("%s/%s", *folder, path_base(name)));
    }
}

/* Beside the source, where the object file says that was. */
static void add_recorded_place(Paths *paths, const SearchPath *search, const Module *module,
                               const char *name)
{
    if (!module->source_path)
        return;
    char *recorded = path_beside(module->source_path, path_base(name));
    if (search->root)
        VEC_PUSH(paths, xsprintf("%s/%s", search->root, recorded + (recorded[0] == '/')));
    VEC_PUSH(paths, recorded);
}

/* Returns whether a file was there, whether or not it could be used. */
static bool try_symbols(Module *module, const char *path, Error *error)
{
    Buffer text = {0};
    bool is_read = file_read(path, MODULE_MAX_FILE_BYTES, &text, error);
    bool exists = is_read || (errno != ENOENT && errno != ENOTDIR);
    if (is_read && symbols_read(module, path, buffer_text(&text), text.length, error))
        module->symbols->path = arena_strdup(&module->arena, path);
    buffer_free(&text);
    return exists;
}

void search_symbols(const SearchPath *search, const char *command, Module *module,
                    const char *object_path)
{
    Paths paths = {0};
    char *beside = path_with_ending(object_path, ".sbl");
    VEC_PUSH(&paths, beside);
    add_folders(&paths, search, path_base(beside));
    /* Inferno's makefiles leave it with the source. Ours is beside the object file or nowhere. */
    if (search->root)
        add_recorded_place(&paths, search, module, beside);
    Error first = {0};
    for (size_t i = 0; i < paths.count && !module->symbols; i++) {
        Error error;
        if (try_symbols(module, paths.at[i], &error) && !module->symbols && !first.text[0])
            first = error;
    }
    if (!module->symbols && first.text[0])
        cli_warn(command, "%s; going on without source lines", first.text);
    free_paths(&paths);
}

static bool is_newer(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return other && stat(path, &a) == 0 && stat(other, &b) == 0 &&
           a.st_mtime > b.st_mtime + SAME_TIME_SECONDS;
}

static Paths source_candidates(const SearchPath *search, const Module *module, const char *name,
                               const char *object_path)
{
    Paths paths = {0};
    add_folders(&paths, search, name);
    VEC_PUSH(&paths, path_beside(object_path, name));
    VEC_PUSH(&paths, path_beside(object_path, path_base(name)));
    VEC_PUSH(&paths, xstrdup(name));
    add_recorded_place(&paths, search, module, name);
    return paths;
}

/* The symbol file is not to be trusted to name something that can be read to its end. */
static bool read_plain_file(const char *path, Buffer *text)
{
    struct stat status;
    Error error;
    buffer_clear(text);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           file_read(path, SOURCE_MAX_FILE_BYTES, text, &error);
}

static bool is_later(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 &&
           (a.st_mtim.tv_sec != b.st_mtim.tv_sec ? a.st_mtim.tv_sec > b.st_mtim.tv_sec
                                                 : a.st_mtim.tv_nsec > b.st_mtim.tv_nsec);
}

/* Looks at the source, and at the included files that lie beside it. */
static bool digests_differ(const Symbols *symbols, const char *source_path)
{
    Buffer text = {0};
    bool differ = false;
    for (uint32_t i = 0; i < symbols->file_count && !differ; i++) {
        const SourceFile *file = &symbols->files[i];
        char *path = path_beside(source_path, path_base(file->name));
        differ = file->digest && read_plain_file(path, &text) &&
                 file->digest != symbols_digest(buffer_text(&text), text.length);
        free(path);
    }
    buffer_free(&text);
    return differ;
}

/* Digests are certain, and times serve where there are none. */
bool search_is_edited(const char *object_path, const char *source_path)
{
    Buffer bytes = {0};
    Error error;
    Module *module = read_plain_file(object_path, &bytes)
                         ? module_read(object_path, buffer_text(&bytes), bytes.length, &error)
                         : NULL;
    buffer_free(&bytes);
    bool is_edited = false;
    if (module && (!module->source_path ||
                   strcmp(path_base(module->source_path), path_base(source_path)) == 0)) {
        char *symbols_path = path_with_ending(object_path, ".sbl");
        try_symbols(module, symbols_path, &error);
        free(symbols_path);
        is_edited = module->symbols && module->symbols->files[0].digest
                        ? digests_differ(module->symbols, source_path)
                        : is_later(source_path, object_path);
    }
    module_free(module);
    return is_edited;
}

static void set_path(Module *module, SourceFile *file, const char *path)
{
    char *absolute = realpath(path, NULL);
    file->path = absolute ? arena_strdup(&module->arena, absolute) : NULL;
    free(absolute);
}

static bool is_bundled(const SourceFile *file)
{
    const BundledFile *bundled = bundle_find(file->name);
    return bundled && bundled->length == file->length &&
           memcmp(bundled->text, file->text, file->length) == 0;
}

static void find_source(const SearchPath *search, const char *command, Module *module,
                        uint32_t index, const char *object_path)
{
    SourceFile *file = &module->symbols->files[index];
    Paths paths = source_candidates(search, module, file->name, object_path);
    const char *misfit = NULL;
    Buffer text = {0};
    for (size_t i = 0; i < paths.count && !file->text; i++) {
        if (!read_plain_file(paths.at[i], &text))
            continue;
        if (!symbols_fit_source(module, index, buffer_text(&text), text.length)) {
            misfit = misfit ? misfit : paths.at[i];
            continue;
        }
        file->text = arena_strndup(&module->arena, buffer_text(&text), text.length);
        file->length = text.length;
        set_path(module, file, paths.at[i]);
        if (!file->digest && is_newer(paths.at[i], module->symbols->path))
            cli_warn(command, "%s is newer than %s; if it was edited, compile it again",
                     paths.at[i], module->symbols->path);
    }
    file->stale = !file->text && misfit;
    if (file->stale)
        set_path(module, file, misfit);
    buffer_free(&text);
    free_paths(&paths);
}

void search_sources(const SearchPath *search, const char *command, Module *module,
                    const char *object_path)
{
    const Symbols *symbols = module->symbols;
    if (!symbols)
        return;
    bool *has_code = NEW_ARRAY(bool, symbols->file_count);
    for (uint32_t pc = 0; pc < module->code_count; pc++)
        has_code[symbols->spans[pc].start.file] = true;
    for (uint32_t i = 0; i < symbols->file_count; i++) {
        SourceFile *file = &symbols->files[i];
        if (!file->text && has_code[i])
            find_source(search, command, module, i, object_path);
        else if (file->text && !file->path && !is_bundled(file))
            set_path(module, file, file->name);
    }
    free(has_code);
}
