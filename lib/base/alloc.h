/* Host memory that cannot fail: on exhaustion the process says so and exits with status 1. */
#pragma once

#include "base/macros.h"

/* Zeroed. */
#define NEW(Type) ((Type *)xcalloc(1, sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)xcalloc(count, sizeof(Type)))

/* In bytes, as `ulimit -v` set it; 0 if there is none. */
size_t address_space_cap(void);

_Noreturn void out_of_memory(void);
void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xsprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
