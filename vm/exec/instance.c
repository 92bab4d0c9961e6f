#include "exec/instance.h"

#include "exec/stack.h"
#include "exec/unload.h"
#include "heap/array.h"
#include "heap/gc.h"
#include "heap/text.h"

#include <string.h>

static Code *code_of(const Vm *vm, const Instance *instance)
{
    return instance->code_id < vm->codes_by_id.count ? vm->codes_by_id.at[instance->code_id] : NULL;
}

static void finalise(Heap *heap, Ptr object)
{
    const Vm *vm = vm_of_heap(heap);
    Code *code = code_of(vm, instance_at(vm, object));
    if (code)
        code->instances--;
}

void instance_define_types(Vm *vm)
{
    static const uint8_t first_word[] = {0x80};
    static const ObjectClass counted = {.finalise = finalise};
    vm->instance_type = heap_type(&vm->heap, sizeof(Instance), first_word, 1, &counted);
}

const Link *instance_export(const Vm *vm, const Instance *instance, int32_t index)
{
    const Code *code = code_of(vm, instance);
    if (index >= 0 || instance->data == NIL || !code)
        return NULL;
    uint32_t number = ~(uint32_t)index;
    bool callable = number < code->module->export_count && code->module->exports[number].pc >= 0;
    return callable ? &code->exports[number] : NULL;
}

typedef VEC(uint8_t *) Bases;

static bool store_item(Heap *heap, const Code *code, const DataItem *item, Bases *bases)
{
    uint8_t *place = VEC_LAST(bases) + item->offset;
    switch (item->kind) {
    case DATA_BYTES:
        memcpy(place, item->bytes, item->count);
        break;
    case DATA_WORDS:
        memcpy(place, item->words, item->count * sizeof *item->words);
        break;
    case DATA_REALS:
        memcpy(place, item->reals, item->count * sizeof *item->reals);
        break;
    case DATA_BIGS:
        memcpy(place, item->bigs, item->count * sizeof *item->bigs);
        break;
    case DATA_STRING:
        return string_from_utf8(heap, (Ptr *)place, (const char *)item->bytes, item->count);
    case DATA_ARRAY: {
        Ptr array = array_new(heap, code->types[item->array.type], (uint32_t)item->array.length);
        heap_store(heap, (Ptr *)place, array);
        return array != NIL;
    }
    case DATA_ENTER: {
        const Array *array = array_at(heap, *(Ptr *)place);
        VEC_PUSH(bases, heap_base(heap) + array->data + (size_t)item->index * array->element_size);
        break;
    }
    case DATA_LEAVE:
        bases->count--;
        break;
    }
    return true;
}

Ptr instance_new_data(Vm *vm, Code *code)
{
    Heap *heap = &vm->heap;
    const Module *module = code->module;
    if (code->shared_data != NIL)
        return heap_retain(heap, code->shared_data);

    Ptr data = heap_new(heap, module->data_size ? code->types[0] : TYPE_LONG);
    Bases bases = {0};
    VEC_PUSH(&bases, heap_base(heap) + data);
    for (uint32_t i = 0; data != NIL && i < module->data_count; i++)
        if (!store_item(heap, code, &module->data[i], &bases))
            heap_store(heap, &data, NIL);
    VEC_FREE(&bases);

    if (data != NIL && module->flags & MODULE_SHARED_DATA) {
        code->shared_data = data;
        code->shared_root = heap_add_root(heap, heap_retain(heap, data));
    }
    return data;
}

static Ptr instance_new(Vm *vm, Code *code, uint32_t link_count)
{
    uint32_t size = sizeof(Instance) + link_count * sizeof(Link);
    Ptr instance = heap_new_sized(&vm->heap, vm->instance_type, size);
    if (instance == NIL)
        return NIL;
    *instance_at(vm, instance) = (Instance){NIL, code ? code->id : 0, link_count};
    if (code) {
        code->instances++;
        code->last_load = ++vm->unloading.loads;
    }
    return instance;
}

