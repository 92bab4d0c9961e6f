#include "builtin/name_space.h"

#include "builtin/replay.h"

#include <string.h>
#include <unistd.h>

/* "#c" in "#c/cons", and "#/" in "#//a". */
static size_t device_prefix_length(const char *name)
{
    if (name[0] != '#')
        return 0;
    return name[1] ? 2 + strcspn(name + 2, "/") : 1;
}

char *name_absolute(const NameSpace *space, const char *path)
{
    size_t prefix = device_prefix_length(path);
    const char *start = prefix > 0 ? path : *path == '/' ? "" : space->folder;
    size_t length = prefix > 0 ? prefix : strlen(start);
    size_t floor = device_prefix_length(start);
    char *name = xmalloc(length + strlen(path) + 2);
    memcpy(name, start, length);
    for (path += prefix; *(path += strspn(path, "/"));) {
        size_t size = strcspn(path, "/");
        if (size == 2 && path[0] == '.' && path[1] == '.') {
            while (length > floor && name[--length] != '/')
                ;
        } else if (size != 1 || path[0] != '.') {
            name[length++] = '/';
            memcpy(name + length, path, size);
            length += size;
        }
        path += size;
    }
    name[length] = '\0';
    return name;
}

static Mount *mount_at(const NameSpace *space, const char *name)
{
    VEC_EACH (mount, &space->mounts)
        if (strcmp(mount->name, name) == 0)
            return mount;
    return NULL;
}

static Mount *mount_add(NameSpace *space, const char *name)
{
    VEC_PUSH(&space->mounts, (Mount){.name = xstrdup(name)});
    return &VEC_LAST(&space->mounts);
}

static void layer_add(Layers *layers, const Device *device, const char *path, bool takes_new_files)
{
    VEC_PUSH(layers, (Layer){{device, NULL, xstrdup(path)}, takes_new_files});
}

static NameSpace *name_space_new(char *folder)
{
    NameSpace *space = NEW(NameSpace);
    space->references = 1;
    space->folder = folder;
    return space;
}

