/* The meanings of the instructions that make frames, call, return and load modules. */
#pragma once

#include "exec/instance.h"
#include "exec/registers.h"
#include "exec/run.h"
#include "exec/scheduler.h"
#include "exec/stack.h"

/* A frame that does not fit in the segment. */
INLINE Outcome extend_stack(Registers *r, Place d, TypeId type)
{
    if (!r->is_general)
        return RETRIED;
    save_position(r);
    Outcome outcome = stack_extend(VM(r), type);
    return outcome == GO_ON ? put_word(r, d, address_of(r, stack_bottom(VM(r)))) : outcome;
}

INLINE Outcome push_frame(Registers *r, Place d, FrameShape shape)
{
    uint8_t *frame = VM(r)->sp;
    if (frame + shape.size > VM(r)->stack_limit)
        return extend_stack(r, d, shape.type);
    VM(r)->sp = frame + shape.size;
    frame_prepare(frame, shape);
    r->base = frame;
    return put_word(r, d, address_of(r, frame));
}

/* The same for the slot's shape, each part of which is read only when it is needed. */
MEANING(frame)
{
    const SmallShape *shape = &HERE(r)->shape;
    uint8_t *frame = VM(r)->sp;
    if (UNLIKELY(frame + shape->size > VM(r)->stack_limit))
        return extend_stack(r, d, HERE(r)->header_end.type);
    VM(r)->sp = frame + shape->size;
    BIG(&frame_header(frame)->caller_data) = BIG(&HERE(r)->header_end);
    if (LIKELY(shape->clear_from))
        frame_clear(frame + shape->clear_from, &shape->clear_bytes);
    r->base = frame;
    return put_word(r, d, address_of(r, frame));
}

MEANING(frame_large)
{
    save_position(r);
    return push_frame(r, d, frame_shape(HEAP(r), HERE(r)->type));
}

/* nil reads as a module without functions. */
INLINE const Link *find_link(Registers *r, Ptr module, int32_t index)
{
    const Instance *instance = instance_at(VM(r), module);
    if (LIKELY((uint32_t)index < instance->link_count))
        return &instance->links[(uint32_t)index];
    if (!r->is_general)
        return NULL;
    save_position(r);
    return instance_export(VM(r), instance, index);
}

INLINE Outcome link_fault(Registers *r, Ptr module)
{
    return !r->is_general ? RETRIED : module == NIL ? FAULT_NO_MODULE : FAULT_BAD_LINK;
}

MEANING(mframe)
{
    const Link *link = find_link(r, PTR(s), WORD(m));
    if (UNLIKELY(!link))
        return link_fault(r, PTR(s));
    /* The processor guesses this test, and goes on with the slot's copy before it has the link. */
    if (UNLIKELY(HERE(r)->header_end.type != link->frame.type) &&
        !slot_take_shape(HERE(r), link->frame))
        return r->is_general ? push_frame(r, d, link->frame) : RETRIED;
    __asm__("" ::: "memory");
    return do_frame(r, s, m, d);
}

INLINE void note_caller(Registers *r, uint8_t *frame)
{
    frame_header(frame)->return_offset = (int32_t)(uintptr_t)(HERE(r) + 1);
    frame_header(frame)->caller = address_of(r, FP(r));
}

/* In mode N the frame is at hand, and need not be worked out again from its address. */
INLINE uint8_t *frame_to_call(Registers *r, Place s)
{
    return r->source_mode == 'N' ? r->source_base : MEMORY(r) + UNSIGNED(s);
}

MEANING(call)
{
    uint8_t *frame = frame_to_call(r, s);
    note_caller(r, frame);
    HERE(r)->taken++;
    depart(r);
    move_ip_and_fp(r, HERE(r)->target, frame);
    return arrive(r);
}

/* A reference moves between the thread and a frame, so the caller's data must be shaded. */
INLINE void change_data(Registers *r, Ptr data)
{
    VM(r)->current->data = data;
    MP(r) = MEMORY(r) + data;
}

