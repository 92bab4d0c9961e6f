/* bgrep: prints the lines that match a pattern, however long they are. */
#include "base/cli.h"
#include "base/signals.h"
#include "bench/plot/lines.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: bgrep [OPTION...] PATTERN [FILE...]\n"
    "Prints the lines, of any length, that match an extended regular expression.\n"
    "It reads standard input if no FILE is named, and exits with 1 if no line matches.\n"
    "\n"
    "  -i, --ignore-case   take upper and lower case as the same\n"
    "  -v, --invert-match  print the lines that do not match\n"
    "  -h, --help          show this text\n"
    "      --version       show the version\n"
    "\n"
    "Examples:\n"
    "  bench -o >x\n"
    "  bgrep BASE x | plot\n"
    "  bgrep '^(CALL|SPAWN):' x | plot --log\n";

static const CliOption options[] = {{'i', "ignore-case", NULL}, {'v', "invert-match", NULL}, {0}};

typedef struct Pattern {
    const char *word; /* if the pattern is no more than that, which is much faster; else NULL */
    regex_t expression;
} Pattern;

/* regexec tries a pattern afresh at each place, which for a.*b is quadratic in the line's length.
 * Behind ^.* it takes one pass. But the added group would change a back-reference's meaning, and
 * that of a ')' that closes nothing. */
static bool needs_anchor(const char *text)
{
    int depth = 0;
    for (const char *c = text; *c && depth >= 0; c++) {
        if (*c == '\\' && isdigit((uint8_t)c[1]))
            return false;
        if (*c == '\\' && c[1])
            c++;
        else
            depth += (*c == '(') - (*c == ')');
    }
    return depth >= 0 && strpbrk(text, "*+{") && (*text != '^' || strchr(text, '|'));
}

static void compile(Pattern *pattern, const char *text, int flags)
{
    int problem = regcomp(&pattern->expression, text, REG_EXTENDED | REG_NOSUB | flags);
    if (problem) {
        char cause[128];
        regerror(problem, &pattern->expression, cause, sizeof cause);
        cli_usage_error("bgrep", "bad pattern '%s': %s", text, cause);
    }
    if (needs_anchor(text)) {
        regex_t anchored;
        char *whole = xsprintf("^.*(%s)", text);
        if (regcomp(&anchored, whole, REG_EXTENDED | REG_NOSUB | flags) == 0) {
            regfree(&pattern->expression);
            pattern->expression = anchored;
        }
        free(whole);
    }
    pattern->word = flags || strpbrk(text, "\\^$.[]|()*+?{}") ? NULL : text;
}

static bool matches(const Pattern *pattern, TextSpan line)
{
    if (pattern->word)
        return memmem(line.at, span_length(line), pattern->word, strlen(pattern->word)) != NULL;
    return regexec(&pattern->expression, line.at, 0, NULL, 0) == 0;
}

int main(int argc, char **argv)
{
    signals_begin();
    bool wanted = true, found = false;
    int flags = 0;
    Cli cli = cli_begin("bgrep", help, options, argc, argv);
    for (int id; (id = cli_next(&cli));)
        if (id == 'i')
            flags = REG_ICASE;
        else
            wanted = false;
    if (cli.operand_count == 0)
        cli_usage_error("bgrep", "no pattern");
    Pattern pattern;
    compile(&pattern, cli.operands[0], flags);

    Lines lines = {
        .command = "bgrep", .paths = cli.operands + 1, .path_count = cli.operand_count - 1};
    for (TextSpan line; !ferror(stdout) && lines_next(&lines, &line);)
        if (matches(&pattern, line) == wanted) {
            fwrite(line.at, 1, span_length(line), stdout);
            putchar('\n');
            found = true;
        }
    lines_close(&lines);
    regfree(&pattern.expression);
    return cli_finish("bgrep", (int)(found ? lines.status : STATUS_FAILED));
}
