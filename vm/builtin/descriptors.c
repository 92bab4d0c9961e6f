/* Also #d, which is bound on /fd: opening /fd/N shares the file that has that number. */
#include "builtin/descriptors.h"

#include "base/parse.h"

#include <stdio.h>

/* Limbo sees only the first member. */
typedef struct FdObject {
    int32_t number;
    uint32_t table;
} FdObject;

Descriptors *descriptors_new(System *system)
{
    Descriptors *table = NEW(Descriptors);
    table->references = 1;
    if (system->free_tables.count == 0) {
        VEC_PUSH(&system->free_tables, (uint32_t)system->tables.count);
        VEC_PUSH(&system->tables, NULL);
    }
    table->index = VEC_POP(&system->free_tables);
    system->tables.at[table->index] = table;
    return table;
}

Descriptors *descriptors_copy(System *system, const Descriptors *table)
{
    Descriptors *copy = descriptors_new(system);
    VEC_EACH (file, &table->files)
        VEC_PUSH(&copy->files, *file ? file_retain(*file) : NULL);
    return copy;
}

void descriptors_free(System *system, Descriptors *table)
{
    system->tables.at[table->index] = NULL;
    VEC_PUSH(&system->free_tables, table->index);
    VEC_EACH (file, &table->files)
        if (*file)
            file_release(system, *file);
    VEC_FREE(&table->files);
    free(table);
}

void descriptors_release(System *system, Descriptors *table)
{
    if (--table->references == 0)
        descriptors_free(system, table);
}

void descriptors_set(System *system, Descriptors *table, int32_t number, File *file)
{
    File *old = descriptors_get(table, number);
    if (!file && !old)
        return;
    while (table->files.count <= (size_t)number)
        VEC_PUSH(&table->files, NULL);
    table->files.at[number] = file;
    if (!file && (size_t)number < table->first_free)
        table->first_free = (size_t)number;
    if (old)
        file_release(system, old);
}

int32_t descriptor_add(Process *process, File *file)
{
    Descriptors *table = process->descriptors;
    while (descriptors_get(table, (int32_t)table->first_free))
        table->first_free++;
    if (table->first_free >= DESCRIPTOR_LIMIT) {
        file_release(process->system, file);
        process_fail(process, "no free file descriptors");
        return -1;
    }
    descriptors_set(process->system, table, (int32_t)table->first_free, file);
    return (int32_t)table->first_free;
}

static void fd_finalise(Heap *heap, Ptr object)
{
    System *system = vm_of_heap(heap)->system;
    const FdObject *fd = HEAP_AT(heap, FdObject, object);
    if (!system || fd->table >= system->tables.count || !system->tables.at[fd->table])
        return;
    Descriptors *table = system->tables.at[fd->table];
    descriptors_set(system, table, fd->number, NULL);
    descriptors_release(system, table);
}

static Ptr fd_new(Process *process, File *file)
{
    static const ObjectClass fd_class = {.finalise = fd_finalise};
    System *system = process->system;
    Heap *heap = &system->vm->heap;
    int32_t number = descriptor_add(process, file);
    if (number < 0)
        return NIL;
    if (!system->fd_type)
        system->fd_type = heap_type(heap, sizeof(FdObject), NULL, 0, &fd_class);
    Ptr fd = heap_new(heap, system->fd_type);
    if (fd == NIL) {
        descriptors_set(system, process->descriptors, number, NULL);
        process_fail(process, ERROR_HEAP_FULL);
        return NIL;
    }
    process->descriptors->references++;
    *HEAP_AT(heap, FdObject, fd) = (FdObject){number, process->descriptors->index};
    return fd;
}

bool fd_store(Process *process, Ptr *place, File *file)
{
    Ptr fd = file ? fd_new(process, file) : NIL;
    heap_store(&process->system->vm->heap, place, fd);
    return fd != NIL;
}

static File *named_file(const Process *process, const Node *node)
{
    int64_t number;
    Error unused;
    if (!*node->path || !parse_integer(node->path + 1, 0, INT32_MAX, &number, &unused))
        return NULL;
    return descriptors_get(process->descriptors, (int32_t)number);
}

static bool descriptor_status(Process *process, const Node *node, Status *status)
{
    const File *file = named_file(process, node);
    if (file) {
        uint32_t mode = (mode_reads(file->mode) ? 0400 : 0) | (mode_writes(file->mode) ? 0200 : 0);
        *status = status_made_up(process, node, node->path + 1, mode);
    } else if (*node->path) {
        return process_fail(process, ERROR_MISSING);
    } else {
        *status = status_made_up(process, node, "fd", MODE_FOLDER | 0555);
    }
    return true;
}

static bool descriptor_list(Process *process, const Node *node, Listing *listing)
{
    for (size_t number = 0; number < process->descriptors->files.count; number++) {
        char name[24];
        (void)snprintf(name, sizeof name, "%zu", number);
        listing_add(process, node, name, listing);
    }
    return true;
}

static File *descriptor_open(Process *process, const Node *node, uint32_t mode)
{
    File *checked = file_open_checked(process, node, mode);
    if (!checked || checked->is_folder)
        return checked;
    file_release(process->system, checked);
    return file_retain(named_file(process, node));
}

static const FileSystem descriptor_file_system = {
    .status = descriptor_status, .list = descriptor_list, .open = descriptor_open};

const Device descriptor_device = {
    .letter = 'd', .name = "fd", .file_system = &descriptor_file_system};
