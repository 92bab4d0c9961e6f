/* A builtin's arguments and result. */
#pragma once

#include "builtin/system.h"
#include "heap/array.h"
#include "heap/text.h"

#include <string.h>

/* Declares `in`, a view of the arguments as a struct with these members. */
#define ARGUMENTS(call, ...)                                                                       \
    const struct {                                                                                 \
        __VA_ARGS__;                                                                               \
    } *in = (const void *)((call)->frame + FRAME_ARGUMENTS)

static inline Heap *call_heap(const NativeCall *call)
{
    return &call->vm->heap;
}

static inline Process *call_process(const NativeCall *call)
{
    return call->thread->process;
}

static inline uint32_t call_length(const NativeCall *call, Ptr array)
{
    return array_at(call_heap(call), array)->length;
}

#define ELEMENTS(call, Type, array)                                                                \
    HEAP_AT(call_heap(call), Type, array_at(call_heap(call), array)->data)

/* As UTF-8, in vm->scratch: it lasts until the next. */
static inline const char *call_text(const NativeCall *call, Ptr string)
{
    buffer_clear(&call->vm->scratch);
    return string_to_utf8(call_heap(call), string, &call->vm->scratch);
}

/* A name with a NUL in it must not stand for a shorter one; no file has the empty name. */
static inline const char *call_path(const NativeCall *call, Ptr string)
{
    const char *path = call_text(call, string);
    return strlen(path) == call->vm->scratch.length ? path : "";
}

/* After an open: true, with the builtin's status, if it has blocked or has tried again. */
bool open_goes_on(NativeCall *call, NativeStatus *status);

/* A pointer in the result, `offset` bytes into it. */
static inline Ptr *result_pointer(const NativeCall *call, size_t offset)
{
    return (Ptr *)(native_result(call) + offset);
}

static inline NativeStatus return_int(const NativeCall *call, int32_t value)
{
    memcpy(native_result(call), &value, sizeof value);
    return NATIVE_DONE;
}

static inline NativeStatus return_big(const NativeCall *call, int64_t value)
{
    memcpy(native_result(call), &value, sizeof value);
    return NATIVE_DONE;
}

static inline NativeStatus return_real(const NativeCall *call, double value)
{
    memcpy(native_result(call), &value, sizeof value);
    return NATIVE_DONE;
}

/* 0, or -1 for failure. */
static inline NativeStatus return_status(const NativeCall *call, bool succeeded)
{
    return return_int(call, succeeded ? 0 : -1);
}

/* Hands over the reference. */
static inline NativeStatus return_pointer(const NativeCall *call, Ptr object)
{
    heap_store(call_heap(call), result_pointer(call, 0), object);
    return NATIVE_DONE;
}

static inline NativeStatus return_text(NativeCall *call, const char *text, size_t length)
{
    if (!string_from_utf8(call_heap(call), result_pointer(call, 0), text, length))
        return native_out_of_memory(call);
    return NATIVE_DONE;
}
