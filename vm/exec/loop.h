/*
 * A dispatch loop: a small function for each variant in handlers.tab, which finds its operands,
 * does its instructions' meanings, and jumps to the next handler. A loop's file defines TIMED and
 * LOOP, and includes this.
 */
#pragma once

#include "exec/registers.h"

#include "exec/ops_number.h"

#include "exec/ops_call.h"
#include "exec/ops_control.h"
#include "exec/ops_object.h"
#include "exec/ops_string.h"
#include "exec/ops_thread.h"
#include "exec/places.h"
#include "exec/variant.h"

#if defined(__has_attribute) && __has_attribute(musttail)
#define TAIL_CALL __attribute__((musttail)) return
#else
#define TAIL_CALL return
#endif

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
    vm->run_left_bytes = -(BUDGET_OFFSET(r) + (intptr_t)next);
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
    stamp->frame = address_of(r, FP(r));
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
        prepare_dispatch(r, keep_word, keep_real);                                                 \
        TAIL_CALL NEXT_HANDLER(PASSED_REGISTERS(r));                                               \
    } while (0)

INLINE void prepare_dispatch(Registers *r, bool keep_word, bool keep_real)
{
    MARK_MEMBER(r);
    if (!keep_word)
        __asm__ volatile("" : "=r"(r->word));
    if (!keep_real)
        FORGET_REAL(r->real);
}

INLINE void prepare_to_turn_aside(Registers *r, Outcome outcome)
{
    MARK_MEMBER(r);
    if (outcome == RETRIED || outcome == CONTINUED || outcome >= LEFT_THREAD_DONE)
        move_ip(r, HERE(r));
    if (outcome != CONTINUED)
        r->word = outcome;
    FORGET_REAL(r->real);
}

#define TURN_ASIDE(outcome, handler)                                                               \
    do {                                                                                           \
        prepare_to_turn_aside(r, outcome);                                                         \
        TAIL_CALL handler(PASSED_REGISTERS(r));                                                    \
    } while (0)

/* Goes where an instruction's outcome says, unless that is straight on. */
#define FOLLOW(outcome, through)                                                                   \
    if ((outcome) == JUMPED && !(through))                                                         \
        DISPATCH(false, false);                                                                    \
    if (UNLIKELY((outcome) == RETRIED))                                                            \
        TURN_ASIDE(RETRIED, op_retry);                                                             \
    if (UNLIKELY((outcome) == CONTINUED))                                                          \
        TURN_ASIDE(CONTINUED, r->rest);                                                            \
    if (UNLIKELY((outcome) > JUMPED))                                                              \
        TURN_ASIDE(outcome, op_leave);

/* An instruction in some modes. The compiler simplifies it once, for all the groups that have it.
 */
#define INSTRUCTION(name, S, M, D)                                                                 \
    INLINE Outcome run_##name##_##S##M##D(Registers *r, int member)                                \
    {                                                                                              \
        r->source_mode = #S[0];                                                                    \
        r->member = member;                                                                        \
        MARK_MEMBER(r);                                                                            \
        if (member > 0 && SHOWS_EACH_STEP)                                                         \
            VM(r)->probe.ip = HERE(r);                                                             \
        Place base __attribute__((unused)) = r->source_base = r->base;                             \
        UNPACK(S, M, D);                                                                           \
        PLACE_##S(s);                                                                              \
        PLACE_##D(d);                                                                              \
        PLACE_##M(m);                                                                              \
        return do_##name(r, s, m, d);                                                              \
    }

#define BEGIN_VARIANT(name, general)                                                               \
    HANDLER(op_##name)                                                                             \
    {                                                                                              \
        Registers registers = RECEIVED_REGISTERS;                                                  \
        Registers *r = &registers;                                                                 \
        MARK_HANDLER(op_##name);                                                                   \
        r->is_general = general;                                                                   \
        if (SHOWS_EACH_STEP)                                                                       \
            VM(r)->probe.ip = IP(r);                                                               \
        if (TIMED && VM(r)->stamps_twice)                                                          \
            VM(r)->next_stamp[-1].began = clock_ticks_isolated(&VM(r)->clock);

/* With `through`, the group goes on at the target of this jump. */
#define MEMBER(index, name, S, M, D, through)                                                      \
    {                                                                                              \
        Outcome outcome = run_##name##_##S##M##D(r, index);                                        \
        FOLLOW(outcome, through)                                                                   \
        if (SHOWS_EACH_STEP && (through))                                                          \
            VM(r)->probe.ip = IP(r);                                                               \
    }

#define END_VARIANT(keep_word, keep_real)                                                          \
    move_ip_to_next(r);                                                                            \
    DISPATCH(keep_word, keep_real);                                                                \
    }

#define CONTINUATION(name, meaning)                                                                \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        Registers registers = RECEIVED_REGISTERS;                                                  \
        Registers *r = &registers;                                                                 \
        MARK_HANDLER(name);                                                                        \
        Outcome outcome = meaning(r);                                                              \
        FOLLOW(outcome, false);                                                                    \
        END_VARIANT(true, false)

// clang-format off
CONTINUATION(op_release, finish_release)
CONTINUATION(op_return, finish_return)
CONTINUATION(op_call_native, call_native)
// clang-format on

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
    const intptr_t callers_offset = BUDGET_OFFSET(r);
#endif
    MEMORY(r) = heap_base(&vm->heap);
    IP(r) = vm->current->ip;
    FP(r) = vm->current->fp;
    MP(r) = MEMORY(r) + vm->current->data;
    BUDGET_OFFSET(r) = -((intptr_t)IP(r) + run_bytes);
    Outcome outcome = NEXT_HANDLER(PASSED_REGISTERS(r));
#if PINNED_REGISTERS
    IP(r) = callers_ip;
    FP(r) = callers[0];
    MEMORY(r) = callers[1];
    MP(r) = callers[2];
    BUDGET_OFFSET(r) = callers_offset;
#endif
    return outcome;
}

static const Handler handlers[] = {
#define VARIANT_HANDLER(name) op_##name,
#include "exec/variant_list.inc"
};

/* The general handlers come first, in the order of the forms. */
HANDLER(op_retry)
{
    Registers registers = RECEIVED_REGISTERS;
    Registers *r = &registers;
    MARK_HANDLER(op_retry);
    TAIL_CALL handlers[NOTE(r)->form](PASSED_REGISTERS(r));
}

#if TIMED
const DispatchLoop LOOP = {enter, NULL, handlers};
#else
const DispatchLoop LOOP = {enter, op_trap, handlers};
#endif
