#include "exec/stack.h"

#include "exec/channel.h"

/* The collector scans a segment in one piece, so they stay small. */
enum { SEGMENT_GROWTH = 8, SEGMENT_MOST_BYTES = 16 * 1024 - 128 };

typedef struct Segment {
    Ptr previous;
    Ptr spare; /* the next one, kept when it is empty so that a call across the edge stays cheap */
    RootId root;
    uint32_t owner; /* in the segment that holds sp: 1 + the thread's index */
    Address top;    /* in any other */
    uint32_t room;
    uint8_t frames[];
} Segment;

static Segment *segment_at(const Vm *vm, Ptr segment)
{
    return HEAP_AT(&vm->heap, Segment, segment);
}

static uint32_t frame_bytes(const Heap *heap, TypeId type)
{
    uint32_t size = heap->types[type].size;
    return size < FRAME_ARGUMENTS ? FRAME_ARGUMENTS : (size + 7) & ~7U;
}

FrameShape frame_shape(const Heap *heap, TypeId type)
{
    const HeapType *layout = &heap->types[type];
    FrameShape shape = {frame_bytes(heap, type), 0, 0, type};
    if (layout->pointer_count) {
        shape.clear_from = layout->pointers[0];
        shape.clear_bytes =
            layout->pointers[layout->pointer_count - 1] + sizeof(Ptr) - shape.clear_from;
    }
    return shape;
}

static uint32_t shade_registers(Vm *vm, const Thread *thread)
{
    uint32_t shaded = 2;
    heap_shade(&vm->heap, thread->data);
    heap_shade(&vm->heap, vm->fault_value);
    for (uint32_t at = thread->waiters; at; at = vm->waiters.at[at].sibling, shaded++)
        heap_shade(&vm->heap, vm->waiters.at[at].channel);
    return shaded;
}

static uint32_t trace_segment(Heap *heap, Ptr object)
{
    Vm *vm = vm_of_heap(heap);
    const Segment *segment = segment_at(vm, object);
    const uint8_t *top = heap_base(heap) + segment->top;
    uint32_t shaded = 0;
    if (segment->owner) {
        const Thread *thread = vm->threads.at[segment->owner - 1];
        top = thread == vm->current ? vm->sp : thread->sp;
        shaded = shade_registers(vm, thread);
    }
    for (const uint8_t *frame = segment->frames; frame < top;) {
        TypeId type = frame_header(frame)->type;
        heap_shade(heap, frame_caller_data(frame));
        heap_shade_pointers(heap, frame, type);
        shaded += 1 + heap->types[type].pointer_count;
        frame += frame_bytes(heap, type);
    }
    return shaded;
}

StackCursor stack_cursor(const Vm *vm, const Thread *thread)
{
    return (StackCursor){thread->segment, NULL, thread == vm->current ? vm->sp : thread->sp};
}

bool stack_next_frame(const Vm *vm, StackCursor *cursor)
{
    const Segment *segment = segment_at(vm, cursor->segment);
    cursor->frame = cursor->frame
                        ? cursor->frame + frame_bytes(&vm->heap, frame_header(cursor->frame)->type)
                        : segment->frames;
    while (cursor->frame >= cursor->top && segment->previous != NIL) {
        cursor->segment = segment->previous;
        segment = segment_at(vm, cursor->segment);
        cursor->frame = segment->frames;
        cursor->top = heap_base(&vm->heap) + segment->top;
    }
    return cursor->frame < cursor->top;
}

Ptr stack_spare_segment(const Vm *vm, const Thread *thread)
{
    return segment_at(vm, thread->segment)->spare;
}

void stack_define_types(Vm *vm)
{
    static const ObjectClass segment_class = {.trace = trace_segment};
    vm->segment_type = heap_type(&vm->heap, sizeof(Segment), NULL, 0, &segment_class);
}

static Ptr segment_new(Vm *vm, Thread *thread, uint32_t room)
{
    Ptr object =
        heap_new_sized(&vm->heap, vm->segment_type, sizeof(Segment) + room + FRAME_CLEAR_STEP);
    if (object == NIL)
        return NIL;
    Segment *segment = segment_at(vm, object);
    *segment = (Segment){.previous = thread->segment, .room = room};
    segment->root = heap_add_root(&vm->heap, object);
    thread->stack_bytes += room;
    return object;
}

static void drop_spare(Vm *vm, Thread *thread, Segment *segment)
{
    if (segment->spare == NIL)
        return;
    const Segment *spare = segment_at(vm, segment->spare);
    segment->spare = NIL;
    thread->stack_bytes -= spare->room;
    heap_drop_root(&vm->heap, spare->root);
}

