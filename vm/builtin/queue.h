/* Messages on their way between threads: one direction of a pipe, or a wait file. */
#pragma once

#include "builtin/transfer.h"

typedef struct Message Message;

struct Queue {
    uint32_t references;
    Message *first, *last;
    size_t bytes;  /* unread */
    size_t weight; /* of the messages, with their overhead */
    Waiting readers, writers;
};

Queue *queue_new(void);
/* These two take NULL. */
Queue *queue_retain(Queue *queue);
void queue_release(Queue *queue);

void queue_add(Queue *queue, const uint8_t *bytes, size_t length);
/* Reads from the first message, which must be there. The rest of it stays if `keep_rest`. */
int64_t queue_take(Queue *queue, Request *request, bool keep_rest);
void queue_clear(Queue *queue);
