#include "base/file.h"
#include "dis/commands.h"
#include "launch/options.h"
#include "module/format.h"
#include "module/print.h"
#include "module/symbols.h"
#include "module/verify.h"

static const char help[] =
    "Usage: dis dump [OPTION...] FILE\n"
    "Show a module: its instructions beside their source lines, then its types, data, exports,\n"
    "imports and handlers. FILE is a .dis file, or anything else that 'dis run' takes.\n"
    "\n"
    "  -I, --include DIR   also look in DIR for included files, moved source and .sbl files\n"
    "      --root DIR      also look in this Inferno tree\n"
    "      --no-folding    leave arithmetic on constants to the machine\n"
    "  -h, --help          show this\n"
    "\n"
    "Examples:\n"
    "  dis dump hello.b\n"
    "  dis dump -I src out/hello.dis\n";

static const CliOption option_table[] = {{'I', "include", "DIR"},
                                         {LAUNCH_ROOT, "root", "DIR"},
                                         {LAUNCH_NO_FOLDING, "no-folding", NULL},
                                         {0}};

static Module *read_object(const SearchPath *search, const char *path, const Buffer *contents,
                           Error *error)
{
    Module *module = module_read(path, buffer_text(contents), contents->length, error);
    if (module) {
        search_symbols(search, "dis", module, path);
        search_sources(search, "dis", module, path);
    }
    return module;
}

/* An empty error means that the compiler has said what is wrong. */
static Module *find_module(const LaunchOptions *options, const char *name, Error *error)
{
    ProgramPlace place;
    if (!search_program(&options->search, NULL, 0, name, &place, error))
        return NULL;
    error->text[0] = '\0';
    if (place.bundled)
        return search_compile_bundled(options->no_folding, place.bundled);
    Module *module = NULL;
    Buffer contents = {0};
    if (file_read(place.path, MODULE_MAX_FILE_BYTES, &contents, error))
        module = search_is_object(place.path, &contents)
                     ? read_object(&options->search, place.path, &contents, error)
                     : search_compile(&options->search, options->no_folding, place.path, &contents);
    buffer_free(&contents);
    free(place.path);
    return module;
}

/* A module that does not verify is still shown: that is when a dump is most wanted. */
static int dump(Module *module, const char *name)
{
    for (uint32_t i = 0; module->symbols && i < module->symbols->file_count; i++)
        if (module->symbols->files[i].stale)
            cli_warn("dis", "%s has changed since %s was compiled, so its lines are not shown",
                     module->symbols->files[i].name, name);
    Buffer text = {0};
    module_print(module, &text);
    fwrite(text.bytes, 1, text.length, stdout);
    buffer_free(&text);
    Error error;
    Verified verified;
    if (!module_verify(module, &verified, &error))
        return cli_fail("dis", "%s: %s", name, error.text);
    return STATUS_OK;
}

int dis_dump(int argc, char **argv)
{
    LaunchOptions options = launch_options_default();
    Cli cli = cli_begin("dis dump", help, option_table, argc, argv);
    while (cli_next(&cli))
        launch_option(&options, &cli);
    if (cli.operand_count != 1)
        cli_usage_error(cli.command, "one file is needed");

    Error error;
    Module *module = find_module(&options, cli.operands[0], &error);
    if (!module && error.text[0])
        cli_fail("dis", "%s", error.text);
    int status = module ? dump(module, cli.operands[0]) : STATUS_FAILED;
    module_free(module);
    launch_options_free(&options);
    return status;
}
