#include "base/vec.h"
#include "module/encoding.h"
#include "module/format.h"

#include <string.h>

/* After the first failure every read gives zero, so that callers need not check each one. */
typedef struct Reader {
    const char *name;
    const uint8_t *bytes;
    size_t length, at;
    const char *section;
    Module *module;
    Error *error;
    bool failed;
} Reader;

PRINTF_LIKE(2, 3) static void refuse(Reader *reader, const char *format, ...)
{
    if (reader->failed)
        return;
    Buffer cause = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&cause, format, arguments);
    va_end(arguments);
    error_set(reader->error, "%s: %s (in the %s, at offset %zu)", reader->name, buffer_text(&cause),
              reader->section, reader->at);
    buffer_free(&cause);
    reader->failed = true;
}

static bool has(Reader *reader, size_t count)
{
    if (count > reader->length - reader->at)
        refuse(reader, "truncated or damaged: the file ends after %zu bytes", reader->length);
    return !reader->failed;
}

static uint8_t read_byte(Reader *reader)
{
    return has(reader, 1) ? reader->bytes[reader->at++] : 0;
}

static uint64_t read_big_endian(Reader *reader, int size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | read_byte(reader);
    return value;
}

static int32_t read_word(Reader *reader)
{
    return (int32_t)read_big_endian(reader, 4);
}

