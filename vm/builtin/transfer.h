/* A read or write of an open file, which may have to wait. Each thread has one at most. */
#pragma once

#include "builtin/file.h"

typedef TAILQ_HEAD(Waiting, Transfer) Waiting;

typedef enum TransferFlag {
    TRANSFER_WRITE = 1,
    TRANSFER_WHOLE = 2,     /* go on until all is moved, or the file ends */
    TRANSFER_AT_OFFSET = 4, /* at request.offset, leaving the file's own alone */
    TRANSFER_MORE = 8,      /* the device asks to go on, as if it were TRANSFER_WHOLE */
} TransferFlag;

struct Transfer {
    Request request; /* what is left to do; its file is NULL between transfers */
    Process *process;
    uint32_t flags;
    int64_t done;
    /* Gets the count, or IO_FAILED. */
    NativeStatus (*finish)(NativeCall *call, int64_t moved);
    Buffer buffer; /* for bytes that have no array */
    File *held;    /* for `finish` to take, or NULL */

    /* A device that gives IO_BLOCKED sets `wait`, which goes on to transfer_resume. */
    NativeBody wait;
    void (*wake)(Transfer *transfer); /* for one that has no thread */
    Waiting *waiting_in;
    TAILQ_ENTRY(Transfer) in_waiting;
    const char *waiting_for;
    int poll_descriptor;
    short poll_events;
    Ptr exchange; /* with a file2chan server, or nil */
    RootId exchange_root;
    bool pipe_closed;
};

static inline Transfer *request_transfer(Request *request)
{
    return CONTAINER_OF(request, Transfer, request);
}

static inline Process *request_process(Request *request)
{
    return request_transfer(request)->process;
}

Transfer *transfer_of(Process *process);
void transfer_free(Transfer *transfer);
/* False, with the error set, if the file is NULL or not open for that. */
bool transfer_prepare(Transfer *transfer, File *file, uint8_t *bytes, size_t count, uint32_t flags);
/* Does what was prepared, and then calls `finish`. */
NativeStatus transfer_resume(NativeCall *call);
/* For the machine's own reads: waits for the host, but not for another thread. */
int64_t transfer_now(Transfer *transfer);
void transfer_end_exchange(Transfer *transfer);
void transfer_stop_waiting(Transfer *transfer);
void transfer_abandon(Transfer *transfer);

/* A device returns what these return. After a wait, it is asked again. */
int64_t request_poll(Request *request, int descriptor, short events);
int64_t request_wait(Request *request, Waiting *waiting, const char *waiting_for);
int64_t request_closed_pipe(Request *request);
void waiting_move(Waiting *to, Waiting *from);
void waiting_wake_all(Waiting *waiting);

/* Any file of the host, in place of the request's own. */
int64_t host_read_from(Request *request, File *file);
int64_t host_write_to(Request *request, File *file);
