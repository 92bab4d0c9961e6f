/* The stages in order: parse (which lexes), check (which folds), generate. */
#include "limbo/check.h"
#include "limbo/gen.h"
#include "limbo/parse.h"

static void run_stages(Compiler *compiler, const char *path, const char *text, size_t length)
{
    if (setjmp(compiler->give_up))
        return;
    Program *program = parse_program(compiler, path, text, length);
    if (compiler->error_count == 0)
        check_program(compiler, program);
    if (compiler->error_count == 0)
        gen_program(compiler, program);
}

Module *limbo_compile(const char *path, const char *text, size_t length,
                      const CompileOptions *options, Buffer *diagnostics)
{
    Compiler compiler = {.module = module_new(), .options = options, .diagnostics = diagnostics};
    run_stages(&compiler, path, text, length);
    compiler_free(&compiler);
    if (compiler.error_count == 0)
        return compiler.module;
    module_free(compiler.module);
    return NULL;
}
