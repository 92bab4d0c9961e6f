#include "builtin/paths.h"

#include "base/file.h"
#include "builtin/name_space.h"

#include <string.h>

static File *finish_open(Process *process, NamePlace *place, const char *path, File *file)
{
    /* One that came through /fd has its name already. */
    if (file && !file->name) {
        file->name = xstrdup(*place->name ? place->name : "/");
        if (file->is_folder)
            place_add_layers(place, &file->layers);
    }
    place_leave(process, place, path, file);
    return file;
}

File *name_open(Process *process, const char *path, uint32_t mode)
{
    NamePlace place;
    if (!place_find(process, path, &place))
        return NULL;
    File *file = device_file_system(place.node.device)->open(process, &place.node, mode);
    return finish_open(process, &place, path, file);
}

/* Where nothing can be made, creating a file that is there opens it. */
static File *create_by_opening(Process *process, const NamePlace *place, uint32_t mode,
                               uint32_t permissions)
{
    File *file = device_file_system(place->node.device)->open(process, &place->node, mode);
    if (!file && process_error_is_missing(process))
        process_fail(process, "mounted directory forbids creation");
    if (file && (mode & OPEN_EXCLUSIVE || permissions & MODE_FOLDER)) {
        file_release(process->system, file);
        process_fail(process, ERROR_EXISTS);
        return NULL;
    }
    return file;
}

File *name_create(Process *process, const char *path, uint32_t mode, uint32_t permissions)
{
    NamePlace place;
    if (!place_find_to_create(process, path, &place))
        return NULL;
    const FileSystem *file_system = device_file_system(place.node.device);
    File *file = file_system->create && !place.forbids_creation
                     ? file_system->create(process, &place.node, mode, permissions)
                     : create_by_opening(process, &place, mode, permissions);
    return finish_open(process, &place, path, file);
}

bool name_remove(Process *process, const char *path)
{
    NamePlace place;
    if (!place_find(process, path, &place))
        return false;
    const FileSystem *file_system = device_file_system(place.node.device);
    bool removed = place.mount           ? process_fail(process, "something is bound on it")
                   : file_system->remove ? file_system->remove(process, &place.node)
                                         : process_fail(process, ERROR_DENIED);
    return place_leave(process, &place, path, removed);
}

bool name_status(Process *process, const char *path, Status *status)
{
    NamePlace place;
    if (!place_find(process, path, &place))
        return false;
    bool found = device_file_system(place.node.device)->status(process, &place.node, status);
    if (found && place.mount) {
        free(status->name);
        status->name = xstrdup(*place.name ? path_base(place.name) : "/");
    }
    return place_leave(process, &place, path, found);
}

bool name_change(Process *process, const char *path, const Status *changes)
{
    NamePlace place;
    if (!place_find(process, path, &place))
        return false;
    Status wanted = *changes;
    /* What is bound here has another name where it really lies. */
    if (wanted.name && strcmp(wanted.name, path_base(place.name)) == 0)
        wanted.name = NULL;
    bool changed = place.mount && wanted.name ? process_fail(process, "something is bound on it")
                                              : node_change(process, &place.node, &wanted);
    return place_leave(process, &place, path, changed);
}

bool name_enter(Process *process, const char *path)
{
    Status status;
    if (!name_status(process, path, &status))
        return false;
    bool is_folder = status.mode & MODE_FOLDER;
    status_free(&status);
    if (!is_folder)
        return process_fail(process, ERROR_NOT_FOLDER);
    NameSpace *space = process->name_space;
    char *folder = name_absolute(space, path);
    free(space->folder);
    space->folder = folder;
    return true;
}

static bool is_listed(const Listing *listing, const char *name)
{
    VEC_EACH (status, listing)
        if (strcmp(status->name, name) == 0)
            return true;
    return false;
}

/* The names that are bound from the start need not exist underneath. */
static void add_mount_points(Process *process, const char *folder, Listing *listing)
{
    size_t length = folder[1] ? strlen(folder) + 1 : 1;
    VEC_EACH (mount, &process->name_space->mounts) {
        const char *base = path_base(mount->name);
        Status status;
        if ((size_t)(base - mount->name) == length &&
            strncmp(mount->name, folder, length - 1) == 0 && !is_listed(listing, base) &&
            name_status(process, mount->name, &status))
            VEC_PUSH(listing, status);
    }
}

static void drop_fenced_out(Process *process, const char *folder, Listing *listing, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < listing->count; i++) {
        char *path = xsprintf("%s/%s", folder, listing->at[i].name);
        NamePlace place;
        if (place_find(process, path, &place) && place_leave(process, &place, path, true))
            listing->at[kept++] = listing->at[i];
        else
            status_free(&listing->at[i]);
        free(path);
    }
    listing->count = kept;
}

bool folder_list(Process *process, const File *folder, Listing *listing)
{
    bool listed = false;
    VEC_EACH (layer, &folder->layers) {
        size_t first = listing->count;
        listed |= device_file_system(layer->node.device)->list(process, &layer->node, listing);
        if (process->name_space->is_fenced && layer->node.device == &host_device)
            drop_fenced_out(process, folder->name, listing, first);
    }
    if (listed)
        add_mount_points(process, folder->name, listing);
    return listed;
}
