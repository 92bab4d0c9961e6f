#include "exec/vm.h"

#include "exec/channel.h"
#include "exec/decode.h"
#include "exec/instance.h"
#include "exec/scheduler.h"
#include "exec/stack.h"
#include "exec/variant.h"
#include "heap/array.h"
#include "heap/text.h"

#include <string.h>

_Static_assert(offsetof(Vm, heap) + sizeof(Heap) == sizeof(Vm), "the region follows the Vm");
_Static_assert(sizeof(Slot) == sizeof(SlotNote), "each note is the same distance from its slot");
_Static_assert((int)EMPTY_BURST_MAX < (int)IDLE_SLOTS, "an empty burst runs on the idle slots");

enum {
    INIT_SIGNATURE = 0x4244B354, /* fn(ref Draw->Context, list of string) */
    INIT_ARGUMENTS = FRAME_ARGUMENTS + 4,
    FIRST_STACK_BYTES = 16 * 1024,
};

Vm *vm_open(const VmConfig *config, VmHost *host, Error *error)
{
    size_t prefix = NOTE_BYTES + SLOT_BYTES + VM_BYTES;
    Heap *heap = heap_open(prefix, config->heap_limit, &config->gc, error);
    if (!heap)
        return NULL;
    Vm *vm = vm_of_heap(heap);
    vm->config = *config;
    vm->host = host;
    vm->quantum_left = config->gc.quantum;
    clock_open(&vm->clock);
    heap_attach(heap, &vm->probe, &vm->clock);
    VEC_PUSH(&vm->codes_by_id, NULL);
    stack_define_types(vm);
    channel_define_types(vm);
    instance_define_types(vm);
    while (vm->code_end < IDLE_SLOTS) {
        Slot *slot = slot_at(vm, vm->code_end++);
        *slot_note(slot) =
            (SlotNote){.form = OP_MOVW, .s_mode = ADDRESS_FP, .d_mode = ADDRESS_FP, .d.offset = 4};
        decode_pack(slot);
        variant_choose_step(slot_note(slot));
    }

    if (!string_from_utf8(heap, &vm->heap_full, ERROR_HEAP_FULL, strlen(ERROR_HEAP_FULL))) {
        vm_close(vm);
        error_set(error, ERROR_HEAP_FULL);
        return NULL;
    }
    heap_add_root(heap, vm->heap_full);
    return vm;
}

void vm_close(Vm *vm)
{
    VEC_EACH (thread, &vm->threads)
        if ((*thread)->in_builtin && (*thread)->call.cancel)
            thread_cancel_wait(vm, *thread);
    VEC_EACH (thread, &vm->threads) {
        free((*thread)->interruption);
        free(*thread);
    }
    VEC_EACH (code, &vm->codes)
        module_free((*code)->module);
    VEC_FREE(&vm->threads);
    map_free(&vm->thread_indices);
    VEC_FREE(&vm->codes);
    VEC_FREE(&vm->codes_by_id);
    VEC_FREE(&vm->natives);
    VEC_FREE(&vm->sleepers);
    VEC_FREE(&vm->pollers);
    VEC_FREE(&vm->waiters);
    VEC_FREE(&vm->channel_sites);
    map_free(&vm->channel_site_index);
    buffer_free(&vm->scratch);
    heap_close(&vm->heap);
}

/* `init` if it is exported, else the module's entry. */
static Export entry_of(const Module *module)
{
    for (uint32_t i = 0; i < module->export_count; i++)
        if (strcmp(module->exports[i].name, "init") == 0)
            return module->exports[i];
    return (Export){.pc = module->entry_pc, .type = module->entry_type};
}

static bool pass_arguments(Heap *heap, Ptr *list, const char *const *arguments, size_t count)
{
    while (count-- > 0) {
        Ptr text = NIL;
        if (!string_from_utf8(heap, &text, arguments[count], strlen(arguments[count])))
            return false;
        Ptr tail = *list;
        *list = NIL;
        *list = list_cons_pointer(heap, text, tail);
        if (*list == NIL)
            return false;
    }
    return true;
}

static bool takes_arguments(const Heap *heap, const Export *entry, TypeId frame)
{
    const HeapType *type = &heap->types[frame];
    for (uint32_t i = 0; i < type->pointer_count; i++)
        if (type->pointers[i] == INIT_ARGUMENTS)
            return entry->signature == INIT_SIGNATURE;
    return false;
}

bool vm_start(Vm *vm, Code *code, const char *const *arguments, size_t count, Error *error)
{
    Heap *heap = &vm->heap;
    Export entry = entry_of(code->module);
    code->may_unload = false;
    if (entry.pc < 0 || entry.type < 0)
        return error_set(error, "%s: module %s has no function init, so it is not a program",
                         code->path, code->module->name);
    TypeId frame = code->types[entry.type];
    Ptr data = instance_new_data(vm, code);
    Thread *thread =
        data != NIL ? thread_new(vm, code->slots + entry.pc, frame, data, FIRST_STACK_BYTES) : NULL;
    heap_release(heap, data);
    if (!thread)
        return error_set(error, "%s: %s", code->path, ERROR_HEAP_FULL);

    memset(thread->fp + FRAME_RESULT, 0, (size_t)(thread->sp - thread->fp) - FRAME_RESULT);
    vm->first_thread = thread;
    thread_announce(vm, thread);
    if (takes_arguments(heap, &entry, frame) &&
        !pass_arguments(heap, (Ptr *)(thread->fp + INIT_ARGUMENTS), arguments, count))
        return error_set(error, "%s: %s", code->path, ERROR_HEAP_FULL);
    return true;
}
