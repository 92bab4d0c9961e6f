/* What the loader remembers: which file gave which code, and which codes are alike. */
#pragma once

#include "builtin/builtin.h"
#include "exec/code.h"
#include "library/bundle.h"

#include <nettle/md5.h>

typedef struct Digest {
    uint8_t bytes[MD5_DIGEST_SIZE];
} Digest;

typedef struct ModuleFile {
    FileIdentity identity;
    const BundledFile *bundled; /* or NULL */
    bool is_source;
    /* It was read so soon after a write that another write might leave its times as they are. */
    bool is_fresh;
    Digest contents; /* if it is fresh */
    Code *code;
    char *failure; /* why there is no code */
} ModuleFile;

typedef struct Version {
    Code *code;
    bool is_source, has_digest;
    Digest digest;
} Version;

/* A zeroed one is empty. */
typedef struct Versions {
    VEC(ModuleFile) files;
    VEC(Version) codes; /* all but the bundled ones */
} Versions;

bool identity_is_same(const FileIdentity *a, const FileIdentity *b);
/* By its first three fields. The pointer lasts until the next change. */
ModuleFile *versions_recall(const Versions *versions, const ModuleFile *wanted);
/* Call it before reading the file. */
bool versions_is_fresh(const FileIdentity *identity);
Digest versions_digest(const Buffer *bytes);
/* Replaces what was known of the same file. A failure is kept, so that it is reported once. */
void versions_remember(Versions *versions, ModuleFile file, const Error *error);

/*
 * Other code from the same path is outdated from now on. But if some is just like `module`, that
 * is returned, to be used in its place.
 */
Code *versions_supersede(Versions *versions, const char *path, const Module *module,
                         bool is_source);
void versions_add(Versions *versions, Code *code, bool is_source);
void versions_forget(Versions *versions, const Code *code);
void versions_free(Versions *versions);
