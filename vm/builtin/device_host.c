/* #U: the host's files. "#U" is the root that --root names, and "#U*" the host's own. */
#include "base/file.h"
#include "base/overwrite.h"
#include "builtin/transfer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* As much as a terminal that polls as writable takes without making us wait. */
enum { TERMINAL_ROOM = 256 };

static const char *host_path(const Node *node)
{
    return *node->path ? node->path : "/";
}

static const char *remember(OwnerName *last, uint32_t id, const char *name)
{
    free(last->name);
    *last = (OwnerName){id, name ? xstrdup(name) : xsprintf("%u", id)};
    return last->name;
}

static const char *user_name(System *system, uid_t id)
{
    if (system->user.name && system->user.id == id)
        return system->user.name;
    const struct passwd *entry = getpwuid(id);
    return remember(&system->user, id, entry ? entry->pw_name : NULL);
}

static const char *group_name(System *system, gid_t id)
{
    if (system->group.name && system->group.id == id)
        return system->group.name;
    const struct group *entry = getgrgid(id);
    return remember(&system->group, id, entry ? entry->gr_name : NULL);
}

const char *host_user_name(System *system)
{
    return user_name(system, geteuid());
}

static Status describe(System *system, const char *name, const struct stat *facts)
{
    bool is_folder = S_ISDIR(facts->st_mode);
    return (Status){.name = xstrdup(name),
                    .owner = xstrdup(user_name(system, facts->st_uid)),
                    .group = xstrdup(group_name(system, facts->st_gid)),
                    .path = facts->st_ino,
                    .version = (uint32_t)(facts->st_mtim.tv_sec ^ facts->st_mtim.tv_nsec),
                    .mode = (facts->st_mode & 0777) | (is_folder ? MODE_FOLDER : 0),
                    .accessed = (uint32_t)facts->st_atime,
                    .modified = (uint32_t)facts->st_mtime,
                    .length = is_folder ? 0 : facts->st_size,
                    .type = 'U',
                    .instance = (uint32_t)facts->st_dev};
}

static void host_attach(Process *process, const char *options, Node *node)
{
    if (process->system->root && *options != '*') {
        free(node->path);
        node->path = xstrdup(process->system->root);
    }
}

static bool host_status(Process *process, const Node *node, Status *status)
{
    const char *path = host_path(node);
    struct stat facts;
    /* A link to nowhere can still be listed and removed. */
    if (TEMP_FAILURE_RETRY(stat(path, &facts)) != 0 && TEMP_FAILURE_RETRY(lstat(path, &facts)) != 0)
        return process_fail_errno(process, errno);
    *status = describe(process->system, path_base(path), &facts);
    return true;
}

static bool host_list(Process *process, const Node *node, Listing *listing)
{
    DIR *folder = opendir(host_path(node));
    if (!folder)
        return process_fail_errno(process, errno);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            listing_add(process, node, entry->d_name, listing);
    closedir(folder);
    return true;
}

static HostKind classify(File *file)
{
    struct stat facts;
    if (fstat(file->host.descriptor, &facts) != 0)
        return HOST_PLAIN;
    if (file->host.descriptor > STDERR_FILENO)
        overwrite_protect(&facts);
    file->is_folder = S_ISDIR(facts.st_mode);
    if (S_ISCHR(facts.st_mode))
        return isatty(file->host.descriptor) ? HOST_TERMINAL : HOST_STREAM;
    return S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode) ? HOST_STREAM : HOST_PLAIN;
}

static HostKind kind_of(File *file)
{
    if (UNLIKELY(file->host.kind == HOST_UNKNOWN))
        file->host.kind = classify(file);
    return file->host.kind;
}

File *host_standard_file(int descriptor)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    Node node = {.device = &host_device, .path = xstrdup(names[descriptor])};
    File *file = file_new(&node, OPEN_BOTH);
    file->name = node.path;
    file->host.descriptor = descriptor;
    return file;
}

bool host_stays_inside(const char *path, size_t folder_length)
{
    struct stat facts;
    char *folder = xsprintf("%.*s/.", (int)folder_length, path);
    char *existing = lstat(path, &facts) == 0 ? xstrdup(path) : path_beside(path, ".");
    char *top = realpath(folder, NULL), *real = realpath(existing, NULL);
    size_t length = top && top[1] ? strlen(top) : 0;
    bool is_inside = top && real && strncmp(real, top, length) == 0 &&
                     (real[length] == '/' || real[length] == '\0');
    free(folder);
    free(existing);
    free(top);
    free(real);
    return is_inside;
}

