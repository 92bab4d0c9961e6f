/* Gives names to native addresses in this process: its executable and its shared libraries. */
#pragma once

#include "kprof/image.h"

typedef struct LoadedFile {
    const char *path; /* "" for the executable */
    const char *name; /* without its folder */
    uintptr_t bias, start, end;
    uintptr_t unwind_table; /* or 0 */
    Image image;
} LoadedFile;

typedef struct Process {
    Arena arena;
    VEC(LoadedFile) files; /* the executable is first */
} Process;

typedef struct NativePlace {
    const LoadedFile *file; /* NULL if the address is in none */
    const char *symbol;     /* NULL if unknown */
} NativePlace;

/* Reads what it takes to name these addresses, and no others, in the files that are loaded now. */
void process_open(Process *process, const uint64_t *addresses, size_t count);
void process_close(Process *process);
NativePlace process_find(const Process *process, uintptr_t address);
