/* Files as devices serve them, and files that are open. */
#pragma once

#include "builtin/system.h"

typedef enum OpenMode {
    OPEN_READ = 0,
    OPEN_WRITE = 1,
    OPEN_BOTH = 2,
    OPEN_ACCESS = 3, /* the mask; as a mode it means to execute, and so to read */
    OPEN_TRUNCATE = 0x10,
    OPEN_REMOVE_ON_CLOSE = 0x40,
    OPEN_EXCLUSIVE = 0x1000,
} OpenMode;

#define MODE_FOLDER UINT32_C(0x80000000)

/* Sys->Dir. It owns its strings. As a change, NULL and all ones mean "as it is". */
typedef struct Status {
    char *name, *owner, *group, *modifier;
    uint64_t path;
    uint32_t version, mode, accessed, modified;
    int64_t length;
    uint32_t type, instance;
} Status;

typedef VEC(Status) Listing;

/* One of the trees of a device that has several, such as one pipe. Embed it. */
struct Volume {
    uint32_t references;
    uint32_t serial;
    void (*destroy)(Volume *volume);
};

/* A place in a device, whether or not a file is there. */
typedef struct Node {
    const Device *device;
    Volume *volume; /* or NULL */
    char *path;     /* "" for the top, else "/a/b" */
} Node;

/* One of the trees that are bound on a name. */
typedef struct Layer {
    Node node;
    bool takes_new_files;
} Layer;

typedef VEC(Layer) Layers;

typedef enum HostKind { HOST_UNKNOWN, HOST_PLAIN, HOST_TERMINAL, HOST_STREAM } HostKind;

struct File {
    uint32_t references;
    uint32_t mode; /* OpenModes */
    const struct FileSystem *file_system;
    Node node;
    char *name; /* in the name space where it was opened */
    int64_t offset;
    bool is_folder;
    bool has_contents; /* or, of a folder, has been listed */
    Buffer contents;
    Layers layers;    /* of a folder */
    Session *session; /* once it has been used for 9P */
    union {
        struct {
            int descriptor;
            HostKind kind;
            bool refuses_nowait;
        } host;
        const DeviceFile *fixed;
        Environment *environment;
        Queue *queue;
        struct {
            struct Served *file;
            uint32_t id;
        } served;
        struct {
            Fid *fid;
            uint32_t unit; /* the most that one request moves */
        } mounted;
        struct {
            Conversation *conversation;
            uint32_t entry; /* which of the device's files */
        } net;
    };
};

/*
 * A device's operations. A failure sets the process's error. Only `status` and `list` must be
 * there; without one of the others, permission is denied or there is nothing to do.
 */
typedef struct FileSystem {
    /* `options` is what follows the device's letter. */
    void (*attach)(Process *process, const char *options, Node *node);
    bool (*status)(Process *process, const Node *node, Status *status);
    bool (*list)(Process *process, const Node *node, Listing *listing);
    File *(*open)(Process *process, const Node *node, uint32_t mode);
    File *(*create)(Process *process, const Node *node, uint32_t mode, uint32_t permissions);
    bool (*remove)(Process *process, const Node *node);
    bool (*change)(Process *process, const Node *node, const Status *changes);
    bool (*open_status)(Process *process, File *file, Status *status); /* else `status` serves */
    int64_t (*seek)(Process *process, File *file, int64_t offset, int whence);
    int64_t (*read)(Request *request);
    int64_t (*write)(Request *request);
    void (*close)(System *system, File *file);
} FileSystem;

/* NULL if no device has this letter. */
const Device *device_find(char letter);
const FileSystem *device_file_system(const Device *device);
/* Serves a read from a snapshot that `contents` makes. */
int64_t request_snapshot(Request *request, bool (*contents)(Request *, Buffer *));

/* `rest` is "" or begins with a slash. */
Node node_below(const Node *node, const char *rest);
void node_free(Node *node);
void volume_release(Volume *volume);
void layers_free(Layers *layers);

/* For a file that a device makes up: the user's own, and as new as the moment. */
Status status_made_up(Process *process, const Node *node, const char *name, uint32_t mode);
void status_free(Status *status);
/* Adds the status of `name` in the folder `node`, if it is there. */
void listing_add(Process *process, const Node *node, const char *name, Listing *listing);
void listing_free(Listing *listing);

static inline bool mode_reads(uint32_t mode)
{
    return (mode & OPEN_ACCESS) != OPEN_WRITE;
}

static inline bool mode_writes(uint32_t mode)
{
    return (mode & OPEN_ACCESS) == OPEN_WRITE || (mode & OPEN_ACCESS) == OPEN_BOTH;
}

File *file_new(const Node *node, uint32_t mode);
/* Opens what the device's `status` describes, if its permissions allow. */
File *file_open_checked(Process *process, const Node *node, uint32_t mode);
void file_destroy(System *system, File *file);
bool file_status(Process *process, File *file, Status *status);
/* The new offset, or -1. `whence` is as for lseek. */
int64_t file_seek(Process *process, File *file, int64_t offset, int whence);
/* Renames `node` too, if the changes do. */
bool node_change(Process *process, Node *node, const Status *changes);
/* Whether a file can have this name. */
bool name_is_element(const char *name);
/* Replaces the last element of a path. */
void path_rename(char **path, const char *name);

static inline File *file_retain(File *file)
{
    file->references++;
    return file;
}

static inline void file_release(System *system, File *file)
{
    if (--file->references == 0)
        file_destroy(system, file);
}

/* From the devices. */
extern const Device mount_device; /* it has no name of its own, such as #M */
/* Moves a new descriptor clear of 0 to 2, which are free if the parent closed them. It takes -1. */
int host_above_standard(int descriptor);
/* Whether `path`, its links followed, is or would be made in the folder that its start names. */
bool host_stays_inside(const char *path, size_t folder_length);
File *host_standard_file(int descriptor);
const char *host_user_name(System *system);
/* Both ends of a new pipe. */
void pipe_open(Process *process, File *ends[2]);
