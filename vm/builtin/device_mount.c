/* The files of mounted 9P servers, and mount and fversion. A node is a path from the server's root.
 */
#include "base/file.h"
#include "builtin/call.h"
#include "builtin/descriptors.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/replay.h"

/* Modes that 9P knows fit in a byte. A folder that never ends must not take all memory. */
enum { WIRE_MODES = 0xFF, LISTING_LIMIT = 16 << 20 };

#define ERROR_BAD_STATUS "the 9P server sent a malformed directory entry"

typedef struct Attachment {
    Volume volume;
    System *system;
    File *connection;
    Fid *root;
} Attachment;

static const Rpc *ask(Process *process, Fid *fid, NinepRequest request)
{
    return fid ? replay_ask(process, fid->session, request, fid) : NULL;
}

/* A new fid for the first `length` bytes of the node's path. It lasts as a reply does. */
static Fid *walk_part(Process *process, const Node *node, size_t length)
{
    Fid *fid = CONTAINER_OF(node->volume, Attachment, volume)->root;
    const char *at = node->path, *end = at + length;
    do {
        NinepRequest request = {.type = NINEP_WALK, .name = at};
        for (; at < end && request.count < NINEP_WALK_MAX; request.count++)
            at = strchrnul(at + 1, '/');
        const Rpc *walked = ask(process, fid, request);
        fid = walked ? walked->fid : NULL;
    } while (fid && at < end);
    return fid;
}

static Fid *walk(Process *process, const Node *node)
{
    return walk_part(process, node, strlen(node->path));
}

static size_t read_status(const Node *node, const uint8_t *bytes, size_t size, Status *status)
{
    size_t used = ninep_decode_status(bytes, size, status);
    if (used > 0) {
        status->type = (uint8_t)mount_device.letter;
        status->instance = node->volume->serial;
    }
    return used;
}

static bool fid_status(Process *process, const Node *node, Fid *fid, Status *status)
{
    const Rpc *rpc = ask(process, fid, (NinepRequest){.type = NINEP_STAT});
    return rpc && (read_status(node, rpc->reply.data, rpc->reply.length, status) > 0 ||
                   process_fail(process, ERROR_BAD_STATUS));
}

static bool mount_status(Process *process, const Node *node, Status *status)
{
    return fid_status(process, node, walk(process, node), status);
}

static bool mount_open_status(Process *process, File *file, Status *status)
{
    return fid_status(process, &file->node, file->mounted.fid, status);
}

static uint32_t unit_of(const Rpc *opened)
{
    uint32_t most = session_size(opened->session) - NINEP_IO_HEADER;
    return opened->reply.count ? LEAST(opened->reply.count, most) : most;
}

static bool add_entries(Process *process, const Node *node, const NinepReply *reply,
                        Listing *listing)
{
    for (size_t at = 0, used = 0; at < reply->length; at += used) {
        Status status;
        used = read_status(node, reply->data + at, reply->length - at, &status);
        if (used == 0)
            return process_fail(process, ERROR_BAD_STATUS);
        VEC_PUSH(listing, status);
    }
    return true;
}

/* The entries are decoded only in the run that has them all. */
static bool mount_list(Process *process, const Node *node, Listing *listing)
{
    Fid *fid = walk(process, node);
    const Rpc *rpc = ask(process, fid, (NinepRequest){.type = NINEP_OPEN, .mode = OPEN_READ});
    NinepRequest request = {.type = NINEP_READ, .count = rpc ? unit_of(rpc) : 0};
    VEC(const NinepReply *) replies = {0};
    while (rpc && (rpc = ask(process, fid, request)) && rpc->reply.length > 0) {
        VEC_PUSH(&replies, &rpc->reply);
        request.offset += rpc->reply.length;
        if (request.offset > LISTING_LIMIT) {
            process_fail(process, "the folder's listing is larger than %d MB", LISTING_LIMIT >> 20);
            rpc = NULL;
        }
    }
    bool listed = rpc != NULL;
    for (size_t i = 0; listed && i < replies.count; i++)
        listed = add_entries(process, node, replies.at[i], listing);
    VEC_FREE(&replies);
    return listed;
}

static File *open_fid(Process *process, const Node *node, Fid *fid, NinepRequest request)
{
    request.mode &= WIRE_MODES;
    const Rpc *opened = ask(process, fid, request);
    if (!opened)
        return NULL;
    File *file = file_new(node, request.mode);
    file->is_folder = opened->reply.is_folder;
    file->mounted.fid = fid_retain(fid);
    file->mounted.unit = unit_of(opened);
    return file;
}

static File *mount_open(Process *process, const Node *node, uint32_t mode)
{
    return open_fid(process, node, walk(process, node),
                    (NinepRequest){.type = NINEP_OPEN, .mode = mode});
}

/* 9P's create refuses a file that is there, and Sys's truncates it. */
static File *mount_create(Process *process, const Node *node, uint32_t mode, uint32_t permissions)
{
    Fid *old = walk(process, node);
    if (old && (mode & OPEN_EXCLUSIVE || permissions & MODE_FOLDER)) {
        process_fail(process, ERROR_EXISTS);
        return NULL;
    }
    if (old || !*node->path)
        return open_fid(process, node, old,
                        (NinepRequest){.type = NINEP_OPEN, .mode = mode | OPEN_TRUNCATE});
    const char *name = path_base(node->path);
    NinepRequest request = {
        .type = NINEP_CREATE, .name = name, .mode = mode, .permissions = permissions};
    return open_fid(process, node, walk_part(process, node, (size_t)(name - 1 - node->path)),
                    request);
}