void stack_note_owner(Vm *vm, const Thread *thread)
{
    segment_at(vm, thread->segment)->owner = thread->index + 1;
}

bool stack_open(Vm *vm, Thread *thread, FrameShape shape, uint32_t bytes)
{
    if (bytes > SEGMENT_MOST_BYTES)
        bytes = SEGMENT_MOST_BYTES;
    thread->segment = segment_new(vm, thread, bytes > shape.size ? bytes : shape.size);
    if (thread->segment == NIL)
        return false;
    Segment *segment = segment_at(vm, thread->segment);
    thread->fp = segment->frames;
    thread->sp = segment->frames + shape.size;
    thread->stack_limit = segment->frames + segment->room;
    frame_prepare(thread->fp, shape);
    *frame_header(thread->fp) = (FrameHeader){.caller_data = FIRST_IN_SEGMENT, .type = shape.type};
    return true;
}

/* The thread's registers are traced with the segment that holds sp, so they move with it. */
static void move_to_segment(Vm *vm, Ptr to, Address old_top)
{
    Thread *thread = vm->current;
    Segment *old = segment_at(vm, thread->segment);
    old->owner = 0;
    old->top = old_top;
    thread->segment = to;
    stack_note_owner(vm, thread);
    thread->stack_limit = segment_at(vm, to)->frames + segment_at(vm, to)->room;
    vm->stack_limit = thread->stack_limit;
    if (vm->heap.marking)
        shade_registers(vm, thread);
}

uint8_t *stack_bottom(const Vm *vm)
{
    return segment_at(vm, vm->current->segment)->frames;
}

Outcome stack_extend(Vm *vm, TypeId frame_type)
{
    FrameShape shape = frame_shape(&vm->heap, frame_type);
    Thread *thread = vm->current;
    Segment *segment = segment_at(vm, thread->segment);
    if (segment->spare != NIL && segment_at(vm, segment->spare)->room < shape.size)
        drop_spare(vm, thread, segment);
    if (segment->spare == NIL) {
        uint64_t room = (uint64_t)segment->room * SEGMENT_GROWTH;
        room = room > SEGMENT_MOST_BYTES ? SEGMENT_MOST_BYTES : room;
        room = room < shape.size ? shape.size : room;
        if (thread->stack_bytes + room > STACK_LIMIT)
            return FAULT_STACK;
        segment->spare = segment_new(vm, thread, (uint32_t)room);
        if (segment->spare == NIL)
            return FAULT_HEAP;
    }
    move_to_segment(vm, segment->spare, heap_address(&vm->heap, vm->sp));
    uint8_t *frame = segment_at(vm, segment->spare)->frames;
    frame_prepare(frame, shape);
    frame_header(frame)->caller_data = FIRST_IN_SEGMENT;
    vm->sp = frame + shape.size;
    return GO_ON;
}

void stack_leave_segment(Vm *vm)
{
    Segment *segment = segment_at(vm, vm->current->segment);
    drop_spare(vm, vm->current, segment);
    move_to_segment(vm, segment->previous, 0);
    vm->sp = heap_base(&vm->heap) + segment_at(vm, segment->previous)->top;
}

static void release_frames(Heap *heap, uint8_t *frame, const uint8_t *top)
{
    while (frame < top) {
        TypeId type = frame_header(frame)->type;
        freeptrs(heap, frame, type);
        heap_release(heap, frame_caller_data(frame));
        frame += frame_bytes(heap, type);
    }
}

void stack_cut(Vm *vm, const uint8_t *frame)
{
    Segment *segment = segment_at(vm, vm->current->segment);
    while (frame < segment->frames || frame >= vm->sp) {
        release_frames(&vm->heap, segment->frames, vm->sp);
        stack_leave_segment(vm);
        segment = segment_at(vm, vm->current->segment);
    }
    uint8_t *above = (uint8_t *)frame + frame_bytes(&vm->heap, frame_header(frame)->type);
    release_frames(&vm->heap, above, vm->sp);
    vm->sp = above;
}

void stack_close(Vm *vm, Thread *thread)
{
    const uint8_t *top = thread->sp;
    drop_spare(vm, thread, segment_at(vm, thread->segment));
    while (thread->segment != NIL) {
        Segment *segment = segment_at(vm, thread->segment);
        release_frames(&vm->heap, segment->frames, top);
        thread->segment = segment->previous;
        if (segment->previous != NIL)
            top = heap_base(&vm->heap) + segment_at(vm, segment->previous)->top;
        segment->owner = segment->top = 0;
        heap_drop_root(&vm->heap, segment->root);
    }
}
