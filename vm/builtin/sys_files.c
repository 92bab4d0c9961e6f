/* $Sys: opening files, what is known about them, and the name space. */
#include "base/file.h"
#include "builtin/call.h"
#include "builtin/descriptors.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/paths.h"
#include "heap/gc.h"

/* The host cannot tell us when a FIFO gets its reader. */
enum { FIFO_RETRY_NS = 2000000 };

typedef struct Dir {
    Ptr name, owner, group, modifier;
    uint64_t path;
    uint32_t version, kind;
    uint32_t mode, accessed, modified;
    int64_t length;
    uint32_t type, instance;
} Dir;

/* In the tuple (int, Dir). */
enum { DIR_IN_RESULT = 8 };

/* A name with a NUL in it must not stand for a shorter one; no file has the empty name. */
static const char *call_path(const NativeCall *call, Ptr string)
{
    const char *path = call_text(call, string);
    return strlen(path) == call->vm->scratch.length ? path : "";
}

static NativeStatus return_file(NativeCall *call, File *file, NativeBody again)
{
    Process *process = call_process(call);
    OpenRetry retry = process->open_retry;
    process->open_retry = RETRY_NEVER;
    if (retry == RETRY_WHEN_FIFO_IS_READ)
        return native_sleep(call, FIFO_RETRY_NS, again);
    /* FDs in dead cycles take so little memory that nothing else would collect them. */
    if (retry == RETRY_WHEN_FILES_CLOSE && gc_collect_all(call_heap(call)))
        return again(call);
    fd_store(process, result_pointer(call, 0), file);
    return NATIVE_DONE;
}

NativeStatus sys_open(NativeCall *call)
{
    ARGUMENTS(call, Ptr path; uint32_t mode);
    File *file = name_open(call_process(call), call_path(call, in->path), in->mode);
    return return_file(call, file, sys_open);
}

NativeStatus sys_create(NativeCall *call)
{
    ARGUMENTS(call, Ptr path; uint32_t mode, permissions);
    const char *path = call_path(call, in->path);
    File *file = name_create(call_process(call), path, in->mode, in->permissions);
    return return_file(call, file, sys_create);
}

NativeStatus sys_fildes(NativeCall *call)
{
    ARGUMENTS(call, int32_t number);
    File *file = descriptor_file(call_process(call), in->number);
    fd_store(call_process(call), result_pointer(call, 0), file ? file_retain(file) : NULL);
    return NATIVE_DONE;
}

NativeStatus sys_dup(NativeCall *call)
{
    ARGUMENTS(call, int32_t from, onto);
    Process *process = call_process(call);
    File *file = descriptor_file(process, in->from);
    if (!file)
        return return_int(call, -1);
    if (in->onto == -1)
        return return_int(call, descriptor_add(process, file_retain(file)));
    if (in->onto < 0 || in->onto >= DESCRIPTOR_LIMIT)
        return return_status(call, process_fail(process, "fd out of range or not open"));
    descriptors_set(process->system, process->descriptors, in->onto, file_retain(file));
    return return_int(call, in->onto);
}

NativeStatus sys_pipe(NativeCall *call)
{
    ARGUMENTS(call, Ptr ends);
    Process *process = call_process(call);
    if (call_length(call, in->ends) < 2)
        return return_status(call, process_fail(process, ERROR_BAD_ARGUMENT));
    File *files[2];
    pipe_open(process, files);
    Ptr *ends = ELEMENTS(call, Ptr, in->ends);
    bool first = fd_store(process, &ends[0], files[0]);
    bool second = fd_store(process, &ends[1], files[1]);
    return return_status(call, first && second);
}

NativeStatus sys_fd2path(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd);
    const File *file = fd_file(call_process(call), in->fd);
    return file ? return_text(call, file->name, strlen(file->name)) : return_pointer(call, NIL);
}

NativeStatus sys_iounit(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd);
    return return_status(call, fd_file(call_process(call), in->fd));
}

static bool store_text(Heap *heap, Ptr *place, const char *text)
{
    return string_from_utf8(heap, place, text ? text : "", text ? strlen(text) : 0);
}

/* False when the heap is full. */
static bool store_dir(Heap *heap, Dir *dir, const Status *status)
{
    dir->path = status->path;
    dir->version = status->version;
    dir->kind = status->mode >> 24;
    dir->mode = status->mode;
    dir->accessed = status->accessed;
    dir->modified = status->modified;
    dir->length = status->length;
    dir->type = status->type;
    dir->instance = status->instance;
    return store_text(heap, &dir->name, status->name) &&
           store_text(heap, &dir->owner, status->owner) &&
           store_text(heap, &dir->group, status->group) && store_text(heap, &dir->modifier, NULL);
}

