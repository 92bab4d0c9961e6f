/* The meanings of the instructions that jump, call and return. */
#pragma once

#include "exec/cases.h"
#include "exec/instance.h"
#include "exec/registers.h"
#include "exec/run.h"
#include "exec/scheduler.h"
#include "exec/stack.h"

// clang-format off
MEANING(nop) { return GO_ON; }
MEANING(runt) { return GO_ON; }
MEANING(eclr) { return GO_ON; }
MEANING(jmp) { return jump(r); }
// clang-format on

MEANING(case_dense)
{
    uint32_t index = UNSIGNED(s) - HERE(r)->m.offset;
    uint32_t count = HERE(r)->d.offset;
    return jump_to(r, HERE(r)->targets[index < count ? index : count]);
}

MEANING(case)
{
    const CaseRange *range = HERE(r)->ranges;
    for (uint32_t count = HERE(r)->m.offset; count > 1; count -= count / 2)
        range += WORD(s) >= range[count / 2].low ? count / 2 : 0;
    bool inside = UNSIGNED(s) - (uint32_t)range->low < range->width;
    return jump_to(r, inside ? range->target : HERE(r)->ranges[HERE(r)->m.offset].target);
}

MEANING(goto)
{
    return do_case_dense(r, s, m, d);
}

/* A program could have overwritten the table that the pc came from. */
INLINE Outcome jump_to_pc(Registers *r, uint32_t pc)
{
    const Code *code = HERE(r)->code;
    if (UNLIKELY(pc >= code->module->code_count) ||
        UNLIKELY(!(slot_note(code->slots + pc)->marks & MARK_LEADER)))
        return FAULT_BAD_JUMP;
    return jump_to(r, code->slots + pc);
}

// clang-format off
MEANING(casel) { save_position(r); return jump_to_pc(r, case_of_big(d, BIG(s))); }
MEANING(casec) { save_position(r); return jump_to_pc(r, case_of_string(HEAP(r), d, PTR(s))); }
// clang-format on

INLINE Outcome push_frame(Registers *r, Place d, FrameShape shape)
{
    uint8_t *frame = VM(r)->sp;
    if (LIKELY(frame + shape.size <= VM(r)->stack_limit)) {
        VM(r)->sp = frame + shape.size;
        frame_prepare(frame, shape);
    } else {
        save_position(r);
        Outcome outcome = stack_extend(VM(r), shape.type);
        if (outcome != GO_ON)
            return outcome;
        frame = stack_bottom(VM(r));
    }
    r->base = frame;
    return put_word(r, d, (Address)(frame - MEMORY(r)));
}

/* decode.c spreads the shape over the slot. */
MEANING(frame)
{
    const Slot *slot = HERE(r);
    return push_frame(r, d,
                      (FrameShape){slot->s.offset, slot->m.offset, slot->clear_bytes, slot->type});
}

/* nil reads as a module without functions. */
INLINE const Link *find_link(Registers *r, Ptr module, int32_t index)
{
    const Instance *instance = instance_at(VM(r), module);
    if (LIKELY((uint32_t)index < instance->link_count))
        return &instance->links[index];
    save_position(r);
    return instance_export(VM(r), instance, index);
}

INLINE Outcome link_fault(Ptr module)
{
    return module == NIL ? FAULT_NO_MODULE : FAULT_BAD_LINK;
}

/* The shape of a link's frames, by way of the slot if it is small enough to be kept there. */
INLINE FrameShape remembered_shape(Slot *slot, const FrameShape *shape)
{
    if (LIKELY(slot->type == shape->type))
        return (FrameShape){slot->last.size, slot->last.clear_from_word * 4U,
                            slot->last.clear_words * 4U, REMEMBERED(slot->type)};
    if (shape->size / 4 <= UINT8_MAX) {
        slot->type = shape->type;
        slot->last.size = (uint16_t)shape->size;
        slot->last.clear_from_word = (uint8_t)(shape->clear_from / 4);
        slot->last.clear_words = (uint8_t)(shape->clear_bytes / 4);
    }
    return *shape;
}

MEANING(mframe)
{
    const Link *link = find_link(r, PTR(s), WORD(m));
    if (UNLIKELY(!link))
        return link_fault(PTR(s));
    return push_frame(r, d, remembered_shape(HERE(r), &link->frame));
}

INLINE void note_caller(Registers *r, uint8_t *frame)
{
    frame_header(frame)->return_offset = (int32_t)((uint8_t *)(HERE(r) + 1) - MEMORY(r));
    frame_header(frame)->caller = (Address)(FP(r) - MEMORY(r));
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
    move_ip_and_fp(r, own_target(r), frame);
    return arrive(r);
}

