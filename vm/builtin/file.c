#include "builtin/file.h"

#include "base/file.h"
#include "base/map.h"
#include "builtin/session.h"

#include <string.h>
#include <time.h>

Node node_below(const Node *node, const char *rest)
{
    size_t length = strlen(node->path), extra = strlen(rest) + 1;
    Node below = {node->device, node->volume, xmalloc(length + extra)};
    memcpy(mempcpy(below.path, node->path, length), rest, extra);
    if (below.volume)
        below.volume->references++;
    return below;
}

void volume_release(Volume *volume)
{
    if (volume && --volume->references == 0)
        volume->destroy(volume);
}

void node_free(Node *node)
{
    volume_release(node->volume);
    free(node->path);
    *node = (Node){0};
}

void layers_free(Layers *layers)
{
    VEC_EACH (layer, layers)
        node_free(&layer->node);
    VEC_FREE(layers);
}

Status status_made_up(Process *process, const Node *node, const char *name, uint32_t mode)
{
    const char *user = host_user_name(process->system);
    uint32_t now = (uint32_t)time(NULL);
    return (Status){.name = xstrdup(name),
                    .owner = xstrdup(user),
                    .group = xstrdup(user),
                    .path = map_text_key(node->path, strlen(node->path)) >> 1,
                    .mode = mode,
                    .accessed = now,
                    .modified = now,
                    .type = (uint8_t)node->device->letter,
                    .instance = node->volume ? node->volume->serial : 0};
}

void status_free(Status *status)
{
    free(status->name);
    free(status->owner);
    free(status->group);
    free(status->modifier);
    *status = (Status){0};
}

void listing_add(Process *process, const Node *node, const char *name, Listing *listing)
{
    Node entry = {node->device, node->volume, xsprintf("%s/%s", node->path, name)};
    Status status;
    if (device_file_system(node->device)->status(process, &entry, &status))
        VEC_PUSH(listing, status);
    free(entry.path);
}

void listing_free(Listing *listing)
{
    VEC_EACH (status, listing)
        status_free(status);
    VEC_FREE(listing);
}

File *file_new(const Node *node, uint32_t mode)
{
    File *file = NEW(File);
    file->references = 1;
    file->mode = mode;
    file->file_system = device_file_system(node->device);
    file->node = node_below(node, "");
    return file;
}

File *file_open_checked(Process *process, const Node *node, uint32_t mode)
{
    Status status;
    if (!device_file_system(node->device)->status(process, node, &status))
        return NULL;
    uint32_t allowed = status.mode;
    status_free(&status);
    uint32_t wanted = (mode_reads(mode) ? 0400 : 0) | (mode_writes(mode) ? 0200 : 0);
    bool is_folder = allowed & MODE_FOLDER;
    if (is_folder && mode_writes(mode)) {
        process_fail(process, ERROR_IS_FOLDER);
        return NULL;
    }
    if ((allowed & wanted) != wanted) {
        process_fail(process, ERROR_DENIED);
        return NULL;
    }
    File *file = file_new(node, mode);
    file->is_folder = is_folder;
    return file;
}

void file_destroy(System *system, File *file)
{
    if (file->session)
        session_free(file->session);
    if (file->file_system->close)
        file->file_system->close(system, file);
    node_free(&file->node);
    layers_free(&file->layers);
    buffer_free(&file->contents);
    free(file->name);
    free(file);
}

bool file_status(Process *process, File *file, Status *status)
{
    const FileSystem *file_system = file->file_system;
    return file_system->open_status ? file_system->open_status(process, file, status)
                                    : file_system->status(process, &file->node, status);
}

static int64_t seek_failed(Process *process, const char *cause)
{
    process_fail(process, "%s", cause);
    return -1;
}

int64_t file_seek(Process *process, File *file, int64_t offset, int whence)
{
    if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END)
        return seek_failed(process, ERROR_BAD_ARGUMENT);
    if (file->is_folder) {
        if (offset != 0 || whence != SEEK_SET)
            return seek_failed(process, ERROR_IS_FOLDER);
        file->has_contents = false;
        return 0;
    }
    if (file->file_system->seek)
        return file->file_system->seek(process, file, offset, whence);
    if (whence == SEEK_CUR)
        offset += file->offset;
    if (whence == SEEK_END) {
        Status status;
        if (!file_status(process, file, &status))
            return -1;
        offset += status.length;
        status_free(&status);
    }
    if (offset < 0)
        return seek_failed(process, "negative i/o offset");
    return file->offset = offset;
}

bool name_is_element(const char *name)
{
    return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

void path_rename(char **path, const char *name)
{
    char *renamed = path_beside(*path, name);
    free(*path);
    *path = renamed;
}

bool node_change(Process *process, Node *node, const Status *changes)
{
    const char *name = changes->name;
    if (name && !name_is_element(name))
        return process_fail(process, ERROR_BAD_NAME);
    const FileSystem *file_system = device_file_system(node->device);
    if (!file_system->change)
        return process_fail(process, ERROR_DENIED);
    if (!file_system->change(process, node, changes))
        return false;
    if (name)
        path_rename(&node->path, name);
    return true;
}
