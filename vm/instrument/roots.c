#include "instrument/roots.h"

#include "exec/channel.h"
#include "exec/position.h"
#include "exec/stack.h"
#include "module/symbols.h"

#include <stdio.h>

static uint64_t holder_key(HolderKind kind, const Code *code, uint32_t which)
{
    return map_pair((code ? code->id : 0) << 3 | kind, which);
}

/* The program's own module was loaded first, and its names stand alone. */
static const char *qualified(Roots *roots, const Code *code, const char *name)
{
    if (!code || code == roots->vm->codes.at[0])
        return arena_strdup(&roots->arena, name);
    char *text = xsprintf("%s.%s", code->module->name, name);
    const char *kept = arena_strdup(&roots->arena, text);
    free(text);
    return kept;
}

static uint32_t holder_named(Roots *roots, HolderKind kind, const Code *code, uint32_t which,
                             const char *name)
{
    uint64_t key = holder_key(kind, code, which);
    if (map_get(&roots->holder_index, key) == MAP_ABSENT) {
        map_put(&roots->holder_index, key, (uint32_t)roots->holders.count);
        VEC_PUSH(&roots->holders,
                 (Holder){kind, qualified(roots, kind == HOLDER_MODULE ? NULL : code, name)});
    }
    return map_get(&roots->holder_index, key);
}

static const ModuleVariables *variables_of(Roots *roots, const Code *code)
{
    if (!roots->has_variables[code->id])
        roots->variables[code->id] = module_variables(code->module, &roots->arena);
    roots->has_variables[code->id] = true;
    return &roots->variables[code->id];
}

/* Where there are symbols, a pointer that they do not name is a constant. */
static uint32_t global_holder(Roots *roots, const Code *code, const SymbolVariable *variable,
                              uint32_t offset)
{
    if (variable)
        return holder_named(roots, HOLDER_GLOBAL, code, variable->offset, variable->name);
    if (code->module->symbols)
        return holder_named(roots, HOLDER_MODULE, code, 0, code->module->name);
    char name[24];
    snprintf(name, sizeof name, "%u(mp)", offset);
    return holder_named(roots, HOLDER_GLOBAL, code, offset, name);
}

void roots_add_data(Roots *roots, Ptr data, const Code *code)
{
    const Heap *heap = &roots->vm->heap;
    if (data == NIL || !code || !visited_add(roots->data, data))
        return;
    uint32_t module = holder_named(roots, HOLDER_MODULE, code, 0, code->module->name);
    VEC_PUSH(&roots->all, (Root){.object = data, .holder = module, .owner = "", .kind = ROOT_DATA});
    Pointers pointers = pointers_in_object(heap, data);
    for (Address place; (place = pointers_next(heap, &pointers));) {
        const SymbolVariable *variable =
            variable_at(variables_of(roots, code)->globals, place - data);
        uint32_t holder = global_holder(roots, code, variable, place - data);
        VEC_PUSH(&roots->all,
                 (Root){*HEAP_AT(heap, Ptr, place), holder, data, place, variable,
                        code == roots->vm->codes.at[0] ? "" : code->module->name, ROOT_POINTER});
    }
}

/* Of the locals that share a place, the one meant is the last that was declared before the line. */
static const SymbolVariable *local_at(Roots *roots, const Code *code, uint32_t pc, uint32_t offset)
{
    const FunctionSymbol *function = code ? symbols_function_at(code->module, pc) : NULL;
    if (!function)
        return NULL;
    const FrameVariables *frame =
        &variables_of(roots, code)->frames[function - code->module->symbols->functions];
    const SymbolVariable *found = variable_at(frame->arguments, offset);
    uint32_t line = symbols_line_at(code->module, pc);
    for (uint32_t i = 0; i < frame->locals.count; i++) {
        const SymbolVariable *local = &frame->locals.at[i];
        if (variable_covers(local, offset) && local->declared.line <= line &&
            (!found || local->declared.line > found->declared.line))
            found = local;
    }
    return found;
}

/* `address` is where the frame's function stands, or 0 if it has not been called yet. */
static void add_frame(Roots *roots, uint32_t holder, Address frame, CodeAddress address)
{
    const Heap *heap = &roots->vm->heap;
    const Code *code = vm_code_at(roots->vm, address);
    uint32_t pc = code ? address - code->first : 0;
    const FunctionSymbol *function = code ? symbols_function_at(code->module, pc) : NULL;
    Pointers pointers = pointers_in_value(heap, frame, HEAP_AT(heap, FrameHeader, frame)->type);
    for (Address place; (place = pointers_next(heap, &pointers));)
        VEC_PUSH(&roots->all, (Root){*HEAP_AT(heap, Ptr, place), holder, frame, place,
                                     local_at(roots, code, pc, place - frame),
                                     function ? function->name : "", ROOT_POINTER});
}