static bool tree_has(const char *root, const char *name)
{
    char *path = xsprintf("%s%s", root, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

static void add_host_to_tree(NameSpace *space, const char *root)
{
    layer_add(&mount_add(space, "/n/local")->layers, &host_device, "", true);
    /* A tree from version control lacks its empty folders. */
    if (!tree_has(root, "/n"))
        layer_add(&mount_add(space, "/n")->layers, &empty_device, "", false);
    if (!tree_has(root, "/tmp")) {
        const char *chosen = getenv("TMPDIR");
        layer_add(&mount_add(space, "/tmp")->layers, &host_device,
                  chosen && *chosen == '/' ? chosen : "/tmp", true);
    }
}

NameSpace *name_space_first(const char *root)
{
    static const struct {
        const char *name;
        const Device *device;
    } devices[] = {{"/dev", &console_device},   {"/env", &environment_device},
                   {"/fd", &descriptor_device}, {"/net", &net_device},
                   {"/prog", &program_device},  {"/chan", &empty_device}};

    char *current = getcwd(NULL, 0);
    const char *folder = !current ? "/proc/self/cwd" : current[1] ? current : "";
    NameSpace *space = name_space_new(xsprintf("%s%s", root ? "/n/local" : "", folder));
    free(current);
    layer_add(&mount_add(space, "")->layers, &host_device, root ? root : "", true);
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        Layers *layers = &mount_add(space, devices[i].name)->layers;
        layer_add(layers, devices[i].device, "", devices[i].device == &environment_device);
        /* The host's /net, where there is one, mounts other machines' folders as it is looked at.
         */
        if (!root && devices[i].device != &net_device)
            layer_add(layers, &host_device, devices[i].name, false);
    }
    if (root)
        add_host_to_tree(space, root);
    return space;
}

static void layers_add_all(Layers *layers, const Layers *more)
{
    VEC_EACH (layer, more)
        VEC_PUSH(layers, (Layer){node_below(&layer->node, ""), layer->takes_new_files});
}

NameSpace *name_space_copy(const NameSpace *space)
{
    NameSpace *copy = name_space_new(xstrdup(space->folder));
    copy->forbids_devices = space->forbids_devices;
    VEC_EACH (mount, &space->mounts)
        layers_add_all(&mount_add(copy, mount->name)->layers, &mount->layers);
    return copy;
}

NameSpace *name_space_from_folder(Process *process)
{
    NamePlace place;
    if (!place_find(process, ".", &place))
        return NULL;
    NameSpace *space = name_space_new(xstrdup(""));
    space->forbids_devices = process->name_space->forbids_devices;
    place_add_layers(&place, &mount_add(space, "")->layers);
    place_leave(process, &place, ".", true);
    return space;
}

static void mount_free(Mount *mount)
{
    free(mount->name);
    layers_free(&mount->layers);
}

void name_space_release(NameSpace *space)
{
    if (--space->references > 0)
        return;
    VEC_EACH (mount, &space->mounts)
        mount_free(mount);
    VEC_FREE(&space->mounts);
    free(space->folder);
    free(space);
}

void name_space_describe(const NameSpace *space, Buffer *text)
{
    VEC_EACH (mount, &space->mounts)
        VEC_EACH (layer, &mount->layers) {
            const Node *node = &layer->node;
            int flags = (layer == mount->layers.at ? BIND_REPLACE : BIND_AFTER) |
                        (layer->takes_new_files ? BIND_CREATE : 0);
            buffer_printf(text, "%d #%c%s%s %s\n", flags, node->device->letter,
                          node->device == &host_device ? "*" : "", node->path,
                          *mount->name ? mount->name : "/");
        }
}

static const Mount *mount_above(const NameSpace *space, const char *name)
{
    const Mount *best = NULL;
    size_t best_length = 0;
    VEC_EACH (mount, &space->mounts) {
        size_t length = strlen(mount->name);
        if (length >= best_length && strncmp(mount->name, name, length) == 0 &&
            (name[length] == '/' || name[length] == '\0')) {
            best = mount;
            best_length = length;
        }
    }
    return best;
}

/* Whether the first element of `rest` is there. Looking leaves the error as it was. */
static bool layer_has(Process *process, const Layer *layer, const char *rest)
{
    char *error = process->error;
    process->error = NULL;
    Node node = node_below(&layer->node, rest);
    *strchrnul(node.path + strlen(layer->node.path) + 1, '/') = '\0';
    Status status;
    bool found = device_file_system(node.device)->status(process, &node, &status);
    if (found)
        status_free(&status);
    node_free(&node);
    free(process->error);
    process->error = error;
    return found;
}

static void find_in_mount(Process *process, const Mount *mount, bool to_create, NamePlace *place)
{
    const char *rest = place->name + strlen(mount->name);
    const Layer *chosen = mount->layers.at;
    if (!*rest) {
        place->mount = mount;
    } else if (mount->layers.count > 1 || (to_create && !chosen->takes_new_files)) {
        const Layer *holder = NULL, *taker = NULL;
        VEC_EACH (layer, &mount->layers) {
            if (!holder && layer_has(process, layer, rest))
                holder = layer;
            if (!taker && layer->takes_new_files)
                taker = layer;
        }
        chosen = holder ? holder : taker ? taker : chosen;
        place->forbids_creation = !holder && !taker;
    }
    place->node = node_below(&chosen->node, rest);
}

static bool find_in_device(Process *process, NamePlace *place)
{
    const char *name = place->name;
    const Device *device = name[0] == '#' ? device_find(name[1]) : NULL;
    if (!device)
        return process_fail(process, "unknown device in # filename: %.2s is not provided", name);
    if (process->name_space->forbids_devices && !strchr("|decp", device->letter) &&
        !(device == &served_device && device_prefix_length(name) == 2))
        return process_fail(process, "mount/attach disallowed");
    size_t prefix = device_prefix_length(name);
    Node top = {.device = device, .path = xstrdup("")};
    if (device_file_system(device)->attach) {
        char *options = xstrndup(name + 2, prefix - 2);
        device_file_system(device)->attach(process, options, &top);
        free(options);
    }
    place->node = node_below(&top, name + prefix);
    node_free(&top);
    return true;
}

/* A folder that is bound inside the fence is served too, and so is a fence of its own. */
static bool is_within_fence(const NameSpace *space, const Mount *mount, const NamePlace *place)
{
    if (!space->is_fenced || place->node.device != &host_device)
        return true;
    size_t length = strlen(place->name);
    size_t below =
        LEAST(length - (mount ? strlen(mount->name) : 0), length - strlen(space->folder));
    return below == 0 || host_stays_inside(place->node.path, strlen(place->node.path) - below);
}

static bool find(Process *process, const char *path, bool to_create, NamePlace *place)
{
    *place = (NamePlace){0};
    if (!*path)
        return process_fail(process, "empty file name: " ERROR_MISSING);
    const NameSpace *space = process->name_space;
    place->name = name_absolute(space, path);
    const Mount *mount = mount_above(space, place->name);
    if (mount)
        find_in_mount(process, mount, to_create, place);
    bool found = (mount || find_in_device(process, place)) && !replay_is_waiting(process) &&
                 (is_within_fence(space, mount, place) || process_fail(process, ERROR_MISSING));
    return found || place_leave(process, place, path, false);
}

bool place_find(Process *process, const char *path, NamePlace *place)
{
    return find(process, path, false, place);
}

bool place_find_to_create(Process *process, const char *path, NamePlace *place)
{
    return find(process, path, true, place);
}

bool place_leave(Process *process, NamePlace *place, const char *path, bool succeeded)
{
    if (!succeeded && !replay_is_waiting(process) &&
        strcmp(process_error(process), ERROR_MISSING) == 0)
        process_fail(process, "'%s' " ERROR_MISSING, path);
    node_free(&place->node);
    free(place->name);
    place->name = NULL;
    return succeeded;
}

void place_add_layers(const NamePlace *place, Layers *layers)
{
    if (place->mount)
        layers_add_all(layers, &place->mount->layers);
    else
        VEC_PUSH(layers, (Layer){node_below(&place->node, ""), true});
}

static bool find_existing(Process *process, const char *path, NamePlace *place, bool *is_folder)
{
    Status status;
    if (!place_find(process, path, place))
        return false;
    if (!device_file_system(place->node.device)->status(process, &place->node, &status))
        return place_leave(process, place, path, false);
    *is_folder = status.mode & MODE_FOLDER;
    status_free(&status);
    return true;
}

static void add_bound_layers(Layers *layers, const NamePlace *place, bool takes_new_files)
{
    size_t first = layers->count;
    place_add_layers(place, layers);
    for (size_t i = first; i < layers->count; i++)
        layers->at[i].takes_new_files &= takes_new_files;
}

static void bind_places(NameSpace *space, const NamePlace *source, const NamePlace *target,
                        uint32_t flags)
{
    Layers layers = {0};
    if (flags & BIND_AFTER)
        add_bound_layers(&layers, target, target->mount);
    add_bound_layers(&layers, source, flags & BIND_CREATE);
    if (flags & BIND_BEFORE)
        add_bound_layers(&layers, target, target->mount);
    Mount *mount = mount_at(space, target->name);
    if (!mount)
        mount = mount_add(space, target->name);
    layers_free(&mount->layers);
    mount->layers = layers;
}

static bool bind_onto(Process *process, const NamePlace *source, bool from_folder, const char *onto,
                      uint32_t flags)
{
    uint32_t order = flags & (BIND_BEFORE | BIND_AFTER);
    if (order == (BIND_BEFORE | BIND_AFTER))
        return process_fail(process, ERROR_BAD_ARGUMENT);
    NamePlace target;
    bool onto_folder = false;
    if (!find_existing(process, onto, &target, &onto_folder))
        return false;
    bool fits = from_folder == onto_folder && (order == BIND_REPLACE || from_folder);
    if (fits)
        bind_places(process->name_space, source, &target, flags);
    return place_leave(process, &target, onto, fits || process_fail(process, "inconsistent mount"));
}

bool name_bind(Process *process, const char *from, const char *onto, uint32_t flags)
{
    NamePlace source;
    bool is_folder = false;
    if (!find_existing(process, from, &source, &is_folder))
        return false;
    bool bound = bind_onto(process, &source, is_folder, onto, flags);
    place_leave(process, &source, from, true);
    return bound;
}

bool name_mount(Process *process, const Node *top, const char *onto, uint32_t flags)
{
    return bind_onto(process, &(NamePlace){.node = *top}, true, onto, flags);
}

static bool remove_layer(Process *process, Layers *layers, const char *from)
{
    NamePlace source;
    if (!place_find(process, from, &source))
        return false;
    VEC_EACH (layer, layers) {
        const Node *node = &layer->node;
        /* Each mention of a device like #s makes a new tree, so "#s" has to match any. */
        if (node->device != source.node.device || strcmp(node->path, source.node.path) != 0 ||
            (node->volume != source.node.volume && *from != '#'))
            continue;
        node_free(&layer->node);
        layers->count--;
        memmove(layer, layer + 1, (size_t)(layers->at + layers->count - layer) * sizeof *layer);
        return place_leave(process, &source, from, true);
    }
    return place_leave(process, &source, from, process_fail(process, "not in union"));
}

bool name_unmount(Process *process, const char *from, const char *onto)
{
    NameSpace *space = process->name_space;
    char *name = name_absolute(space, onto);
    Mount *mount = mount_at(space, name);
    free(name);
    if (!mount)
        return process_fail(process, "not mounted");
    if (!*mount->name && (!*from || mount->layers.count == 1))
        return process_fail(process, "the root cannot be unmounted");
    if (*from && !remove_layer(process, &mount->layers, from))
        return false;
    if (!*from || mount->layers.count == 0) {
        mount_free(mount);
        *mount = VEC_POP(&space->mounts);
    }
    return true;
}
