#include "module/scanner.h"

#include <ctype.h>

void scan_refuse(Scanner *scanner, const char *cause)
{
    if (scanner->failed)
        return;
    size_t line = 1;
    for (const char *at = scanner->start; at < scanner->at; at++)
        line += *at == '\n';
    error_set(scanner->error, "%s:%zu: %s", scanner->name, line,
              scanner->at == scanner->end ? "the symbol file is truncated" : cause);
    scanner->failed = true;
    scanner->at = scanner->end;
}

bool scan_accept(Scanner *scanner, char wanted)
{
    bool found = scanner->at < scanner->end && *scanner->at == wanted;
    scanner->at += found;
    return found;
}

void scan_expect(Scanner *scanner, char wanted)
{
    if (!scan_accept(scanner, wanted))
        scan_refuse(scanner, "damaged symbol file: unexpected character");
}

/* Compilers write -1 for a position that they do not know; it is read as 0. */
uint32_t scan_number(Scanner *scanner)
{
    bool negative = scan_accept(scanner, '-');
    const char *first = scanner->at;
    uint64_t value = 0;
    while (scanner->at < scanner->end && isdigit((unsigned char)*scanner->at) && value <= INT32_MAX)
        value = value * 10 + (uint64_t)(*scanner->at++ - '0');
    if (scanner->at == first || value > INT32_MAX)
        scan_refuse(scanner, "damaged symbol file: a number is missing or too large");
    return negative || scanner->failed ? 0 : (uint32_t)value;
}

/* The line that counts a table's entries, each of which takes a byte at least. */
uint32_t scan_count(Scanner *scanner)
{
    uint32_t count = scan_number(scanner);
    scan_expect(scanner, '\n');
    if (count > (size_t)(scanner->end - scanner->at))
        scan_refuse(scanner, "the symbol file is truncated");
    return scanner->failed ? 0 : count;
}

const char *scan_name(Scanner *scanner, char terminator)
{
    const char *first = scanner->at;
    while (scanner->at < scanner->end && *scanner->at != terminator && *scanner->at != '\n' &&
           *scanner->at)
        scanner->at++;
    const char *name = arena_strndup(scanner->arena, first, (size_t)(scanner->at - first));
    scan_expect(scanner, terminator);
    return name;
}

/* point = [file ":"] [line "."] column */
static SourcePoint point(Scanner *scanner)
{
    uint32_t value = scan_number(scanner);
    if (scan_accept(scanner, ':')) {
        scanner->last.file = value;
        value = scan_number(scanner);
    }
    if (scan_accept(scanner, '.')) {
        scanner->last.line = value;
        value = scan_number(scanner);
    }
    scanner->last.column = value;
    if (scanner->last.file >= scanner->file_count)
        scan_refuse(scanner, "damaged symbol file: a file number is out of range");
    return scanner->last;
}

/* span = point "," point " " */
SourceSpan scan_span(Scanner *scanner)
{
    SourceSpan result = {.start = point(scanner)};
    scan_expect(scanner, ',');
    result.end = point(scanner);
    scan_expect(scanner, ' ');
    return result;
}