static uint32_t thread_holder(Roots *roots, const Thread *thread)
{
    const Code *code = vm_code_at(roots->vm, thread->entry);
    uint32_t known = map_get(&roots->holder_index, holder_key(HOLDER_THREAD, code, thread->entry));
    if (known != MAP_ABSENT)
        return known;
    Buffer name = {0};
    code_function_name(code, code_function_at(code, thread->entry - code->first), &name);
    uint32_t holder = holder_named(roots, HOLDER_THREAD, code, thread->entry, buffer_text(&name));
    buffer_free(&name);
    return holder;
}

static void add_unnamed(Roots *roots, uint32_t holder, Ptr object, bool is_stack)
{
    if (object != NIL)
        VEC_PUSH(&roots->all, (Root){.object = object,
                                     .holder = holder,
                                     .owner = "",
                                     .kind = is_stack ? ROOT_STACK : ROOT_POINTER});
}

/* `frames` is empty before and after. Only those frames that have been called have names. */
static void add_thread(Roots *roots, const Thread *thread, Visited frames)
{
    const Vm *vm = roots->vm;
    const Heap *heap = &vm->heap;
    uint32_t holder = thread_holder(roots, thread);
    add_unnamed(roots, holder, thread->segment, true);
    add_unnamed(roots, holder, stack_spare_segment(vm, thread), true);
    Ptr segment = thread->segment;
    for (StackCursor cursor = stack_cursor(vm, thread); stack_next_frame(vm, &cursor);) {
        if (cursor.segment != segment)
            add_unnamed(roots, holder, segment = cursor.segment, true);
        visited_add(frames, heap_address(heap, cursor.frame));
    }

    CodeAddress address = 0;
    position_thread_stack(vm, thread, &address, 1);
    roots_add_data(roots, thread->data, vm_code_at(vm, address ? address : thread->entry));
    const uint8_t *fp = thread == vm->current && vm->run_length ? vm->probe.fp : thread->fp;
    for (Address frame = heap_address(heap, fp); frame && visited_remove(frames, frame);) {
        add_frame(roots, holder, frame, address);
        const FrameHeader *header = HEAP_AT(heap, FrameHeader, frame);
        address =
            header->caller ? slot_address(vm, slot_from_offset(vm, header->return_offset)) - 1 : 0;
        roots_add_data(roots, frame_caller_data((const uint8_t *)header), vm_code_at(vm, address));
        frame = header->caller;
    }
    for (StackCursor cursor = stack_cursor(vm, thread); stack_next_frame(vm, &cursor);)
        if (visited_remove(frames, heap_address(heap, cursor.frame)))
            add_frame(roots, holder, heap_address(heap, cursor.frame), 0);
    for (uint32_t at = thread->waiters; at; at = vm->waiters.at[at].sibling)
        add_unnamed(roots, holder, vm->waiters.at[at].channel, false);
}

void roots_open(Roots *roots, const Vm *vm)
{
    *roots = (Roots){.vm = vm,
                     .data = visited_new(&vm->heap),
                     .variables = NEW_ARRAY(ModuleVariables, vm->codes_by_id.count),
                     .has_variables = NEW_ARRAY(bool, vm->codes_by_id.count)};
    Visited frames = visited_new(&vm->heap);
    VEC_EACH (thread, &vm->threads)
        add_thread(roots, *thread, frames);
    free(frames.bits);
    VEC_EACH (code, &vm->codes)
        roots_add_data(roots, (*code)->shared_data, *code);
    uint32_t machine = holder_named(roots, HOLDER_MACHINE, NULL, 0, "the machine");
    add_unnamed(roots, machine, vm->fault_value, false);
    VEC_EACH (root, &vm->heap.roots)
        if (*root % 2 == 0 && heap_type_of(&vm->heap, *root) != vm->segment_type &&
            !visited_has(roots->data, *root))
            add_unnamed(roots, machine, *root, false);
}

void roots_close(Roots *roots)
{
    arena_free(&roots->arena);
    VEC_FREE(&roots->holders);
    VEC_FREE(&roots->all);
    map_free(&roots->holder_index);
    free(roots->data.bits);
    free(roots->variables);
    free(roots->has_variables);
}
