/*
 * The client's side of a 9P connection, with any number of requests in flight. It has no thread of
 * its own. A server in this machine delivers its reply as it writes, and so wakes the client as a
 * channel would. Otherwise the waiting clients poll, and whichever runs first delivers.
 */
#pragma once

#include "builtin/ninep.h"
#include "builtin/transfer.h"

enum { SESSION_USUAL_SIZE = 8192 + NINEP_IO_HEADER, SESSION_LARGEST_SIZE = 64 << 10 };

/* The client's name for a file of the server. The last release clunks it. */
struct Fid {
    uint32_t references;
    uint32_t number;
    bool is_known; /* to the server */
    Session *session;
};

/* A request and its reply. */
typedef struct Rpc Rpc;
struct Rpc {
    uint32_t references;
    Session *session;
    NinepType type;
    uint16_t tag;
    uint32_t count; /* as asked */
    Fid *fid;       /* that it makes, clunks or removes; or NULL */
    Rpc *flushed;   /* what a flush is for */
    bool is_flushed;
    LIST_ENTRY(Rpc) in_flight;

    Waiting waiting;
    bool is_over;
    char *error; /* or NULL, and then there is a reply */
    NinepReply reply;
    uint8_t *message;
};

/* The one that belongs to an open file. NULL, with the error set, if the file cannot carry 9P. */
Session *session_of(Process *process, File *connection);
File *session_connection(const Session *session);
/* Its file is being closed. */
void session_free(Session *session);
/* Gives up every request, so that nothing holds a connection open. */
void sessions_end(System *system);

/* The first call sends the request for a version; all give that one. The caller releases it. */
Rpc *session_negotiate(Session *session, uint32_t size, const char *version);
/* False, with the error set, once the connection has failed. */
bool session_is_sound(Process *process, const Session *session);
/* The largest message, once that is agreed. */
uint32_t session_size(const Session *session);
/* Fills in the tag, and the new fid of an attach or walk. The caller releases the result. */
Rpc *session_send(Session *session, NinepRequest request, Fid *fid);
/* Moves what can be moved without waiting. */
void session_pump(Session *session);
/* Blocks the calling thread until the request may be over. */
NativeStatus session_wait(NativeCall *call, Transfer *transfer, Rpc *rpc, NativeBody resume);

/* If nobody else waits for a request that is not over, it is flushed. */
void rpc_release(Rpc *rpc);
Fid *fid_retain(Fid *fid);
void fid_release(Fid *fid);
