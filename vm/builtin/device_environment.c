/* #e, which is bound on /env: a file for each variable of the thread that looks. */
#include "builtin/transfer.h"

#include <string.h>
#include <unistd.h>

enum { VARIABLE_LIMIT = 16 << 20 };

typedef struct Variable {
    char *name;
    Buffer value;
} Variable;

struct Environment {
    uint32_t references;
    bool host_is_unread; /* the host's variables are copied when first wanted */
    VEC(Variable) variables;
};

Environment *environment_new(bool from_host)
{
    Environment *environment = NEW(Environment);
    environment->host_is_unread = from_host;
    return environment_retain(environment);
}

Environment *environment_retain(Environment *environment)
{
    environment->references++;
    return environment;
}

static void variable_free(Variable *variable)
{
    free(variable->name);
    buffer_free(&variable->value);
}

void environment_release(Environment *environment)
{
    if (--environment->references > 0)
        return;
    VEC_EACH (variable, &environment->variables)
        variable_free(variable);
    VEC_FREE(&environment->variables);
    free(environment);
}

static void add(Environment *environment, char *name, const char *value, size_t length)
{
    Variable variable = {.name = name};
    buffer_add(&variable.value, value, length);
    VEC_PUSH(&environment->variables, variable);
}

Environment *environment_copy(const Environment *environment)
{
    Environment *copy = environment_new(environment->host_is_unread);
    VEC_EACH (variable, &environment->variables)
        add(copy, xstrdup(variable->name), buffer_text(&variable->value), variable->value.length);
    return copy;
}

static Environment *filled(Environment *environment)
{
    for (char **entry = environ; environment->host_is_unread && entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=/");
        const char *value = *entry + length + 1;
        if (length > 0 && (*entry)[length] == '=')
            add(environment, xstrndup(*entry, length), value, strlen(value));
    }
    environment->host_is_unread = false;
    return environment;
}

/* NULL, with the error set, if there is none. */
static Variable *find(Process *process, Environment *environment, const Node *node)
{
    filled(environment);
    VEC_EACH (variable, &environment->variables)
        if (*node->path && strcmp(variable->name, node->path + 1) == 0)
            return variable;
    process_fail(process, ERROR_MISSING);
    return NULL;
}

static bool environment_status(Process *process, const Node *node, Status *status)
{
    if (!*node->path) {
        *status = status_made_up(process, node, "env", MODE_FOLDER | 0775);
        return true;
    }
    const Variable *variable = find(process, process->environment, node);
    if (!variable)
        return false;
    *status = status_made_up(process, node, variable->name, 0666);
    status->length = (int64_t)variable->value.length;
    return true;
}

static bool environment_list(Process *process, const Node *node, Listing *listing)
{
    const Environment *environment = filled(process->environment);
    VEC_EACH (variable, &environment->variables)
        listing_add(process, node, variable->name, listing);
    return true;
}

static File *environment_open(Process *process, const Node *node, uint32_t mode)
{
    File *file = file_open_checked(process, node, mode);
    if (!file)
        return NULL;
    file->environment = environment_retain(process->environment);
    if (mode & OPEN_TRUNCATE && !file->is_folder)
        buffer_clear(&find(process, file->environment, node)->value);
    return file;
}

static File *environment_create(Process *process, const Node *node, uint32_t mode,
                                uint32_t permissions)
{
    if (!*node->path || strchr(node->path + 1, '/') || permissions & MODE_FOLDER) {
        process_fail(process, ERROR_DENIED);
        return NULL;
    }
    if (!find(process, process->environment, node)) {
        add(process->environment, xstrdup(node->path + 1), "", 0);
    } else if (mode & OPEN_EXCLUSIVE) {
        process_fail(process, ERROR_EXISTS);
        return NULL;
    }
    return environment_open(process, node, mode | OPEN_TRUNCATE);
}

static bool remove_from(Process *process, Environment *environment, const Node *node)
{
    Variable *variable = find(process, environment, node);
    if (!variable)
        return false;
    variable_free(variable);
    *variable = VEC_POP(&environment->variables);
    return true;
}

static bool environment_remove(Process *process, const Node *node)
{
    return remove_from(process, process->environment, node);
}

static Variable *requested(Request *request)
{
    return find(request_process(request), request->file->environment, &request->file->node);
}

static int64_t environment_read(Request *request)
{
    const Variable *variable = requested(request);
    if (!variable)
        return IO_FAILED;
    return request_answer(request, variable->value.bytes, variable->value.length);
}

static int64_t environment_write(Request *request)
{
    Variable *variable = requested(request);
    if (!variable)
        return IO_FAILED;
    size_t end = (size_t)request->offset + request->count;
    if (end > VARIABLE_LIMIT)
        return request_fail(request, "a variable holds %d MB at most", VARIABLE_LIMIT >> 20);
    while (variable->value.length < end)
        buffer_add_byte(&variable->value, 0);
    if (request->count > 0)
        memcpy(variable->value.bytes + request->offset, request->bytes, request->count);
    return (int64_t)request->count;
}

static void environment_close(System *system, File *file)
{
    if (file->mode & OPEN_REMOVE_ON_CLOSE)
        remove_from(system->origin, file->environment, &file->node);
    environment_release(file->environment);
}

static const FileSystem environment_file_system = {.status = environment_status,
                                                   .list = environment_list,
                                                   .open = environment_open,
                                                   .create = environment_create,
                                                   .remove = environment_remove,
                                                   .read = environment_read,
                                                   .write = environment_write,
                                                   .close = environment_close};

const Device environment_device = {
    .letter = 'e', .name = "env", .file_system = &environment_file_system};
