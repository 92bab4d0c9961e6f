/* Channels. */
#pragma once

#include "exec/vm.h"

/* Indices into vm->waiters; 0 is none. */
typedef struct WaiterQueue {
    uint32_t first, last;
} WaiterQueue;

typedef struct Channel {
    Ptr buffer; /* an array, or nil */
    TypeId element;
    uint32_t capacity, count, front;
    WaiterQueue senders, receivers;
} Channel;

/* One thread's place in one queue. It holds a reference to the channel. */
struct Waiter {
    Thread *thread;
    Ptr channel;
    Address value;
    uint32_t previous, next;
    uint32_t sibling; /* the thread's next waiter, in an alt */
    uint32_t alternative;
    int32_t array_index; /* or -1 */
    bool sending;
};

/* NIL when the heap is full. */
Ptr channel_new(Vm *vm, TypeId element, uint32_t capacity);
/* Each copies the value and returns true if that needs no waiting. Neither allocates. */
bool channel_try_send(Vm *vm, Ptr channel, const uint8_t *value);
bool channel_try_receive(Vm *vm, Ptr channel, uint8_t *value);
