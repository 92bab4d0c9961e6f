#include "base/signals.h"
#include "cost/commands.h"

#include <string.h>

int main(int argc, char **argv)
{
    signals_begin();
    if (argc > 1 && strcmp(argv[1], "report") == 0)
        return command_report(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "diff") == 0)
        return command_diff(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "exec") == 0)
        return command_exec(argc - 1, argv + 1);
    return command_run(argc, argv);
}
