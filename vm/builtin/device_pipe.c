/* #|: each mention makes a pipe, whose ends are the files data and data1. */
#include "builtin/queue.h"

#include <string.h>

enum { PIPE_FULL = 64 << 10, PIPE_LARGEST_MESSAGE = 128 << 10 };

static const char *const end_paths[2] = {"/data", "/data1"};

typedef struct PipeEnd {
    Queue *incoming;
    uint32_t opens;
    bool hung_up; /* it was open, and is no longer */
} PipeEnd;

typedef struct Pipe {
    Volume volume;
    PipeEnd ends[2];
} Pipe;

/* NULL if the node is no end. */
static PipeEnd *end_of(const Node *node, bool far)
{
    Pipe *pipe = CONTAINER_OF(node->volume, Pipe, volume);
    for (int i = 0; i < 2; i++)
        if (strcmp(node->path, end_paths[i]) == 0)
            return &pipe->ends[i ^ far];
    return NULL;
}

static void pipe_destroy(Volume *volume)
{
    Pipe *pipe = CONTAINER_OF(volume, Pipe, volume);
    queue_release(pipe->ends[0].incoming);
    queue_release(pipe->ends[1].incoming);
    free(pipe);
}

static void pipe_attach(Process *process, const char *options, Node *node)
{
    (void)options;
    Pipe *pipe = NEW(Pipe);
    pipe->volume = (Volume){1, ++process->system->last_serial, pipe_destroy};
    pipe->ends[0].incoming = queue_new();
    pipe->ends[1].incoming = queue_new();
    node->volume = &pipe->volume;
}

static bool pipe_status(Process *process, const Node *node, Status *status)
{
    const PipeEnd *end = end_of(node, false);
    if (!end && *node->path)
        return process_fail(process, ERROR_MISSING);
    *status = end ? status_made_up(process, node, node->path + 1, 0660)
                  : status_made_up(process, node, "pipe", MODE_FOLDER | 0500);
    status->length = end ? (int64_t)end->incoming->bytes : 0;
    return true;
}

static bool pipe_list(Process *process, const Node *node, Listing *listing)
{
    for (int i = 0; i < 2; i++)
        listing_add(process, node, end_paths[i] + 1, listing);
    return true;
}

static File *pipe_open_end(Process *process, const Node *node, uint32_t mode)
{
    PipeEnd *end = end_of(node, false);
    if (!end)
        return file_open_checked(process, node, mode);
    end->opens++;
    end->hung_up = false;
    return file_new(node, mode);
}

void pipe_open(Process *process, File *ends[2])
{
    Node top = {.device = &pipe_device, .path = xstrdup("")};
    pipe_attach(process, "", &top);
    for (int i = 0; i < 2; i++) {
        Node end = node_below(&top, end_paths[i]);
        ends[i] = pipe_open_end(process, &end, OPEN_BOTH);
        ends[i]->name = xsprintf("#|%s", end.path);
        node_free(&end);
    }
    node_free(&top);
}

static int64_t pipe_read(Request *request)
{
    const Node *node = &request->file->node;
    Queue *queue = end_of(node, false)->incoming;
    if (!queue->first) {
        if (end_of(node, true)->hung_up)
            return 0;
        return request_wait(request, &queue->readers, "reading a pipe");
    }
    int64_t count = queue_take(queue, request, true);
    if (queue->weight < PIPE_FULL / 2)
        waiting_wake_all(&queue->writers);
    return count;
}

static int64_t pipe_write(Request *request)
{
    const PipeEnd *far = end_of(&request->file->node, true);
    if (far->hung_up)
        return request_closed_pipe(request);
    if (far->incoming->weight >= PIPE_FULL)
        return request_wait(request, &far->incoming->writers, "writing to a full pipe");
    size_t count = request->count < PIPE_LARGEST_MESSAGE ? request->count : PIPE_LARGEST_MESSAGE;
    queue_add(far->incoming, request->bytes, count);
    return (int64_t)count;
}

static int64_t pipe_seek(Process *process, File *file, int64_t offset, int whence)
{
    (void)file, (void)offset, (void)whence;
    process_fail(process, "seek on a stream");
    return -1;
}

static void pipe_close(System *system, File *file)
{
    (void)system;
    PipeEnd *near = end_of(&file->node, false), *far = end_of(&file->node, true);
    if (!near || --near->opens > 0)
        return;
    /* With both ends closed, it is as new. */
    near->hung_up = !far->hung_up;
    far->hung_up = false;
    queue_clear(near->incoming);
    waiting_wake_all(&near->incoming->writers);
    waiting_wake_all(&far->incoming->readers);
}

static const FileSystem pipe_file_system = {.attach = pipe_attach,
                                            .status = pipe_status,
                                            .list = pipe_list,
                                            .open = pipe_open_end,
                                            .seek = pipe_seek,
                                            .read = pipe_read,
                                            .write = pipe_write,
                                            .close = pipe_close};

const Device pipe_device = {.letter = '|', .name = "pipe", .file_system = &pipe_file_system};
