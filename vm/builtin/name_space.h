/*
 * Name spaces. A path is made absolute, "." and ".." are taken out of its text, and the longest
 * name that something is bound on decides which device serves the rest.
 */
#pragma once

#include "builtin/file.h"

typedef enum BindFlag {
    BIND_REPLACE = 0,
    BIND_BEFORE = 1,
    BIND_AFTER = 2,
    BIND_CREATE = 4
} BindFlag;

typedef struct Mount {
    char *name; /* "" for the root */
    Layers layers;
} Mount;

struct NameSpace {
    uint32_t references;
    char *folder; /* the current one */
    VEC(Mount) mounts;
    bool forbids_devices;
    bool is_fenced; /* no link of the host may lead out of the current folder */
};

NameSpace *name_space_first(const char *root);
NameSpace *name_space_copy(const NameSpace *space);
/* One that holds only the current folder, as its root. */
NameSpace *name_space_from_folder(Process *process);
void name_space_release(NameSpace *space);
/* As commands that would build it. */
void name_space_describe(const NameSpace *space, Buffer *text);

/* "" for the root, else "/a/b" or "#c/a". The caller frees it. */
char *name_absolute(const NameSpace *space, const char *path);

/* What a path stands for. The file need not exist. */
typedef struct NamePlace {
    char *name;
    Node node;
    const Mount *mount;    /* if it is a name that something is bound on */
    bool forbids_creation; /* known only after place_find_to_create */
} NamePlace;

/* A failure of any of these sets the process's error. */
bool place_find(Process *process, const char *path, NamePlace *place);
bool place_find_to_create(Process *process, const char *path, NamePlace *place);
/* Frees it. After a failure, it puts `path` into an error that says that it is missing. */
bool place_leave(Process *process, NamePlace *place, const char *path, bool succeeded);
/* Appends the trees that make up a folder. */
void place_add_layers(const NamePlace *place, Layers *layers);

bool name_bind(Process *process, const char *from, const char *onto, uint32_t flags);
bool name_mount(Process *process, const Node *top, const char *onto, uint32_t flags);
/* With `from` empty, all that is bound there. */
bool name_unmount(Process *process, const char *from, const char *onto);