static bool mount_remove(Process *process, const Node *node)
{
    return ask(process, walk(process, node), (NinepRequest){.type = NINEP_REMOVE});
}

static bool mount_change(Process *process, const Node *node, const Status *changes)
{
    return ask(process, walk(process, node),
               (NinepRequest){.type = NINEP_WSTAT, .changes = changes});
}

static NativeStatus await_reply(NativeCall *call)
{
    return replay_wait(call, transfer_resume);
}

/* As in Inferno, a transfer goes on for as long as the server moves all that it is asked to. */
static int64_t mount_transfer(Request *request)
{
    Transfer *transfer = request_transfer(request);
    bool writes = transfer->flags & TRANSFER_WRITE;
    const Rpc *rpc =
        ask(transfer->process, request->file->mounted.fid,
            (NinepRequest){.type = writes ? NINEP_WRITE : NINEP_READ,
                           .offset = (uint64_t)request->offset,
                           .count = (uint32_t)LEAST(request->count, request->file->mounted.unit),
                           .data = request->bytes});
    int64_t moved = rpc ? (int64_t)rpc->reply.count : IO_FAILED;
    if (moved > 0 && !writes)
        memcpy(request->bytes, rpc->reply.data, (size_t)moved);
    transfer->flags &= ~(uint32_t)(writes ? TRANSFER_WHOLE | TRANSFER_MORE : TRANSFER_MORE);
    if (rpc && rpc->reply.count == rpc->count)
        transfer->flags |= TRANSFER_MORE;
    /* The machine's own reads are steps of a `load`, which settles them. */
    if (!request->thread || replay_settle(transfer->process))
        return moved;
    transfer->wait = await_reply;
    return IO_BLOCKED;
}

static void mount_close(System *system, File *file)
{
    (void)system;
    fid_release(file->mounted.fid);
}

static const FileSystem mount_file_system = {.status = mount_status,
                                             .list = mount_list,
                                             .open = mount_open,
                                             .create = mount_create,
                                             .remove = mount_remove,
                                             .change = mount_change,
                                             .open_status = mount_open_status,
                                             .read = mount_transfer,
                                             .write = mount_transfer,
                                             .close = mount_close};

const Device mount_device = {.letter = 'M', .name = "mount", .file_system = &mount_file_system};

static void attachment_destroy(Volume *volume)
{
    Attachment *attachment = CONTAINER_OF(volume, Attachment, volume);
    fid_release(attachment->root);
    file_release(attachment->system, attachment->connection);
    free(attachment);
}

static Session *negotiated(Process *process, Ptr fd, uint32_t size, const char *version)
{
    File *connection = fd_file(process, fd);
    Session *session = connection ? session_of(process, connection) : NULL;
    return session && replay_negotiate(process, session, size, version) &&
                   session_is_sound(process, session)
               ? session
               : NULL;
}

static bool attach(Process *process, Ptr fd, const char *tree, Node *top)
{
    System *system = process->system;
    Session *session = negotiated(process, fd, SESSION_USUAL_SIZE, NINEP_VERSION);
    NinepRequest request = {.type = NINEP_ATTACH, .user = host_user_name(system), .name = tree};
    const Rpc *rpc = session ? replay_ask(process, session, request, NULL) : NULL;
    if (!rpc)
        return false;
    Attachment *attachment = NEW(Attachment);
    *attachment = (Attachment){{1, ++system->last_serial, attachment_destroy},
                               system,
                               file_retain(session_connection(session)),
                               fid_retain(rpc->fid)};
    *top = (Node){&mount_device, &attachment->volume, xstrdup("")};
    return true;
}

NativeStatus sys_mount(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd, authentication, onto; uint32_t flags; Ptr tree);
    Process *process = call_process(call);
    if (in->authentication != NIL)
        return return_status(call, process_fail(process, "authentication is not provided"));
    if (process->name_space->forbids_devices)
        return return_status(call, process_fail(process, "mount/attach disallowed"));
    Node top = {0};
    bool mounted = attach(process, in->fd, call_text(call, in->tree), &top) &&
                   name_mount(process, &top, call_path(call, in->onto), in->flags);
    node_free(&top);
    if (!replay_settle(process))
        return replay_later(call);
    return return_int(call, mounted ? (int32_t)++process->system->last_serial : -1);
}

NativeStatus sys_fversion(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd; int32_t size; Ptr version);
    Process *process = call_process(call);
    const char *version = call_text(call, in->version);
    const Session *session =
        negotiated(process, in->fd, in->size > 0 ? (uint32_t)in->size : SESSION_USUAL_SIZE,
                   *version ? version : NINEP_VERSION);
    if (!replay_settle(process))
        return replay_later(call);
    if (!string_from_utf8(call_heap(call), result_pointer(call, sizeof(int32_t)), NINEP_VERSION,
                          session ? strlen(NINEP_VERSION) : 0))
        return native_out_of_memory(call);
    return return_int(call, session ? (int32_t)session_size(session) : -1);
}
