/* The tokens of a .sbl file. */
#pragma once

#include "base/error.h"
#include "module/symbols.h"

/* After the first failure the text seems to have ended, so callers need not check each read. */
typedef struct Scanner {
    const char *name;
    const char *start, *at, *end;
    Arena *arena; /* for what is read */
    uint32_t file_count;
    SourcePoint last; /* a position leaves out the file and line that have not changed */
    Error *error;
    bool failed;
} Scanner;

void scan_refuse(Scanner *scanner, const char *cause);
bool scan_accept(Scanner *scanner, char wanted);
void scan_expect(Scanner *scanner, char wanted);
uint32_t scan_number(Scanner *scanner);
uint32_t scan_count(Scanner *scanner);
const char *scan_name(Scanner *scanner, char terminator);
SourceSpan scan_span(Scanner *scanner);
