/* #p, which is bound on /prog: a folder for each thread, named by its id. */
#include "builtin/descriptors.h"
#include "builtin/name_space.h"
#include "builtin/queue.h"
#include "exec/code.h"
#include "exec/position.h"
#include "exec/stack.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* NULL if it has ended. `rest` gets what follows its id in the path. */
static Thread *thread_at(Vm *vm, const Node *node, const char **rest)
{
    char *end = node->path;
    unsigned long id = *end && isdigit((uint8_t)end[1]) ? strtoul(end + 1, &end, 10) : 0;
    *rest = end;
    thread_keep_index(vm);
    Thread *thread = id <= UINT32_MAX ? thread_find(vm, (uint32_t)id) : NULL;
    return thread && thread->process && !thread->killed ? thread : NULL;
}

/* NULL, with the error set, if it has ended. */
static Process *requested(Request *request)
{
    const char *rest;
    const Thread *thread = thread_at(request->vm, &request->file->node, &rest);
    if (!thread)
        request_fail(request, "thread exited");
    return thread ? thread->process : NULL;
}

static const char *state_name(const Thread *thread)
{
    switch (thread->state) {
    case THREAD_READY:
        return "ready";
    case THREAD_SENDING:
        return "send";
    case THREAD_RECEIVING:
        return "recv";
    case THREAD_ALTING:
        return "alt";
    default:
        return "release";
    }
}

static bool status_contents(Request *request, Buffer *contents)
{
    const Process *process = requested(request);
    if (!process)
        return false;
    const Thread *thread = process->thread;
    /* Time is not kept by thread, so that switching stays cheap. The size is the stack's. */
    buffer_printf(contents, "%8u %8u %10s %s %10s %5uK %s", thread->id, process->group->leader,
                  host_user_name(process->system), "   0:00.0", state_name(thread),
                  (thread->stack_bytes + 1023) / 1024, thread_module_name(request->vm, thread));
    return true;
}

/* A line for each call, innermost first: frame, pc, module data, code, 0 for "interpreted", path.
 */
static bool stack_contents(Request *request, Buffer *contents)
{
    enum { DEEPEST = 1024 };
    const Process *process = requested(request);
    if (!process)
        return false;
    const Vm *vm = request->vm;
    const Thread *thread = process->thread;
    CodeAddress stack[DEEPEST];
    bool is_running = thread == vm->current;
    size_t depth = is_running ? position_stack(vm, NULL, stack, DEEPEST)
                              : position_thread_stack(vm, thread, stack, DEEPEST);
    const uint8_t *frame = is_running ? vm->probe.fp : thread->fp;
    Ptr data = thread->data;
    for (size_t i = 0; i < depth; i++) {
        const Code *code = vm_code_at(vm, stack[i]);
        buffer_printf(contents, "%08x %08x %08x %08x 0 %s\n", heap_address(&vm->heap, frame),
                      stack[i] - code->first, data, code->first, code->path);
        data = frame_caller_data(frame) != NIL ? frame_caller_data(frame) : data;
        frame = heap_base(&vm->heap) + frame_header(frame)->caller;
    }
    return true;
}

static bool group_contents(Request *request, Buffer *contents)
{
    const Process *process = requested(request);
    if (process)
        buffer_printf(contents, "%u", process->group->leader);
    return process;
}

static bool descriptors_contents(Request *request, Buffer *contents)
{
    const Process *process = requested(request);
    for (size_t i = 0; process && i < process->descriptors->files.count; i++) {
        File *file = process->descriptors->files.at[i];
        Status status;
        /* Asking a server could wait for ever. */
        if (file && file->node.device == &mount_device)
            status = status_made_up(request_process(request), &file->node, file->name, 0);
        else if (!file || !file_status(request_process(request), file, &status))
            continue;
        const char *mode = !mode_writes(file->mode) ? "r" : mode_reads(file->mode) ? "rw" : "w";
        buffer_printf(contents, "%3zu %-2s %c %4u (%016" PRIx64 " %u %02x) %5d %8" PRId64 " %s\n",
                      i, mode, (char)status.type, status.instance, status.path, status.version,
                      status.mode >> 24, 0, file->offset, file->name);
        status_free(&status);
    }
    return process;
}

static bool name_space_contents(Request *request, Buffer *contents)
{
    const Process *process = requested(request);
    if (process)
        name_space_describe(process->name_space, contents);
    return process;
}

