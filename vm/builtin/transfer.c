#include "builtin/transfer.h"

#include "builtin/call.h"
#include "probe/moved.h"

#include <errno.h>
#include <poll.h>

Transfer *transfer_of(Process *process)
{
    if (UNLIKELY(!process->transfer)) {
        process->transfer = NEW(Transfer);
        process->transfer->process = process;
        process->transfer->request.vm = process->system->vm;
        process->transfer->request.thread = process->thread;
    }
    return process->transfer;
}

void transfer_end_exchange(Transfer *transfer)
{
    if (transfer->exchange == NIL)
        return;
    transfer->exchange = NIL;
    heap_drop_root(&transfer->request.vm->heap, transfer->exchange_root);
}

static void let_go_of_file(Transfer *transfer)
{
    File *file = transfer->request.file;
    transfer->request.file = NULL;
    file_release(transfer->process->system, file);
}

void transfer_stop_waiting(Transfer *transfer)
{
    if (transfer->waiting_in)
        TAILQ_REMOVE(transfer->waiting_in, transfer, in_waiting);
    transfer->waiting_in = NULL;
}

void transfer_abandon(Transfer *transfer)
{
    transfer_stop_waiting(transfer);
    transfer_end_exchange(transfer);
    if (transfer->request.file)
        let_go_of_file(transfer);
    if (transfer->held)
        file_release(transfer->process->system, transfer->held);
    transfer->held = NULL;
}

static void cancel(NativeCall *call)
{
    transfer_abandon(call_process(call)->transfer);
}

void transfer_free(Transfer *transfer)
{
    if (!transfer)
        return;
    transfer_abandon(transfer);
    buffer_free(&transfer->buffer);
    free(transfer);
}

bool transfer_prepare(Transfer *transfer, File *file, uint8_t *bytes, size_t count, uint32_t flags)
{
    if (UNLIKELY(transfer->request.file))
        transfer_abandon(transfer);
    if (!file)
        return false;
    if (UNLIKELY(file->is_folder))
        return process_fail(transfer->process, ERROR_IS_FOLDER);
    if (UNLIKELY(!(flags & TRANSFER_WRITE ? mode_writes(file->mode) : mode_reads(file->mode))))
        return process_fail(transfer->process, "inappropriate use of fd");
    transfer->request.file = file_retain(file);
    transfer->request.bytes = bytes;
    transfer->request.count = count;
    transfer->flags = flags;
    transfer->done = 0;
    return true;
}

/* The whole count, IO_FAILED or IO_BLOCKED. */
static inline int64_t advance(Transfer *transfer)
{
    Request *request = &transfer->request;
    File *file = request->file;
    for (;;) {
        if (!(transfer->flags & TRANSFER_AT_OFFSET))
            request->offset = file->offset;
        int64_t moved = transfer->flags & TRANSFER_WRITE ? file->file_system->write(request)
                                                         : file->file_system->read(request);
        if (UNLIKELY(moved < 0))
            return moved == IO_FAILED && transfer->done > 0 ? transfer->done : moved;
        if (!(transfer->flags & TRANSFER_AT_OFFSET))
            file->offset += moved;
        transfer->done += moved;
        probe_moved(&request->vm->probe, (uint64_t)moved);
        if (!(transfer->flags & (TRANSFER_WHOLE | TRANSFER_MORE)) || moved == 0 ||
            (size_t)moved >= request->count)
            return transfer->done;
        request->offset += moved;
        request->bytes += moved;
        request->count -= (size_t)moved;
    }
}

NativeStatus transfer_resume(NativeCall *call)
{
    Transfer *transfer = call_process(call)->transfer;
    int64_t moved = advance(transfer);
    if (UNLIKELY(moved == IO_BLOCKED)) {
        call->cancel = cancel;
        return transfer->wait(call);
    }
    call->cancel = NULL;
    let_go_of_file(transfer);
    if (UNLIKELY(transfer->pipe_closed)) {
        transfer->pipe_closed = false;
        return native_raise(call, ERROR_CLOSED_PIPE);
    }
    return transfer->finish(call, moved);
}

static NativeStatus wait_for_host(NativeCall *call)
{
    const Transfer *transfer = call_process(call)->transfer;
    return native_poll(call, transfer->poll_descriptor, transfer->poll_events, transfer_resume);
}

int64_t transfer_now(Transfer *transfer)
{
    int64_t moved;
    while ((moved = advance(transfer)) == IO_BLOCKED && transfer->wait == wait_for_host &&
           !transfer->request.vm->interrupted) {
        struct pollfd wanted = {.fd = transfer->poll_descriptor, .events = transfer->poll_events};
        if (poll(&wanted, 1, -1) < 0 && errno != EINTR)
            break;
    }
    if (moved == IO_BLOCKED)
        moved = request_fail(&transfer->request, "reading it would mean waiting for a thread");
    transfer_abandon(transfer);
    return moved;
}

int64_t request_poll(Request *request, int descriptor, short events)
{
    Transfer *transfer = request_transfer(request);
    transfer->wait = wait_for_host;
    transfer->poll_descriptor = descriptor;
    transfer->poll_events = events;
    return IO_BLOCKED;
}

static NativeStatus wait_for_thread(NativeCall *call)
{
    return native_wait(call, call_process(call)->transfer->waiting_for, transfer_resume);
}

int64_t request_wait(Request *request, Waiting *waiting, const char *waiting_for)
{
    Transfer *transfer = request_transfer(request);
    transfer->wait = wait_for_thread;
    transfer->waiting_in = waiting;
    transfer->waiting_for = waiting_for;
    TAILQ_INSERT_TAIL(waiting, transfer, in_waiting);
    return IO_BLOCKED;
}

int64_t request_closed_pipe(Request *request)
{
    request_transfer(request)->pipe_closed = true;
    return request_fail(request, ERROR_CLOSED_PIPE);
}

void waiting_move(Waiting *to, Waiting *from)
{
    Transfer *transfer;
    TAILQ_FOREACH (transfer, from, in_waiting)
        transfer->waiting_in = to;
    TAILQ_CONCAT(to, from, in_waiting);
}

void waiting_wake_all(Waiting *waiting)
{
    /* One without a thread acts at once, and may wait here again. */
    Waiting woken = TAILQ_HEAD_INITIALIZER(woken);
    waiting_move(&woken, waiting);
    Transfer *transfer;
    while ((transfer = TAILQ_FIRST(&woken))) {
        transfer_stop_waiting(transfer);
        if (transfer->wake)
            transfer->wake(transfer);
        else
            thread_wake(transfer->request.vm, transfer->request.thread);
    }
}
