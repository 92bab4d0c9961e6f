/* Any text is refused or read; what is read can be looked up, printed, written and read again. */
#include "base/text.h"
#include "module/format.h"
#include "module/print.h"
#include "module/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_INSTRUCTIONS = 4096 };

static unsigned long number_on(const TextLines *lines, size_t index)
{
    char digits[16] = {0};
    if (index < lines->count && lines->at[index].length < sizeof digits)
        memcpy(digits, lines->at[index].start, lines->at[index].length);
    return strtoul(digits, NULL, 10) % MOST_INSTRUCTIONS;
}

/* A module with as many instructions as the text claims, so that reading gets past that check. */
static Module *module_for(const char *text, size_t size)
{
    TextLines lines = text_split_lines(text, size);
    Module *module = module_new();
    module->name = "";
    module->code_count = (uint32_t)number_on(&lines, 3 + number_on(&lines, 2));
    module->code = ARENA_ARRAY(&module->arena, Instruction, module->code_count);
    VEC_FREE(&lines);
    return module;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    Module *module = module_for(text, size);
    Error error;
    if (symbols_read(module, "input", text, size, &error)) {
        Buffer out = {0};
        symbols_fit_source(module, 0, text, size);
        for (uint32_t pc = 0; pc <= module->code_count; pc++)
            module_function_name(module, pc);
        module_print(module, &out);
        buffer_clear(&out);
        symbols_write(module, &out);
        module->symbols = NULL;
        if (!symbols_read(module, "again", out.bytes, out.length, &error)) {
            fprintf(stderr, "%s\n", error.text);
            abort();
        }
        buffer_free(&out);
    }
    module_free(module);
    return 0;
}
