#include "builtin/queue.h"

#include <string.h>

struct Message {
    Message *next;
    size_t length, taken;
    uint8_t bytes[];
};

Queue *queue_new(void)
{
    Queue *queue = NEW(Queue);
    TAILQ_INIT(&queue->readers);
    TAILQ_INIT(&queue->writers);
    return queue_retain(queue);
}

Queue *queue_retain(Queue *queue)
{
    if (queue)
        queue->references++;
    return queue;
}

void queue_release(Queue *queue)
{
    if (!queue || --queue->references > 0)
        return;
    queue_clear(queue);
    free(queue);
}

void queue_add(Queue *queue, const uint8_t *bytes, size_t length)
{
    Message *message = xmalloc(sizeof *message + length);
    *message = (Message){.length = length};
    memcpy(message->bytes, bytes, length);
    *(queue->first ? &queue->last->next : &queue->first) = message;
    queue->last = message;
    queue->bytes += length;
    queue->weight += sizeof *message + length;
    waiting_wake_all(&queue->readers);
}

static void drop_first(Queue *queue)
{
    Message *message = queue->first;
    queue->first = message->next;
    queue->bytes -= message->length - message->taken;
    queue->weight -= sizeof *message + message->length;
    free(message);
}

int64_t queue_take(Queue *queue, Request *request, bool keep_rest)
{
    Message *message = queue->first;
    size_t left = message->length - message->taken;
    size_t count = left < request->count ? left : request->count;
    memcpy(request->bytes, message->bytes + message->taken, count);
    message->taken += count;
    queue->bytes -= count;
    if (count == left || !keep_rest)
        drop_first(queue);
    return (int64_t)count;
}

void queue_clear(Queue *queue)
{
    while (queue->first)
        drop_first(queue);
}
