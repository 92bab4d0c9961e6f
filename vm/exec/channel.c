#include "exec/channel.h"

#include "exec/position.h"
#include "exec/scheduler.h"
#include "exec/values.h"
#include "heap/array.h"

#include <string.h>

void channel_define_types(Vm *vm)
{
    static const uint8_t first_word[] = {0x80};
    vm->channel_type = heap_type(&vm->heap, sizeof(Channel), first_word, 1, NULL);
    VEC_PUSH(&vm->waiters, (Waiter){0});
}

static uint32_t count_at_site(Vm *vm, uint32_t capacity)
{
    CodeAddress address = position_now(vm);
    uint32_t index = map_get(&vm->channel_site_index, address);
    if (index == MAP_ABSENT) {
        map_put(&vm->channel_site_index, address, index = (uint32_t)vm->channel_sites.count);
        VEC_PUSH(&vm->channel_sites, (ChannelSite){.address = address});
    }
    ChannelSite *site = &vm->channel_sites.at[index];
    site->made++;
    if (capacity > site->capacity)
        site->capacity = capacity;
    return index;
}

Ptr channel_new(Vm *vm, TypeId element, uint32_t capacity)
{
    Ptr buffer = capacity ? array_new(&vm->heap, element, capacity) : NIL;
    Ptr channel = capacity && buffer == NIL ? NIL : heap_new(&vm->heap, vm->channel_type);
    if (channel == NIL)
        heap_release(&vm->heap, buffer);
    else
        *channel_at(vm, channel) =
            (Channel){buffer, element, .capacity = capacity, .site = count_at_site(vm, capacity)};
    return channel;
}

static inline WaiterQueue *queue_of(const Vm *vm, const Waiter *waiter)
{
    Channel *channel = channel_at(vm, waiter->channel);
    return waiter->sending ? &channel->senders : &channel->receivers;
}

/* There must be a free one. */
static ALWAYS_INLINE Waiter *add_waiter(Vm *vm, Thread *thread, Ptr channel, uint8_t *value,
                                        bool sending)
{
    Channel *object = channel_at(vm, channel);
    WaiterQueue *queue = sending ? &object->senders : &object->receivers;
    uint32_t index = vm->free_waiter, last = queue->last;
    Waiter *waiters = vm->waiters.at, *waiter = &waiters[index];
    vm->free_waiter = waiter->sibling;
    waiter->thread = thread;
    waiter->channel = heap_retain(&vm->heap, channel);
    waiter->value = value;
    waiter->sending = sending;
    waiter->sibling = thread->waiters;
    waiter->next = 0;
    waiter->previous = last;
    if (UNLIKELY(last))
        waiters[last].next = index;
    else
        queue->first = index;
    queue->last = thread->waiters = index;
    return waiter;
}

Waiter *channel_add_waiter(Vm *vm, Ptr channel, uint8_t *value, bool sending)
{
    if (UNLIKELY(!vm->free_waiter)) {
        vm->free_waiter = (uint32_t)vm->waiters.count;
        VEC_PUSH(&vm->waiters, (Waiter){0});
    }
    return add_waiter(vm, vm->current, channel, value, sending);
}

void channel_drop_waiters(Vm *vm, Thread *thread)
{
    while (thread->waiters) {
        uint32_t index = thread->waiters;
        Waiter *waiter = &vm->waiters.at[index];
        WaiterQueue *queue = queue_of(vm, waiter);
        *(waiter->previous ? &vm->waiters.at[waiter->previous].next : &queue->first) = waiter->next;
        *(waiter->next ? &vm->waiters.at[waiter->next].previous : &queue->last) = waiter->previous;
        thread->waiters = waiter->sibling;
        waiter->sibling = vm->free_waiter;
        vm->free_waiter = index;
        heap_release(&vm->heap, waiter->channel);
    }
}

/* For a thread's only waiter. The caller takes over its reference to the channel. */
static ALWAYS_INLINE void drop_first(Vm *vm, WaiterQueue *queue, Waiter *waiter, Thread *thread)
{
    uint32_t index = queue->first, next = waiter->next;
    queue->first = next;
    if (UNLIKELY(next))
        vm->waiters.at[next].previous = 0;
    else
        queue->last = 0;
    thread->waiters = 0;
    waiter->sibling = vm->free_waiter;
    vm->free_waiter = index;
}

static ALWAYS_INLINE void count_served(Vm *vm, uint32_t site, Thread *thread)
{
    vm->channel_sites.at[site].waits_ended++;
    thread->served_by = site;
}

/* Wakes the first in a queue, and gives the place of its value. */
static uint8_t *serve(Vm *vm, const Channel *channel, WaiterQueue *queue)
{
    Waiter *waiter = &vm->waiters.at[queue->first];
    Thread *thread = waiter->thread;
    uint8_t *value = waiter->value;
    count_served(vm, channel->site, thread);
    if (thread->state == THREAD_ALTING) {
        UNSIGNED(thread->alt_result) = waiter->alternative;
        if (waiter->array_result)
            UNSIGNED(waiter->array_result) = waiter->array_index;
        channel_drop_waiters(vm, thread);
    } else {
        drop_first(vm, queue, waiter, thread);
        heap_release(&vm->heap, heap_address(&vm->heap, (const uint8_t *)channel));
    }
    scheduler_wake(vm, thread);
    return value;
}

