/* #s: folders of files whose reads and writes go to a Limbo thread, through file2chan. */
#include "builtin/call.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/replay.h"
#include "exec/channel.h"

typedef enum Direction { READS, WRITES, DIRECTIONS } Direction;

/* How many requests wait in a channel before a client has to. */
enum { BACKLOG = 16 };

/* The tuple that the server gets, and then the one that it answers. */
typedef struct Exchange {
    int32_t offset;
    uint32_t payload; /* a count to read, or an array to write */
    uint32_t file_id;
    Ptr reply;
    uint32_t answer; /* an array that was read, or a count written */
    Ptr error;
} Exchange;

static const struct {
    uint8_t request, reply, both;
} pointer_maps[DIRECTIONS] = {[READS] = {0x10, 0xC0, 0x1C}, [WRITES] = {0x50, 0x40, 0x54}};

typedef struct Served {
    uint32_t references;
    Heap *heap;
    char *name;
    uint32_t mode;
    int64_t length;
    Ptr channels[DIRECTIONS];
    RootId roots[DIRECTIONS];
    VEC(uint32_t) closed[DIRECTIONS]; /* files whose closing did not fit in the channel yet */
} Served;

typedef struct Folder {
    Volume volume;
    char *name; /* what followed "#s" */
    VEC(Served *) files;
} Folder;

/* Folders with a name are found again by it. */
typedef struct NamedFolders {
    DeviceState state;
    VEC(Folder *) folders;
} NamedFolders;

static void served_release(Served *served)
{
    if (--served->references > 0)
        return;
    for (int i = 0; i < DIRECTIONS; i++) {
        heap_drop_root(served->heap, served->roots[i]);
        VEC_FREE(&served->closed[i]);
    }
    free(served->name);
    free(served);
}

static void folder_destroy(Volume *volume)
{
    Folder *folder = CONTAINER_OF(volume, Folder, volume);
    VEC_EACH (served, &folder->files)
        served_release(*served);
    VEC_FREE(&folder->files);
    free(folder->name);
    free(folder);
}

static void named_folders_close(DeviceState *state, Vm *vm)
{
    (void)vm;
    NamedFolders *named = CONTAINER_OF(state, NamedFolders, state);
    VEC_EACH (folder, &named->folders)
        volume_release(&(*folder)->volume);
    VEC_FREE(&named->folders);
    free(named);
}

static NamedFolders *named_folders(Vm *vm)
{
    DeviceState **state = device_state(vm, &served_device);
    if (!*state) {
        *state = &NEW(NamedFolders)->state;
        (*state)->close = named_folders_close;
    }
    return CONTAINER_OF(*state, NamedFolders, state);
}

static void served_attach(Process *process, const char *options, Node *node)
{
    NamedFolders *named = named_folders(process->system->vm);
    Folder *folder = NULL;
    VEC_EACH (known, &named->folders)
        if (strcmp((*known)->name, options) == 0)
            folder = *known;
    if (!folder) {
        folder = NEW(Folder);
        folder->volume = (Volume){*options != '\0', ++process->system->last_serial, folder_destroy};
        folder->name = xstrdup(options);
        if (*options)
            VEC_PUSH(&named->folders, folder);
    }
    folder->volume.references++;
    node->volume = &folder->volume;
}

/* Once only our roots hold the channels, there is no server. */
static bool is_abandoned(const Served *served)
{
    return heap_header(served->heap, served->channels[READS])->references == 1 &&
           heap_header(served->heap, served->channels[WRITES])->references == 1;
}

static void remove_at(Folder *folder, Served **entry)
{
    Served *served = *entry;
    *entry = VEC_POP(&folder->files);
    served_release(served);
}

static Folder *pruned_folder(const Node *node)
{
    Folder *folder = CONTAINER_OF(node->volume, Folder, volume);
    for (size_t i = folder->files.count; i-- > 0;)
        if (is_abandoned(folder->files.at[i]))
            remove_at(folder, &folder->files.at[i]);
    return folder;
}

static Served **entry_named(const Folder *folder, const char *name)
{
    VEC_EACH (served, &folder->files)
        if (strcmp((*served)->name, name) == 0)
            return served;
    return NULL;
}

static Served **entry_at(Process *process, const Node *node)
{
    Served **entry = *node->path ? entry_named(pruned_folder(node), node->path + 1) : NULL;
    if (!entry)
        process_fail(process, ERROR_MISSING);
    return entry;
}