/* A line at a time, as Inferno's ns expects. */
static int64_t read_name_space(Request *request)
{
    int64_t count = request_snapshot(request, name_space_contents);
    const uint8_t *end = count > 0 ? memchr(request->bytes, '\n', (size_t)count) : NULL;
    return end ? end + 1 - request->bytes : count;
}

static int64_t read_wait(Request *request)
{
    Queue *queue = request->file->queue;
    if (!queue->first)
        return request_wait(request, &queue->readers, "waiting for a thread to end");
    return queue_take(queue, request, false);
}

static int64_t set_policy(Request *request, const Process *process, GroupPolicy policy)
{
    if (process->group->leader != process->thread->id)
        return request_fail(request, "not a process group leader");
    process->group->policy = policy;
    return (int64_t)request->count;
}

static int64_t write_control(Request *request)
{
    const Process *process = requested(request);
    if (!process)
        return IO_FAILED;
    const char *command = request_command(request);
    if (strcmp(command, "exceptions propagate") == 0)
        return set_policy(request, process, GROUP_PROPAGATE);
    if (strcmp(command, "exceptions notifyleader") == 0)
        return set_policy(request, process, GROUP_NOTIFY_LEADER);
    if (strcmp(command, "kill") == 0)
        thread_kill(request->vm, process->thread);
    else if (strcmp(command, "killgrp") == 0)
        group_kill(process->group, request_process(request));
    else if (strcmp(command, "restricted") != 0 && strcmp(command, "private") != 0)
        return request_fail(request, "unknown control request");
    return (int64_t)request->count;
}

static const DeviceFile files[] = {
    {"ctl", 0200, .write = write_control},       {"fd", 0400, .contents = descriptors_contents},
    {"ns", 0400, .read = read_name_space},       {"pgrp", 0444, .contents = group_contents},
    {"stack", 0400, .contents = stack_contents}, {"status", 0444, .contents = status_contents},
    {"wait", 0400, .read = read_wait},
};

static const DeviceFile *file_at(const Node *node)
{
    const char *name = *node->path ? strchr(node->path + 1, '/') : NULL;
    for (size_t i = 0; name && i < COUNT_OF(files); i++)
        if (strcmp(files[i].name, name + 1) == 0)
            return &files[i];
    return NULL;
}

static bool program_status(Process *process, const Node *node, Status *status)
{
    const char *rest;
    const Thread *thread = thread_at(process->system->vm, node, &rest);
    const DeviceFile *file = file_at(node);
    if (!*node->path)
        *status = status_made_up(process, node, "prog", MODE_FOLDER | 0555);
    else if (thread && !*rest)
        *status = status_made_up(process, node, node->path + 1, MODE_FOLDER | 0555);
    else if (thread && *rest == '/' && file)
        *status = status_made_up(process, node, file->name, file->permissions);
    else
        return process_fail(process, ERROR_MISSING);
    return true;
}

static bool program_list(Process *process, const Node *node, Listing *listing)
{
    if (*node->path) {
        for (size_t i = 0; i < COUNT_OF(files); i++)
            listing_add(process, node, files[i].name, listing);
        return true;
    }
    VEC_EACH (thread, &process->system->vm->threads) {
        char path[16];
        (void)snprintf(path, sizeof path, "/%u", (*thread)->id);
        Node entry = {.device = node->device, .path = path};
        if (!(*thread)->killed)
            VEC_PUSH(listing, status_made_up(process, &entry, path + 1, MODE_FOLDER | 0555));
    }
    return true;
}

static File *program_open(Process *process, const Node *node, uint32_t mode)
{
    File *file = file_open_checked(process, node, mode);
    if (file && !file->is_folder && file_at(node)->read == read_wait) {
        const char *rest;
        Process *parent = thread_at(process->system->vm, node, &rest)->process;
        file->queue = queue_new();
        queue_release(parent->children);
        parent->children = queue_retain(file->queue);
    }
    return file;
}

static int64_t program_read(Request *request)
{
    const DeviceFile *file = file_at(&request->file->node);
    return file->read ? file->read(request) : request_snapshot(request, file->contents);
}

static void program_close(System *system, File *file)
{
    (void)system;
    if (!file->queue)
        return;
    /* Full for good, so that those who still hold it add nothing. */
    queue_clear(file->queue);
    file->queue->weight = SIZE_MAX;
    queue_release(file->queue);
}

static const FileSystem program_file_system = {.status = program_status,
                                               .list = program_list,
                                               .open = program_open,
                                               .read = program_read,
                                               .write = write_control,
                                               .close = program_close};

const Device program_device = {.letter = 'p', .name = "prog", .file_system = &program_file_system};
