#include "launch/search.h"

#include "base/file.h"
#include "base/text.h"
#include "limbo/compile.h"
#include "module/format.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Includes {
    IncludeFinder finder;
    const SearchPath *search;
} Includes;

static bool read_bundled(const IncludeFinder *finder, const char *name, const char *includer,
                         Buffer *path, Buffer *text)
{
    (void)finder;
    (void)includer;
    static const char folder[] = "/module/";
    bool has_folder = strncmp(name, folder, strlen(folder)) == 0;
    const BundledFile *file = bundle_find(has_folder ? name + strlen(folder) : name);
    if (file) {
        buffer_add_text(path, file->name);
        buffer_add(text, file->text, file->length);
    }
    return file != NULL;
}

/* Frees `candidate`. A file that is there but cannot be read is passed over, with a word. */
static bool read_candidate(char *candidate, Buffer *path, Buffer *text)
{
    Error error;
    bool found = file_read(candidate, SOURCE_MAX_FILE_BYTES, text, &error);
    if (found)
        buffer_add_text(path, candidate);
    else if (errno != ENOENT && errno != ENOTDIR && errno != EISDIR)
        fprintf(stderr, "warning: %s\n", error.text);
    free(candidate);
    return found;
}

static bool read_included(const IncludeFinder *finder, const char *name, const char *includer,
                          Buffer *path, Buffer *text)
{
    const SearchPath *search = CONTAINER_OF(finder, const Includes, finder)->search;
    if (name[0] == '/')
        return (search->root && read_candidate(xsprintf("%s%s", search->root, name), path, text)) ||
               read_candidate(xstrdup(name), path, text) ||
               read_bundled(finder, name, includer, path, text);
    if (read_candidate(path_beside(includer, name), path, text))
        return true;
    VEC_EACH (folder, &search->folders)
        if (read_candidate(xsprintf("%s/%s", *folder, name), path, text))
            return true;
    if (strchr(includer, '/') && read_candidate(xstrdup(name), path, text))
        return true;
    if (search->root && read_candidate(xsprintf("%s/module/%s", search->root, name), path, text))
        return true;
    return read_bundled(finder, name, includer, path, text);
}

static Module *compile(CompileOptions options, const char *path, const char *text, size_t length)
{
    Buffer diagnostics = {0};
    Module *module = limbo_compile(path, text, length, &options, &diagnostics);
    fputs(buffer_text(&diagnostics), stderr);
    buffer_free(&diagnostics);
    return module;
}

Module *search_compile(const SearchPath *search, bool no_folding, const char *path,
                       const Buffer *text)
{
    Includes includes = {{read_included}, search};
    return compile(
        (CompileOptions){&includes.finder, no_folding, search->exported_prefix, search->warns},
        path, buffer_text(text), text->length);
}

static bool read_in_tree(const IncludeFinder *finder, const char *name, const char *includer,
                         Buffer *path, Buffer *text)
{
    const char *root = CONTAINER_OF(finder, const Includes, finder)->search->root;
    if (name[0] == '/')
        return read_candidate(xsprintf("%s%s", root, name), path, text);
    return read_candidate(path_beside(includer, name), path, text) ||
           read_candidate(xsprintf("%s/module/%s", root, name), path, text) ||
           read_bundled(finder, name, includer, path, text);
}

Module *search_compile_in_tree(const SearchPath *search, bool no_folding, const char *path)
{
    Includes includes = {{read_in_tree}, search};
    CompileOptions options = {.includes = &includes.finder, .no_folding = no_folding};
    Buffer text = {0}, diagnostics = {0};
    Error error;
    Module *module =
        file_read(path, SOURCE_MAX_FILE_BYTES, &text, &error)
            ? limbo_compile(path, buffer_text(&text), text.length, &options, &diagnostics)
            : NULL;
    buffer_free(&text);
    buffer_free(&diagnostics);
    return module;
}

/* A bundled file includes only bundled files, whatever lies in the current folder. */
Module *search_compile_bundled(bool no_folding, const BundledFile *file)
{
    IncludeFinder finder = {read_bundled};
    return compile((CompileOptions){&finder, no_folding, NULL, false}, file->name, file->text,
                   file->length);
}

bool search_is_object(const char *path, const Buffer *contents)
{
    return strcmp(path_ending(path), ".dis") == 0 ||
           module_has_magic(buffer_text(contents), contents->length);
}

static const char *const program_endings[] = {".b", ".src", ".dis"};

static bool is_program_ending(const char *ending)
{
    for (size_t i = 0; i < COUNT_OF(program_endings); i++)
        if (strcmp(ending, program_endings[i]) == 0)
            return true;
    return false;
}

const BundledFile *search_bundled_source(const char *name)
{
    const BundledFile *file = bundle_find(name);
    if (file || (*path_ending(name) && !is_program_ending(path_ending(name))))
        return file;
    for (size_t i = 0; !file && i < COUNT_OF(program_endings); i++) {
        char *other = path_with_ending(name, program_endings[i]);
        file = bundle_find(other);
        free(other);
    }
    return file;
}

/* Takes over `path`. A file that cannot be looked at counts, so that reading it gives the cause. */
static bool try_path(char *path, ProgramPlace *place)
{
    struct stat status;
    bool found =
        stat(path, &status) == 0 ? !S_ISDIR(status.st_mode) : errno != ENOENT && errno != ENOTDIR;
    if (found)
        place->path = path;
    else
        free(path);
    return found;
}

static bool try_bundle(const char *name, ProgramPlace *place)
{
    const BundledFile *file = search_bundled_source(name);
    place->bundled = file && !file->is_library ? file : NULL;
    return place->bundled != NULL;
}

static bool has_stem(const char *path, const char *stem)
{
    const char *start = strchr(stem, '/') ? path : path_base(path);
    size_t length = (size_t)(path_ending(path) - start);
    return strlen(stem) == length && strncmp(start, stem, length) == 0;
}

static bool find_bare_name(const SearchPath *search, const char *const *files, size_t file_count,
                           const char *name, ProgramPlace *place)
{
    for (size_t i = 0; i < file_count; i++)
        if (has_stem(files[i], name) && is_program_ending(path_ending(files[i])) &&
            (try_path(xstrdup(files[i]), place) || try_bundle(files[i], place)))
            return true;
    for (size_t i = 0; i < COUNT_OF(program_endings); i++)
        if (try_path(xsprintf("%s%s", name, program_endings[i]), place))
            return true;
    if (search->root && try_path(xsprintf("%s/dis/%s.dis", search->root, name), place))
        return true;
    return try_bundle(name, place) || try_path(xstrdup(name), place);
}

bool search_program(const SearchPath *search, const char *const *files, size_t file_count,
                    const char *name, ProgramPlace *place, Error *error)
{
    *place = (ProgramPlace){0};
    bool is_bare = !is_program_ending(path_ending(name));
    if (is_bare ? find_bare_name(search, files, file_count, name, place)
                : try_path(xstrdup(name), place) || try_bundle(name, place))
        return true;
    if (search->root && name[0] == '/' && try_path(xsprintf("%s%s", search->root, name), place))
        return true;
    struct stat status;
    if (stat(name, &status) == 0)
        return error_set(error, "%s: cannot read: %s", name, strerror(EISDIR));
    if (!is_bare)
        return error_set(error, "%s: cannot read: %s", name, strerror(ENOENT));
    return error_set(error,
                     "%s: no such program: there is no %s.b, %s.src or %s.dis, and none is bundled",
                     name, name, name, name);
}
