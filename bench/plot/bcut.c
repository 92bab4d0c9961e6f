/* bcut: keeps the chosen fields of each line. */
#include "base/cli.h"
#include "base/signals.h"
#include "bench/plot/lines.h"
#include "bench/ranges.h"

#include <string.h>

static const char help[] =
    "Usage: bcut LIST [FILE...]\n"
    "Keeps the listed fields of each line, in their order in the line. Blanks separate\n"
    "fields, which count from 1: an observation line's label is field 1. LIST is made of\n"
    "N, N-M, N- and -M, joined by commas. It reads standard input if no FILE is named.\n"
    "\n"
    "  -h, --help     show this text\n"
    "      --version  show the version\n"
    "\n"
    "Examples:\n"
    "  bgrep BASE x | bcut 1-201 | plot     the label and the first 200 values\n"
    "  bgrep BASE x | bcut 1,102- | plot    all but the first 100 values\n";

static const CliOption options[] = {{0}};

static void cut(const char *line, const NumberRanges *kept)
{
    bool first = true;
    for (uint64_t number = 1; *(line += strspn(line, " \t")); number++) {
        size_t length = strcspn(line, " \t");
        if (ranges_hold(kept, number)) {
            if (!first)
                putchar_unlocked(' ');
            fwrite_unlocked(line, 1, length, stdout);
            first = false;
        }
        line += length;
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    signals_begin();
    Cli cli = cli_begin("bcut", help, options, argc, argv);
    cli_next(&cli);
    if (cli.operand_count == 0)
        cli_usage_error("bcut", "no list of fields, such as 1-201");
    NumberRanges kept = {0};
    Error error;
    if (!ranges_parse(cli.operands[0], 1, &kept, &error)) {
        VEC_FREE(&kept);
        cli_usage_error("bcut", "%s", error.text);
    }
    Lines lines = {
        .command = "bcut", .paths = cli.operands + 1, .path_count = cli.operand_count - 1};
    for (TextSpan line; !ferror(stdout) && lines_next(&lines, &line);)
        cut(line.at, &kept);
    lines_close(&lines);
    VEC_FREE(&kept);
    return cli_finish("bcut", (int)lines.status);
}
