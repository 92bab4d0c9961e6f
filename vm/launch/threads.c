#include "launch/threads.h"

#include "base/cli.h"
#include "base/text.h"
#include "exec/channel.h"
#include "exec/position.h"
#include "exec/stuck.h"
#include "module/symbols.h"

#include <string.h>

enum {
    FRAMES_COMPARED = 256,
    IDS_SHOWN = 4,
    CHANNELS_SHOWN = 4,
    QUANTA_BETWEEN_READINGS = 64,
    LOOK_INTERVAL_NS = 200000000,
    REST_PER_LOOK = 1000, /* times its cost, which a large heap can make high */
};

typedef struct LikeThreads {
    const Thread *first;
    uint32_t ids[IDS_SHOWN];
    size_t count;
    bool stuck;
} LikeThreads;

static void add_place(const Vm *vm, CodeAddress address, Buffer *text)
{
    const Code *code = vm_code_at(vm, address);
    uint32_t pc = address - code->first;
    const SourceFile *file = symbols_file_at(code->module, pc);
    const char *name = file ? file->name : code->path;
    text_add_printable(text, name, strlen(name));
    buffer_printf(text, file ? ":%u" : ", pc %u", file ? symbols_line_at(code->module, pc) : pc);
}

static CodeAddress maker_of(const Vm *vm, uint32_t waiter)
{
    return vm->channel_sites.at[channel_at(vm, vm->waiters.at[waiter].channel)->site].address;
}

static void add_channels(const Vm *vm, const Thread *thread, Buffer *text)
{
    CodeAddress shown[CHANNELS_SHOWN];
    size_t count = 0;
    for (uint32_t at = thread->waiters; at; at = vm->waiters.at[at].sibling) {
        size_t i = 0;
        while (i < count && shown[i] != maker_of(vm, at))
            i++;
        if (i < count || !vm_code_at(vm, maker_of(vm, at)))
            continue;
        if (count == CHANNELS_SHOWN) {
            buffer_add_text(text, " and elsewhere");
            return;
        }
        buffer_add_text(text, count > 0                        ? ", "
                              : thread->state == THREAD_ALTING ? " on channels made at "
                                                               : " made at ");
        add_place(vm, shown[count++] = maker_of(vm, at), text);
    }
}

static void add_group(const Vm *vm, const LikeThreads *group, Buffer *text)
{
    buffer_add_text(text, group->count > 1 ? "threads" : "thread");
    for (size_t i = 0; i < group->count && i < IDS_SHOWN; i++)
        buffer_printf(text, "%s %u", i ? "," : "", group->ids[i]);
    if (group->count > IDS_SHOWN)
        buffer_printf(text, " and %zu more", group->count - IDS_SHOWN);
    buffer_printf(text, " %s %s", group->count > 1 ? "are" : "is",
                  group->first == vm->current ? "running" : thread_describe_state(group->first));
    add_channels(vm, group->first, text);
    buffer_add_text(text, group->stuck ? ", forever\n" : "\n");
    thread_backtrace(vm, group->first, text);
    if (vm_code_at(vm, group->first->spawned_at)) {
        buffer_add_text(text, "    spawned at ");
        add_place(vm, group->first->spawned_at, text);
        buffer_add_byte(text, '\n');
    }
}

static uint64_t likeness(const Vm *vm, const Thread *thread, bool stuck)
{
    uint32_t words[FRAMES_COMPARED] = {thread->state, stuck, thread == vm->current,
                                       thread->spawned_at,
                                       thread->waiters ? maker_of(vm, thread->waiters) : 0};
    enum { FIXED = 5 };
    size_t depth = position_thread_stack(vm, thread, words + FIXED, FRAMES_COMPARED - FIXED);
    return map_text_key((const char *)words, (FIXED + depth) * sizeof *words);
}

static int by_id(const void *a, const void *b)
{
    return COMPARE((*(Thread *const *)a)->id, (*(Thread *const *)b)->id);
}