static TypeId native_frame(Heap *heap, const char *arguments)
{
    uint8_t map[64] = {0};
    uint32_t size = FRAME_ARGUMENTS;
    /* Unknown arguments lie between two pointers, so that they are cleared before the caller
     * stores. */
    if (*arguments == '?') {
        map[0] = 1;
        arguments = "llllllllllllllllp";
    }
    for (; *arguments && *arguments != '*' && size < 32 * sizeof map - 16; arguments++) {
        uint32_t bytes = strchr("lr", *arguments) ? 8 : *arguments == 'b' ? 1 : 4;
        size = (size + bytes - 1) & -bytes;
        if (*arguments == 'p')
            map[size / 32] |= 0x80 >> (size / 4 % 8);
        size += bytes;
    }
    return heap_type(heap, (size + 7) & ~7U, map, (size + 31) / 32, NULL);
}

static Link link_native(Vm *vm, const NativeFunction *function)
{
    size_t index = 0;
    while (index < vm->natives.count && vm->natives.at[index] != function)
        index++;
    if (index == vm->natives.count)
        VEC_PUSH(&vm->natives, function);
    TypeId frame = native_frame(&vm->heap, function->arguments);
    return (Link){(int32_t)index, frame_shape(&vm->heap, frame)};
}

static bool link_import(Vm *vm, Loaded loaded, const Import *import, Link *link, Error *error)
{
    const Module *module = loaded.code ? loaded.code->module : NULL;
    const char *owner = module ? module->name : loaded.native->name;
    size_t count = module ? module->export_count : loaded.native->count;
    for (size_t i = 0; i < count; i++) {
        const NativeFunction *native = module ? NULL : &loaded.native->functions[i];
        if (strcmp(import->name, native ? native->name : module->exports[i].name) != 0)
            continue;
        uint32_t signature = native ? native->signature : module->exports[i].signature;
        if (signature != import->signature)
            return error_set(error, "link typecheck %s->%s() %x/%x", owner, import->name, signature,
                             import->signature);
        *link = native ? link_native(vm, native) : loaded.code->exports[i];
        return true;
    }
    return error_set(error, "link failed fn %s->%s() not implemented", owner, import->name);
}

static Outcome load(Vm *vm, Code *code, const char *path, const ImportTable *imports, Ptr *place)
{
    Heap *heap = &vm->heap;
    Error error;
    bool self = strcmp(path, "$self") == 0;
    Loaded loaded = {self ? code : NULL, NULL};
    bool linked = self || vm->host->load(vm->host, vm, path, imports, &loaded, &error);

    if (vm->current->in_builtin)
        return BLOCKED;
    Ptr object = linked ? instance_new(vm, loaded.code, imports->count) : NIL;
    if (linked && object == NIL)
        return FAULT_HEAP;
    Instance *instance = instance_at(vm, object);
    for (uint32_t i = 0; linked && i < imports->count; i++)
        linked = link_import(vm, loaded, &imports->functions[i], &instance->links[i], &error);

    if (!linked) {
        heap_store(heap, &object, NIL);
        vm->host->set_error(vm->host, vm->current, error.text);
    } else if (loaded.code) {
        instance->data =
            self ? heap_retain(heap, vm->current->data) : instance_new_data(vm, loaded.code);
        if (instance->data == NIL) {
            heap_release(heap, object);
            return FAULT_HEAP;
        }
    }
    heap_store(heap, place, object);
    return GO_ON;
}

Outcome instance_load(Vm *vm, Code *code, Ptr path, const ImportTable *imports, Ptr *place)
{
    gc_safe_point(&vm->heap);
    Activity outer = probe_enter(&vm->probe, ACTIVITY_LOADING);
    probe_event(&vm->probe, EVENT_LOAD_BEGIN, 0, 0);
    Buffer text = {0};
    Outcome outcome = load(vm, code, string_to_utf8(&vm->heap, path, &text), imports, place);
    buffer_free(&text);
    probe_event(&vm->probe, EVENT_LOAD_END, 0, 0);
    probe_enter(&vm->probe, outer);
    return outcome == GO_ON && unload_is_due(vm) ? LEFT_FOR_SCHEDULER : outcome;
}

Outcome instance_self(Vm *vm, Code *code, Ptr *place)
{
    Ptr instance = instance_new(vm, code, 0);
    if (instance == NIL)
        return FAULT_HEAP;
    instance_at(vm, instance)->data = heap_retain(&vm->heap, vm->current->data);
    heap_store(&vm->heap, place, instance);
    return GO_ON;
}
