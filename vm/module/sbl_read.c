#include "base/text.h"
#include "module/format.h"
#include "module/symbols.h"

#include <ctype.h>
#include <string.h>

enum { MAX_TYPE_DEPTH = 1000 };

/* After the first failure the text seems to have ended, so callers need not check each read. */
typedef struct Scanner {
    const char *name;
    const char *start, *at, *end;
    Module *module;
    Symbols *symbols;
    SourcePoint last; /* a position leaves out the file and line that have not changed */
    int depth;
    VEC(Landmark) landmarks;
    Error *error;
    bool failed;
} Scanner;

static void refuse(Scanner *scanner, const char *cause)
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

static bool accept(Scanner *scanner, char wanted)
{
    bool found = scanner->at < scanner->end && *scanner->at == wanted;
    scanner->at += found;
    return found;
}

static void expect(Scanner *scanner, char wanted)
{
    if (!accept(scanner, wanted))
        refuse(scanner, "damaged symbol file: unexpected character");
}

/* Compilers write -1 for a position that they do not know; it is read as 0. */
static uint32_t number(Scanner *scanner)
{
    bool negative = accept(scanner, '-');
    const char *first = scanner->at;
    uint64_t value = 0;
    while (scanner->at < scanner->end && isdigit((unsigned char)*scanner->at) && value <= INT32_MAX)
        value = value * 10 + (uint64_t)(*scanner->at++ - '0');
    if (scanner->at == first || value > INT32_MAX)
        refuse(scanner, "damaged symbol file: a number is missing or too large");
    return negative || scanner->failed ? 0 : (uint32_t)value;
}

/* The line that counts a table's entries, each of which takes a byte at least. */
static uint32_t count_line(Scanner *scanner)
{
    uint32_t count = number(scanner);
    expect(scanner, '\n');
    if (count > (size_t)(scanner->end - scanner->at))
        refuse(scanner, "the symbol file is truncated");
    return scanner->failed ? 0 : count;
}

static size_t skip_name(Scanner *scanner, char terminator)
{
    const char *first = scanner->at;
    while (scanner->at < scanner->end && *scanner->at != terminator && *scanner->at != '\n' &&
           *scanner->at)
        scanner->at++;
    size_t length = (size_t)(scanner->at - first);
    expect(scanner, terminator);
    return length;
}

static const char *name_line(Scanner *scanner)
{
    const char *first = scanner->at;
    return arena_strndup(&scanner->module->arena, first, skip_name(scanner, '\n'));
}

static const char *text_since(Scanner *scanner, const char *first)
{
    return arena_strndup(&scanner->module->arena, first, (size_t)(scanner->at - first));
}

/* point = [file ":"] [line "."] column */
static SourcePoint point(Scanner *scanner)
{
    uint32_t value = number(scanner);
    if (accept(scanner, ':')) {
        scanner->last.file = value;
        value = number(scanner);
    }
    if (accept(scanner, '.')) {
        scanner->last.line = value;
        value = number(scanner);
    }
    scanner->last.column = value;
    if (scanner->last.file >= scanner->symbols->file_count)
        refuse(scanner, "damaged symbol file: a file number is out of range");
    return scanner->last;
}

/* span = point "," point " " */
static SourceSpan span(Scanner *scanner)
{
    SourceSpan result = {.start = point(scanner)};
    expect(scanner, ',');
    result.end = point(scanner);
    expect(scanner, ' ');
    return result;
}

static void skip_type(Scanner *scanner);

/* variables = count "\n" {offset ":" name ":" span type "\n"} */
static void skip_variables(Scanner *scanner)
{
    for (uint32_t left = count_line(scanner); left > 0 && !scanner->failed; left--) {
        number(scanner);
        expect(scanner, ':');
        const char *name = scanner->at;
        size_t length = skip_name(scanner, ':');
        SourcePoint place = span(scanner).start;
        if (scanner->depth == 0)
            VEC_PUSH(&scanner->landmarks,
                     (Landmark){arena_strndup(&scanner->module->arena, name, length), place});
        skip_type(scanner);
        expect(scanner, '\n');
    }
}

/* tags = count "\n" {name ":" span ("\n" | size "\n" variables)} */
static void skip_tags(Scanner *scanner)
{
    for (uint32_t left = count_line(scanner); left > 0 && !scanner->failed; left--) {
        skip_name(scanner, ':');
        span(scanner);
        if (!accept(scanner, '\n')) {
            number(scanner);
            expect(scanner, '\n');
            skip_variables(scanner);
        }
    }
}

static void skip_type_after(Scanner *scanner, char letter)
{
    switch (letter) {
    case '@':
        number(scanner);
        expect(scanner, '\n');
        break;
    case 'a':
    case 'p':
        skip_name(scanner, ' ');
        span(scanner);
        number(scanner);
        expect(scanner, '\n');
        skip_variables(scanner);
        if (letter == 'p')
            skip_tags(scanner);
        break;
    case 't':
        number(scanner);
        expect(scanner, '.');
        skip_variables(scanner);
        break;
    case 'm':
        skip_name(scanner, '\n');
        span(scanner);
        skip_variables(scanner);
        break;
    case 'F':
        skip_variables(scanner);
        skip_type(scanner);
        break;
    case 'A':
    case 'C':
    case 'L':
    case 'R':
        skip_type(scanner);
        break;
    default:
        if (!letter || !strchr("nNBbifsP", letter))
            refuse(scanner, "damaged symbol file: unknown kind of type");
    }
}

static void skip_type(Scanner *scanner)
{
    if (++scanner->depth > MAX_TYPE_DEPTH || scanner->at == scanner->end)
        refuse(scanner, "damaged symbol file: types are nested too deeply");
    else
        skip_type_after(scanner, *scanner->at++);
    scanner->depth--;
}

