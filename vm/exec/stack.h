/*
 * Threads' stacks: chains of segments, each a root of the heap. A segment holds frames end to end,
 * those that are made but not yet called among them.
 */
#pragma once

#include "exec/slot.h"
#include "exec/thread.h"

typedef struct FrameHeader {
    int32_t return_offset; /* see slot_offset */
    Address caller;        /* 0 in a thread's first frame */
    /* After a call into other module data: the caller's, which the frame then holds. */
    Ptr caller_data;
    TypeId type;
} FrameHeader;

enum {
    FIRST_IN_SEGMENT = 1, /* or'ed into caller_data, so that `ret` tests for both at once */
    FRAME_CLEAR_STEP = 32,
};

static inline FrameHeader *frame_header(const uint8_t *frame)
{
    return (FrameHeader *)frame;
}

static inline Ptr frame_caller_data(const uint8_t *frame)
{
    return frame_header(frame)->caller_data & ~(Ptr)FIRST_IN_SEGMENT;
}

/* It may clear up to FRAME_CLEAR_STEP bytes past the frame; segments leave room for that. */
static ALWAYS_INLINE void frame_clear(uint8_t *pointers, const uint32_t *bytes)
{
    __builtin_memset(pointers, 0, FRAME_CLEAR_STEP);
    if (LIKELY(*bytes <= FRAME_CLEAR_STEP))
        return;
    for (size_t at = *bytes - FRAME_CLEAR_STEP;; at -= FRAME_CLEAR_STEP) {
        __builtin_memset(pointers + at, 0, FRAME_CLEAR_STEP);
        __asm__(""); /* or the loop becomes a call of memset */
        if (at <= FRAME_CLEAR_STEP)
            return;
    }
}

static ALWAYS_INLINE void frame_prepare(uint8_t *frame, FrameShape shape)
{
    frame_header(frame)->caller_data = NIL;
    frame_header(frame)->type = shape.type;
    if (shape.clear_from)
        frame_clear(frame + shape.clear_from, &shape.clear_bytes);
}

/* False if it does not fit. */
static ALWAYS_INLINE bool slot_take_shape(Slot *slot, FrameShape shape)
{
    if (shape.size > UINT16_MAX)
        return false;
    slot->shape = (SmallShape){(uint16_t)shape.size, (uint16_t)shape.clear_from, shape.clear_bytes};
    slot->header_end = (HeaderEnd){NIL, shape.type};
    return true;
}

FrameShape frame_shape(const Heap *heap, TypeId type);
void stack_define_types(Vm *vm);

/* Gives a new thread its first segment, of at least `bytes`, with one frame. False if the heap is
 * full. */
bool stack_open(Vm *vm, Thread *thread, FrameShape shape, uint32_t bytes);
/* Releases all that the stack holds. The thread's registers must be in the Thread. */
void stack_close(Vm *vm, Thread *thread);
/* After the thread has moved in vm->threads. */
void stack_note_owner(Vm *vm, const Thread *thread);

/* Goes through all frames of any thread, called or not, in no useful order. */
typedef struct StackCursor {
    Ptr segment;
    const uint8_t *frame, *top;
} StackCursor;

StackCursor stack_cursor(const Vm *vm, const Thread *thread);
bool stack_next_frame(const Vm *vm, StackCursor *cursor);
/* A segment that the thread has left, and keeps for its next deep call; or NIL. */
Ptr stack_spare_segment(const Vm *vm, const Thread *thread);

/* These work on the running thread. */

/* Starts a segment with one frame, which then ends at vm->sp. */
Outcome stack_extend(Vm *vm, TypeId frame_type);
/* The first frame of the segment that holds sp. */
uint8_t *stack_bottom(const Vm *vm);
void stack_leave_segment(Vm *vm);
/* Releases and removes every frame above this one. */
void stack_cut(Vm *vm, const uint8_t *frame);

/* Removes the top frame, without releasing its pointers. */
static inline void stack_pop(Vm *vm, uint8_t *frame)
{
    if (UNLIKELY(frame_header(frame)->caller_data & FIRST_IN_SEGMENT))
        stack_leave_segment(vm);
    else
        vm->sp = frame;
}