/* The reference to the old data moves between the thread and a frame, so it must be shaded. */
INLINE Ptr change_data(Registers *r, Ptr data, Ptr moved)
{
    Ptr old = (Ptr)(MP(r) - MEMORY(r));
    VM(r)->current->data = data;
    MP(r) = MEMORY(r) + data;
    if (UNLIKELY(HEAP(r)->marking)) {
        save_position(r);
        heap_shade(HEAP(r), moved);
    }
    return old;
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
    move_ip_and_fp(r, other_target(r, next->ip), next->fp);
    if (UNLIKELY(VM(r)->probe.wanted & EVENT_BIT(EVENT_SWITCH))) {
        save_position(r);
        probe_announce(&VM(r)->probe, EVENT_SWITCH, next->id, 0);
    }
    Outcome outcome = arrive(r);
    return TIMED && outcome == JUMPED ? LEFT_BURST_ENDED : outcome;
}

/* After a function out of line that may have blocked the thread. */
INLINE Outcome go_on_or_switch(Registers *r, Outcome outcome)
{
    return outcome == BLOCKED ? switch_thread(r) : outcome;
}

INLINE Outcome call_native(Registers *r, const Link *link, uint8_t *frame)
{
    show_progress(r);
    Outcome outcome = native_call(VM(r), VM(r)->natives.at[link->entry], frame);
    if (UNLIKELY(outcome == LEFT_FOR_SCHEDULER))
        move_ip(r, HERE(r) + 1);
    return go_on_or_switch(r, outcome);
}

MEANING(mcall)
{
    const Link *link = find_link(r, PTR(d), WORD(m));
    if (UNLIKELY(!link))
        return link_fault(PTR(d));
    uint8_t *frame = frame_to_call(r, s);
    Ptr data = instance_at(VM(r), PTR(d))->data;
    if (data == NIL)
        return call_native(r, link, frame);
    if (UNLIKELY(frame_header(frame)->type != link->frame.type))
        return FAULT_BAD_LINK;

    Slot *entry = slot_from_offset(VM(r), link->entry);
    /* The slot counts its calls, and says when their callee changes. */
    if (UNLIKELY(HERE(r)->target != entry)) {
        save_position(r);
        probe_event(&VM(r)->probe, EVENT_CALLEE, slot_address(VM(r), entry), 0);
        HERE(r)->target = entry;
    }
    entry = REMEMBERED(HERE(r)->target);
    slot_note(HERE(r))->taken++;
    note_caller(r, frame);
    if (LIKELY(MEMORY(r) + data != MP(r))) {
        Ptr old = (Ptr)(MP(r) - MEMORY(r));
        frame_header(frame)->caller_data |= change_data(r, heap_retain(HEAP(r), data), old);
    }
    slot_note(entry)->entries++;
    move_ip_and_fp(r, other_target(r, entry), frame);
    return arrive(r);
}

/*
 * With the frame's pointers released. The header is read before that, since a load may have to wait
 * for the addresses of all earlier stores. The counts take it for granted that a call comes back.
 */
INLINE Outcome leave_frame(Registers *r, FrameHeader header)
{
    uint8_t *frame = FP(r);
    bool is_first = false;
    if (UNLIKELY(header.caller_data != NIL)) {
        is_first = header.caller_data & FIRST_IN_SEGMENT;
        Ptr data = header.caller_data & ~(Ptr)FIRST_IN_SEGMENT;
        if (UNLIKELY(header.caller == 0)) {
            VM(r)->sp = frame;
            return LEFT_THREAD_DONE;
        }
        if (LIKELY(data != NIL))
            release(r, change_data(r, data, data));
    }
    if (UNLIKELY(is_first)) {
        save_position(r);
        stack_leave_segment(VM(r));
        header = *frame_header(frame);
    } else {
        VM(r)->sp = frame;
    }
    Slot *back = other_target(r, slot_from_offset(VM(r), header.return_offset));
    move_ip_and_fp(r, back, MEMORY(r) + header.caller);
    return arrive(r);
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
        release(r, PTR(FP(r) + FRAME_TEMPORARIES + (size_t)(unsigned)__builtin_ctzll(mask) * 4));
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

MEANING(exit)
{
    return LEFT_THREAD_DONE;
}

MEANING(raise)
{
    if (PTR(s) == NIL)
        return FAULT_NIL;
    VM(r)->fault_value = heap_retain(HEAP(r), PTR(s));
    return FAULT_RAISED;
}

MEANING(load)
{
    Code *code = HERE(r)->code;
    show_progress(r);
    Outcome outcome =
        instance_load(VM(r), code, PTR(s), &code->module->imports[HERE(r)->m.value], (Ptr *)d);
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