static int32_t sign_extend(uint32_t value, int bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

/* The top bits of the first byte give the size: 0x for 7 bits, 10 for 14 and 11 for 30. */
static int32_t read_number(Reader *reader)
{
    uint32_t first = read_byte(reader);
    if (first < 0x80)
        return sign_extend(first, 7);
    if (first < 0xC0)
        return sign_extend(first << 8 | read_byte(reader), 14);
    return sign_extend(first << 24 | (uint32_t)read_big_endian(reader, 3), 30);
}

static uint32_t read_size(Reader *reader)
{
    int32_t size = read_number(reader);
    if (size < 0)
        refuse(reader, "damaged: a size or count is negative");
    return reader->failed ? 0 : (uint32_t)size;
}

/* Room for `count` things, but only if the rest of the file could hold that many. */
static void *table(Reader *reader, uint32_t *count, size_t file_bytes, size_t memory_bytes)
{
    if (!has(reader, *count * file_bytes))
        *count = 0;
    return arena_alloc(&reader->module->arena, *count * memory_bytes);
}

static const uint8_t *read_bytes(Reader *reader, uint32_t *count)
{
    uint8_t *copy = table(reader, count, 1, 1);
    memcpy(copy, reader->bytes + reader->at, *count);
    reader->at += *count;
    return copy;
}

static const char *read_string(Reader *reader)
{
    const char *start = (const char *)reader->bytes + reader->at;
    size_t length = reader->failed ? 0 : strnlen(start, reader->length - reader->at);
    if (!has(reader, length + 1))
        return "";
    reader->at += length + 1;
    return arena_strndup(&reader->module->arena, start, length);
}

static void read_header(Reader *reader)
{
    Module *module = reader->module;
    int32_t magic = read_number(reader);
    if (magic == MAGIC_SIGNED) {
        uint32_t length = read_size(reader);
        read_bytes(reader, &length);
    } else if (magic != MAGIC_PLAIN) {
        reader->at = 0;
        refuse(reader, "not a Dis module: wrong magic number");
    }
    module->flags = (uint32_t)read_number(reader);
    if (module->flags & MODULE_OLD_IMPORTS)
        refuse(reader, "obsolete Dis format, with old import tables: compile it again");
    if (module->flags & MODULE_NATIVE)
        refuse(reader, "a module of native code, not of Dis");
    module->stack_extent = read_size(reader);
    module->code_count = read_size(reader);
    module->data_size = read_size(reader);
    module->type_count = read_size(reader);
    module->export_count = read_size(reader);
    module->entry_pc = read_number(reader);
    module->entry_type = read_number(reader);
}

static Operand read_operand(Reader *reader, AddressMode mode)
{
    Operand operand = {.mode = mode};
    if (mode != ADDRESS_NONE)
        operand.value = read_number(reader);
    if (operand_is_indirect(&operand))
        operand.field = read_number(reader);
    return operand;
}

static void read_instruction(Reader *reader, uint32_t pc)
{
    uint8_t op = read_byte(reader);
    uint8_t modes = read_byte(reader);
    size_t source = modes >> SOURCE_SHIFT & MODE_MASK;
    size_t destination = modes & MODE_MASK;
    if (op >= OPCODE_COUNT) {
        refuse(reader, "unknown opcode %u at pc %u", op, pc);
    } else if (source >= COUNT_OF(outer_modes) || destination >= COUNT_OF(outer_modes)) {
        refuse(reader, "unknown addressing mode at pc %u", pc);
    } else {
        Instruction *instruction = &reader->module->code[pc];
        instruction->op = (Opcode)op;
        instruction->middle = read_operand(reader, middle_modes[modes >> MIDDLE_SHIFT]);
        instruction->source = read_operand(reader, outer_modes[source]);
        instruction->destination = read_operand(reader, outer_modes[destination]);
        if (op == OP_LOAD && instruction->middle.mode != ADDRESS_IMMEDIATE)
            refuse(reader, "obsolete Dis format, with imports in its data: compile it again");
    }
}

static bool needs_narrow_words(const Operand *operand)
{
    if (operand->mode == ADDRESS_NONE || operand->mode == ADDRESS_IMMEDIATE)
        return false;
    return operand->value % 8 == 4 ||
           (operand->mode == ADDRESS_FP && operand->value < 2 * FRAME_TEMPORARIES);
}

/*
 * The 64-bit forks kept the magic number, but doubled each offset in a frame. So their calls pass
 * arguments from 64, and no operand lies where only a word of 4 bytes could.
 */
static bool has_wide_words(const Module *module)
{
    bool passes_at_64 = false;
    int32_t new_frame = -1;
    for (const Instruction *at = module->code; at < module->code + module->code_count; at++) {
        const Operand *d = &at->destination;
        if (needs_narrow_words(&at->source) || needs_narrow_words(&at->middle) ||
            needs_narrow_words(d))
            return false;
        if (at->op == OP_FRAME || at->op == OP_MFRAME)
            new_frame = d->value;
        if (opcode_table[at->op].flow == FLOW_CALL)
            new_frame = -1;
        if (d->mode != ADDRESS_FP_INDIRECT || d->value != new_frame)
            continue;
        bool passes_result = at->op == OP_LEA && d->field == 2 * FRAME_RESULT;
        if (d->field < 2 * FRAME_ARGUMENTS && !passes_result)
            return false;
        passes_at_64 |= d->field == 2 * FRAME_ARGUMENTS;
    }
    return passes_at_64;
}

static void read_code(Reader *reader)
{
    Module *module = reader->module;
    module->code = table(reader, &module->code_count, 2, sizeof(Instruction));
    for (uint32_t pc = 0; pc < module->code_count && !reader->failed; pc++)
        read_instruction(reader, pc);
    if (has_wide_words(module))
        refuse(reader, "made for a 64-bit fork of Inferno, with 8-byte words: compile it again");
}

static void read_types(Reader *reader)
{
    Module *module = reader->module;
    module->types = table(reader, &module->type_count, 3, sizeof(TypeDescriptor));
    for (uint32_t i = 0; i < module->type_count && !reader->failed; i++) {
        uint32_t id = read_size(reader);
        if (id >= module->type_count || module->types[id].map) {
            refuse(reader, "damaged: type %u is out of range or described twice", id);
            return;
        }
        TypeDescriptor *type = &module->types[id];
        type->size = read_size(reader);
        type->map_bytes = read_size(reader);
        type->map = read_bytes(reader, &type->map_bytes);
    }
}

static const void *read_values(Reader *reader, uint32_t *count, size_t size)
{
    char *values = table(reader, count, size, size);
    for (size_t i = 0; i < *count; i++) {
        uint64_t wide = read_big_endian(reader, (int)size);
        uint32_t narrow = (uint32_t)wide;
        memcpy(values + i * size, size == sizeof wide ? (void *)&wide : (void *)&narrow, size);
    }
    return values;
}

static DataItem read_data_item(Reader *reader, uint8_t code)
{
    DataItem item = {.kind = code >> DATA_KIND_SHIFT, .count = code & DATA_SHORT_COUNT};
    if (item.count == 0)
        item.count = read_size(reader);
    item.offset = read_size(reader);
    switch (item.kind) {
    case DATA_BYTES:
    case DATA_STRING:
        item.bytes = read_bytes(reader, &item.count);
        return item;
    case DATA_WORDS:
        item.words = read_values(reader, &item.count, sizeof *item.words);
        return item;
    case DATA_REALS:
        item.reals = read_values(reader, &item.count, sizeof *item.reals);
        return item;
    case DATA_BIGS:
        item.bigs = read_values(reader, &item.count, sizeof *item.bigs);
        return item;
    case DATA_ARRAY:
        item.array.type = read_word(reader);
        item.array.length = read_word(reader);
        break;
    case DATA_ENTER:
        item.index = read_word(reader);
        break;
    case DATA_LEAVE:
        break;
    default:
        refuse(reader, "unknown kind of data item, %u", item.kind);
    }
    item.count = 1;
    return item;
}

static void read_data(Reader *reader)
{
    VEC(DataItem) items = {0};
    for (uint8_t code = read_byte(reader); code; code = read_byte(reader))
        VEC_PUSH(&items, read_data_item(reader, code));
    reader->module->data =
        arena_copy(&reader->module->arena, items.at, items.count * sizeof(DataItem));
    reader->module->data_count = (uint32_t)items.count;
    VEC_FREE(&items);
}

static void read_exports(Reader *reader)
{
    Module *module = reader->module;
    module->name = read_string(reader);
    module->exports = table(reader, &module->export_count, 7, sizeof(Export));
    for (uint32_t i = 0; i < module->export_count; i++) {
        Export *export = &module->exports[i];
        export->pc = read_number(reader);
        export->type = read_number(reader);
        export->signature = (uint32_t)read_word(reader);
        export->name = read_string(reader);
    }
}

static void read_imports(Reader *reader)
{
    Module *module = reader->module;
    if (!(module->flags & MODULE_HAS_IMPORTS))
        return;
    module->import_count = read_size(reader);
    module->imports = table(reader, &module->import_count, 1, sizeof(ImportTable));
    for (uint32_t i = 0; i < module->import_count; i++) {
        uint32_t count = read_size(reader);
        Import *functions = table(reader, &count, 5, sizeof(Import));
        for (uint32_t j = 0; j < count; j++) {
            functions[j].signature = (uint32_t)read_word(reader);
            functions[j].name = read_string(reader);
        }
        module->imports[i] = (ImportTable){functions, count};
    }
    read_byte(reader);
}

static void read_handler(Reader *reader, ExceptionHandler *handler)
{
    handler->exception_offset = read_number(reader);
    handler->first_pc = read_number(reader);
    handler->end_pc = read_number(reader);
    handler->clear_type = read_number(reader);
    uint32_t counts = read_size(reader);
    handler->declared_count = counts >> DECLARED_SHIFT;
    handler->case_count = counts & CASE_COUNT_MASK;
    HandlerCase *cases = table(reader, &handler->case_count, 2, sizeof(HandlerCase));
    for (uint32_t i = 0; i < handler->case_count; i++) {
        cases[i].pattern = read_string(reader);
        cases[i].pc = read_number(reader);
    }
    handler->cases = cases;
    handler->default_pc = read_number(reader);
}

static void read_handlers(Reader *reader)
{
    Module *module = reader->module;
    if (!(module->flags & MODULE_HAS_HANDLERS))
        return;
    module->handler_count = read_size(reader);
    module->handlers = table(reader, &module->handler_count, 6, sizeof(ExceptionHandler));
    for (uint32_t i = 0; i < module->handler_count; i++)
        read_handler(reader, &module->handlers[i]);
    read_byte(reader);
}

static void read_source_path(Reader *reader)
{
    if (reader->at < reader->length)
        reader->module->source_path = read_string(reader);
}

bool module_has_magic(const void *bytes, size_t length)
{
    Error ignored;
    Reader reader = {
        .name = "", .bytes = bytes, .length = length, .section = "", .error = &ignored};
    int32_t magic = read_number(&reader);
    return magic == MAGIC_PLAIN || magic == MAGIC_SIGNED;
}

Module *module_read(const char *name, const void *bytes, size_t length, Error *error)
{
    static const struct {
        const char *name;
        void (*read)(Reader *reader);
    } sections[] = {
        {"header", read_header},     {"code", read_code},
        {"types", read_types},       {"data", read_data},
        {"exports", read_exports},   {"imports", read_imports},
        {"handlers", read_handlers}, {"source path", read_source_path},
    };
    Reader reader = {
        .name = name, .bytes = bytes, .length = length, .module = module_new(), .error = error};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        reader.section = sections[i].name;
        sections[i].read(&reader);
        if (reader.failed) {
            module_free(reader.module);
            return NULL;
        }
    }
    return reader.module;
}
