#include "exec/position.h"

#include "exec/stack.h"
#include "native/context.h"

#include <string.h>

/* The linker marks out the section that loop.h puts the handlers in. */
extern const char handlers_start[] __asm__("__start_dis_handlers");
extern const char handlers_end[] __asm__("__stop_dis_handlers");

bool position_in_handler(uintptr_t native_pc)
{
    return native_pc >= (uintptr_t)handlers_start && native_pc < (uintptr_t)handlers_end;
}

/* 0 for anything but an instruction of a module: a signal may find registers half set. */
static CodeAddress checked_address(const Vm *vm, uintptr_t slot)
{
    uintptr_t index = (slot - (uintptr_t)slot_at(vm, 0)) / sizeof(Slot);
    return index >= IDLE_SLOTS && index < vm->code_end ? (CodeAddress)index : 0;
}

CodeAddress position_now(const Vm *vm)
{
    return checked_address(vm, (uintptr_t)vm->probe.ip);
}

typedef struct ShownRegisters {
    uintptr_t ip, fp, budget_offset;
} ShownRegisters;

/*
 * The registers are those that registers.h pins. Between the two moves of move_ip_and_fp or of
 * go_back, the new fp is still in the second one's source.
 */
#if REGISTERS_SHOW_POSITION && defined(__x86_64__)
static ShownRegisters pinned(const ucontext_t *context)
{
    static const uint8_t move_fp[] = {0x49, 0x89, 0xC6};         /* mov %rax, %r14 */
    static const uint8_t move_back[] = {0x4D, 0x8D, 0x34, 0x07}; /* lea (%r15, %rax), %r14 */
    const char *next = (const char *)native_pc(context);
    const greg_t *saved = context->uc_mcontext.gregs;
    greg_t fp = memcmp(next, move_fp, sizeof move_fp) == 0       ? saved[REG_RAX]
                : memcmp(next, move_back, sizeof move_back) == 0 ? saved[REG_R15] + saved[REG_RAX]
                                                                 : saved[REG_R14];
    return (ShownRegisters){saved[REG_RBX], fp, saved[REG_R12]};
}
#elif REGISTERS_SHOW_POSITION
static ShownRegisters pinned(const ucontext_t *context)
{
    static const uint8_t move_fp[] = {0xF9, 0x03, 0x09, 0xAA}; /* mov x25, x9 */
    bool moving = memcmp((const char *)native_pc(context), move_fp, sizeof move_fp) == 0;
    const mcontext_t *saved = &context->uc_mcontext;
    return (ShownRegisters){saved->regs[24], saved->regs[moving ? 9 : 25], saved->regs[27]};
}
#endif

#if REGISTERS_SHOW_POSITION
/* From this native address up to the next mark, a handler runs the instruction ip + member. */
typedef struct MemberMark {
    int32_t offset; /* of the address, from this field */
    uint32_t member;
} MemberMark;

/* The assembler writes them in the order of the code. */
extern const MemberMark marks_start[] __asm__("__start_dis_members");
extern const MemberMark marks_end[] __asm__("__stop_dis_members");

static uint32_t member_at(uintptr_t pc)
{
    const MemberMark *mark = marks_start;
    for (size_t count = (size_t)(marks_end - marks_start); count > 1; count -= count / 2) {
        const MemberMark *middle = mark + count / 2;
        if ((uintptr_t)middle + (uintptr_t)(intptr_t)middle->offset <= pc)
            mark = middle;
    }
    return mark->member;
}
#endif

static ShownRegisters shown(const Vm *vm, const ucontext_t *context)
{
#if REGISTERS_SHOW_POSITION
    if (context && position_in_handler(native_pc(context))) {
        ShownRegisters registers = pinned(context);
        registers.ip += member_at(native_pc(context)) * sizeof(Slot);
        return registers;
    }
#else
    (void)context;
#endif
    return (ShownRegisters){(uintptr_t)vm->probe.ip, (uintptr_t)vm->probe.fp,
                            (uintptr_t)vm->probe.budget_offset};
}

const Thread *position_thread(const Vm *vm, const ucontext_t *context)
{
    const Thread *last = vm->handed_over;
    bool switching = vm->current && last && shown(vm, context).fp == (uintptr_t)last->fp;
    return switching ? last : vm->current;
}

uint64_t position_progress(const Vm *vm, const ucontext_t *context)
{
    return vm->executed * 0x9E3779B97F4A7C15U + shown(vm, context).budget_offset;
}

static size_t walk(const Vm *vm, uintptr_t ip, uintptr_t fp, CodeAddress *stack, size_t most)
{
    const Heap *heap = &vm->heap;
    uintptr_t frame = fp - (uintptr_t)heap_base(heap);
    size_t depth = 0;
    for (CodeAddress address = checked_address(vm, ip); address && depth < most;) {
        stack[depth++] = address;
        if (frame == 0 || frame % 8 || frame > UINT32_MAX ||
            !heap_contains(heap, heap_base(heap) + frame, sizeof(FrameHeader)))
            break;
        const FrameHeader *header = HEAP_AT(heap, FrameHeader, frame);
        frame = header->caller;
        address =
            frame
                ? checked_address(vm, (uintptr_t)(slot_from_offset(vm, header->return_offset) - 1))
                : 0;
    }
    return depth;
}

size_t position_stack(const Vm *vm, const ucontext_t *context, CodeAddress *stack, size_t most)
{
    ShownRegisters registers = shown(vm, context);
    return walk(vm, registers.ip, registers.fp, stack, most);
}

size_t position_thread_stack(const Vm *vm, const Thread *thread, CodeAddress *stack, size_t most)
{
    if (thread == vm->current && vm->run_length)
        return position_stack(vm, NULL, stack, most);
    bool waiting = thread->state != THREAD_READY || thread->in_builtin;
    const Slot *ip = thread->interrupted_at ? thread->interrupted_at : thread->ip - waiting;
    return walk(vm, (uintptr_t)ip, (uintptr_t)thread->fp, stack, most);
}