int host_above_standard(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static OpenRetry retry_after(int cause, const char *path)
{
    struct stat facts;
    if (cause == ENXIO && stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode))
        return RETRY_WHEN_FIFO_IS_READ;
    return cause == EMFILE ? RETRY_WHEN_FILES_CLOSE : RETRY_NEVER;
}

/* O_NONBLOCK is safe here, since no other process shares a description that we open. */
static File *open_with(Process *process, const Node *node, uint32_t mode, int flags,
                       mode_t permissions)
{
    flags |= !mode_writes(mode) ? O_RDONLY : mode_reads(mode) ? O_RDWR : O_WRONLY;
    flags |= (mode & OPEN_TRUNCATE ? O_TRUNC : 0) | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int descriptor =
        host_above_standard((int)TEMP_FAILURE_RETRY(open(host_path(node), flags, permissions)));
    if (descriptor < 0) {
        int cause = errno;
        process->open_retry = retry_after(cause, host_path(node));
        process_fail_errno(process, cause);
        return NULL;
    }
    File *file = file_new(node, mode);
    file->host.descriptor = descriptor;
    file->host.kind = classify(file);
    return file;
}

static File *host_open(Process *process, const Node *node, uint32_t mode)
{
    return open_with(process, node, mode, 0, 0);
}

static File *host_create(Process *process, const Node *node, uint32_t mode, uint32_t permissions)
{
    if (!(permissions & MODE_FOLDER)) {
        int flags = O_CREAT | (mode & OPEN_EXCLUSIVE ? O_EXCL : O_TRUNC);
        return open_with(process, node, mode, flags, permissions & 0777);
    }
    if (mode_writes(mode)) {
        process_fail(process, ERROR_IS_FOLDER);
        return NULL;
    }
    if (TEMP_FAILURE_RETRY(mkdir(host_path(node), permissions & 0777)) != 0) {
        process_fail_errno(process, errno);
        return NULL;
    }
    return open_with(process, node, mode & OPEN_REMOVE_ON_CLOSE, O_PATH, 0);
}

static bool host_remove(Process *process, const Node *node)
{
    return TEMP_FAILURE_RETRY(remove(host_path(node))) == 0 || process_fail_errno(process, errno);
}

static bool change_owners(Process *process, const char *path, const struct stat *facts,
                          const Status *changes)
{
    System *system = process->system;
    if (changes->owner && strcmp(changes->owner, user_name(system, facts->st_uid)) != 0) {
        const struct passwd *user = getpwnam(changes->owner);
        if (!user)
            return process_fail(process, "unknown user %s", changes->owner);
        if (chown(path, user->pw_uid, (gid_t)-1) != 0)
            return process_fail_errno(process, errno);
    }
    if (changes->group && strcmp(changes->group, group_name(system, facts->st_gid)) != 0) {
        const struct group *group = getgrnam(changes->group);
        if (!group)
            return process_fail(process, "unknown group %s", changes->group);
        if (chown(path, (uid_t)-1, group->gr_gid) != 0)
            return process_fail_errno(process, errno);
    }
    return true;
}

static struct timespec time_change(uint32_t seconds)
{
    return seconds == UINT32_MAX ? (struct timespec){.tv_nsec = UTIME_OMIT}
                                 : (struct timespec){.tv_sec = seconds};
}

/* On failure errno has the cause. */
static bool change_facts(const char *path, const struct stat *facts, const Status *changes)
{
    if (changes->length != -1 && changes->length != facts->st_size && !S_ISDIR(facts->st_mode) &&
        TEMP_FAILURE_RETRY(truncate(path, changes->length)) != 0)
        return false;
    mode_t mode = (facts->st_mode & 07000) | (changes->mode & 0777);
    if (changes->mode != UINT32_MAX && mode != (facts->st_mode & 07777) && chmod(path, mode) != 0)
        return false;
    struct timespec times[2] = {time_change(changes->accessed), time_change(changes->modified)};
    return utimensat(AT_FDCWD, path, times, 0) == 0;
}

static bool host_change(Process *process, const Node *node, const Status *changes)
{
    const char *path = host_path(node);
    struct stat facts, other;
    if (stat(path, &facts) != 0)
        return process_fail_errno(process, errno);
    bool renames = changes->name && strcmp(changes->name, path_base(path)) != 0;
    char *target = renames ? path_beside(path, changes->name) : NULL;
    bool changed = false;
    if (renames && lstat(target, &other) == 0)
        process_fail(process, ERROR_EXISTS);
    else if (change_owners(process, path, &facts, changes))
        changed =
            (change_facts(path, &facts, changes) && (!renames || rename(path, target) == 0)) ||
            process_fail_errno(process, errno);
    free(target);
    return changed;
}

