/* What a thread inherits and shares, its error, and what its end means to others. */
#include "builtin/call.h"
#include "builtin/descriptors.h"
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "builtin/queue.h"
#include "builtin/replay.h"

#include <ctype.h>
#include <errno.h>

/* A wait file that nobody reads stops growing here. */
enum { WAIT_FILE_LIMIT = 16 << 20 };

typedef enum ControlFlag {
    NEW_DESCRIPTORS = 1 << 0,
    FORK_DESCRIPTORS = 1 << 1,
    NEW_NAME_SPACE = 1 << 2,
    FORK_NAME_SPACE = 1 << 3,
    NEW_GROUP = 1 << 4,
    NO_DEVICES = 1 << 5,
    NEW_ENVIRONMENT = 1 << 6,
    FORK_ENVIRONMENT = 1 << 7,
} ControlFlag;

bool process_vfail(Process *process, const char *format, va_list arguments)
{
    Buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    free(process->error);
    process->error = text.bytes;
    return false;
}

bool process_fail(Process *process, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    process_vfail(process, format, arguments);
    va_end(arguments);
    return false;
}

bool process_fail_errno(Process *process, int number)
{
    static const struct {
        int number;
        const char *text;
    } own_words[] = {{ENOENT, ERROR_MISSING},
                     {EEXIST, ERROR_EXISTS},
                     {EISDIR, ERROR_IS_FOLDER},
                     {EPERM, ERROR_DENIED},
                     {ESPIPE, "seek on a stream"}};
    for (size_t i = 0; i < COUNT_OF(own_words); i++)
        if (own_words[i].number == number)
            return process_fail(process, "%s", own_words[i].text);
    const char *text = strerror(number);
    return process_fail(process, "%c%s", tolower((uint8_t)text[0]), text + 1);
}

const char *process_error(const Process *process)
{
    return process->error ? process->error : "";
}

bool process_error_is_missing(const Process *process)
{
    size_t length = strlen(process_error(process)), ending = strlen(ERROR_MISSING);
    return length >= ending && strcmp(process->error + length - ending, ERROR_MISSING) == 0;
}

void system_set_error(Thread *thread, const char *text)
{
    process_fail(thread->process, "%s", text);
}

static Group *group_new(uint32_t leader)
{
    Group *group = NEW(Group);
    TAILQ_INIT(&group->members);
    group->leader = leader;
    return group;
}

static void group_join(Process *process, Group *group)
{
    process->group = group;
    TAILQ_INSERT_TAIL(&group->members, process, in_group);
}

static void group_leave(Process *process)
{
    TAILQ_REMOVE(&process->group->members, process, in_group);
    if (TAILQ_EMPTY(&process->group->members))
        free(process->group);
}

Process *process_origin(System *system)
{
    Process *process = NEW(Process);
    *process = (Process){.system = system,
                         .descriptors = descriptors_new(system),
                         .name_space = name_space_first(system->root),
                         .environment = environment_new(true),
                         .real_control = REAL_CONTROL_AT_START};
    group_join(process, group_new(0));
    for (size_t i = 0; i < COUNT_OF(system->standard); i++)
        descriptor_add(process, file_retain(system->standard[i]));
    return process;
}

void system_thread_started(System *system, Thread *thread, Thread *parent)
{
    const Process *from = parent ? parent->process : system->origin;
    Process *process = xmalloc(sizeof *process);
    *process = (Process){.system = system,
                         .thread = thread,
                         .descriptors = from->descriptors,
                         .name_space = from->name_space,
                         .environment = environment_retain(from->environment),
                         .siblings = queue_retain(from->children),
                         .real_control = from->real_control};
    if (parent) {
        process->descriptors->references++;
        process->name_space->references++;
    } else {
        /* Its files and mounts must close with their last user, for the threads at the other end.
         */
        process->descriptors = descriptors_copy(system, from->descriptors);
        process->name_space = name_space_copy(from->name_space);
    }
    group_join(process, parent ? from->group : group_new(thread->id));
    thread->process = process;
}

void process_set_apart(Process *process, NameSpace *space, File *file)
{
    System *system = process->system;
    name_space_release(process->name_space);
    process->name_space = space;
    descriptors_release(system, process->descriptors);
    process->descriptors = descriptors_new(system);
    descriptor_add(process, file_retain(file));
    group_leave(process);
    group_join(process, group_new(process->thread->id));
    queue_release(process->siblings);
    process->siblings = NULL;
}

void process_free(Process *process)
{
    real_state_forget(process);
    replay_end(process);
    transfer_free(process->transfer);
    descriptors_release(process->system, process->descriptors);
    name_space_release(process->name_space);
    environment_release(process->environment);
    group_leave(process);
    free(process->passed_on);
    queue_release(process->children);
    queue_release(process->siblings);
    if (process->thread) {
        process->thread->process = NULL;
        process->thread->call.cancel = NULL;
    }
    free(process->error);
    free(process);
}

