/* bench: hands over to the subcommand that the first argument names, or else to the suite. */
#include "base/cli.h"
#include "base/signals.h"
#include "bench/commands.h"

#include <string.h>

int main(int argc, char **argv)
{
    signals_begin();
    const BenchCommand *command = bench_commands;
    while (command->name && (argc < 2 || strcmp(command->name, argv[1]) != 0))
        command++;
    if (!command->run)
        cli_usage_error("bench", "name a subcommand");
    int skipped = command->name != NULL;
    return cli_finish("bench", command->run(argc - skipped, argv + skipped));
}