static bool served_status(Process *process, const Node *node, Status *status)
{
    if (!*node->path) {
        *status = status_made_up(process, node, "srv", MODE_FOLDER | 0770);
        return true;
    }
    Served **entry = entry_at(process, node);
    if (!entry)
        return false;
    *status = status_made_up(process, node, (*entry)->name, (*entry)->mode);
    status->length = (*entry)->length;
    return true;
}

static bool served_list(Process *process, const Node *node, Listing *listing)
{
    const Folder *folder = pruned_folder(node);
    for (size_t i = 0; i < folder->files.count; i++)
        listing_add(process, node, folder->files.at[i]->name, listing);
    return true;
}

static File *served_open(Process *process, const Node *node, uint32_t mode)
{
    File *file = file_open_checked(process, node, mode);
    if (file && !file->is_folder) {
        file->served.file = *entry_at(process, node);
        file->served.file->references++;
        file->served.id = ++process->system->last_serial;
    }
    return file;
}

static bool served_remove(Process *process, const Node *node)
{
    Served **entry = entry_at(process, node);
    if (entry)
        remove_at(CONTAINER_OF(node->volume, Folder, volume), entry);
    return entry;
}

static bool served_change(Process *process, const Node *node, const Status *changes)
{
    if (!*node->path)
        return true;
    Served **entry = entry_at(process, node);
    if (!entry)
        return false;
    Served *served = *entry;
    if (changes->name && strcmp(changes->name, served->name) != 0) {
        if (entry_named(CONTAINER_OF(node->volume, Folder, volume), changes->name))
            return process_fail(process, ERROR_EXISTS);
        free(served->name);
        served->name = xstrdup(changes->name);
    }
    if (changes->mode != UINT32_MAX)
        served->mode = changes->mode & 0777;
    if (changes->length != -1)
        served->length = changes->length;
    return true;
}

/* A request with no channel for the reply says that a file was closed. */
static void announce_closings(Vm *vm, Served *served)
{
    for (int i = 0; i < DIRECTIONS; i++)
        while (served->closed[i].count > 0) {
            Exchange closing = {.file_id = VEC_POP(&served->closed[i])};
            if (!channel_try_send(vm, served->channels[i], (const uint8_t *)&closing)) {
                VEC_PUSH(&served->closed[i], closing.file_id);
                break;
            }
        }
}

static void served_close(System *system, File *file)
{
    Served *served = file->served.file;
    if (!served)
        return;
    for (int i = 0; i < DIRECTIONS; i++)
        VEC_PUSH(&served->closed[i], file->served.id);
    announce_closings(system->vm, served);
    served_release(served);
}

static Direction direction_of(const Transfer *transfer)
{
    return transfer->flags & TRANSFER_WRITE ? WRITES : READS;
}

static NativeStatus await_reply(NativeCall *call)
{
    Ptr exchange = call_process(call)->transfer->exchange;
    Ptr reply = HEAP_AT(call_heap(call), Exchange, exchange)->reply;
    return native_receive(call, reply, exchange + offsetof(Exchange, answer), transfer_resume);
}

static NativeStatus send_request(NativeCall *call)
{
    const Transfer *transfer = call_process(call)->transfer;
    const Served *served = transfer->request.file->served.file;
    return native_send(call, served->channels[direction_of(transfer)], transfer->exchange,
                       await_reply);
}

static bool make_exchange(Transfer *transfer)
{
    const Request *request = &transfer->request;
    Heap *heap = &request->vm->heap;
    Direction direction = direction_of(transfer);
    TypeId type = heap_type(heap, sizeof(Exchange), &pointer_maps[direction].both, 1, NULL);
    TypeId reply_type = heap_type(heap, sizeof(Exchange) - offsetof(Exchange, answer),
                                  &pointer_maps[direction].reply, 1, NULL);
    transfer->exchange = heap_new(heap, type);
    if (transfer->exchange == NIL)
        return false;
    transfer->exchange_root = heap_add_root(heap, transfer->exchange);
    Exchange *exchange = HEAP_AT(heap, Exchange, transfer->exchange);
    exchange->offset = (int32_t)request->offset;
    exchange->file_id = request->file->served.id;
    exchange->reply = channel_new(request->vm, reply_type, 1);
    exchange->payload = direction == READS ? (uint32_t)request->count
                                           : array_of_bytes(heap, request->bytes, request->count);
    return exchange->reply != NIL && (exchange->payload != NIL || request->count == 0);
}