static void kill_quietly(Process *process)
{
    process->ends_quietly = true;
    thread_kill(process->system->vm, process->thread);
}

void group_kill(const Group *group, const Process *spared)
{
    Process *member;
    TAILQ_FOREACH (member, &group->members, in_group)
        if (member != spared && !member->thread->killed)
            kill_quietly(member);
}

/* Returns whether any thread got the exception. */
static bool pass_on(const Process *dying, const char *exception)
{
    const Group *group = dying->group;
    bool is_known = dying->passed_on && strcmp(dying->passed_on, exception) == 0;
    bool passed = false;
    Process *member;
    TAILQ_FOREACH (member, &group->members, in_group) {
        if (member == dying || member->thread->killed)
            continue;
        /* The others got it when this one did. */
        if (is_known)
            return true;
        if (group->policy != GROUP_PROPAGATE && member->thread->id != group->leader) {
            kill_quietly(member);
            continue;
        }
        if (!member->thread->interruption) {
            thread_interrupt(dying->system->vm, member->thread, exception);
            free(member->passed_on);
            member->passed_on = xstrdup(exception);
        }
        passed = true;
    }
    return passed;
}

static void tell_wait_file(Queue *queue, const Process *process, const char *exception)
{
    if (!queue || queue->weight >= WAIT_FILE_LIMIT)
        return;
    char *text = xsprintf("%u \"%s\":%s", process->thread->id,
                          thread_module_name(process->system->vm, process->thread), exception);
    queue_add(queue, (const uint8_t *)text, strlen(text));
    free(text);
}

bool system_is_quiet_failure(const char *exception)
{
    return strcmp(exception, ERROR_CLOSED_PIPE) == 0 || strncmp(exception, "fail:", 5) == 0;
}

bool system_thread_ended(System *system, Thread *thread, const char *exception)
{
    (void)system;
    Process *process = thread->process;
    if (process->exporter)
        export_ended(process, exception);
    tell_wait_file(process->siblings, process, exception);
    tell_wait_file(process->children, process, exception);
    bool passed = *exception && process->group->policy != GROUP_ALONE && !process->ends_quietly &&
                  pass_on(process, exception);
    process_free(process);
    return *exception && !passed && strcmp(exception, "killed") != 0 &&
           !system_is_quiet_failure(exception);
}

/* A new table keeps the listed files; a fork closes them in the table that it leaves. */
static void change_descriptors(Process *process, bool is_new, Ptr listed)
{
    System *system = process->system;
    const Heap *heap = &system->vm->heap;
    Descriptors *old = process->descriptors;
    process->descriptors = is_new ? descriptors_new(system) : descriptors_copy(system, old);
    for (; listed != NIL; listed = *HEAP_AT(heap, Ptr, listed + CELL_TAIL)) {
        int32_t number = *HEAP_AT(heap, int32_t, listed + CELL_HEAD);
        File *file = descriptors_get(old, number);
        if (!is_new)
            descriptors_set(system, old, number, NULL);
        else if (file)
            descriptors_set(system, process->descriptors, number, file_retain(file));
    }
    descriptors_release(system, old);
}

NativeStatus sys_pctl(NativeCall *call)
{
    ARGUMENTS(call, uint32_t flags; Ptr listed);
    Process *process = call_process(call);
    if (in->flags & (NEW_NAME_SPACE | FORK_NAME_SPACE)) {
        NameSpace *space = in->flags & NEW_NAME_SPACE ? name_space_from_folder(process)
                                                      : name_space_copy(process->name_space);
        if (!replay_settle(process))
            return replay_later(call);
        if (!space)
            return return_int(call, -1);
        name_space_release(process->name_space);
        process->name_space = space;
    }
    if (in->flags & (NEW_DESCRIPTORS | FORK_DESCRIPTORS))
        change_descriptors(process, in->flags & NEW_DESCRIPTORS, in->listed);
    if (in->flags & (NEW_ENVIRONMENT | FORK_ENVIRONMENT)) {
        Environment *old = process->environment;
        process->environment =
            in->flags & NEW_ENVIRONMENT ? environment_new(false) : environment_copy(old);
        environment_release(old);
    }
    if (in->flags & NEW_GROUP && process->group->leader != call->thread->id) {
        group_leave(process);
        group_join(process, group_new(call->thread->id));
    }
    if (in->flags & NO_DEVICES)
        process->name_space->forbids_devices = true;
    return return_int(call, (int32_t)call->thread->id);
}
