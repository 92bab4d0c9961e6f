/* One network connection, or a place that takes them, on a socket of the host. */
#pragma once

#include "builtin/lookup.h"
#include "builtin/transfer.h"

typedef enum ConversationState {
    CONVERSATION_CLOSED,
    CONVERSATION_CONNECTING, /* or looking up the address to announce */
    CONVERSATION_ANNOUNCED,
    CONVERSATION_ESTABLISHED,
    CONVERSATION_HUNG_UP,
} ConversationState;

struct Conversation {
    uint32_t opens;
    uint32_t number;
    int socket_type;
    int socket; /* or -1 */
    ConversationState state;
    bool has_headers; /* each datagram begins with its addresses */
    Lookup *local, *remote;
    const struct addrinfo *next_remote; /* to try if this attempt fails */

    /*
     * The other end, if that is in this machine too. A read then waits as it would on a pipe, so
     * that a profile shows which thread ended the wait, and a deadlock is seen.
     */
    Conversation *peer;
    uint64_t sent, received;
    Waiting readers;
};

/* These serve the files ctl and data. */
int64_t conversation_control(Request *request, Conversation *conversation);
int64_t conversation_read(Request *request, Conversation *conversation);
int64_t conversation_write(Request *request, Conversation *conversation);

/* A call's socket; or -1, with the error set, and the process's `open_retry` if none has come. */
int conversation_accept(Process *process, const Conversation *listener);
uint16_t conversation_port(const Conversation *conversation, bool is_remote);
/* Makes them peers, if they are the two ends of one connection. */
void conversation_pair(Conversation *one, Conversation *other);
/* Appends "127.0.0.1!80\n". */
void conversation_describe_end(const Conversation *conversation, bool is_remote, Buffer *text);
/* Back to CONVERSATION_CLOSED. */
void conversation_close(Conversation *conversation);
