/*
 * A dispatch loop: a small function for each variant in handlers.tab, which finds its operands,
 * does its instructions' meanings, and jumps to the next handler. A loop's file defines TIMED and
 * LOOP, and includes this.
 */
#pragma once

#include "exec/registers.h"

#include "exec/ops_number.h"

#include "exec/ops_control.h"
#include "exec/ops_object.h"
#include "exec/ops_string.h"
#include "exec/ops_thread.h"
#include "exec/variant.h"

#if defined(__has_attribute) && __has_attribute(musttail)
#define TAIL_CALL __attribute__((musttail)) return
#else
#define TAIL_CALL return
#endif

#if defined(__clang__)
#define ONE_COPY noinline
#else
#define ONE_COPY noinline, noclone
#endif

/* Flattened, so that at any level of optimisation it calls out only after save_position. */
#define HANDLER(name)                                                                              \
    __attribute__((section("dis_handlers"), ONE_COPY, flatten)) static Outcome name(               \
        HANDLER_PARAMETERS)

/* A handler's first bytes come before any statement, so that mark names the handler itself. */
#if SHOWS_EACH_STEP
#define MARK_HANDLER(name) (void)0
#elif defined(__aarch64__)
#define MARK_HANDLER(name) __asm__ volatile(MARK_AT("%c0", "0") : : "S"(name))
#else
#define MARK_HANDLER(name) __asm__ volatile(MARK_AT("%c0", "0") : : "i"(name))
#endif

/* Takes the outcome in `word`. */
HANDLER(op_leave)
{
    Registers registers = RECEIVED_REGISTERS;
    Registers *r = &registers;
    MARK_HANDLER(op_leave);
    Vm *vm = VM(r);
    if (TIMED && (Outcome)r->word != LEFT_BURST_ENDED)
        vm->next_stamp->ticks = clock_ticks_isolated(&vm->clock);
    Slot *next = IP(r) + ((Outcome)r->word >= LEFT_THREAD_DONE);
    vm->run_left_bytes = BUDGET_LIMIT(r) - (intptr_t)next;
    if (vm->current && (Outcome)r->word != LEFT_FOR_SCHEDULER && !SHOWS_EACH_STEP)
        save_position(r);
    if (vm->current) {
        vm->current->ip = next;
        vm->current->fp = FP(r);
    }
    return (Outcome)r->word;
}

#if TIMED
/* A handler that seldom runs would be timed while it comes from memory. */
INLINE void fetch_handler(Handler handler)
{
    enum { LINE_BYTES = 64, LINES = 4 };
    for (size_t line = 0; line < LINES; line++)
        (void)((const volatile char *)handler)[line * LINE_BYTES];
}

/* Reads the clock once between two instructions. */
HANDLER(op_stamp)
{
    Registers registers = RECEIVED_REGISTERS;
    Registers *r = &registers;
    Vm *vm = VM(r);
    uint64_t ticks = clock_ticks_isolated(&vm->clock);
    Stamp *stamp = vm->next_stamp;
    stamp->ticks = stamp->began = ticks;
    if (stamp == vm->last_stamp) {
        r->word = LEFT_BURST_ENDED;
        TAIL_CALL op_leave(PASSED_REGISTERS(r));
    }
    Handler next = timed_loop.handlers[slot_note(IP(r))->step_variant];
    vm->next_stamp = stamp + 1;
    stamp->address = slot_address(vm, IP(r));
    stamp->frame = (Address)(FP(r) - MEMORY(r));
    if (vm->stamps_twice)
        fetch_handler(next);
    TAIL_CALL next(PASSED_REGISTERS(r));
}
#define NEXT_HANDLER op_stamp
#else
#define NEXT_HANDLER IP(r)->handler

HANDLER(op_trap)
{
    Registers registers = RECEIVED_REGISTERS;
    Registers *r = &registers;
    MARK_HANDLER(op_trap);
    save_position(r);
    if (variant_still_trapped(IP(r))) {
        r->word = LEFT_TRAPPED;
        TAIL_CALL op_leave(PASSED_REGISTERS(r));
    }
    TAIL_CALL NEXT_HANDLER(PASSED_REGISTERS(r));
}
#endif

/* Tells the compiler that a value need not be kept for the next handler. */
#if defined(__x86_64__)
#define FORGET_REAL(value) __asm__ volatile("" : "=x"(value))
#elif defined(__aarch64__)
#define FORGET_REAL(value) __asm__ volatile("" : "=w"(value))
#else
#define FORGET_REAL(value) (value) = 0
#endif

#define DISPATCH(keep_word, keep_real)                                                             \
    do {                                                                                           \
        MARK_MEMBER(r);                                                                            \
        if (!(keep_word))                                                                          \
            __asm__ volatile("" : "=r"(r->word));                                                  \
        if (!(keep_real))                                                                          \
            FORGET_REAL(r->real);                                                                  \
        TAIL_CALL NEXT_HANDLER(PASSED_REGISTERS(r));                                               \
    } while (0)

#define LEAVE(outcome)                                                                             \
    do {                                                                                           \
        MARK_MEMBER(r);                                                                            \
        if ((outcome) >= LEFT_THREAD_DONE)                                                         \
            move_ip(r, HERE(r));                                                                   \
        r->word = (outcome);                                                                       \
        FORGET_REAL(r->real);                                                                      \
        TAIL_CALL op_leave(PASSED_REGISTERS(r));                                                   \
    } while (0)

