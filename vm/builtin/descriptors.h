/* Tables of open files, and the FD objects that close an entry when they are freed. */
#pragma once

#include "builtin/file.h"

enum { DESCRIPTOR_LIMIT = 1 << 20 };

struct Descriptors {
    uint32_t references; /* from threads and from FDs */
    uint32_t index;      /* in system->tables */
    size_t first_free;   /* no entry below it is */
    VEC(File *) files;
};

Descriptors *descriptors_new(System *system);
Descriptors *descriptors_copy(System *system, const Descriptors *table);
void descriptors_release(System *system, Descriptors *table);
void descriptors_free(System *system, Descriptors *table);

/* NULL if it is not open. */
static inline File *descriptors_get(const Descriptors *table, int32_t number)
{
    return (uint32_t)number < table->files.count ? table->files.at[number] : NULL;
}

/* Takes over the reference to `file`, which may be NULL, and closes what was there. */
void descriptors_set(System *system, Descriptors *table, int32_t number, File *file);
/* Takes over the reference, and gives the lowest free number; or -1, with the error set. */
int32_t descriptor_add(Process *process, File *file);

/* These give NULL, with the error set, if it is not open. */
static inline File *descriptor_file(Process *process, int32_t number)
{
    File *file = descriptors_get(process->descriptors, number);
    if (UNLIKELY(!file))
        process_fail(process, "fd out of range or not open");
    return file;
}

/* As in Inferno, the number counts in the table of the thread that uses it. */
static inline File *fd_file(Process *process, Ptr fd)
{
    const Heap *heap = &process->system->vm->heap;
    return descriptor_file(process, fd == NIL ? -1 : *HEAP_AT(heap, const int32_t, fd));
}

/* Takes over the reference, and stores an FD in `place`. On failure it stores nil. */
bool fd_store(Process *process, Ptr *place, File *file);
