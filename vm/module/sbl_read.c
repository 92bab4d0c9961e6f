#include "base/text.h"
#include "module/format.h"
#include "module/variables.h"

#include <string.h>

typedef VEC(Landmark) Landmarks;

static const char *text_since(Scanner *scanner, const char *first)
{
    return arena_strndup(scanner->arena, first, (size_t)(scanner->at - first));
}

static void add_landmarks(Landmarks *landmarks, VariableList variables)
{
    for (uint32_t i = 0; i < variables.count; i++)
        VEC_PUSH(landmarks, (Landmark){variables.at[i].name, variables.at[i].declared});
}

static void refuse_as_stale(Scanner *scanner, const Module *module, const char *difference)
{
    if (!scanner->failed)
        error_set(scanner->error, "%s: does not belong to this build of %s: %s", scanner->name,
                  module->name, difference);
    scanner->failed = true;
    scanner->at = scanner->end;
}

static void read_header(Scanner *scanner, const Module *module)
{
    static const char magic[] = "limbo .sbl ";
    const char *line = scan_name(scanner, '\n');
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
    const char *name = module->name;
    if (strncmp(scan_name(scanner, '\n'), name, strlen(name)) != 0)
        refuse_as_stale(scanner, module, "it names another module");
}

static void read_files(Scanner *scanner, Symbols *symbols)
{
    scanner->file_count = symbols->file_count = scan_count(scanner);
    if (symbols->file_count == 0)
        scan_refuse(scanner, "damaged symbol file: it names no source file");
    symbols->files = ARENA_ARRAY(scanner->arena, SourceFile, symbols->file_count);
    for (uint32_t i = 0; i < symbols->file_count && !scanner->failed; i++)
        symbols->files[i].name = scan_name(scanner, '\n');
}

static void read_spans(Scanner *scanner, const Module *module, Symbols *symbols)
{
    uint32_t count = scan_count(scanner);
    if (count != module->code_count)
        refuse_as_stale(scanner, module, "the number of instructions differs");
    SourceSpan *spans = ARENA_ARRAY(scanner->arena, SourceSpan, count);
    for (uint32_t pc = 0; pc < count && !scanner->failed; pc++) {
        spans[pc] = scan_span(scanner);
        spans[pc].statement = scan_number(scanner);
        scan_expect(scanner, '\n');
    }
    symbols->spans = spans;
}

static int by_pc(const void *a, const void *b)
{
    uint32_t left = ((const FunctionSymbol *)a)->pc;
    uint32_t right = ((const FunctionSymbol *)b)->pc;
    return COMPARE(left, right);
}

static void read_functions(Scanner *scanner, const Module *module, Symbols *symbols,
                           TypeTable types, Landmarks *landmarks)
{
    uint32_t count = scan_count(scanner);
    FunctionSymbol *functions = ARENA_ARRAY(scanner->arena, FunctionSymbol, count);
    for (uint32_t i = 0; i < count && !scanner->failed; i++) {
        functions[i].pc = scan_number(scanner);
        if (functions[i].pc >= module->code_count)
            refuse_as_stale(scanner, module, "a function starts outside the code");
        scan_expect(scanner, ':');
        functions[i].name = scan_name(scanner, '\n');
        const char *first = scanner->at;
        FrameVariables frame = scan_frame(scanner, types);
        add_landmarks(landmarks, frame.arguments);
        add_landmarks(landmarks, frame.locals);
        functions[i].variables = text_since(scanner, first);
    }
    qsort(functions, count, sizeof *functions, by_pc);
    symbols->functions = functions;
    symbols->function_count = count;
}

/* digests = {"digest " file " " hexadecimal "\n"} */
static void read_digests(Scanner *scanner, Symbols *symbols)
{
    static const char word[] = "digest ";
    while (strncmp(scanner->at, word, strlen(word)) == 0) {
        scanner->at += strlen(word);
        uint32_t file = scan_number(scanner);
        scan_expect(scanner, ' ');
        const char *digits = scan_name(scanner, '\n');
        if (file >= symbols->file_count || strlen(digits) != 16)
            scan_refuse(scanner, "damaged symbol file: bad digest");
        else
            symbols->files[file].digest = strtoull(digits, NULL, 16);
    }
}

static Symbols *read_tables(Scanner *scanner, const Module *module)
{
    Symbols *symbols = ARENA_NEW(scanner->arena, Symbols);
    Landmarks landmarks = {0};
    read_header(scanner, module);
    read_files(scanner, symbols);
    read_spans(scanner, module, symbols);
    const char *first = scanner->at;
    TypeTable types = scan_type_table(scanner);
    symbols->type_table = text_since(scanner, first);
    read_functions(scanner, module, symbols, types, &landmarks);
    first = scanner->at;
    add_landmarks(&landmarks, scan_variables(scanner, types));
    symbols->data_table = text_since(scanner, first);
    read_digests(scanner, symbols);
    symbols->landmarks =
        arena_copy(scanner->arena, landmarks.at, landmarks.count * sizeof(Landmark));
    symbols->landmark_count = (uint32_t)landmarks.count;
    VEC_FREE(&landmarks);
    return symbols;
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
                       .arena = &module->arena,
                       .error = error};
    Symbols *symbols = read_tables(&scanner, module);
    buffer_free(&plain);
    if (!scanner.failed)
        module->symbols = symbols;
    return !scanner.failed;
}
