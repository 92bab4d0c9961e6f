#include "tests/limbo/compiling.h"

#include "library/bundle.h"
#include "module/format.h"
#include "module/symbols.h"
#include "module/verify.h"

#include <string.h>

static bool read_bundled(const IncludeFinder *finder, const char *name, const char *includer,
                         Buffer *path, Buffer *text)
{
    (void)finder, (void)includer;
    const BundledFile *file = bundle_find(name);
    buffer_add_text(path, name);
    if (file)
        buffer_add(text, file->text, file->length);
    else if (strcmp(name, "self.m") == 0)
        buffer_add_text(text, "include \"self.m\";\n");
    return text->length > 0;
}

Module *compile_text(const char *text, size_t length, bool no_folding, Buffer *diagnostics)
{
    IncludeFinder finder = {read_bundled};
    return limbo_compile("t.b", text, length,
                         &(CompileOptions){.includes = &finder, .no_folding = no_folding},
                         diagnostics);
}

static bool same_operand(const Operand *a, const Operand *b)
{
    return a->mode == b->mode && a->value == b->value && a->field == b->field;
}

static bool same_code(const Module *a, const Module *b)
{
    bool same = a->code_count == b->code_count;
    for (uint32_t pc = 0; same && pc < a->code_count; pc++) {
        const Instruction *x = &a->code[pc], *y = &b->code[pc];
        same = x->op == y->op && same_operand(&x->source, &y->source) &&
               same_operand(&x->middle, &y->middle) &&
               same_operand(&x->destination, &y->destination) &&
               symbols_line_at(a, pc) == symbols_line_at(b, pc);
    }
    return same;
}

static bool same_bytes(const Buffer *a, const Buffer *b)
{
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

const char *module_fault(Module *module, Error *error)
{
    Verified verified;
    Buffer object = {0}, symbols = {0}, again = {0};
    Module *copy = NULL;
    const char *fault = error->text;
    symbols_write(module, &symbols);
    if (module_verify(module, &verified, error) && module_write(module, &object, error) &&
        (copy = module_read("t.dis", object.bytes, object.length, error)) &&
        symbols_read(copy, "t.sbl", symbols.bytes, symbols.length, error) &&
        module_write(copy, &again, error))
        fault =
            same_code(module, copy) && same_bytes(&object, &again) ? NULL : "it reads back changed";
    if (copy)
        module_free(copy);
    buffer_free(&object);
    buffer_free(&symbols);
    buffer_free(&again);
    return fault;
}
