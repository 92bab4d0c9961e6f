/* The builtin modules and the files that they serve, as vm/launch sees them. */
#pragma once

#include "exec/vm.h"

#define ERROR_CLOSED_PIPE "write on closed pipe"

/* The VmHost must load the bundled exportfs.b for this path. */
#define EXPORT_SERVER_PATH "$exportfs"

typedef struct System System;

/* Sets vm->system. `root` is --root, or NULL. Call it before vm_start. */
System *system_open(Vm *vm, const char *root, Error *error);
/* Before vm_close. Closes every file, and removes those opened with ORCLOSE. */
void system_close(System *system);

/* Whether a `load` path names a builtin module ("$Sys") or a C library ("c:libm.so.6"). */
bool system_is_builtin_path(const char *path);
/* For such a path. It lasts until system_close. NULL, with the text for %r, if there is none. */
const NativeModule *system_load(System *system, const char *path, const ImportTable *imports,
                                Error *error);

/* Equal identities mean an unchanged file. */
typedef struct FileIdentity {
    uint64_t device, inode, length;
    int64_t modified_ns, changed_ns;
} FileIdentity;

/* On failure errno has the cause. */
bool system_identify_host_file(const char *path, FileIdentity *identity);

/*
 * These look through the name space of `thread`. On failure the error is what %r should say, and
 * errno is ENOENT if the file is not there. `host_path`, unless NULL, gets the file's path on the
 * host, or NULL if a device serves it; the caller frees it. A device's file has no identity: every
 * look gives a new one.
 */
bool system_identify_file(const Thread *thread, const char *path, FileIdentity *identity,
                          char **host_path, Error *error);
/* Appends to `contents`. More than `limit` bytes, a whole number of megabytes, is an error. */
bool system_read_file(const Thread *thread, const char *path, size_t limit, Buffer *contents,
                      Error *error);
/*
 * Ends the looks of one `load`. False if a mounted server has yet to answer: what was found then
 * means nothing, and the thread is blocked until it can run the instruction again.
 */
bool system_settle_load(Thread *thread);

/* Whether an exception is a command's way to give a bad status, and no crash. */
bool system_is_quiet_failure(const char *exception);

/* Forward these from the VmHost. */
void system_set_error(Thread *thread, const char *text);
void system_thread_started(System *system, Thread *thread, Thread *parent);
/*
 * Returns whether the user should be told of `exception`: not if it is "", "killed" or begins with
 * "fail:", nor if it was handed on to other threads. The first thread's is for the caller to judge.
 */
bool system_thread_ended(System *system, Thread *thread, const char *exception);
