/* Raising exceptions, and unwinding to their handlers. */
#include "exec/counts.h"
#include "exec/scheduler.h"
#include "exec/stack.h"
#include "heap/text.h"

#include <string.h>

static const char *const fault_texts[] = {
    [FAULT_NIL] = "dereference of nil",      [FAULT_BOUNDS] = "array bounds error",
    [FAULT_ZERO_DIVIDE] = "zero divide",     [FAULT_NEGATIVE_SIZE] = "negative array size",
    [FAULT_NO_MODULE] = "module not loaded", [FAULT_BAD_LINK] = "invalid module function",
    [FAULT_BAD_JUMP] = "invalid jump table", [FAULT_TYPE] = "type check",
    [FAULT_STACK] = "out of memory: stack",
};

/* Where the search for a handler has got to. */
typedef struct Catcher {
    uint8_t *frame;
    Ptr data;
    const Code *code;
    const ExceptionHandler *handler;
    int32_t pc;
} Catcher;

static bool matches(const char *pattern, const char *text)
{
    size_t length = strlen(pattern);
    return length && pattern[length - 1] == '*' ? strncmp(pattern, text, length - 1) == 0
                                                : strcmp(pattern, text) == 0;
}

static int32_t handler_pc(const ExceptionHandler *handler, const char *text, bool declared)
{
    for (uint32_t i = 0; i < handler->case_count; i++)
        if (declared == (i < handler->declared_count) && matches(handler->cases[i].pattern, text))
            return handler->cases[i].pc;
    return handler->default_pc;
}

static bool catches(Catcher *catcher, const Slot *place, const char *text, bool declared)
{
    const Module *module = catcher->code->module;
    int32_t pc = (int32_t)(place - catcher->code->slots);
    for (uint32_t i = 0; i < module->handler_count; i++) {
        catcher->handler = &module->handlers[i];
        if (pc < catcher->handler->first_pc || pc >= catcher->handler->end_pc)
            continue;
        catcher->pc = handler_pc(catcher->handler, text, declared);
        if (catcher->pc >= 0)
            return true;
    }
    return false;
}

/* A declared exception begins with its name. */
static Ptr name_of(const Heap *heap, Ptr exception)
{
    return heap_type_of(heap, exception) == TYPE_STRING ? exception
                                                        : *HEAP_AT(heap, Ptr, exception);
}

/* A declared exception that the caller of its function does not catch goes on as its name. */
static bool find_catcher(Vm *vm, const Slot *place, const char *text, Catcher *catcher)
{
    Heap *heap = &vm->heap;
    *catcher = (Catcher){.frame = vm->current->fp, .data = vm->current->data};
    for (;;) {
        Ptr name = name_of(heap, vm->fault_value);
        bool declared = name != vm->fault_value;
        catcher->code = vm_code_at(vm, slot_address(vm, place));
        if (catches(catcher, place, text, declared))
            return true;
        if (declared && catcher->frame != vm->current->fp) {
            heap_store(heap, &vm->fault_value, heap_retain(heap, name));
            continue;
        }
        const FrameHeader *header = frame_header(catcher->frame);
        if (!header->caller)
            return false;
        if (frame_caller_data(catcher->frame) != NIL)
            catcher->data = frame_caller_data(catcher->frame);
        place = slot_from_offset(vm, header->return_offset) - 1;
        catcher->frame = heap_base(heap) + header->caller;
    }
}

static void enter_handler(Vm *vm, const Catcher *catcher)
{
    Heap *heap = &vm->heap;
    Thread *thread = vm->current;
    counts_abandon(vm, thread, catcher->frame);
    thread->interrupted_at = NULL;
    thread->ip = catcher->code->slots + catcher->pc;
    slot_note(thread->ip)->entries++;
    thread->fp = catcher->frame;
    probe_show(&vm->probe, thread->ip, thread->fp);

    heap_store(heap, &thread->data, heap_retain(heap, catcher->data));
    stack_cut(vm, catcher->frame);
    if (catcher->handler->clear_type >= 0)
        freeptrs(heap, catcher->frame, catcher->code->types[catcher->handler->clear_type]);
    heap_store(heap, (Ptr *)(catcher->frame + catcher->handler->exception_offset),
               heap_retain(heap, vm->fault_value));
}

void exception_raise(Vm *vm, Outcome fault, const Slot *place)
{
    Heap *heap = &vm->heap;
    probe_event(&vm->probe, EVENT_WORK_BEGIN, WORK_UNWINDING, 0);
    const char *words = fault == FAULT_RAISED ? vm->fault_text
                        : fault == FAULT_HEAP ? NULL
                                              : fault_texts[fault];
    if (vm->fault_value == NIL && words)
        string_from_utf8(heap, &vm->fault_value, words, strlen(words));
    if (vm->fault_value == NIL)
        vm->fault_value = heap_retain(heap, vm->heap_full);

    Buffer text = {0};
    Catcher catcher;
    string_to_utf8(heap, name_of(heap, vm->fault_value), &text);
    if (find_catcher(vm, place, buffer_text(&text), &catcher)) {
        enter_handler(vm, &catcher);
    } else {
        vm->current->interrupted_at = place;
        thread_end(vm, text.length ? text.bytes : "an empty exception");
    }
    heap_store(heap, &vm->fault_value, NIL);
    vm->fault_text = NULL;
    buffer_free(&text);
    probe_event(&vm->probe, EVENT_WORK_END, 0, 0);
}
