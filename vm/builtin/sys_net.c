/* $Sys: dial, announce and listen, which use the files of #I wherever the name space has them. */
#include "base/file.h"
#include "builtin/call.h"
#include "builtin/conversation.h"
#include "builtin/descriptors.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/paths.h"
#include "builtin/replay.h"

/* The tuple (int, Connection). */
typedef struct Result {
    int32_t status;
    Ptr data, control, folder;
} Result;

/* Takes over the references. Without `control` it is a failure. */
static NativeStatus return_connection(NativeCall *call, File *control, File *data)
{
    Process *process = call_process(call);
    Result *result = (Result *)native_result(call);
    char *folder = control ? xstrndup(control->name, strlen(control->name) - strlen("/ctl")) : NULL;
    bool has_data = fd_store(process, &result->data, data) || !data;
    bool has_control = fd_store(process, &result->control, control);
    bool has_folder = string_from_utf8(call_heap(call), &result->folder, folder ? folder : "",
                                       folder ? strlen(folder) : 0);
    free(folder);
    return has_folder ? return_status(call, has_data && has_control) : native_out_of_memory(call);
}

/* Opens a clone or listen file, which lies `depth` elements below its protocol's folder. */
static File *open_control(Process *process, const char *path, int depth)
{
    File *file = name_open(process, path, OPEN_BOTH);
    if (file && (file->node.device != &net_device || !file->net.conversation)) {
        process_fail(process, "%s is not a file of this machine's network", path);
        file_release(process->system, file);
        return NULL;
    }
    if (file) {
        for (; depth > 0; depth--)
            *strrchr(file->name, '/') = '\0';
        char *name = xsprintf("%s/%u/ctl", file->name, file->net.conversation->number);
        free(file->name);
        file->name = name;
    }
    return file;
}

static NativeStatus finish_set_up(NativeCall *call, int64_t moved)
{
    Process *process = call_process(call);
    File *control = process->transfer->held;
    process->transfer->held = NULL;
    if (moved < 0) {
        file_release(process->system, control);
        return return_connection(call, NULL, NULL);
    }
    if (control->net.conversation->state == CONVERSATION_ANNOUNCED)
        return return_connection(call, control, NULL);
    Node node = {.device = &net_device, .path = path_beside(control->node.path, "data")};
    File *data = device_file_system(&net_device)->open(process, &node, OPEN_BOTH);
    data->name = path_beside(control->name, "data");
    free(node.path);
    return return_connection(call, control, data);
}

/* address: [[folder '/'] protocol '!'] rest. Gives the clone file's path, and sets `rest`. */
static char *clone_path(const char *address, const char **rest)
{
    const char *mark = strchr(address, '!');
    *rest = mark ? mark + 1 : address;
    if (!mark || strncmp(address, "net!", 4) == 0)
        return xstrdup("/net/tcp/clone");
    return xsprintf("%s%.*s/clone", *address == '/' || *address == '#' ? "" : "/net/",
                    (int)(mark - address), address);
}

static NativeStatus set_up(NativeCall *call, const char *verb, Ptr address, Ptr local)
{
    Process *process = call_process(call);
    const char *rest;
    char *path = clone_path(call_path(call, address), &rest);
    File *control = open_control(process, path, 1);
    free(path);
    if (!replay_settle(process))
        return replay_later(call);
    if (!control)
        return return_connection(call, NULL, NULL);
    Transfer *transfer = transfer_of(process);
    Buffer *command = &transfer->buffer;
    buffer_clear(command);
    buffer_printf(command, "%s %s ", verb, rest);
    buffer_add_text(command, call_text(call, local));
    transfer_prepare(transfer, control, (uint8_t *)command->bytes, command->length,
                     TRANSFER_WRITE | TRANSFER_AT_OFFSET);
    transfer->held = control;
    transfer->finish = finish_set_up;
    return transfer_resume(call);
}

NativeStatus sys_dial(NativeCall *call)
{
    ARGUMENTS(call, Ptr address, local);
    return set_up(call, "connect", in->address, in->local);
}

NativeStatus sys_announce(NativeCall *call)
{
    ARGUMENTS(call, Ptr address);
    return set_up(call, "announce", in->address, NIL);
}

NativeStatus sys_listen(NativeCall *call)
{
    ARGUMENTS(call, Ptr data, control, folder);
    char *path = xsprintf("%s/listen", call_path(call, in->folder));
    File *control = open_control(call_process(call), path, 2);
    free(path);
    NativeStatus status;
    return open_goes_on(call, &status) ? status : return_connection(call, control, NULL);
}