/* NULL for a field of nil. */
INLINE Place locate(Registers *r, AddressMode mode, SlotOperand *operand)
{
    Place base = mode == ADDRESS_FP || mode == ADDRESS_FP_INDIRECT ? FP(r) : MP(r);
    if (mode == ADDRESS_FP || mode == ADDRESS_MP)
        return base + operand->offset;
    if (mode == ADDRESS_IMMEDIATE)
        return (Place)operand;
    Address object = UNSIGNED(base + operand->base);
    return object ? MEMORY(r) + object + operand->field : NULL;
}

/* The modes that handlers.tab explains. Each declares the place `x`. */
#define THROUGH(x, address)                                                                        \
    Address x##_object = address;                                                                  \
    if (UNLIKELY(x##_object == NIL))                                                               \
        LEAVE(FAULT_NIL);                                                                          \
    r->base = MEMORY(r) + x##_object;                                                              \
    Place x = r->base + HERE(r)->x.field
#define PLACE__(x) Place x = NULL
#define PLACE_F(x) Place x = FP(r) + HERE(r)->x.offset
#define PLACE_M(x) Place x = MP(r) + HERE(r)->x.offset
#define PLACE_I(x) Place x = (Place)&HERE(r)->x
#define PLACE_X(x) THROUGH(x, UNSIGNED(FP(r) + HERE(r)->x.base))
#define PLACE_Y(x) THROUGH(x, UNSIGNED(MP(r) + HERE(r)->x.base))
#define PLACE_P(x) THROUGH(x, (Address)r->word)
#define PLACE_E(x) Place x = MEMORY(r) + (Address)r->word
#define PLACE_B(x) Place x = base + HERE(r)->x.field
#define PLACE_D(x) Place x = d
#define PLACE_A(x)                                                                                 \
    uint64_t x##_value = r->word;                                                                  \
    Place x = (Place)&x##_value
#define PLACE_R(x)                                                                                 \
    double x##_value = r->real;                                                                    \
    Place x = (Place)&x##_value
#define PLACE_Q(x)                                                                                 \
    double x##_value = r->earlier_real;                                                            \
    Place x = (Place)&x##_value
#define PLACE_N(x)                                                                                 \
    Address x##_value = (Address)(base - MEMORY(r));                                               \
    Place x = (Place)&x##_value
#define PLACE_G(x)                                                                                 \
    Place x = locate(r, HERE(r)->x##_mode, &HERE(r)->x);                                           \
    if (UNLIKELY(!x))                                                                              \
    LEAVE(FAULT_NIL)

#define BEGIN_VARIANT(name)                                                                        \
    HANDLER(op_##name)                                                                             \
    {                                                                                              \
        Registers registers = RECEIVED_REGISTERS;                                                  \
        Registers *r = &registers;                                                                 \
        MARK_HANDLER(op_##name);                                                                   \
        if (SHOWS_EACH_STEP)                                                                       \
            VM(r)->probe.ip = IP(r);                                                               \
        if (TIMED && VM(r)->stamps_twice)                                                          \
            VM(r)->next_stamp[-1].began = clock_ticks_isolated(&VM(r)->clock);

/* With `through`, the group goes on at the target of this jump. */
#define MEMBER(index, name, S, M, D, through)                                                      \
    {                                                                                              \
        r->source_mode = #S[0];                                                                    \
        r->member = index;                                                                         \
        MARK_MEMBER(r);                                                                            \
        if ((index) > 0 && SHOWS_EACH_STEP)                                                        \
            VM(r)->probe.ip = HERE(r);                                                             \
        Place base __attribute__((unused)) = r->source_base = r->base;                             \
        PLACE_##S(s);                                                                              \
        PLACE_##D(d);                                                                              \
        PLACE_##M(m);                                                                              \
        Outcome outcome = do_##name(r, s, m, d);                                                   \
        if (outcome == JUMPED && !(through))                                                       \
            DISPATCH(false, false);                                                                \
        if (UNLIKELY(outcome > JUMPED))                                                            \
            LEAVE(outcome);                                                                        \
        if (SHOWS_EACH_STEP && (through))                                                          \
            VM(r)->probe.ip = IP(r);                                                               \
    }

#define END_VARIANT(keep_word, keep_real)                                                          \
    move_ip_to_next(r);                                                                            \
    DISPATCH(keep_word, keep_real);                                                                \
    }

#if TIMED
#define STEPS_ONLY
#endif
#include "exec/variants.inc"

static Outcome enter(Vm *vm, intptr_t run_bytes)
{
    Registers *r = &(Registers){0};
#if PINNED_REGISTERS
    /* The compiler leaves these to us, and the caller expects them back. */
    Slot *const callers_ip = IP(r);
    uint8_t *const callers[] = {FP(r), MEMORY(r), MP(r)};
    const intptr_t callers_limit = BUDGET_LIMIT(r);
#endif
    MEMORY(r) = heap_base(&vm->heap);
    IP(r) = vm->current->ip;
    FP(r) = vm->current->fp;
    MP(r) = MEMORY(r) + vm->current->data;
    BUDGET_LIMIT(r) = (intptr_t)IP(r) + run_bytes;
    Outcome outcome = NEXT_HANDLER(PASSED_REGISTERS(r));
#if PINNED_REGISTERS
    IP(r) = callers_ip;
    FP(r) = callers[0];
    MEMORY(r) = callers[1];
    MP(r) = callers[2];
    BUDGET_LIMIT(r) = callers_limit;
#endif
    return outcome;
}

static const Handler handlers[] = {
#define VARIANT_HANDLER(name) op_##name,
#include "exec/variant_list.inc"
};

#if TIMED
const DispatchLoop LOOP = {enter, NULL, handlers};
#else
const DispatchLoop LOOP = {enter, op_trap, handlers};
#endif
