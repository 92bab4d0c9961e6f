#include "module/encoding.h"
#include "module/format.h"

#include <inttypes.h>
#include <string.h>

typedef struct Writer {
    Buffer *out;
    const Module *module;
    Error *error;
    bool failed;
} Writer;

static void write_big_endian(Writer *writer, uint64_t value, int size)
{
    uint8_t bytes[sizeof value];
    for (int i = size - 1; i >= 0; i--, value >>= 8)
        bytes[i] = (uint8_t)value;
    buffer_add(writer->out, bytes, (size_t)size);
}

static void write_word(Writer *writer, uint32_t word)
{
    write_big_endian(writer, word, 4);
}

static bool fits(int64_t value, int bits)
{
    return value >= -(1 << (bits - 1)) && value < 1 << (bits - 1);
}

static void refuse(Writer *writer, int64_t value)
{
    error_set(writer->error, "module %s: %" PRId64 " is too large for a .dis file",
              writer->module->name, value);
    writer->failed = true;
}

static void write_number(Writer *writer, int64_t value)
{
    if (fits(value, 7))
        write_big_endian(writer, (uint64_t)value & 0x7F, 1);
    else if (fits(value, 14))
        write_big_endian(writer, ((uint64_t)value & 0x3FFF) | 0x8000, 2);
    else if (fits(value, 30))
        write_big_endian(writer, (uint64_t)value | 0xC0000000, 4);
    else
        refuse(writer, value);
}

static void write_string(Writer *writer, const char *text)
{
    buffer_add(writer->out, text, strlen(text) + 1);
}

static void write_operand(Writer *writer, const Operand *operand)
{
    if (operand->mode != ADDRESS_NONE)
        write_number(writer, operand->value);
    if (operand_is_indirect(operand))
        write_number(writer, operand->field);
}

static unsigned mode_bits(const AddressMode *modes, size_t count, AddressMode mode)
{
    unsigned bits = 0;
    while (bits + 1 < count && modes[bits] != mode)
        bits++;
    return bits;
}

static void write_instruction(Writer *writer, const Instruction *instruction)
{
    unsigned m = mode_bits(middle_modes, COUNT_OF(middle_modes), instruction->middle.mode);
    unsigned s = mode_bits(outer_modes, COUNT_OF(outer_modes), instruction->source.mode);
    unsigned d = mode_bits(outer_modes, COUNT_OF(outer_modes), instruction->destination.mode);
    buffer_add_byte(writer->out, (uint8_t)instruction->op);
    buffer_add_byte(writer->out, (uint8_t)(m << MIDDLE_SHIFT | s << SOURCE_SHIFT | d));
    write_operand(writer, &instruction->middle);
    write_operand(writer, &instruction->source);
    write_operand(writer, &instruction->destination);
}

static void write_data_item(Writer *writer, const DataItem *item)
{
    bool is_short = item->count >= 1 && item->count <= DATA_SHORT_COUNT;
    buffer_add_byte(writer->out,
                    (uint8_t)(item->kind << DATA_KIND_SHIFT | (is_short ? item->count : 0)));
    if (!is_short)
        write_number(writer, item->count);
    write_number(writer, item->offset);
    switch (item->kind) {
    case DATA_BYTES:
    case DATA_STRING:
        buffer_add(writer->out, item->bytes, item->count);
        break;
    case DATA_WORDS:
        for (uint32_t i = 0; i < item->count; i++)
            write_word(writer, (uint32_t)item->words[i]);
        break;
    case DATA_REALS:
    case DATA_BIGS:
        for (size_t i = 0; i < item->count; i++) {
            uint64_t bits = 0;
            memcpy(&bits, item->bytes + i * sizeof bits, sizeof bits);
            write_big_endian(writer, bits, sizeof bits);
        }
        break;
    case DATA_ARRAY:
        write_word(writer, (uint32_t)item->array.type);
        write_word(writer, (uint32_t)item->array.length);
        break;
    case DATA_ENTER:
        write_word(writer, (uint32_t)item->index);
        break;
    case DATA_LEAVE:
        break;
    }
}

static void write_types(Writer *writer, const Module *module)
{
    for (uint32_t i = 0; i < module->type_count; i++) {
        write_number(writer, i);
        write_number(writer, module->types[i].size);
        write_number(writer, module->types[i].map_bytes);
        buffer_add(writer->out, module->types[i].map, module->types[i].map_bytes);
    }
}

static void write_exports(Writer *writer, const Module *module)
{
    for (uint32_t i = 0; i < module->export_count; i++) {
        write_number(writer, module->exports[i].pc);
        write_number(writer, module->exports[i].type);
        write_word(writer, module->exports[i].signature);
        write_string(writer, module->exports[i].name);
    }
}

static void write_imports(Writer *writer, const Module *module)
{
    write_number(writer, module->import_count);
    for (uint32_t i = 0; i < module->import_count; i++) {
        const ImportTable *table = &module->imports[i];
        write_number(writer, table->count);
        for (uint32_t j = 0; j < table->count; j++) {
            write_word(writer, table->functions[j].signature);
            write_string(writer, table->functions[j].name);
        }
    }
    buffer_add_byte(writer->out, 0);
}

static void write_handlers(Writer *writer, const Module *module)
{
    write_number(writer, module->handler_count);
    for (uint32_t i = 0; i < module->handler_count; i++) {
        const ExceptionHandler *handler = &module->handlers[i];
        write_number(writer, handler->exception_offset);
        write_number(writer, handler->first_pc);
        write_number(writer, handler->end_pc);
        write_number(writer, handler->clear_type);
        if (handler->case_count > CASE_COUNT_MASK)
            refuse(writer, handler->case_count);
        write_number(writer,
                     (int64_t)handler->declared_count << DECLARED_SHIFT | handler->case_count);
        for (uint32_t j = 0; j < handler->case_count; j++) {
            write_string(writer, handler->cases[j].pattern);
            write_number(writer, handler->cases[j].pc);
        }
        write_number(writer, handler->default_pc);
    }
    buffer_add_byte(writer->out, 0);
}

bool module_write(const Module *module, Buffer *out, Error *error)
{
    Writer writer = {.out = out, .module = module, .error = error};
    int32_t flags = (int32_t)module->flags | (module->import_count ? MODULE_HAS_IMPORTS : 0) |
                    (module->handler_count ? MODULE_HAS_HANDLERS : 0);
    const int64_t header[] = {
        MAGIC_PLAIN,          flags,
        module->stack_extent, module->code_count,
        module->data_size,    module->type_count,
        module->export_count, module->entry_pc,
        module->entry_type,
    };
    for (size_t i = 0; i < COUNT_OF(header); i++)
        write_number(&writer, header[i]);
    for (uint32_t pc = 0; pc < module->code_count; pc++)
        write_instruction(&writer, &module->code[pc]);
    write_types(&writer, module);
    for (uint32_t i = 0; i < module->data_count; i++)
        write_data_item(&writer, &module->data[i]);
    buffer_add_byte(out, 0);
    write_string(&writer, module->name);
    write_exports(&writer, module);
    if (flags & MODULE_HAS_IMPORTS)
        write_imports(&writer, module);
    if (flags & MODULE_HAS_HANDLERS)
        write_handlers(&writer, module);
    if (module->source_path)
        write_string(&writer, module->source_path);
    return !writer.failed;
}
