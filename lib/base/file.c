#include "base/file.h"

#include "base/overwrite.h"
#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, MAX_LINKS = 40, READER_POLL_MS = 20 };

static bool cannot(const char *verb, const char *path, int cause, Error *error)
{
    error_set(error, "%s: cannot %s: %s", path, verb, strerror(cause));
    errno = cause;
    return false;
}

/* Returns 0 or an errno. */
static int read_to_end(int descriptor, size_t limit, Buffer *contents)
{
    struct stat status;
    size_t room = READ_BYTES;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        overwrite_protect(&status);
        if ((uint64_t)status.st_size > limit)
            return EFBIG;
        room = (size_t)status.st_size + 1;
    }
    for (size_t total = 0; total <= limit;) {
        ssize_t got = read(descriptor, buffer_reserve(contents, room), room);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return errno;
        if (got > 0) {
            contents->length += (size_t)got;
            total += (size_t)got;
            room = (size_t)got < room ? room - (size_t)got : READ_BYTES;
        }
    }
    return EFBIG;
}

bool file_read_descriptor(int descriptor, const char *name, size_t limit, Buffer *contents,
                          Error *error)
{
    size_t before = contents->length;
    int cause = read_to_end(descriptor, limit, contents);
    if (cause)
        contents->length = before;
    *buffer_reserve(contents, 0) = '\0';
    if (cause != EFBIG)
        return cause == 0 || cannot("read", name, cause, error);
    bool whole_megabytes = limit >> 20 << 20 == limit;
    error_set(error, "%s: too large: the limit is %zu %s", name,
              whole_megabytes ? limit >> 20 : limit, whole_megabytes ? "MB" : "bytes");
    errno = EFBIG;
    return false;
}

bool file_read(const char *path, size_t limit, Buffer *contents, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot("read", path, errno, error);
    bool done = file_read_descriptor(descriptor, path, limit, contents, error);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return done;
}

const char *file_operand_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool file_read_operand(const char *path, size_t limit, Buffer *contents, Error *error)
{
    if (strcmp(path, "-") != 0)
        return file_read(path, limit, contents, error);
    return file_read_descriptor(STDIN_FILENO, file_operand_name(path), limit, contents, error);
}

FILE *file_open_operand(const char *path, Error *error)
{
    FILE *in = strcmp(path, "-") == 0 ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    struct stat status;
    if (!in)
        cannot("read", file_operand_name(path), errno, error);
    else if (fstat(fileno(in), &status) == 0 && S_ISREG(status.st_mode))
        overwrite_protect(&status);
    return in;
}

static bool is_one_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && is_one_file(&a, &b);
}

/* Where the bytes for a path go. */
typedef struct Target {
    int standard;  /* the descriptor, if it is standard output or error; else -1 */
    bool in_place; /* a device or a pipe, which cannot be replaced */
    bool exists, is_pipe;
    mode_t mode;
} Target;

static bool is_open_as(int descriptor, const struct stat *file)
{
    struct stat open;
    return fstat(descriptor, &open) == 0 && is_one_file(&open, file);
}

static int find_target(const char *path, Target *target)
{
    *target = (Target){.standard = strcmp(path, "-") == 0 ? STDOUT_FILENO : -1};
    if (target->standard >= 0)
        return 0;
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT && *path_base(path) ? 0 : errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    target->exists = true;
    target->mode = status.st_mode & 0777;
    target->is_pipe = S_ISFIFO(status.st_mode);
    target->in_place = !S_ISREG(status.st_mode);
    for (int descriptor = STDERR_FILENO; descriptor >= STDOUT_FILENO; descriptor--)
        if (is_open_as(descriptor, &status))
            target->standard = descriptor;
    return target->standard >= 0 || access(path, W_OK) == 0 ? 0 : errno;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = xstrdup(path);
    char link[PATH_MAX];
    for (int i = 0; i < MAX_LINKS; i++) {
        ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0)
            break;
        link[length] = '\0';
        char *next = path_beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

/* A pipe's reader may never come, and a signal must still end the command. */
static bool wait_for_reader(int descriptor)
{
    poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, READER_POLL_MS);
    return !signals_output_is_overdue();
}

static int write_all(int descriptor, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t put = write(descriptor, bytes, length);
        int cause = put < 0 ? errno : 0;
        if (cause && cause != EINTR && !(cause == EAGAIN && wait_for_reader(descriptor)))
            return cause;
        if (put > 0) {
            bytes += put;
            length -= (size_t)put;
        }
    }
    return 0;
}

typedef struct Sink {
    int descriptor;
    int cause; /* of the first failure, or 0 */
} Sink;

static ssize_t write_to_sink(void *cookie, const char *bytes, size_t length)
{
    Sink *sink = cookie;
    if (!sink->cause)
        sink->cause = write_all(sink->descriptor, bytes, length);
    return sink->cause ? 0 : (ssize_t)length;
}

static int write_contents(int descriptor, const FileContents *contents)
{
    if (!contents->print)
        return write_all(descriptor, contents->source, contents->length);
    Sink sink = {.descriptor = descriptor};
    FILE *out = fopencookie(&sink, "w", (cookie_io_functions_t){.write = write_to_sink});
    if (!out)
        return errno;
    contents->print(contents->source, out);
    fclose(out);
    return sink.cause;
}

