/* Channels. */
#pragma once

#include "exec/slot.h"

/* Indices into vm->waiters; 0 is none. */
typedef struct WaiterQueue {
    uint32_t first, last;
} WaiterQueue;

typedef struct Channel {
    Ptr buffer; /* an array, or nil */
    TypeId element;
    uint32_t capacity, count, front;
    WaiterQueue senders, receivers;
    uint32_t site; /* in vm->channel_sites */
} Channel;

/* Counts for all channels that one instruction made. An event for each would cost too much. */
struct ChannelSite {
    CodeAddress address; /* 0 once its code is unloaded */
    uint32_t label;      /* for an instrument, to know it by from then on */
    uint32_t capacity, most_held;
    uint64_t made, waits_ended;
    uint64_t buffered, held_after; /* values put in a buffer; the sum of what it then held */
};

/* One thread's place in one queue. It holds a reference to the channel. */
struct Waiter {
    Thread *thread;
    Ptr channel;
    uint8_t *value;
    uint32_t previous, next;
    uint32_t sibling; /* the thread's next waiter, in an alt */
    uint32_t alternative;
    uint32_t array_index;
    uint8_t *array_result; /* where that goes, for a channel in an array */
    bool sending;
};

/* NIL when the heap is full. */
Ptr channel_new(Vm *vm, TypeId element, uint32_t capacity);
/* Each copies the value and returns true if that needs no waiting. Neither allocates. */
bool channel_try_send(Vm *vm, Ptr channel, const uint8_t *value);
bool channel_try_receive(Vm *vm, Ptr channel, uint8_t *value);

/* For the running thread. Each gives GO_ON, BLOCKED or a fault. */
Outcome channel_send(Vm *vm, Ptr channel, uint8_t *value);
Outcome channel_receive(Vm *vm, Ptr channel, uint8_t *value);

static inline Channel *channel_at(const Vm *vm, Ptr channel)
{
    return HEAP_AT(&vm->heap, Channel, channel);
}

static inline bool channel_is_ready(const Channel *channel, bool sending)
{
    return sending ? channel->receivers.first || channel->count < channel->capacity
                   : channel->senders.first || channel->count > 0;
}

void channel_define_types(Vm *vm);
/* Queues the running thread, without blocking it. The Waiter moves when another is added. */
Waiter *channel_add_waiter(Vm *vm, Ptr channel, uint8_t *value, bool sending);
/* Takes a thread out of all its queues. */
void channel_drop_waiters(Vm *vm, Thread *thread);
