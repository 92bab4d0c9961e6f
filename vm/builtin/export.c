/* Sys->export: starts vm/library/exportfs.b in a thread that is set apart from its caller. */
#include "builtin/call.h"
#include "builtin/descriptors.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/paths.h"
#include "builtin/replay.h"
#include "exec/instance.h"
#include "exec/scheduler.h"

enum { EXPORT_WAIT, EXPORT_ASYNC, SERVER_STACK_BYTES = 1024 };

static Thread *start_server(Vm *vm, Error *error)
{
    Loaded loaded;
    Activity outer = probe_enter(&vm->probe, ACTIVITY_LOADING);
    bool found = vm->host->load(vm->host, vm, EXPORT_SERVER_PATH, NULL, &loaded, error);
    probe_enter(&vm->probe, outer);
    if (!found)
        return NULL;
    Code *code = loaded.code;
    const Export *entry = &code->module->exports[0];
    Ptr data = instance_new_data(vm, code);
    Thread *thread = data == NIL ? NULL
                                 : thread_new(vm, code->slots + entry->pc, code->types[entry->type],
                                              data, SERVER_STACK_BYTES);
    heap_release(&vm->heap, data);
    if (!thread) {
        error_set(error, ERROR_HEAP_FULL);
        return NULL;
    }
    memset(thread->fp + FRAME_RESULT, 0, (size_t)(thread->sp - thread->fp) - FRAME_RESULT);
    thread_announce(vm, thread);
    return thread;
}

/* A copy of the name space, so that the export can be mounted on the very folder that it serves. */
static NameSpace *served_space(Process *process, const char *folder)
{
    NameSpace *callers = process->name_space;
    NameSpace *space = process->name_space = name_space_copy(callers);
    bool entered = name_enter(process, folder);
    process->name_space = callers;
    if (!entered) {
        name_space_release(space);
        return NULL;
    }
    space->is_fenced = true;
    return space;
}

static void stop_server(NativeCall *call)
{
    const Thread *server = thread_find(call->vm, (uint32_t)call->progress);
    if (server && server->process) {
        server->process->exporter = NULL;
        group_kill(server->process->group, NULL);
    }
}

static NativeStatus finish_export(NativeCall *call)
{
    call->cancel = NULL;
    return return_status(call, call->progress == 0);
}

void export_ended(Process *server, const char *exception)
{
    Thread *exporter = server->exporter;
    exporter->call.progress = *exception ? -1 : 0;
    if (*exception)
        process_fail(exporter->process, "%s",
                     exception + (strncmp(exception, "fail:", 5) == 0 ? 5 : 0));
    thread_wake(server->system->vm, exporter);
}

NativeStatus sys_export(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd, folder; int32_t flag);
    Process *process = call_process(call);
    File *connection = fd_file(process, in->fd);
    if (connection && ((connection->mode & OPEN_ACCESS) != OPEN_BOTH || connection->is_folder)) {
        process_fail(process, "inappropriate use of fd");
        connection = NULL;
    }
    NameSpace *space = connection ? served_space(process, call_path(call, in->folder)) : NULL;
    if (!replay_settle(process))
        return replay_later(call);
    if (!space)
        return return_int(call, -1);
    Error error;
    Thread *server = start_server(call->vm, &error);
    if (!server) {
        name_space_release(space);
        return return_status(call, process_fail(process, "%s", error.text));
    }
    process_set_apart(server->process, space, connection);
    if (in->flag == EXPORT_ASYNC)
        return return_int(call, 0);
    thread_keep_index(call->vm);
    server->process->exporter = call->thread;
    call->progress = server->id;
    call->cancel = stop_server;
    return native_wait(call, "exporting a folder", finish_export);
}
