#include "launch/versions.h"

#include "module/format.h"
#include "module/symbols.h"

#include <string.h>
#include <time.h>

enum { SECOND_NS = 1000000000, MOST_FILES = 4096 };

static bool is_same_file(const ModuleFile *a, const ModuleFile *b)
{
    return a->bundled == b->bundled && a->is_source == b->is_source &&
           a->identity.device == b->identity.device && a->identity.inode == b->identity.inode;
}

bool identity_is_same(const FileIdentity *a, const FileIdentity *b)
{
    return a->device == b->device && a->inode == b->inode && a->length == b->length &&
           a->modified_ns == b->modified_ns && a->changed_ns == b->changed_ns;
}

ModuleFile *versions_recall(const Versions *versions, const ModuleFile *wanted)
{
    VEC_EACH (file, &versions->files)
        if (is_same_file(file, wanted) && identity_is_same(&file->identity, &wanted->identity))
            return file;
    return NULL;
}

/* A file's times move in steps of the kernel's tick, or on some file systems of two seconds. */
bool versions_is_fresh(const FileIdentity *identity)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t written_ns = identity->changed_ns ? identity->changed_ns : identity->modified_ns;
    int64_t step_ns = written_ns % SECOND_NS ? SECOND_NS / 50 : 2 * (int64_t)SECOND_NS;
    return now.tv_sec * SECOND_NS + now.tv_nsec - written_ns < step_ns;
}

Digest versions_digest(const Buffer *bytes)
{
    struct md5_ctx md5;
    Digest digest;
    md5_init(&md5);
    md5_update(&md5, bytes->length, (const uint8_t *)buffer_text(bytes));
    md5_digest(&md5, sizeof digest.bytes, digest.bytes);
    return digest;
}

static void forget_file(Versions *versions, size_t index)
{
    free(versions->files.at[index].failure);
    versions->files.at[index] = VEC_POP(&versions->files);
}

void versions_remember(Versions *versions, ModuleFile file, const Error *error)
{
    bool is_full = versions->files.count >= MOST_FILES;
    for (size_t i = versions->files.count; i-- > 0;) {
        const ModuleFile *known = &versions->files.at[i];
        if (is_same_file(known, &file) || (is_full && (!known->code || known->code->may_unload)))
            forget_file(versions, i);
    }
    file.failure = file.code ? NULL : xstrdup(error->text);
    VEC_PUSH(&versions->files, file);
}

/* Of all that running it or reporting on it could show. False if it has no form as a file. */
static bool digest_module(const Module *module, bool is_source, Digest *digest)
{
    Buffer all = {0};
    Error ignored;
    bool written = module_write(module, &all, &ignored);
    if (module->symbols)
        symbols_write(module, &all);
    for (uint32_t i = 0; is_source && i < module->symbols->file_count; i++)
        buffer_add(&all, module->symbols->files[i].text, module->symbols->files[i].length);
    *digest = versions_digest(&all);
    buffer_free(&all);
    return written;
}

/* A new version of a module with shared data begins with new data. */
static bool may_be_alike(Version *version, const Module *module, bool is_source)
{
    const Module *known = version->code->module;
    if (version->is_source != is_source || known->code_count != module->code_count ||
        known->flags & MODULE_SHARED_DATA)
        return false;
    version->has_digest = version->has_digest || digest_module(known, is_source, &version->digest);
    return version->has_digest;
}

Code *versions_supersede(Versions *versions, const char *path, const Module *module, bool is_source)
{
    Code *alike = NULL;
    Digest digest;
    bool has_digest = false;
    VEC_EACH (version, &versions->codes) {
        if (strcmp(version->code->path, path) != 0)
            continue;
        if (!alike && may_be_alike(version, module, is_source)) {
            has_digest = has_digest || digest_module(module, is_source, &digest);
            if (has_digest && memcmp(&digest, &version->digest, sizeof digest) == 0)
                alike = version->code;
        }
        version->code->is_outdated = version->code != alike;
    }
    return alike;
}

void versions_add(Versions *versions, Code *code, bool is_source)
{
    code->may_unload = true;
    VEC_PUSH(&versions->codes, (Version){.code = code, .is_source = is_source});
}

void versions_forget(Versions *versions, const Code *code)
{
    for (size_t i = versions->files.count; i-- > 0;)
        if (versions->files.at[i].code == code)
            forget_file(versions, i);
    for (size_t i = versions->codes.count; i-- > 0;)
        if (versions->codes.at[i].code == code)
            versions->codes.at[i] = VEC_POP(&versions->codes);
}

void versions_free(Versions *versions)
{
    VEC_EACH (file, &versions->files)
        free(file->failure);
    VEC_FREE(&versions->files);
    VEC_FREE(&versions->codes);
}
