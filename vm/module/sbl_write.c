#include "module/format.h"
#include "module/symbols.h"

#include <inttypes.h>

static void write_point(Buffer *out, SourcePoint point, SourcePoint *last, char terminator)
{
    if (point.file != last->file)
        buffer_printf(out, "%u:", point.file);
    if (point.line != last->line)
        buffer_printf(out, "%u.", point.line);
    buffer_printf(out, "%u%c", point.column, terminator);
    *last = point;
}

static void write_files(Buffer *out, const Symbols *symbols)
{
    buffer_printf(out, "%u\n", symbols->file_count);
    for (uint32_t i = 0; i < symbols->file_count; i++) {
        for (const char *at = symbols->files[i].name; *at; at++)
            buffer_add_byte(out, *at == '\n' ? '?' : (uint8_t)*at);
        buffer_add_byte(out, '\n');
    }
}

/* Our addition, after the last table, where other readers stop. */
static void write_digests(Buffer *out, const Symbols *symbols)
{
    for (uint32_t i = 0; i < symbols->file_count; i++) {
        const SourceFile *file = &symbols->files[i];
        uint64_t digest = file->text ? symbols_digest(file->text, file->length) : file->digest;
        if (digest)
            buffer_printf(out, "digest %u %016" PRIx64 "\n", i, digest);
    }
}

void symbols_write(const Module *module, Buffer *out)
{
    const Symbols *symbols = module->symbols;
    buffer_printf(out, "limbo .sbl 2.1\n%s\n", module->name);
    write_files(out, symbols);

    buffer_printf(out, "%u\n", module->code_count);
    SourcePoint last = {0};
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        write_point(out, symbols->spans[pc].start, &last, ',');
        write_point(out, symbols->spans[pc].end, &last, ' ');
        buffer_printf(out, "%u\n", symbols->spans[pc].statement);
    }

    buffer_add_text(out, symbols->type_table ? symbols->type_table : "0\n");
    buffer_printf(out, "%u\n", symbols->function_count);
    for (uint32_t i = 0; i < symbols->function_count; i++) {
        const FunctionSymbol *function = &symbols->functions[i];
        buffer_printf(out, "%u:%s\n%s", function->pc, function->name,
                      function->variables ? function->variables : "0\n0\nn");
    }
    buffer_add_text(out, symbols->data_table ? symbols->data_table : "0\n");
    write_digests(out, symbols);
}