static NativeStatus return_dir(NativeCall *call, Status *status, bool found)
{
    bool stored = store_dir(call_heap(call), (Dir *)(native_result(call) + DIR_IN_RESULT), status);
    status_free(status);
    return stored ? return_status(call, found) : native_out_of_memory(call);
}

NativeStatus sys_stat(NativeCall *call)
{
    ARGUMENTS(call, Ptr path);
    Status status = {0};
    bool found = name_status(call_process(call), call_path(call, in->path), &status);
    return return_dir(call, &status, found);
}

NativeStatus sys_fstat(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd);
    Status status = {0};
    File *file = fd_file(call_process(call), in->fd);
    bool found = file && file_status(call_process(call), file, &status);
    return return_dir(call, &status, found);
}

static char *text_or_null(const NativeCall *call, Ptr string)
{
    const char *text = call_text(call, string);
    return *text ? xstrdup(text) : NULL;
}

static Status changes_in(const NativeCall *call, const Dir *dir)
{
    Status changes = {.mode = dir->mode,
                      .accessed = dir->accessed,
                      .modified = dir->modified,
                      .length = dir->length};
    changes.name = text_or_null(call, dir->name);
    changes.owner = text_or_null(call, dir->owner);
    changes.group = text_or_null(call, dir->group);
    return changes;
}

NativeStatus sys_wstat(NativeCall *call)
{
    ARGUMENTS(call, Ptr path; Dir dir);
    Status changes = changes_in(call, &in->dir);
    bool changed = name_change(call_process(call), call_path(call, in->path), &changes);
    status_free(&changes);
    return return_status(call, changed);
}

NativeStatus sys_fwstat(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd; Dir dir);
    Status changes = changes_in(call, &in->dir);
    File *file = fd_file(call_process(call), in->fd);
    bool changed = file && node_change(call_process(call), &file->node, &changes);
    if (changed && changes.name)
        path_rename(&file->name, changes.name);
    status_free(&changes);
    return return_status(call, changed);
}

/* NIL when the heap is full. */
static Ptr array_of_dirs(Heap *heap, const Listing *listing)
{
    TypeId type = heap_type(heap, sizeof(Dir), (uint8_t[]){0xF0}, 1, NULL);
    Ptr array = array_new(heap, type, (uint32_t)listing->count);
    for (size_t i = 0; array != NIL && i < listing->count; i++)
        if (!store_dir(heap, HEAP_AT(heap, Dir, array_at(heap, array)->data) + i,
                       &listing->at[i])) {
            heap_release(heap, array);
            return NIL;
        }
    return array;
}

/* The first call gives every entry. */
NativeStatus sys_dirread(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd);
    Process *process = call_process(call);
    File *file = fd_file(process, in->fd);
    Listing listing = {0};
    bool listed = file && (file->is_folder || process_fail(process, ERROR_NOT_FOLDER)) &&
                  (file->has_contents || folder_list(process, file, &listing));
    int32_t count = (int32_t)listing.count;
    Ptr array = count > 0 ? array_of_dirs(call_heap(call), &listing) : NIL;
    listing_free(&listing);
    if (count > 0 && array == NIL)
        return native_out_of_memory(call);
    if (listed)
        file->has_contents = true;
    heap_store(call_heap(call), result_pointer(call, sizeof(int32_t)), array);
    return return_int(call, listed ? count : -1);
}

NativeStatus sys_remove(NativeCall *call)
{
    ARGUMENTS(call, Ptr path);
    return return_status(call, name_remove(call_process(call), call_path(call, in->path)));
}

NativeStatus sys_chdir(NativeCall *call)
{
    ARGUMENTS(call, Ptr path);
    return return_status(call, name_enter(call_process(call), call_path(call, in->path)));
}

NativeStatus sys_bind(NativeCall *call)
{
    ARGUMENTS(call, Ptr from, onto; uint32_t flags);
    Process *process = call_process(call);
    char *from = xstrdup(call_path(call, in->from));
    bool bound = name_bind(process, from, call_path(call, in->onto), in->flags);
    free(from);
    return return_int(call, bound ? (int32_t)++process->system->last_serial : -1);
}

NativeStatus sys_unmount(NativeCall *call)
{
    ARGUMENTS(call, Ptr from, onto);
    char *from = xstrdup(call_text(call, in->from));
    bool done = name_unmount(call_process(call), from, call_path(call, in->onto));
    free(from);
    return return_status(call, done);
}