static bool host_open_status(Process *process, File *file, Status *status)
{
    /* A shell prompts if its input is the same file as /dev/cons. */
    if (file->host.descriptor <= STDERR_FILENO && kind_of(file) == HOST_TERMINAL) {
        Node console = {.device = &console_device, .path = (char[]){"/cons"}};
        return device_file_system(&console_device)->status(process, &console, status);
    }
    struct stat facts;
    if (fstat(file->host.descriptor, &facts) != 0)
        return process_fail_errno(process, errno);
    *status = describe(process->system, path_base(file->name), &facts);
    return true;
}

static int64_t host_seek(Process *process, File *file, int64_t offset, int whence)
{
    off_t reached = lseek(file->host.descriptor, offset, whence);
    if (reached < 0)
        process_fail_errno(process, errno);
    return reached;
}

static bool is_ready(int descriptor, short events)
{
    struct pollfd wanted = {.fd = descriptor, .events = events};
    return TEMP_FAILURE_RETRY(poll(&wanted, 1, 0)) != 0;
}

static int64_t outcome(Request *request, int descriptor, short events, ssize_t moved)
{
    if (moved >= 0)
        return moved;
    if (errno == EAGAIN)
        return request_poll(request, descriptor, events);
    if (errno == EPIPE)
        return request_closed_pipe(request);
    process_fail_errno(request_process(request), errno);
    return IO_FAILED;
}

/* The host keeps the offset, since the parent may share it. A stream has none. */
static bool is_at_offset(Request *request, File *file)
{
    return (request_transfer(request)->flags & TRANSFER_AT_OFFSET) && kind_of(file) == HOST_PLAIN;
}

int64_t host_read_from(Request *request, File *file)
{
    int descriptor = file->host.descriptor;
    if (kind_of(file) != HOST_PLAIN && request->count > 0 && !is_ready(descriptor, POLLIN))
        return request_poll(request, descriptor, POLLIN);
    ssize_t moved =
        TEMP_FAILURE_RETRY(is_at_offset(request, file)
                               ? pread(descriptor, request->bytes, request->count, request->offset)
                               : read(descriptor, request->bytes, request->count));
    return outcome(request, descriptor, POLLIN, moved);
}

/* As write(2) with O_NONBLOCK, which must not be set on what the parent shares. */
static ssize_t write_without_waiting(File *file, uint8_t *bytes, size_t count)
{
    int descriptor = file->host.descriptor;
    if (!file->host.refuses_nowait) {
        struct iovec all = {bytes, count};
        ssize_t moved = TEMP_FAILURE_RETRY(pwritev2(descriptor, &all, 1, -1, RWF_NOWAIT));
        if (moved >= 0 || errno == EPIPE)
            return moved;
        file->host.refuses_nowait = errno != EAGAIN;
    }
    if (!is_ready(descriptor, POLLOUT)) {
        errno = EAGAIN;
        return -1;
    }
    size_t room = file->host.kind == HOST_TERMINAL ? TERMINAL_ROOM : PIPE_BUF;
    return TEMP_FAILURE_RETRY(write(descriptor, bytes, count < room ? count : room));
}

int64_t host_write_to(Request *request, File *file)
{
    int descriptor = file->host.descriptor;
    ssize_t moved;
    if (kind_of(file) != HOST_PLAIN)
        moved = write_without_waiting(file, request->bytes, request->count);
    else if (is_at_offset(request, file))
        moved =
            TEMP_FAILURE_RETRY(pwrite(descriptor, request->bytes, request->count, request->offset));
    else
        moved = TEMP_FAILURE_RETRY(write(descriptor, request->bytes, request->count));
    return outcome(request, descriptor, POLLOUT, moved);
}

static int64_t host_read(Request *request)
{
    return host_read_from(request, request->file);
}

static int64_t host_write(Request *request)
{
    return host_write_to(request, request->file);
}

static void host_close(System *system, File *file)
{
    (void)system;
    /* The tools print their reports on the standard files afterwards. */
    if (file->host.descriptor > STDERR_FILENO)
        close(file->host.descriptor);
    if (file->mode & OPEN_REMOVE_ON_CLOSE)
        (void)remove(host_path(&file->node));
}

static const FileSystem host_file_system = {.attach = host_attach,
                                            .status = host_status,
                                            .list = host_list,
                                            .open = host_open,
                                            .create = host_create,
                                            .remove = host_remove,
                                            .change = host_change,
                                            .open_status = host_open_status,
                                            .seek = host_seek,
                                            .read = host_read,
                                            .write = host_write,
                                            .close = host_close};

const Device host_device = {.letter = 'U', .name = "host", .file_system = &host_file_system};
