#include "base/alloc.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

size_t address_space_cap(void)
{
    struct rlimit cap;
    return getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY ? cap.rlim_cur : 0;
}

/* Weak, since the library that runs in others' programs has one that does not exit. */
__attribute__((weak)) void out_of_memory(void)
{
    const char *command = program_invocation_short_name;
    size_t cap = address_space_cap();
    if (cap)
        fprintf(stderr, "%s: out of memory: this needs more than `ulimit -v %zu` allows\n", command,
                cap >> 10);
    else
        fprintf(stderr, "%s: out of memory\n", command);
    exit(1);
}

static void *checked(void *block)
{
    if (!block)
        out_of_memory();
    return block;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xsprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
