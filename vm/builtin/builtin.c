#include "builtin/builtin.h"

#include "builtin/crypt.h"
#include "builtin/descriptors.h"
#include "builtin/foreign.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/paths.h"
#include "builtin/replay.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const NativeModule *const modules[] = {&sys_module, &math_module, &bench_module};

/* Absolute, and "" for the host's own root. */
static char *find_root(const char *root, Error *error)
{
    char *path = realpath(root, NULL);
    struct stat facts;
    if (!path || stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode)) {
        error_set(error, "--root %s: %s", root, strerror(path ? ENOTDIR : errno));
        free(path);
        return NULL;
    }
    if (!path[1])
        path[0] = '\0';
    return path;
}

System *system_open(Vm *vm, const char *root, Error *error)
{
    char *root_path = root ? find_root(root, error) : NULL;
    if (root && !root_path)
        return NULL;
    System *system = NEW(System);
    system->vm = vm;
    system->root = root_path;
    system->started_ns = clock_monotonic_ns();
    system->epoch_ticks = vm->clock.opened.ticks;
    for (size_t i = 0; i < COUNT_OF(system->standard); i++)
        system->standard[i] = host_standard_file((int)i);
    system->origin = process_origin(system);
    return vm->system = system;
}

void system_close(System *system)
{
    Vm *vm = system->vm;
    VEC_EACH (thread, &vm->threads)
        if ((*thread)->process)
            process_free((*thread)->process);
    sessions_end(system);
    if (system->real_switcher.notice)
        probe_unlisten(&vm->probe, &system->real_switcher);
    /* FDs that are still in the heap hold these. */
    for (size_t i = 0; i < system->tables.count; i++)
        if (system->tables.at[i] && system->tables.at[i] != system->origin->descriptors)
            descriptors_free(system, system->tables.at[i]);
    process_free(system->origin);
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        if (system->device_states[i])
            system->device_states[i]->close(system->device_states[i], vm);
    for (size_t i = 0; i < COUNT_OF(system->standard); i++)
        file_release(system, system->standard[i]);
    VEC_EACH (module, &system->foreign_modules)
        foreign_free(*module);
    VEC_FREE(&system->foreign_modules);
    VEC_EACH (module, &system->partial_modules)
        crypt_free(*module);
    VEC_FREE(&system->partial_modules);
    VEC_FREE(&system->tables);
    VEC_FREE(&system->free_tables);
    free(system->user.name);
    free(system->group.name);
    free(system->root);
    free(system);
    vm->system = NULL;
}

bool system_is_builtin_path(const char *path)
{
    return path[0] == '$' || strncmp(path, FOREIGN_PREFIX, strlen(FOREIGN_PREFIX)) == 0;
}

const NativeModule *system_load(System *system, const char *path, const ImportTable *imports,
                                Error *error)
{
    if (path[0] != '$')
        return foreign_load(system, path, imports, error);
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (strcmp(modules[i]->name, path) == 0)
            return modules[i];
    if (strcmp(path, crypt_module.name) == 0)
        return crypt_load(system, &crypt_module, imports);
    if (strcmp(path, keyring_module.name) == 0)
        return crypt_load(system, &keyring_module, imports);
    error_set(error, "the builtin module %s is not provided", path);
    return NULL;
}

/* A look on the thread's behalf, which leaves its error and its transfer alone. */
static Process onlooker(const Thread *thread)
{
    Process process = *thread->process;
    if (process.transfer)
        transfer_stop_waiting(process.transfer);
    process.thread = NULL;
    process.transfer = NULL;
    process.error = NULL;
    return process;
}

static bool onlooker_leave(Process *process, const Thread *thread, bool succeeded, Error *error)
{
    bool missing = process_error_is_missing(process) && !replay_is_waiting(process);
    thread->process->replay = process->replay;
    if (!succeeded)
        error_set(error, "%s", process_error(process));
    transfer_free(process->transfer);
    free(process->error);
    errno = missing ? ENOENT : EIO;
    return succeeded;
}

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

bool system_identify_host_file(const char *path, FileIdentity *identity)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    *identity = (FileIdentity){facts.st_dev, facts.st_ino, (uint64_t)facts.st_size,
                               nanoseconds(facts.st_mtim), nanoseconds(facts.st_ctim)};
    return true;
}

static bool identify(Process *process, const Node *node, FileIdentity *identity)
{
    if (node->device != &host_device) {
        Status status;
        if (!device_file_system(node->device)->status(process, node, &status))
            return false;
        status_free(&status);
        *identity = (FileIdentity){.device = UINT64_MAX, .inode = ++process->system->last_serial};
        return true;
    }
    return system_identify_host_file(*node->path ? node->path : "/", identity) ||
           process_fail_errno(process, errno == ENOTDIR ? ENOENT : errno);
}

bool system_identify_file(const Thread *thread, const char *path, FileIdentity *identity,
                          char **host_path, Error *error)
{
    Process process = onlooker(thread);
    NamePlace place;
    if (host_path)
        *host_path = NULL;
    bool found = place_find(&process, path, &place);
    if (found) {
        found = identify(&process, &place.node, identity);
        if (found && host_path && place.node.device == &host_device)
            *host_path = xstrdup(place.node.path);
        place_leave(&process, &place, path, found);
    }
    return onlooker_leave(&process, thread, found, error);
}

static bool read_all(Process *process, File *file, size_t limit, Buffer *contents)
{
    enum { CHUNK = 32 << 10 };
    Transfer *transfer = transfer_of(process);
    uint8_t chunk[CHUNK];
    for (size_t total = 0; transfer_prepare(transfer, file, chunk, sizeof chunk, 0);) {
        int64_t moved = transfer_now(transfer);
        if (moved <= 0)
            return moved == 0;
        total += (size_t)moved;
        if (total > limit)
            return process_fail(process, "too large: the limit is %zu MB", limit >> 20);
        buffer_add(contents, chunk, (size_t)moved);
    }
    return false;
}

bool system_read_file(const Thread *thread, const char *path, size_t limit, Buffer *contents,
                      Error *error)
{
    Process process = onlooker(thread);
    File *file = name_open(&process, path, OPEN_READ);
    bool whole = file && read_all(&process, file, limit, contents);
    if (file)
        file_release(process.system, file);
    if (!whole && !process_error_is_missing(&process))
        process_fail(&process, "%s: %s", path, process_error(&process));
    return onlooker_leave(&process, thread, whole, error);
}

bool system_settle_load(Thread *thread)
{
    static const NativeFunction load = {.name = "load", .arguments = ""};
    if (replay_settle(thread->process))
        return true;
    thread->call.function = &load;
    thread->call.frame = NULL;
    replay_wait(&thread->call, NULL);
    thread->in_builtin = thread->has_errand = true;
    return false;
}
