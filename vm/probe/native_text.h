/* The machine's own native code, which plays the part of the kernel's text. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <ucontext.h>

#define OWN_EXECUTABLE "/proc/self/exe"

/* In this process's addresses, from KTZERO to the end of the executable's last section of code. */
typedef struct NativeText {
    uintptr_t start, end;
} NativeText;

bool native_text_find(NativeText *text, Error *error);

/* Where a signal found the processor; 0 on one whose registers we do not know. */
static inline uintptr_t native_pc(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return (uintptr_t)context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}
