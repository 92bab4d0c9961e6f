/* Native addresses and registers of this process. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

#define OWN_EXECUTABLE "/proc/self/exe"
#define OWN_MAP "/proc/self/maps"

typedef struct NativeText {
    uintptr_t start, end;
} NativeText;

typedef struct NativeRegisters {
    uint64_t pc, sp, fp, link;
} NativeRegisters;

/* What it takes to find a thread's callers later: some registers, and the top of its stack. */
typedef struct StackCopy {
    NativeRegisters at;
    uint64_t start; /* where `words` came from */
    uint64_t word_count;
    uint64_t words[];
} StackCopy;

/* Where a signal found the processor; all 0 on one whose registers we do not know. */
static inline NativeRegisters native_registers(const ucontext_t *context)
{
    const mcontext_t *saved = &context->uc_mcontext;
#if defined(__x86_64__)
    return (NativeRegisters){.pc = saved->gregs[REG_RIP],
                             .sp = saved->gregs[REG_RSP],
                             .fp = saved->gregs[REG_RBP],
                             .link = saved->gregs[REG_RIP]};
#elif defined(__aarch64__)
    return (NativeRegisters){
        .pc = saved->pc, .sp = saved->sp, .fp = saved->regs[29], .link = saved->regs[30]};
#else
    (void)saved;
    return (NativeRegisters){0};
#endif
}

static inline uintptr_t native_pc(const ucontext_t *context)
{
    return native_registers(context).pc;
}
