#include "module/print.h"

#include "base/text.h"
#include "module/symbols.h"

#include <inttypes.h>
#include <string.h>

void operand_print(const Operand *operand, Buffer *out)
{
    const char *base = operand_is_in_frame(operand) ? "fp" : "mp";
    if (operand->mode == ADDRESS_IMMEDIATE)
        buffer_printf(out, "$%d", operand->value);
    else if (operand_is_indirect(operand))
        buffer_printf(out, "%d(%d(%s))", operand->field, operand->value, base);
    else
        buffer_printf(out, "%d(%s)", operand->value, base);
}

void instruction_print_operands(const Instruction *instruction, Buffer *out)
{
    const Operand *operands[] = {&instruction->source, &instruction->middle,
                                 &instruction->destination};
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        if (operands[i]->mode != ADDRESS_NONE) {
            buffer_add_text(out, separator);
            operand_print(operands[i], out);
            separator = ", ";
        }
}

void instruction_print(const Instruction *instruction, Buffer *out)
{
    bool is_bare = instruction->source.mode == ADDRESS_NONE &&
                   instruction->middle.mode == ADDRESS_NONE &&
                   instruction->destination.mode == ADDRESS_NONE;
    buffer_printf(out, "%-*s", is_bare ? 0 : 8, opcode_table[instruction->op].name);
    instruction_print_operands(instruction, out);
}

static void print_source_line(const Module *module, uint32_t pc, const TextLines *files,
                              Buffer *out)
{
    SourcePoint point = module->symbols->spans[pc].start;
    const TextLines *lines = &files[point.file];
    buffer_printf(out, "%s:%u:", module->symbols->files[point.file].name, point.line);
    if (point.line >= 1 && point.line <= lines->count) {
        TextLine line = lines->at[point.line - 1];
        while (line.length && (*line.start == ' ' || *line.start == '\t'))
            line = (TextLine){line.start + 1, line.length - 1};
        buffer_add_byte(out, ' ');
        buffer_add(out, line.start, line.length);
    }
    buffer_add_byte(out, '\n');
}

/* The name of the function that starts at each pc, where that is known. */
static const char **function_names(const Module *module)
{
    const char **names = NEW_ARRAY(const char *, module->code_count);
    for (uint32_t i = 0; i < module->export_count; i++)
        if ((uint32_t)module->exports[i].pc < module->code_count)
            names[module->exports[i].pc] = module->exports[i].name;
    for (uint32_t i = 0; module->symbols && i < module->symbols->function_count; i++)
        if (module->symbols->functions[i].pc < module->code_count)
            names[module->symbols->functions[i].pc] = module->symbols->functions[i].name;
    return names;
}

static void print_code(const Module *module, Buffer *out)
{
    const Symbols *symbols = module->symbols;
    uint32_t file_count = symbols ? symbols->file_count : 0;
    TextLines *files = NEW_ARRAY(TextLines, file_count);
    for (uint32_t i = 0; i < file_count; i++)
        if (symbols->files[i].text)
            files[i] = text_split_lines(symbols->files[i].text, symbols->files[i].length);
    const char **names = function_names(module);
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        if (names[pc])
            buffer_printf(out, "\nfunction %s\n", names[pc]);
        if (symbols &&
            (names[pc] || symbols_line_at(module, pc) != symbols_line_at(module, pc - 1) ||
             symbols_file_at(module, pc) != symbols_file_at(module, pc - 1)))
            print_source_line(module, pc, files, out);
        buffer_printf(out, "%10u  ", pc);
        instruction_print(&module->code[pc], out);
        buffer_add_byte(out, '\n');
    }
    free((void *)names);
    for (uint32_t i = 0; i < file_count; i++)
        VEC_FREE(&files[i]);
    free(files);
}

static void print_types(const Module *module, Buffer *out)
{
    for (uint32_t i = 0; i < module->type_count; i++) {
        const TypeDescriptor *type = &module->types[i];
        buffer_printf(out, "type %u: %u bytes", i, type->size);
        const char *lead = ", pointers at";
        for (uint32_t offset = 0; offset / 32 < type->map_bytes; offset += 4)
            if (type_has_pointer_at(type, offset)) {
                buffer_printf(out, "%s %u", lead, offset);
                lead = "";
            }
        buffer_add_byte(out, '\n');
    }
}

