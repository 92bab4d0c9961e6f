#include "base/file.h"
#include "base/overwrite.h"
#include "dis/commands.h"
#include "launch/options.h"
#include "module/format.h"
#include "module/verify.h"

#include <string.h>
#include <sys/stat.h>

static const char help[] =
    "Usage: dis compile [OPTION...] FILE...\n"
    "Compile Limbo source. x.b gives x.dis and x.sbl, in the current folder.\n"
    "\n"
    "  -o, --output FILE   write the one module to FILE, and its .sbl beside that\n"
    "  -I, --include DIR   also look in DIR for included files\n"
    "      --root DIR      look in DIR/module before the bundled library\n"
    "  -w, --warnings      warn of unused variables and unreachable code\n"
    "      --no-folding    leave arithmetic on constants to the machine\n"
    "  -h, --help          show this\n"
    "\n"
    "Examples:\n"
    "  dis compile main.b helper.b\n"
    "  dis compile -I modules -o out/main.dis main.b\n";

static const CliOption option_table[] = {{'o', "output", "FILE"},
                                         {'I', "include", "DIR"},
                                         {'w', "warnings", NULL},
                                         {LAUNCH_ROOT, "root", "DIR"},
                                         {LAUNCH_NO_FOLDING, "no-folding", NULL},
                                         {0}};

/* `dis compile -o a.b b.b` is a slip, and a.b is not among the files that it reads. */
static bool is_limbo_source(const char *path)
{
    char *real = realpath(path, NULL);
    const char *ending = real ? path_ending(real) : "";
    bool is_source =
        strcmp(ending, ".b") == 0 || strcmp(ending, ".m") == 0 || strcmp(ending, ".src") == 0;
    free(real);
    return is_source;
}

/* There is no place for a symbol file beside a device or a pipe. */
static char *symbols_path_for(const char *output)
{
    struct stat status;
    bool is_stream = strcmp(output, "-") == 0 || strncmp(output, "/dev/std", 8) == 0 ||
                     (stat(output, &status) == 0 && !S_ISREG(status.st_mode));
    if (is_stream)
        return NULL;
    return strcmp(path_ending(output), ".dis") == 0 ? path_with_ending(output, ".sbl")
                                                    : xsprintf("%s.sbl", output);
}

static bool write_module(Module *module, const char *source, const char *output, Error *error)
{
    Verified verified;
    if (!module_verify(module, &verified, error))
        return error_set(error, "%s: the compiled module cannot run: %s", source, error->text);
    char *absolute = realpath(source, NULL);
    module->source_path = arena_strdup(&module->arena, absolute ? absolute : source);
    free(absolute);
    char *symbols_path = symbols_path_for(output);
    Buffer object = {0};
    Buffer symbols = {0};
    symbols_write(module, &symbols);
    bool done = module_write(module, &object, error) && overwrite_check(output, error) &&
                (!symbols_path || overwrite_check(symbols_path, error)) &&
                file_write(output, object.bytes, object.length, error) &&
                (!symbols_path || file_write(symbols_path, symbols.bytes, symbols.length, error));
    buffer_free(&object);
    buffer_free(&symbols);
    free(symbols_path);
    return done;
}

/* An empty error means that the compiler has said what is wrong. */
static bool compile_text(const LaunchOptions *options, const char *source, const Buffer *text,
                         const char *output, Error *error)
{
    if (search_is_object(source, text))
        return error_set(error, "%s: is a compiled module, not Limbo source", source);
    error->text[0] = '\0';
    Module *module = search_compile(&options->search, options->no_folding, source, text);
    bool done = module && write_module(module, source, output, error);
    module_free(module);
    return done;
}

static bool check_outputs(const char *output, Error *error)
{
    if (is_limbo_source(output))
        return error_set(error, "%s: the output would replace Limbo source", output);
    char *symbols_path = symbols_path_for(output);
    bool writable = file_check_writable(output, error) &&
                    (!symbols_path || file_check_writable(symbols_path, error));
    free(symbols_path);
    return writable;
}

static bool compile_file(const LaunchOptions *options, const char *source, const char *output)
{
    Error error;
    Buffer text = {0};
    char *named = path_with_ending(path_base(source), ".dis");
    output = output ? output : named;
    bool done = check_outputs(output, &error) &&
                file_read(source, SOURCE_MAX_FILE_BYTES, &text, &error) &&
                compile_text(options, source, &text, output, &error);
    if (!done && error.text[0])
        cli_fail("dis", "%s", error.text);
    free(named);
    buffer_free(&text);
    return done;
}

int dis_compile(int argc, char **argv)
{
    LaunchOptions options = launch_options_default();
    const char *output = NULL;
    Cli cli = cli_begin("dis compile", help, option_table, argc, argv);
    while (cli_next(&cli))
        if (cli.option->id == 'w')
            options.search.warns = true;
        else if (!launch_option(&options, &cli))
            output = cli.value;
    if (cli.operand_count == 0)
        cli_usage_error(cli.command, "a source file is needed");
    if (output && cli.operand_count > 1)
        cli_usage_error(cli.command, "--output takes one source file, not %d", cli.operand_count);

    int status = STATUS_OK;
    for (int i = 0; i < cli.operand_count; i++)
        if (!compile_file(&options, cli.operands[i], output))
            status = STATUS_FAILED;
    launch_options_free(&options);
    return status;
}
