#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_reserve(Buffer *buffer, size_t extra)
{
    size_t wanted = buffer->length + extra + 1;
    if (wanted > buffer->capacity) {
        size_t doubled = buffer->capacity ? 2 * buffer->capacity : 64;
        buffer->capacity = wanted > doubled ? wanted : doubled;
        buffer->bytes = xrealloc(buffer->bytes, buffer->capacity, 1);
    }
    return buffer->bytes + buffer->length;
}

void buffer_add(Buffer *buffer, const void *bytes, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = buffer_reserve(buffer, 64);
    size_t room = buffer->capacity - buffer->length;
    int length = vsnprintf(end, room, format, arguments);
    if (length > 0 && (size_t)length >= room)
        vsnprintf(buffer_reserve(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    if (length > 0)
        buffer->length += (size_t)length;
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->length ? buffer->bytes : "";
}

void buffer_clear(Buffer *buffer)
{
    buffer->length = 0;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (Buffer){0};
}
