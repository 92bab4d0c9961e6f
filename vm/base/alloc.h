/* Host memory that cannot fail: on exhaustion the process says so and exits with status 1. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))
#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

/* Zeroed. */
#define NEW(Type) ((Type *)xcalloc(1, sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)xcalloc(count, sizeof(Type)))

_Noreturn void out_of_memory(void);
void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xsprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