static void refuse_as_stale(Scanner *scanner, const char *difference)
{
    if (!scanner->failed)
        error_set(scanner->error, "%s: does not belong to this build of %s: %s", scanner->name,
                  scanner->module->name, difference);
    scanner->failed = true;
    scanner->at = scanner->end;
}

static void read_header(Scanner *scanner)
{
    static const char magic[] = "limbo .sbl ";
    const char *line = name_line(scanner);
    bool has_magic = strncmp(line, magic, strlen(magic)) == 0;
    const char *version = has_magic ? line + strlen(magic) : "";
    if (strcmp(version, "2.0") != 0 && strcmp(version, "2.1") != 0) {
        scanner->failed = true;
        scanner->at = scanner->end;
        if (has_magic)
            error_set(scanner->error, "%s: version %.20s of the symbol file is not supported",
                      scanner->name, version);
        else
            error_set(scanner->error, "%s: not a Limbo symbol file", scanner->name);
    }
    /* Inferno's compiler cuts a long name short in the object file. */
    const char *name = scanner->module->name;
    if (strncmp(name_line(scanner), name, strlen(name)) != 0)
        refuse_as_stale(scanner, "it names another module");
}

static void read_files(Scanner *scanner)
{
    Symbols *symbols = scanner->symbols;
    symbols->file_count = count_line(scanner);
    if (symbols->file_count == 0)
        refuse(scanner, "damaged symbol file: it names no source file");
    symbols->files = ARENA_ARRAY(&scanner->module->arena, SourceFile, symbols->file_count);
    for (uint32_t i = 0; i < symbols->file_count && !scanner->failed; i++)
        symbols->files[i].name = name_line(scanner);
}

static void read_spans(Scanner *scanner)
{
    uint32_t count = count_line(scanner);
    if (count != scanner->module->code_count)
        refuse_as_stale(scanner, "the number of instructions differs");
    SourceSpan *spans = ARENA_ARRAY(&scanner->module->arena, SourceSpan, count);
    for (uint32_t pc = 0; pc < count && !scanner->failed; pc++) {
        spans[pc] = span(scanner);
        spans[pc].statement = number(scanner);
        expect(scanner, '\n');
    }
    scanner->symbols->spans = spans;
}

static int by_pc(const void *a, const void *b)
{
    uint32_t left = ((const FunctionSymbol *)a)->pc;
    uint32_t right = ((const FunctionSymbol *)b)->pc;
    return COMPARE(left, right);
}

static void read_functions(Scanner *scanner)
{
    uint32_t count = count_line(scanner);
    FunctionSymbol *functions = ARENA_ARRAY(&scanner->module->arena, FunctionSymbol, count);
    for (uint32_t i = 0; i < count && !scanner->failed; i++) {
        functions[i].pc = number(scanner);
        if (functions[i].pc >= scanner->module->code_count)
            refuse_as_stale(scanner, "a function starts outside the code");
        expect(scanner, ':');
        functions[i].name = name_line(scanner);
        const char *first = scanner->at;
        skip_variables(scanner);
        skip_variables(scanner);
        skip_type(scanner);
        functions[i].variables = text_since(scanner, first);
    }
    qsort(functions, count, sizeof *functions, by_pc);
    scanner->symbols->functions = functions;
    scanner->symbols->function_count = count;
}

/* digests = {"digest " file " " hexadecimal "\n"} */
static void read_digests(Scanner *scanner)
{
    static const char word[] = "digest ";
    while (strncmp(scanner->at, word, strlen(word)) == 0) {
        scanner->at += strlen(word);
        uint32_t file = number(scanner);
        expect(scanner, ' ');
        const char *digits = name_line(scanner);
        if (file >= scanner->symbols->file_count || strlen(digits) != 16)
            refuse(scanner, "damaged symbol file: bad digest");
        else
            scanner->symbols->files[file].digest = strtoull(digits, NULL, 16);
    }
}

static void read_tables(Scanner *scanner)
{
    read_header(scanner);
    read_files(scanner);
    read_spans(scanner);
    const char *first = scanner->at;
    for (uint32_t left = count_line(scanner); left > 0 && !scanner->failed; left--)
        skip_type(scanner);
    scanner->symbols->type_table = text_since(scanner, first);
    read_functions(scanner);
    first = scanner->at;
    skip_variables(scanner);
    scanner->symbols->data_table = text_since(scanner, first);
    read_digests(scanner);
    scanner->symbols->landmarks = arena_copy(&scanner->module->arena, scanner->landmarks.at,
                                             scanner->landmarks.count * sizeof(Landmark));
    scanner->symbols->landmark_count = (uint32_t)scanner->landmarks.count;
    VEC_FREE(&scanner->landmarks);
}

/* The file as its compiler wrote it, before an editor or a checkout touched it. */
static Buffer with_plain_lines(const char *text, size_t length)
{
    Buffer plain = {0};
    TextLines lines = text_split_lines(text, length);
    VEC_EACH (line, &lines) {
        buffer_add(&plain, line->start, line->length);
        buffer_add_byte(&plain, '\n');
    }
    VEC_FREE(&lines);
    return plain;
}

bool symbols_read(Module *module, const char *name, const char *text, size_t length, Error *error)
{
    Buffer plain = with_plain_lines(text, length);
    const char *start = buffer_text(&plain);
    Scanner scanner = {.name = name,
                       .start = start,
                       .at = start,
                       .end = start + plain.length,
                       .module = module,
                       .symbols = ARENA_NEW(&module->arena, Symbols),
                       .error = error};
    read_tables(&scanner);
    buffer_free(&plain);
    if (!scanner.failed)
        module->symbols = scanner.symbols;
    return !scanner.failed;
}
