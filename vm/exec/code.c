#include "exec/code.h"

#include "exec/decode.h"
#include "exec/instance.h"
#include "exec/stack.h"
#include "exec/unload.h"
#include "exec/variant.h"
#include "module/symbols.h"

#include <string.h>

/* The rest of the table is for the types that builtin and C functions make as they are used. */
enum { MODULE_TYPE_LIMIT = 250000 };
_Static_assert(MODULE_TYPE_LIMIT + 10000 < TYPE_LIMIT, "the builtins need room for their types");

static bool has_room_for_type(const Heap *heap, Error *error)
{
    return heap->type_count < MODULE_TYPE_LIMIT ||
           error_set(error, "the loaded modules have more than %d different types",
                     MODULE_TYPE_LIMIT);
}

/* Makes the types that an instruction needs and the module does not list, for the decoder to find.
 */
static void define_implied_types(Heap *heap, const Code *code, const Instruction *instruction)
{
    const Operand *source = &instruction->source, *middle = &instruction->middle;
    if (instruction->op == OP_CONSMP)
        heap_cell_type(heap, code->types[middle->value]);
    else if (instruction->op == OP_CONSM && middle->mode == ADDRESS_IMMEDIATE)
        heap_cell_type(heap, heap_type(heap, (uint32_t)middle->value, NULL, 0, NULL));
    else if (instruction->op == OP_NEWCM && source->mode == ADDRESS_IMMEDIATE)
        heap_type(heap, (uint32_t)source->value, NULL, 0, NULL);
}

static bool define_types(Heap *heap, Code *code, Error *error)
{
    Module *module = code->module;
    code->types = ARENA_ARRAY(&module->arena, TypeId, module->type_count);
    for (uint32_t i = 0; i < module->type_count; i++) {
        const TypeDescriptor *type = &module->types[i];
        if (!has_room_for_type(heap, error))
            return false;
        code->types[i] = heap_type(heap, type->size, type->map, type->map_bytes, NULL);
    }
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        if (!has_room_for_type(heap, error))
            return false;
        define_implied_types(heap, code, &module->code[pc]);
    }
    return true;
}

static void link_exports(Vm *vm, Code *code)
{
    Module *module = code->module;
    code->exports = ARENA_ARRAY(&module->arena, Link, module->export_count);
    for (uint32_t i = 0; i < module->export_count; i++) {
        const Export *export = &module->exports[i];
        /* What stands for the module's data has a frame that no call can match. */
        code->exports[i] = export->pc < 0
                               ? (Link){0, frame_shape(&vm->heap, TYPE_FREE)}
                               : (Link){slot_offset(vm, code->slots + export->pc),
                                        frame_shape(&vm->heap, code->types[export->type])};
    }
}

static bool translate(Vm *vm, Code *code, Error *error)
{
    uint32_t count = code->module->code_count;
    if (!module_verify(code->module, &code->verified, error))
        return false;
    if (count >= CODE_LIMIT - code->first)
        return error_set(error, "the loaded modules have more than %d instructions", CODE_LIMIT);
    code->slots = slot_at(vm, code->first);
    code->notes = slot_note(code->slots);
    memset(code->slots, 0, (count + 1) * sizeof *code->slots);
    memset(code->notes, 0, (count + 1) * sizeof *code->notes);
    if (!define_types(&vm->heap, code, error) || !decode_module(vm, code, error))
        return false;
    link_exports(vm, code);
    variant_choose(vm, code);
    variant_install(code);
    return true;
}

/*
 * Sets the code's address to the first gap that fits, and returns its place in vm->codes. Each code
 * has one slot more, for the ip of a thread that has stopped at the last instruction.
 */
static size_t find_room(const Vm *vm, Code *code)
{
    size_t place = 0;
    for (code->first = IDLE_SLOTS; place < vm->codes.count; place++) {
        const Code *next = vm->codes.at[place];
        if (next->first - code->first > code->module->code_count)
            break;
        code->first = next->first + next->module->code_count + 1;
    }
    return place;
}

static void enlist(Vm *vm, Code *code, size_t place)
{
    for (code->id = 1; code->id < vm->codes_by_id.count && vm->codes_by_id.at[code->id];)
        code->id++;
    if (code->id == vm->codes_by_id.count)
        VEC_PUSH(&vm->codes_by_id, NULL);
    vm->codes_by_id.at[code->id] = code;
    VEC_PUSH(&vm->codes, NULL);
    for (size_t i = vm->codes.count - 1; i > place; i--)
        vm->codes.at[i] = vm->codes.at[i - 1];
    vm->codes.at[place] = code;
    if (vm->code_end <= code->first + code->module->code_count)
        vm->code_end = code->first + code->module->code_count + 1;
}

void vm_remove_code(Vm *vm, Code *code)
{
    size_t kept = 0;
    VEC_EACH (each, &vm->codes)
        if (*each != code)
            vm->codes.at[kept++] = *each;
    vm->codes.count = kept;
    vm->codes_by_id.at[code->id] = NULL;
    module_free(code->module);
}

Code *vm_add_module(Vm *vm, Module *module, const char *path, Error *error)
{
    Code *code = ARENA_NEW(&module->arena, Code);
    code->module = module;
    code->path = arena_strdup(&module->arena, path);
    size_t place = find_room(vm, code);
    if (!translate(vm, code, error)) {
        error_set(error, "%s: %s", path, error->text);
        module_free(module);
        return NULL;
    }
    enlist(vm, code, place);
    unload_note_new(vm, code);
    probe_event(&vm->probe, EVENT_NEW_CODE, code->id, 0);
    return code;
}

Code *vm_code_at(const Vm *vm, CodeAddress address)
{
    for (size_t low = 0, high = vm->codes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        Code *code = vm->codes.at[middle];
        if (address < code->first)
            high = middle;
        else if (address - code->first >= code->module->code_count)
            low = middle + 1;
        else
            return code;
    }
    return NULL;
}

const FunctionExtent *code_function_at(const Code *code, uint32_t pc)
{
    return verified_function_at(&code->verified, pc);
}

void code_function_name(const Code *code, const FunctionExtent *function, Buffer *name)
{
    const char *known = module_function_name(code->module, function->first_pc);
    if (known)
        buffer_add_text(name, known);
    else
        buffer_printf(name, "fn@%u", function->first_pc);
}
