#include "base/cli.h"
#include "base/signals.h"
#include "base/text.h"
#include "dis/commands.h"

#include <string.h>

static const char help[] = "Usage: dis COMMAND [OPTION...] ...\n"
                           "Compile and run Limbo programs on a Dis virtual machine.\n"
                           "\n"
                           "Commands:\n"
                           "  run PROGRAM [ARG...]   run Limbo source or a .dis file\n"
                           "  compile FILE...        make x.dis and x.sbl from x.b\n"
                           "  dump FILE              show instructions beside their source lines\n"
                           "\n"
                           "  -h, --help             show this; each command has its own\n"
                           "      --version          show the version\n"
                           "\n"
                           "Examples:\n"
                           "  dis run hello.b\n"
                           "  dis compile hello.b && dis dump hello.dis\n";

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} commands[] = {{"run", dis_run}, {"compile", dis_compile}, {"dump", dis_dump}};

int main(int argc, char **argv)
{
    signals_begin();
    Cli cli = cli_begin("dis", help, NULL, argc, argv);
    cli.stop_at_operand = true;
    cli_next(&cli);
    if (cli.operand_count == 0)
        cli_usage_error("dis", "a command is needed: run, compile or dump");
    NearestName nearest = {.wanted = cli.operands[0]};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, nearest.wanted) == 0)
            return cli_finish("dis", commands[i].main(cli.operand_count, cli.operands));
        nearest_name_offer(&nearest, commands[i].name);
    }
    if (nearest.best)
        cli_usage_error("dis", "unknown command '%s'; did you mean '%s'?", nearest.wanted,
                        nearest.best);
    cli_usage_error("dis", "unknown command '%s'; to run a program, use 'dis run %s'",
                    nearest.wanted, nearest.wanted);
}
