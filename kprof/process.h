/* Gives names to native addresses in this process: its executable and its shared libraries. */
#pragma once

#include "kprof/image.h"

typedef struct LoadedFile {
    const char *path; /* "" for the executable */
    const char *name; /* without its folder */
    uintptr_t bias, start, end;
    uintptr_t unwind_table; /* or 0 */
    bool was_read;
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

/* Lists the files that are loaded now. Each is read when an address first falls in it. */
void process_open(Process *process);
void process_close(Process *process);
const LoadedFile *process_executable(Process *process);
NativePlace process_find(Process *process, uintptr_t address);
