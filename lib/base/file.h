/* Files that are read whole, and files that are written whole or not at all. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

/*
 * Append all of a file, pipe or device to `contents`. More than `limit` bytes is an error. On
 * failure `contents` is as it was, the error begins with the name, and errno tells the cause.
 */
bool file_read(const char *path, size_t limit, Buffer *contents, Error *error);
bool file_read_descriptor(int descriptor, const char *name, size_t limit, Buffer *contents,
                          Error *error);

/* The same for a command's operand, where "-" is standard input; and its name in messages. */
bool file_read_operand(const char *path, size_t limit, Buffer *contents, Error *error);
const char *file_operand_name(const char *path);
/* For an operand that is too large to hold. The caller closes it. */
FILE *file_open_operand(const char *path, Error *error);

/* False if either does not exist. */
bool file_is_same(const char *path, const char *other);

/* Finds out, before a long run and without changing anything, whether file_write could work. */
bool file_check_writable(const char *path, Error *error);
/*
 * Replaces the file in one step: a signal or a full disk leaves the old one as it was. Links are
 * followed. A device or a pipe is written in place, and "-" is standard output. A file that
 * base/overwrite.h protects is left alone: that is an error, which says where the bytes went.
 */
bool file_write(const char *path, const void *bytes, size_t length, Error *error);

/* The `length` bytes at `source`; or, for more than memory should hold, what `print` makes of it.
 */
typedef struct FileContents {
    const void *source;
    size_t length;
    void (*print)(const void *source, FILE *out);
} FileContents;

/* As file_write. Signals wait while `print` runs. */
bool file_write_contents(const char *path, const FileContents *contents, Error *error);

/* A stream whose contents reach file_write when it is committed. Do not copy or move it. */
typedef struct OutputFile {
    FILE *stream;
    char *bytes;
    size_t length;
} OutputFile;

FILE *output_begin(OutputFile *output);
/* Both close the stream. */
bool output_commit(OutputFile *output, const char *path, Error *error);
void output_discard(OutputFile *output);

/* These point into `path`: "a/b.c" has the base "b.c" and the ending ".c". No ending is "". */
const char *path_base(const char *path);
const char *path_ending(const char *path);
/* These are for the caller to free. */
char *path_with_ending(const char *path, const char *ending);
/* `name` in the folder that holds the file `path`; an absolute `name` stays as it is. */
char *path_beside(const char *path, const char *name);
/*
 * An absolute path, spelled from the current folder. It stays absolute if the two have only the
 * root in common, since it then tells nothing of where the user works.
 */
char *path_from_here(const char *path);
