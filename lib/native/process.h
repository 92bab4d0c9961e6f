/*
 * Names the native addresses of a process, and unwinds copies of its stack. It needs only the
 * process's memory map, so the process may be another one, or have ended.
 */
#pragma once

#include "native/context.h"
#include "native/image.h"

typedef struct LoadedFile {
    const char *path;
    uint64_t bias; /* what the loader added to the image's addresses */
    Image image;   /* empty if the file cannot be read */
} LoadedFile;

/* A zeroed one has no files. It must not move once it has a map. */
typedef struct NativeProcess {
    Dwfl *session;
    VEC(LoadedFile *) files; /* those that were asked for */
    TextRange merged;        /* if it has a name, it stands for all the symbols in it */
    const StackCopy *stack;  /* while it is unwound */
} NativeProcess;

/* Takes the text of /proc/PID/maps. Call it again when libraries may have come or gone. */
void process_set_map(NativeProcess *process, const char *map);
/* This process's, without the files that libdwfl has mapped to read them. The caller frees it. */
char *process_own_map(void);
void process_close(NativeProcess *process);

/* The file that holds the address, or NULL. Its symbols are read at the first call. */
const LoadedFile *process_file_at(NativeProcess *process, uint64_t address);

/*
 * The stack's pc, then an address in each call that led to it, until one lies in `last` or the copy
 * ends. Returns how many it stored, which is at least 1.
 */
size_t process_unwind(NativeProcess *process, const StackCopy *stack, TextRange last,
                      uint64_t *addresses, size_t most);