/* The running thread has blocked: hand the machine straight to the next. */
INLINE Outcome switch_thread(Registers *r)
{
    const Thread *next = scheduler_hand_over(VM(r), HERE(r) + 1, FP(r));
    if (TIMED)
        VM(r)->next_stamp->ticks = clock_ticks_isolated(&VM(r)->clock);
    if (UNLIKELY(!next)) {
        move_ip(r, HERE(r) + 1);
        return LEFT_FOR_SCHEDULER;
    }
    MP(r) = MEMORY(r) + next->data;
    Outcome outcome = go_with_frame(r, next->ip, next->fp);
    if (UNLIKELY(VM(r)->probe.wanted & EVENT_BIT(EVENT_SWITCH))) {
        save_position(r);
        probe_announce(&VM(r)->probe, EVENT_SWITCH, next->id, 0);
    }
    return TIMED && outcome == JUMPED ? LEFT_BURST_ENDED : outcome;
}

/* After a function out of line that may have blocked the thread. */
INLINE Outcome go_on_or_switch(Registers *r, Outcome outcome)
{
    return LIKELY(outcome == GO_ON) ? GO_ON : outcome == BLOCKED ? switch_thread(r) : outcome;
}

HANDLER(op_call_native);
HANDLER(op_return);

/* native_call, less what only listeners, allocation and blocking need. */
INLINE Outcome call_brief(Registers *r, const NativeFunction *function, uint8_t *frame)
{
    NativeCall *call = &VM(r)->current->call;
    call->function = function;
    call->frame = frame;
    VM(r)->probe.activity = ACTIVITY_BUILTIN;
    NativeStatus status = function->body(call);
    VM(r)->probe.activity = ACTIVITY_INTERPRETING;
    if (UNLIKELY(status == NATIVE_RAISED))
        return FAULT_RAISED;
    const HeapType *type = &HEAP(r)->types[frame_header(frame)->type];
    for (uint32_t i = 0; i < type->pointer_count; i++)
        release(r, PTR(frame + type->pointers[i]));
    stack_pop(VM(r), frame);
    return GO_ON;
}

/* `word` holds the function's index above the address of its frame. */
INLINE Outcome call_native(Registers *r)
{
    const uint32_t announced = EVENT_BIT(EVENT_BUILTIN_BEGIN) | EVENT_BIT(EVENT_BUILTIN_END);
    const NativeFunction *function = VM(r)->natives.at[r->word >> 32];
    uint8_t *frame = MEMORY(r) + (Address)r->word;
    r->word = 0;
    show_progress(r);
    if (LIKELY(function->kind == NATIVE_BRIEF) && LIKELY(!(VM(r)->probe.wanted & announced)))
        return call_brief(r, function, frame);
    Outcome outcome = native_call(VM(r), function, frame);
    if (UNLIKELY(outcome == LEFT_FOR_SCHEDULER))
        move_ip(r, HERE(r) + 1);
    return go_on_or_switch(r, outcome);
}

MEANING(mcall)
{
    const Link *link = find_link(r, PTR(d), WORD(m));
    if (UNLIKELY(!link))
        return link_fault(r, PTR(d));
    uint8_t *frame = frame_to_call(r, s);
    Ptr data = instance_at(VM(r), PTR(d))->data;
    if (data == NIL)
        return continue_in(r, op_call_native,
                           (uint64_t)(uint32_t)link->entry << 32 | address_of(r, frame));
    if (UNLIKELY(frame_header(frame)->type != link->frame.type))
        return FAULT_BAD_LINK;

    Slot *entry = slot_from_offset(VM(r), link->entry);
    /* The slot counts its calls, and says when their callee changes. */
    if (UNLIKELY(HERE(r)->target != entry)) {
        if (UNLIKELY(VM(r)->probe.wanted & EVENT_BIT(EVENT_CALLEE))) {
            if (!r->is_general)
                return RETRIED;
            save_position(r);
            probe_announce(&VM(r)->probe, EVENT_CALLEE, slot_address(VM(r), entry), 0);
        }
        HERE(r)->target = entry;
    }
    entry = REMEMBERED(HERE(r)->target);
    Ptr old = address_of(r, MP(r));
    if (LIKELY(data != old)) {
        if (!r->is_general && UNLIKELY(HEAP(r)->marking))
            return RETRIED;
        change_data(r, heap_retain(HEAP(r), data));
        if (r->is_general)
            shade(r, old);
        frame_header(frame)->caller_data |= old;
    }
    HERE(r)->taken++;
    note_caller(r, frame);
    slot_note(entry)->entries++;
    return go_with_frame(r, entry, frame);
}

