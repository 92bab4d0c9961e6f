/* $Sys: opening files, what is known about them, and the name space. */
#include "base/file.h"
#include "builtin/call.h"
#include "builtin/descriptors.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/paths.h"
#include "builtin/replay.h"
#include "heap/gc.h"

#include <poll.h>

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

bool open_goes_on(NativeCall *call, NativeStatus *status)
{
    Process *process = call_process(call);
    NativeBody again = call->function->body;
    OpenRetry retry = process->open_retry;
    process->open_retry = RETRY_NEVER;
    /* FDs in dead cycles take so little memory that nothing else would collect them. */
    if (!replay_settle(process))
        *status = replay_wait(call, again);
    else if (retry == RETRY_WHEN_FILES_CLOSE && gc_collect_all(call_heap(call)))
        *status = again(call);
    else if (retry == RETRY_WHEN_FIFO_IS_READ)
        *status = native_sleep(call, FIFO_RETRY_NS, again);
    else if (retry == RETRY_WHEN_CALLED)
        *status = native_poll(call, process->retry_descriptor, POLLIN, again);
    else
        return false;
    return true;
}

static NativeStatus return_file(NativeCall *call, File *file)
{
    NativeStatus status = NATIVE_DONE;
    if (!open_goes_on(call, &status))
        fd_store(call_process(call), result_pointer(call, 0), file);
    return status;
}

/* The result of a builtin that may have asked a mounted server. */
static NativeStatus settle_status(NativeCall *call, bool succeeded)
{
    return replay_settle(call_process(call)) ? return_status(call, succeeded) : replay_later(call);
}

NativeStatus sys_open(NativeCall *call)
{
    ARGUMENTS(call, Ptr path; uint32_t mode);
    File *file = name_open(call_process(call), call_path(call, in->path), in->mode);
    return return_file(call, file);
}

NativeStatus sys_create(NativeCall *call)
{
    ARGUMENTS(call, Ptr path; uint32_t mode, permissions);
    const char *path = call_path(call, in->path);
    File *file = name_create(call_process(call), path, in->mode, in->permissions);
    return return_file(call, file);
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
    const File *file = fd_file(call_process(call), in->fd);
    if (file && file->node.device == &mount_device)
        return return_int(call, (int32_t)file->mounted.unit);
    return return_status(call, file);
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
           store_text(heap, &dir->group, status->group) &&
           store_text(heap, &dir->modifier, status->modifier);
}

static NativeStatus return_dir(NativeCall *call, Status *status, bool found)
{
    if (!replay_settle(call_process(call)))
        return replay_later(call);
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
    return settle_status(call, changed);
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
    return settle_status(call, changed);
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
    if (!replay_settle(process)) {
        listing_free(&listing);
        return replay_later(call);
    }
    int32_t count = listed ? (int32_t)listing.count : 0;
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
    return settle_status(call, name_remove(call_process(call), call_path(call, in->path)));
}

NativeStatus sys_chdir(NativeCall *call)
{
    ARGUMENTS(call, Ptr path);
    return settle_status(call, name_enter(call_process(call), call_path(call, in->path)));
}

NativeStatus sys_bind(NativeCall *call)
{
    ARGUMENTS(call, Ptr from, onto; uint32_t flags);
    Process *process = call_process(call);
    char *from = xstrdup(call_path(call, in->from));
    bool bound = name_bind(process, from, call_path(call, in->onto), in->flags);
    free(from);
    if (!replay_settle(process))
        return replay_later(call);
    return return_int(call, bound ? (int32_t)++process->system->last_serial : -1);
}

NativeStatus sys_unmount(NativeCall *call)
{
    ARGUMENTS(call, Ptr from, onto);
    char *from = xstrdup(call_text(call, in->from));
    bool done = name_unmount(call_process(call), from, call_path(call, in->onto));
    free(from);
    return settle_status(call, done);
}