static int64_t take_answer(Transfer *transfer)
{
    Request *request = &transfer->request;
    Vm *vm = request->vm;
    const Exchange *exchange = HEAP_AT(&vm->heap, Exchange, transfer->exchange);
    if (string_at(&vm->heap, exchange->error)->length > 0) {
        buffer_clear(&vm->scratch);
        return request_fail(request, "%s",
                            string_to_utf8(&vm->heap, exchange->error, &vm->scratch));
    }
    if (direction_of(transfer) == WRITES) {
        /* The server's count is final. */
        transfer->flags &= ~(uint32_t)TRANSFER_WHOLE;
        return (int32_t)exchange->answer < 0 ? IO_FAILED : (int64_t)exchange->answer;
    }
    const Array *data = array_at(&vm->heap, exchange->answer);
    size_t count = data->length < request->count ? data->length : request->count;
    memmove(request->bytes, HEAP_AT(&vm->heap, uint8_t, data->data), count);
    return (int64_t)count;
}

/* Called once to ask the server, and again when it has answered. */
static int64_t served_transfer(Request *request)
{
    Transfer *transfer = request_transfer(request);
    int64_t result;
    if (transfer->exchange != NIL) {
        result = take_answer(transfer);
    } else if (is_abandoned(request->file->served.file)) {
        result = request_fail(request, ERROR_HUNG_UP);
    } else if (!make_exchange(transfer)) {
        result = request_fail(request, ERROR_HEAP_FULL);
    } else {
        announce_closings(request->vm, request->file->served.file);
        transfer->wait = send_request;
        return IO_BLOCKED;
    }
    transfer_end_exchange(transfer);
    return result;
}

/* The first #s in the union at `path`, or NULL. */
static Folder *folder_at(Process *process, const char *path)
{
    NamePlace place;
    if (!place_find(process, path, &place))
        return NULL;
    Layers layers = {0};
    place_add_layers(&place, &layers);
    place_leave(process, &place, path, true);
    Folder *folder = NULL;
    VEC_EACH (layer, &layers)
        if (!folder && layer->node.device == &served_device && !*layer->node.path) {
            folder = pruned_folder(&layer->node);
            folder->volume.references++;
        }
    layers_free(&layers);
    return folder;
}

/* Gives the FileIO, or nil if the heap is full. */
static Ptr serve(Vm *vm, Folder *folder, const char *name)
{
    Heap *heap = &vm->heap;
    Ptr io = heap_new(heap, heap_type(heap, DIRECTIONS * sizeof(Ptr), (uint8_t[]){0xC0}, 1, NULL));
    if (io == NIL)
        return NIL;
    Ptr *channels = HEAP_AT(heap, Ptr, io);
    for (int i = 0; i < DIRECTIONS; i++) {
        TypeId type =
            heap_type(heap, offsetof(Exchange, answer), &pointer_maps[i].request, 1, NULL);
        channels[i] = channel_new(vm, type, BACKLOG);
        if (channels[i] == NIL) {
            heap_release(heap, io);
            return NIL;
        }
    }
    Served *served = NEW(Served);
    *served = (Served){.references = 1, .heap = heap, .name = xstrdup(name), .mode = 0660};
    for (int i = 0; i < DIRECTIONS; i++) {
        served->channels[i] = channels[i];
        served->roots[i] = heap_add_root(heap, heap_retain(heap, channels[i]));
    }
    VEC_PUSH(&folder->files, served);
    return io;
}

NativeStatus sys_file2chan(NativeCall *call)
{
    ARGUMENTS(call, Ptr folder, name);
    Process *process = call_process(call);
    const char *path = call_text(call, in->folder);
    Folder *folder = folder_at(process, path);
    if (!folder && name_bind(process, "#s", path, BIND_BEFORE))
        folder = folder_at(process, path);
    if (!replay_settle(process))
        return replay_later(call);
    if (!folder)
        return return_pointer(call, NIL);
    const char *name = call_text(call, in->name);
    Ptr io = NIL;
    if (!name_is_element(name))
        process_fail(process, ERROR_BAD_NAME);
    else if (entry_named(folder, name))
        process_fail(process, ERROR_EXISTS);
    else if ((io = serve(call->vm, folder, name)) == NIL)
        process_fail(process, ERROR_HEAP_FULL);
    volume_release(&folder->volume);
    return return_pointer(call, io);
}

static const FileSystem served_file_system = {.attach = served_attach,
                                              .status = served_status,
                                              .list = served_list,
                                              .open = served_open,
                                              .remove = served_remove,
                                              .change = served_change,
                                              .read = served_transfer,
                                              .write = served_transfer,
                                              .close = served_close};

const Device served_device = {.letter = 's', .name = "srv", .file_system = &served_file_system};
