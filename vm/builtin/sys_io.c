/* $Sys: printing, reading and writing. */
#include "builtin/call.h"
#include "builtin/descriptors.h"
#include "builtin/format.h"
#include "builtin/modules.h"
#include "builtin/replay.h"

#include <unistd.h>

/* A thread keeps a buffer no larger than this between calls. */
enum { KEPT_BUFFER = 4096, STREAM_CHUNK_LIMIT = 1 << 20 };

static NativeStatus return_count(NativeCall *call, int64_t moved)
{
    return return_int(call, (int32_t)moved);
}

static NativeStatus return_count_from_buffer(NativeCall *call, int64_t moved)
{
    Buffer *buffer = &call_process(call)->transfer->buffer;
    if (buffer->capacity > KEPT_BUFFER)
        buffer_free(buffer);
    return return_count(call, moved);
}

static NativeStatus print_to(NativeCall *call, File *file, uint32_t format_offset)
{
    Transfer *transfer = transfer_of(call_process(call));
    Buffer *text = &transfer->buffer;
    buffer_clear(text);
    format_arguments(call, format_offset, text);
    /* An empty write would look like the end of a pipe. */
    if (file && text->length == 0)
        return return_int(call, 0);
    if (!transfer_prepare(transfer, file, (uint8_t *)text->bytes, text->length,
                          TRANSFER_WRITE | TRANSFER_WHOLE))
        return return_int(call, -1);
    transfer->finish = return_count_from_buffer;
    return transfer_resume(call);
}

NativeStatus sys_print(NativeCall *call)
{
    return print_to(call, descriptor_file(call_process(call), STDOUT_FILENO), FRAME_ARGUMENTS);
}

NativeStatus sys_fprint(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd);
    return print_to(call, fd_file(call_process(call), in->fd), FRAME_ARGUMENTS + sizeof(Ptr));
}

static const Buffer *format_in_scratch(const NativeCall *call)
{
    buffer_clear(&call->vm->scratch);
    format_arguments(call, FRAME_ARGUMENTS, &call->vm->scratch);
    return &call->vm->scratch;
}

NativeStatus sys_sprint(NativeCall *call)
{
    const Buffer *text = format_in_scratch(call);
    return return_text(call, buffer_text(text), text->length);
}

NativeStatus sys_aprint(NativeCall *call)
{
    const Buffer *text = format_in_scratch(call);
    Ptr bytes = array_of_bytes(call_heap(call), (const uint8_t *)buffer_text(text), text->length);
    return bytes == NIL ? native_out_of_memory(call) : return_pointer(call, bytes);
}

static inline NativeStatus transfer_array(NativeCall *call, uint32_t flags)
{
    ARGUMENTS(call, Ptr fd, bytes; int32_t count; int64_t offset);
    if (in->bytes == NIL || in->count < 0)
        return return_int(call, 0);
    Process *process = call_process(call);
    Transfer *transfer = LIKELY(process->transfer) ? process->transfer : transfer_of(process);
    if (flags & TRANSFER_AT_OFFSET) {
        if (in->offset < 0)
            return return_status(call, process_fail(process, "negative i/o offset"));
        transfer->request.offset = in->offset;
    }
    uint32_t room = call_length(call, in->bytes);
    if (!transfer_prepare(transfer, fd_file(process, in->fd), ELEMENTS(call, uint8_t, in->bytes),
                          (uint32_t)in->count < room ? (uint32_t)in->count : room, flags))
        return return_int(call, -1);
    transfer->finish = return_count;
    return transfer_resume(call);
}

NativeStatus sys_read(NativeCall *call)
{
    return transfer_array(call, 0);
}

NativeStatus sys_readn(NativeCall *call)
{
    return transfer_array(call, TRANSFER_WHOLE);
}

NativeStatus sys_pread(NativeCall *call)
{
    return transfer_array(call, TRANSFER_AT_OFFSET);
}

NativeStatus sys_write(NativeCall *call)
{
    return transfer_array(call, TRANSFER_WRITE | TRANSFER_WHOLE);
}

NativeStatus sys_pwrite(NativeCall *call)
{
    return transfer_array(call, TRANSFER_WRITE | TRANSFER_WHOLE | TRANSFER_AT_OFFSET);
}

NativeStatus sys_seek(NativeCall *call)
{
    ARGUMENTS(call, Ptr fd; int64_t offset; int32_t from);
    Process *process = call_process(call);
    File *file = fd_file(process, in->fd);
    int64_t reached = file ? file_seek(process, file, in->offset, in->from) : -1;
    return replay_settle(process) ? return_big(call, reached) : replay_later(call);
}

/* stream: call->progress counts what was written. */
static NativeStatus stream_read(NativeCall *call);

static size_t stream_chunk(const NativeCall *call)
{
    ARGUMENTS(call, Ptr from, into; int32_t chunk);
    return in->chunk < STREAM_CHUNK_LIMIT ? (size_t)in->chunk : STREAM_CHUNK_LIMIT;
}

static NativeStatus stream_written(NativeCall *call, int64_t moved)
{
    if (moved > 0)
        call->progress += moved;
    if (moved != (int64_t)stream_chunk(call))
        return return_count_from_buffer(call, call->progress);
    return native_yield(call, stream_read);
}

static NativeStatus stream_write(NativeCall *call, int64_t moved)
{
    ARGUMENTS(call, Ptr from, into);
    Process *process = call_process(call);
    Transfer *transfer = process->transfer;
    if (moved <= 0 ||
        !transfer_prepare(transfer, fd_file(process, in->into), (uint8_t *)transfer->buffer.bytes,
                          (size_t)moved, TRANSFER_WRITE | TRANSFER_WHOLE))
        return return_count_from_buffer(call, call->progress);
    transfer->finish = stream_written;
    return transfer_resume(call);
}

static NativeStatus stream_read(NativeCall *call)
{
    ARGUMENTS(call, Ptr from);
    Process *process = call_process(call);
    Transfer *transfer = transfer_of(process);
    buffer_clear(&transfer->buffer);
    uint8_t *bytes = (uint8_t *)buffer_reserve(&transfer->buffer, stream_chunk(call));
    if (!transfer_prepare(transfer, fd_file(process, in->from), bytes, stream_chunk(call),
                          TRANSFER_WHOLE))
        return return_count_from_buffer(call, call->progress);
    transfer->finish = stream_write;
    return transfer_resume(call);
}

NativeStatus sys_stream(NativeCall *call)
{
    ARGUMENTS(call, Ptr from, into; int32_t chunk);
    if (in->chunk <= 0)
        return return_status(call, process_fail(call_process(call), ERROR_BAD_ARGUMENT));
    call->progress = 0;
    return stream_read(call);
}
