/* Bytes that grow, always followed by a NUL once anything is added. A zeroed Buffer is empty. */
#pragma once

#include "base/alloc.h"

#include <stdarg.h>
#include <stdint.h>

typedef struct Buffer {
    char *bytes;
    size_t length, capacity;
} Buffer;

/* Makes room for `extra` more bytes and a NUL, and returns where they go. */
char *buffer_reserve(Buffer *buffer, size_t extra);
void buffer_add(Buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* The contents as a C string, never NULL. */
const char *buffer_text(const Buffer *buffer);
void buffer_clear(Buffer *buffer);
void buffer_free(Buffer *buffer);

static inline void buffer_add_byte(Buffer *buffer, uint8_t byte)
{
    size_t length = buffer->length;
    char *end =
        LIKELY(length + 2 <= buffer->capacity) ? buffer->bytes + length : buffer_reserve(buffer, 1);
    buffer->length = length + 1;
    end[0] = (char)byte;
    end[1] = '\0';
}
