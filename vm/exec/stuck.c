/*
 * A walk of the heap from the threads that can run. Whoever waits on a channel that it reaches may
 * run again, and so joins them. It goes by breadth, since channels mostly lie near a stack.
 */
#include "exec/stuck.h"

#include "exec/channel.h"
#include "exec/stack.h"
#include "exec/waits.h"
#include "heap/pointers.h"

typedef struct ThreadSearch {
    const Vm *vm;
    bool *stuck;
    Visited visited;
    VEC(Ptr) objects;
    VEC(const Thread *) threads;
} ThreadSearch;

static void reach_thread(ThreadSearch *search, const Thread *thread)
{
    if (search->stuck[thread->index])
        VEC_PUSH(&search->threads, thread);
    search->stuck[thread->index] = false;
}

static void reach(ThreadSearch *search, Ptr object)
{
    const Vm *vm = search->vm;
    if (object == NIL || !vm->heap.types[heap_type_of(&vm->heap, object)].cyclic ||
        !visited_add(search->visited, object))
        return;
    VEC_PUSH(&search->objects, object);
    if (heap_type_of(&vm->heap, object) != vm->channel_type)
        return;
    const Channel *channel = channel_at(vm, object);
    for (uint32_t at = channel->senders.first; at; at = vm->waiters.at[at].next)
        reach_thread(search, vm->waiters.at[at].thread);
    for (uint32_t at = channel->receivers.first; at; at = vm->waiters.at[at].next)
        reach_thread(search, vm->waiters.at[at].thread);
}

static void reach_all(ThreadSearch *search, Pointers pointers)
{
    const Heap *heap = &search->vm->heap;
    for (Address place; (place = pointers_next(heap, &pointers));)
        reach(search, *HEAP_AT(heap, Ptr, place));
}

static void scan_thread(ThreadSearch *search, const Thread *thread)
{
    const Vm *vm = search->vm;
    reach(search, thread->data);
    for (uint32_t at = thread->waiters; at; at = vm->waiters.at[at].sibling)
        reach(search, vm->waiters.at[at].channel);
    for (StackCursor cursor = stack_cursor(vm, thread); stack_next_frame(vm, &cursor);) {
        reach(search, frame_caller_data(cursor.frame));
        reach_all(search, pointers_in_value(&vm->heap, heap_address(&vm->heap, cursor.frame),
                                            frame_header(cursor.frame)->type));
    }
}

/* Any thread that runs may come by what the machine holds, such as the channels of file2chan. */
static void begin(ThreadSearch *search)
{
    const Vm *vm = search->vm;
    if (!vm->current && !vm->ready.first && !waits_any(vm))
        return;
    VEC_EACH (thread, &vm->threads)
        if (!thread_is_on_channel(*thread))
            reach_thread(search, *thread);
    VEC_EACH (root, &vm->heap.roots)
        if (*root % 2 == 0)
            reach(search, *root);
}

static bool *search_until(const Vm *vm, const Thread *sought)
{
    ThreadSearch search = {
        .vm = vm, .stuck = NEW_ARRAY(bool, vm->threads.count), .visited = visited_new(&vm->heap)};
    for (size_t i = 0; i < vm->threads.count; i++)
        search.stuck[i] = true;
    begin(&search);
    for (size_t thread = 0, object = 0; !sought || search.stuck[sought->index];) {
        if (thread < search.threads.count)
            scan_thread(&search, search.threads.at[thread++]);
        else if (object < search.objects.count)
            reach_all(&search, pointers_in_object(&vm->heap, search.objects.at[object++]));
        else
            break;
    }
    VEC_EACH (thread, &vm->threads)
        search.stuck[(*thread)->index] &= thread_is_on_channel(*thread);
    free(search.visited.bits);
    VEC_FREE(&search.objects);
    VEC_FREE(&search.threads);
    return search.stuck;
}

bool *stuck_threads(const Vm *vm)
{
    return search_until(vm, NULL);
}

bool stuck_forever(const Vm *vm, const Thread *thread)
{
    bool *stuck = search_until(vm, thread);
    bool result = stuck[thread->index];
    free(stuck);
    return result;
}