static inline void copy_value(Vm *vm, TypeId type, uint8_t *to, const uint8_t *from)
{
    if (type == TYPE_WORD)
        WORD(to) = WORD(from);
    else
        heap_assign(&vm->heap, to, from, type);
}

static uint8_t *buffered_value(const Vm *vm, const Channel *channel, uint32_t position)
{
    const Array *buffer = array_at(&vm->heap, channel->buffer);
    uint32_t index = channel->front + position;
    index -= index >= channel->capacity ? channel->capacity : 0;
    return heap_base(&vm->heap) + buffer->data + (size_t)index * buffer->element_size;
}

static inline uint8_t *extend_buffer(Vm *vm, Channel *channel)
{
    ChannelSite *site = &vm->channel_sites.at[channel->site];
    site->buffered++;
    site->held_after += ++channel->count;
    if (channel->count > site->most_held)
        site->most_held = channel->count;
    return buffered_value(vm, channel, channel->count - 1);
}

bool channel_try_send(Vm *vm, Ptr object, const uint8_t *value)
{
    Channel *channel = channel_at(vm, object);
    TypeId type = channel->element;
    if (channel->receivers.first)
        copy_value(vm, type, serve(vm, channel, &channel->receivers), value);
    else if (channel->count < channel->capacity)
        copy_value(vm, type, extend_buffer(vm, channel), value);
    else
        return false;
    return true;
}

/* The value received may replace the last reference to the channel, so it is held meanwhile. */
static void receive_buffered(Vm *vm, Ptr object, uint8_t *value)
{
    Channel *channel = channel_at(vm, heap_retain(&vm->heap, object));
    uint8_t *oldest = buffered_value(vm, channel, 0);
    channel->front = channel->front + 1 == channel->capacity ? 0 : channel->front + 1;
    channel->count--;
    copy_value(vm, channel->element, value, oldest);
    if (vm->heap.types[channel->element].pointer_count)
        freeptrs(&vm->heap, oldest, channel->element);
    if (channel->senders.first) {
        const uint8_t *waiting = serve(vm, channel, &channel->senders);
        copy_value(vm, channel->element, extend_buffer(vm, channel), waiting);
    }
    heap_release(&vm->heap, object);
}

bool channel_try_receive(Vm *vm, Ptr object, uint8_t *value)
{
    Channel *channel = channel_at(vm, object);
    TypeId type = channel->element;
    if (channel->count)
        receive_buffered(vm, object, value);
    else if (channel->senders.first)
        copy_value(vm, type, value, serve(vm, channel, &channel->senders));
    else
        return false;
    return true;
}

static __attribute__((noinline)) Outcome communicate(Vm *vm, Ptr channel, uint8_t *value,
                                                     bool sending)
{
    if (UNLIKELY(channel == NIL))
        return FAULT_NIL;
    if (sending ? channel_try_send(vm, channel, value) : channel_try_receive(vm, channel, value))
        return GO_ON;
    channel_add_waiter(vm, channel, value, sending);
    return scheduler_block(vm, sending ? THREAD_SENDING : THREAD_RECEIVING);
}

static __attribute__((noinline)) Outcome assign(Vm *vm, uint8_t *to, const uint8_t *from,
                                                TypeId type)
{
    heap_assign(&vm->heap, to, from, type);
    return GO_ON;
}

/* The usual cases of communicate, in which nothing is called, and so no register is saved. */
static ALWAYS_INLINE Outcome communicate_quickly(Vm *vm, Ptr object, uint8_t *value, bool sending)
{
    Channel *channel = channel_at(vm, object);
    WaiterQueue *partners = sending ? &channel->receivers : &channel->senders;
    if (UNLIKELY(channel->capacity) &&
        (sending ? channel->count < channel->capacity : channel->count))
        return communicate(vm, object, value, sending);
    if (!partners->first) {
        if (UNLIKELY(object == NIL || !vm->free_waiter ||
                     vm->probe.wanted & EVENT_BIT(EVENT_BLOCK)))
            return communicate(vm, object, value, sending);
        Thread *thread = vm->current;
        add_waiter(vm, thread, object, value, sending);
        return scheduler_block_quietly(vm, thread, sending ? THREAD_SENDING : THREAD_RECEIVING);
    }
    Waiter *waiter = &vm->waiters.at[partners->first];
    Thread *partner = waiter->thread;
    uint32_t *references = &heap_header(&vm->heap, object)->references;
    if (UNLIKELY(partner->state == THREAD_ALTING || !scheduler_wakes_quietly(vm, partner) ||
                 *references <= vm->heap.notable_references))
        return communicate(vm, object, value, sending);
    --*references;
    drop_first(vm, partners, waiter, partner);
    count_served(vm, channel->site, partner);
    scheduler_wake_quietly(vm, partner);
    uint8_t *to = sending ? waiter->value : value, *from = sending ? value : waiter->value;
    if (channel->element != TYPE_WORD)
        return assign(vm, to, from, channel->element);
    WORD(to) = WORD(from);
    return GO_ON;
}

Outcome channel_send(Vm *vm, Ptr channel, uint8_t *value)
{
    return communicate_quickly(vm, channel, value, true);
}

Outcome channel_receive(Vm *vm, Ptr channel, uint8_t *value)
{
    return communicate_quickly(vm, channel, value, false);
}