/* The counts take it for granted that a call comes back. */
INLINE Outcome return_to_caller(Registers *r, FrameHeader header)
{
    return go_back(r, header.return_offset, header.caller);
}

/* The place of the first pointer in a mask like a slot's. */
INLINE Place first_pointer(Registers *r, uint64_t mask)
{
#if defined(__x86_64__)
    uint64_t word = mask; /* The builtin comes with two needless instructions. */
    __asm__("rep bsf %1, %0" : "=r"(word) : "r"(mask) : "cc");
#else
    uint64_t word = (unsigned)__builtin_ctzll(mask);
#endif
    return FP(r) + word * sizeof(Ptr);
}

/* Any return. `word` is the mask of the pointers that are still to be released. */
INLINE Outcome finish_return(Registers *r)
{
    for (uint64_t mask = r->word; mask; mask &= mask - 1)
        release(r, PTR(first_pointer(r, mask)));
    uint8_t *frame = FP(r);
    if (UNLIKELY(frame_header(frame)->caller == 0)) {
        VM(r)->sp = frame;
        return LEFT_THREAD_DONE;
    }
    Ptr data = frame_caller_data(frame);
    if (data != NIL) {
        Ptr old = address_of(r, MP(r));
        change_data(r, data);
        shade(r, data);
        release(r, old);
    }
    if (UNLIKELY(frame_header(frame)->caller_data & FIRST_IN_SEGMENT)) {
        save_position(r);
        stack_leave_segment(VM(r));
    } else {
        VM(r)->sp = frame;
    }
    return return_to_caller(r, *frame_header(frame));
}

/*
 * With the frame's pointers released. The header is read before that, since a load may have to wait
 * for the addresses of all earlier stores.
 */
INLINE Outcome leave_frame(Registers *r, FrameHeader header)
{
    if (UNLIKELY(header.caller_data != NIL)) {
        if (UNLIKELY(header.caller_data & FIRST_IN_SEGMENT) ||
            !release_quietly(r, address_of(r, MP(r))))
            return continue_in(r, op_return, 0);
        change_data(r, header.caller_data);
    }
    VM(r)->sp = FP(r);
    return return_to_caller(r, header);
}

MEANING(ret_bare)
{
    return leave_frame(r, *frame_header(FP(r)));
}

MEANING(ret_few)
{
    FrameHeader header = *frame_header(FP(r));
    uint64_t mask = HERE(r)->pointer_mask;
    do {
        Ptr object = PTR(first_pointer(r, mask));
        if (object != NIL && !release_quietly(r, object))
            return continue_in(r, op_return, mask);
        mask &= mask - 1;
    } while (mask);
    return leave_frame(r, header);
}

MEANING(ret)
{
    save_position(r);
    freeptrs(HEAP(r), FP(r), frame_header(FP(r))->type);
    return leave_frame(r, *frame_header(FP(r)));
}

MEANING(load)
{
    Code *code = HERE(r)->code;
    show_progress(r);
    Outcome outcome =
        instance_load(VM(r), code, PTR(s), &code->module->imports[NOTE(r)->m.value], (Ptr *)d);
    r->word = PTR(d);
    if (UNLIKELY(outcome == LEFT_FOR_SCHEDULER))
        move_ip(r, HERE(r) + 1);
    return go_on_or_switch(r, outcome);
}

MEANING(self)
{
    save_position(r);
    return stored(r, d, instance_self(VM(r), HERE(r)->code, (Ptr *)d) == GO_ON);
}