static void print_quoted(const char *text, size_t length, Buffer *out)
{
    static const char special[] = "\"\\\n\t";
    buffer_add_text(out, " \"");
    for (size_t i = 0; i < length; i++) {
        const char *found = text[i] ? strchr(special, text[i]) : NULL;
        if (found)
            buffer_printf(out, "\\%c", "\"\\nt"[found - special]);
        else
            buffer_add_byte(out, (uint8_t)text[i]);
    }
    buffer_add_byte(out, '"');
}

static void print_data_item(const DataItem *item, Buffer *out)
{
    static const char *const kinds[] = {
        [DATA_BYTES] = "byte",  [DATA_WORDS] = "int",   [DATA_STRING] = "string",
        [DATA_REALS] = "real",  [DATA_ARRAY] = "array", [DATA_ENTER] = "enter",
        [DATA_LEAVE] = "leave", [DATA_BIGS] = "big"};
    buffer_printf(out, "data %u: %s", item->offset, kinds[item->kind]);
    if (item->kind == DATA_STRING)
        print_quoted((const char *)item->bytes, item->count, out);
    else if (item->kind == DATA_ARRAY)
        buffer_printf(out, " of %d of type %d", item->array.length, item->array.type);
    else if (item->kind == DATA_ENTER)
        buffer_printf(out, " element %d", item->index);
    for (uint32_t i = 0; i < item->count; i++)
        if (item->kind == DATA_BYTES)
            buffer_printf(out, " %u", item->bytes[i]);
        else if (item->kind == DATA_WORDS)
            buffer_printf(out, " %d", item->words[i]);
        else if (item->kind == DATA_REALS)
            buffer_printf(out, " %.17g", item->reals[i]);
        else if (item->kind == DATA_BIGS)
            buffer_printf(out, " %" PRId64, item->bigs[i]);
    buffer_add_byte(out, '\n');
}

static void print_links(const Module *module, Buffer *out)
{
    for (uint32_t i = 0; i < module->export_count; i++) {
        const Export *export = &module->exports[i];
        buffer_printf(out, "export %s: signature 0x%08x, pc %d, type %d\n", export->name,
                      export->signature, export->pc, export->type);
    }
    for (uint32_t i = 0; i < module->import_count; i++)
        for (uint32_t j = 0; j < module->imports[i].count; j++) {
            const Import *import = &module->imports[i].functions[j];
            buffer_printf(out, "import %u.%u %s: signature 0x%08x\n", i, j, import->name,
                          import->signature);
        }
}

static void print_handler(const ExceptionHandler *handler, Buffer *out)
{
    buffer_printf(out, "handler for pc %d up to %d: exception at %d(fp)", handler->first_pc,
                  handler->end_pc, handler->exception_offset);
    if (handler->clear_type >= 0)
        buffer_printf(out, ", clears type %d", handler->clear_type);
    for (uint32_t i = 0; i < handler->case_count; i++) {
        buffer_add_text(out, i < handler->declared_count ? ", declared" : ",");
        print_quoted(handler->cases[i].pattern, strlen(handler->cases[i].pattern), out);
        buffer_printf(out, " to %d", handler->cases[i].pc);
    }
    if (handler->default_pc >= 0)
        buffer_printf(out, ", * to %d", handler->default_pc);
    buffer_add_byte(out, '\n');
}

void module_print(const Module *module, Buffer *out)
{
    Buffer raw = {0};
    buffer_printf(&raw, "module %s: %u instruction%s, %u bytes of data", module->name,
                  module->code_count, module->code_count == 1 ? "" : "s", module->data_size);
    if (module->entry_pc >= 0)
        buffer_printf(&raw, ", entry at pc %d", module->entry_pc);
    buffer_add_byte(&raw, '\n');
    print_code(module, &raw);
    buffer_add_byte(&raw, '\n');
    print_types(module, &raw);
    for (uint32_t i = 0; i < module->data_count; i++)
        print_data_item(&module->data[i], &raw);
    print_links(module, &raw);
    for (uint32_t i = 0; i < module->handler_count; i++)
        print_handler(&module->handlers[i], &raw);
    text_add_printable(out, raw.bytes, raw.length);
    buffer_free(&raw);
}