static int write_and_close(int descriptor, const FileContents *contents)
{
    int cause = write_contents(descriptor, contents);
    return close(descriptor) == 0 || cause ? cause : errno;
}

static int create_beside(const char *path, char **temporary)
{
    for (unsigned attempt = 0;; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".partial-%ld-%u", (long)getpid(), attempt);
        *temporary = path_beside(path, name);
        int descriptor = open(*temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
        free(*temporary);
    }
}

static void drop_pending(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigtimedwait(&only, NULL, &(struct timespec){0});
}

/* Signals wait while the temporary file exists, so that none leaves it behind. */
static int replace(const char *path, const Target *target, const FileContents *contents,
                   bool rehearsal)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    char *real = follow_links(path);
    char *temporary = NULL;
    int descriptor = create_beside(real, &temporary);
    int cause = errno;
    if (descriptor >= 0) {
        if (target->exists)
            fchmod(descriptor, target->mode);
        cause = write_and_close(descriptor, contents);
        if (!cause && !rehearsal && rename(temporary, real) != 0)
            cause = errno;
        if (cause || rehearsal)
            unlink(temporary);
    }
    free(temporary);
    free(real);
    if (cause == EFBIG)
        drop_pending(SIGXFSZ);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return cause;
}

bool file_check_writable(const char *path, Error *error)
{
    Target target;
    int cause = find_target(path, &target);
    if (!cause && target.standard < 0 && !target.in_place) {
        overwrite_plan(path);
        if (!overwrite_check(path, error))
            return false;
        cause = replace(path, &target, &(FileContents){0}, true);
    }
    return cause == 0 || cannot("write", path, cause, error);
}

static int write_target(const char *path, const Target *target, const FileContents *contents)
{
    if (target->standard >= 0) {
        fflush(stdout);
        int cause = write_contents(target->standard, contents);
        return cause == EPIPE ? 0 : cause;
    }
    if (!target->in_place)
        return replace(path, target, contents, false);
    int descriptor;
    do {
        descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    } while (descriptor < 0 && errno == ENXIO && target->is_pipe && wait_for_reader(-1));
    return descriptor < 0 ? errno : write_and_close(descriptor, contents);
}

/* The conflict showed only after the work was done, so the result is kept under another name. */
static bool write_beside(const char *path, const FileContents *contents, Error *error)
{
    char *other = NULL;
    struct stat unused;
    for (unsigned number = 1; !other || lstat(other, &unused) == 0; number++) {
        free(other);
        other = xsprintf("%.*s%u-%s", (int)(path_base(path) - path), path, number, path_base(path));
    }
    if (replace(other, &(Target){.standard = -1}, contents, false) == 0)
        error_set(error, "%s, so it is in %s", error->text, other);
    free(other);
    return false;
}

bool file_write_contents(const char *path, const FileContents *contents, Error *error)
{
    Target target;
    int cause = find_target(path, &target);
    if (!cause && target.standard < 0 && !overwrite_check(path, error))
        return write_beside(path, contents, error);
    if (!cause)
        cause = write_target(path, &target, contents);
    if (!cause && target.standard < 0)
        overwrite_allow(path);
    return cause == 0 || cannot("write", path, cause, error);
}

bool file_write(const char *path, const void *bytes, size_t length, Error *error)
{
    return file_write_contents(path, &(FileContents){bytes, length, NULL}, error);
}

FILE *output_begin(OutputFile *output)
{
    *output = (OutputFile){0};
    output->stream = open_memstream(&output->bytes, &output->length);
    if (!output->stream)
        out_of_memory();
    return output->stream;
}

bool output_commit(OutputFile *output, const char *path, Error *error)
{
    bool done = fflush(output->stream) == 0 && !ferror(output->stream)
                    ? file_write(path, output->bytes, output->length, error)
                    : cannot("write", path, ENOMEM, error);
    output_discard(output);
    return done;
}

void output_discard(OutputFile *output)
{
    fclose(output->stream);
    free(output->bytes);
    *output = (OutputFile){0};
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_ending(const char *path)
{
    const char *base = path_base(path);
    const char *dot = strrchr(base, '.');
    return dot && dot != base ? dot : base + strlen(base);
}

char *path_with_ending(const char *path, const char *ending)
{
    return xsprintf("%.*s%s", (int)(path_ending(path) - path), path, ending);
}

char *path_beside(const char *path, const char *name)
{
    return xsprintf("%.*s%s", name[0] == '/' ? 0 : (int)(path_base(path) - path), path, name);
}

char *path_from_here(const char *path)
{
    char *here = getcwd(NULL, 0);
    char *folder = xsprintf("%s/", here ? here : "");
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == path[i]; i++)
        if (folder[i] == '/')
            shared = i + 1;
    if (shared == 1 && strcmp(folder, "//") != 0)
        shared = 0;
    Buffer spelled = {0};
    for (const char *rest = folder + shared; shared > 1 && *rest; rest++)
        if (*rest == '/')
            buffer_add_text(&spelled, "../");
    buffer_add_text(&spelled, path + shared);
    free(folder);
    free(here);
    return spelled.bytes;
}