static void describe(const Vm *vm, bool only_host_waits, size_t most_groups, Buffer *text)
{
    size_t count = 0;
    Thread **threads = NEW_ARRAY(Thread *, vm->threads.count);
    VEC_EACH (thread, &vm->threads)
        if (!only_host_waits || (*thread)->state == THREAD_SLEEPING ||
            (*thread)->state == THREAD_POLLING)
            threads[count++] = *thread;
    qsort((void *)threads, count, sizeof(Thread *), by_id);
    bool *stuck = stuck_threads(vm);
    VEC(LikeThreads) groups = {0};
    Map places = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t key = likeness(vm, threads[i], stuck[threads[i]->index]);
        if (map_get(&places, key) == MAP_ABSENT) {
            map_put(&places, key, (uint32_t)groups.count);
            VEC_PUSH(&groups,
                     (LikeThreads){.first = threads[i], .stuck = stuck[threads[i]->index]});
        }
        LikeThreads *group = &groups.at[map_get(&places, key)];
        if (group->count++ < IDS_SHOWN)
            group->ids[group->count - 1] = threads[i]->id;
    }
    for (size_t i = 0; i < groups.count && i < most_groups; i++) {
        add_group(vm, &groups.at[i], text);
        count -= groups.at[i].count;
    }
    if (count > 0)
        buffer_printf(text, "and %zu more\n", count);
    map_free(&places);
    VEC_FREE(&groups);
    free(stuck);
    free((void *)threads);
}

void threads_describe(const Vm *vm, size_t most_groups, Buffer *text)
{
    describe(vm, false, most_groups, text);
}

void threads_describe_host_waits(const Vm *vm, size_t most_groups, Buffer *text)
{
    describe(vm, true, most_groups, text);
}

static void announce_hang(const HangWatch *watch)
{
    const Thread *first = watch->vm->first_thread;
    Buffer text = {0};
    add_group(watch->vm, &(LikeThreads){first, {first->id}, 1, true}, &text);
    cli_fail(watch->command,
             "the first thread can never run again, but others go on\n%s"
             "SIGQUIT (Ctrl-\\) shows every thread, and ends the run",
             buffer_text(&text));
    buffer_free(&text);
}

static void look_for_hang(Listener *listener, const Event *event)
{
    HangWatch *watch = CONTAINER_OF(listener, HangWatch, listener);
    const Vm *vm = watch->vm;
    bool idle = event->kind == EVENT_IDLE_BEGIN;
    if ((!idle && ++watch->quanta % QUANTA_BETWEEN_READINGS != 0) || !vm->first_thread ||
        !thread_is_on_channel(vm->first_thread))
        return;
    /* A machine that goes to sleep may have no other chance for long. */
    uint64_t now = clock_monotonic_ns();
    uint64_t next_chance = !idle                ? now
                           : vm->sleepers.count ? vm->sleepers.at[0]->deadline_ns
                                                : UINT64_MAX;
    if (next_chance < watch->due_ns || now < watch->affordable_ns)
        return;
    bool stuck = stuck_forever(vm, vm->first_thread);
    uint64_t end = clock_monotonic_ns();
    watch->due_ns = end + LOOK_INTERVAL_NS;
    watch->affordable_ns = stuck ? UINT64_MAX : end + (end - now) * REST_PER_LOOK;
    if (stuck)
        announce_hang(watch);
}

void hang_watch_begin(HangWatch *watch, const char *command, Vm *vm)
{
    watch->listener = (Listener){.wanted = EVENT_BIT(EVENT_QUANTUM) | EVENT_BIT(EVENT_IDLE_BEGIN),
                                 .notice = look_for_hang};
    watch->command = command;
    watch->vm = vm;
    watch->due_ns = clock_monotonic_ns() + LOOK_INTERVAL_NS;
    probe_listen(&vm->probe, &watch->listener);
}

void hang_watch_end(HangWatch *watch)
{
    probe_unlisten(&watch->vm->probe, &watch->listener);
}
