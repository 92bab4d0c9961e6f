#include "module/print.h"
#include "module/symbols.h"
#include "module/verifier.h"

bool verify_refuse(const Module *module, uint32_t pc, Error *error, const char *cause)
{
    Buffer place = {0};
    if (module->symbols)
        buffer_printf(&place, "%s:%u: ", symbols_file_at(module, pc)->name,
                      symbols_line_at(module, pc));
    buffer_printf(&place, "%s ", opcode_table[module->code[pc].op].name);
    instruction_print_operands(&module->code[pc], &place);
    error_set(error, "pc %u (%s): %s", pc, buffer_text(&place), cause);
    buffer_free(&place);
    return false;
}

static bool verify_types(const Module *module, Error *error)
{
    for (uint32_t i = 0; i < module->type_count; i++) {
        const TypeDescriptor *type = &module->types[i];
        if (type->size > VERIFY_MAX_TYPE_BYTES)
            return error_set(error, "type %u has %u bytes; the limit is %u", i, type->size,
                             VERIFY_MAX_TYPE_BYTES);
        bool fits = type->map_bytes <= (type->size + 31) / 32;
        for (uint32_t at = type->size / 4 * 4; fits && at / 32 < type->map_bytes; at += 4)
            fits = !type_has_pointer_at(type, at);
        if (!fits)
            return error_set(error, "the pointer map of type %u is longer than the type", i);
    }
    if (module->data_size && (!module->type_count || module->types[0].size != module->data_size))
        return error_set(error, "type 0 does not describe the module's data");
    return true;
}

static bool verify_handler_frame(const Module *module, const ExceptionHandler *handler,
                                 uint32_t frame_size)
{
    if (handler->clear_type != -1 && (!verify_is_type(module, handler->clear_type) ||
                                      module->types[handler->clear_type].size > frame_size))
        return false;
    return handler->exception_offset >= FRAME_TEMPORARIES && handler->exception_offset % 4 == 0 &&
           (uint32_t)handler->exception_offset + 4 <= frame_size;
}

static uint32_t frame_size_of(const Module *module, const FunctionExtent *function)
{
    return function->frame_type < 0 ? VERIFY_MAX_TYPE_BYTES
                                    : module->types[function->frame_type].size;
}

const FunctionExtent *verified_function_at(const Verified *verified, uint32_t pc)
{
    uint32_t low = 0;
    uint32_t high = verified->function_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (verified->functions[middle].end_pc <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low < verified->function_count ? &verified->functions[low] : NULL;
}

static bool verify_frames(const Module *module, const Verified *verified, Error *error)
{
    for (uint32_t i = 0; i < verified->function_count; i++) {
        const FunctionExtent *function = &verified->functions[i];
        for (uint32_t pc = function->first_pc; pc < function->end_pc; pc++)
            if (!verify_operands(module, pc, frame_size_of(module, function), error))
                return false;
    }
    for (uint32_t i = 0; i < module->handler_count; i++) {
        const ExceptionHandler *handler = &module->handlers[i];
        const FunctionExtent *function =
            verified_function_at(verified, (uint32_t)handler->first_pc);
        if (!verify_handler_frame(module, handler, frame_size_of(module, function)))
            return error_set(error, "handler %u reaches outside its frame", i);
    }
    return true;
}

bool module_verify(Module *module, Verified *verified, Error *error)
{
    if (!verify_types(module, error) || !verify_data(module, error))
        return false;
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        if ((uint32_t)module->code[pc].op >= OPCODE_COUNT)
            return error_set(error, "pc %u: unknown opcode %u", pc, module->code[pc].op);
        if (!verify_operands(module, pc, VERIFY_MAX_TYPE_BYTES, error))
            return false;
    }
    return verify_flow(module, verified, error) && verify_frames(module, verified, error);
}
