#include "module/variables.h"

#include "base/vec.h"

#include <string.h>

enum { MAX_TYPE_DEPTH = 1000 };

static const SymbolType no_type = {.kind = SYMBOL_NONE};

static const SymbolType *type(Scanner *scanner, TypeTable table, int depth);

/* variables = count "\n" {offset ":" name ":" span type "\n"} */
static VariableList variables(Scanner *scanner, TypeTable table, int depth)
{
    VEC(SymbolVariable) found = {0};
    for (uint32_t left = scan_count(scanner); left > 0 && !scanner->failed; left--) {
        SymbolVariable variable = {.offset = scan_number(scanner)};
        scan_expect(scanner, ':');
        variable.name = scan_name(scanner, ':');
        variable.declared = scan_span(scanner).start;
        variable.type = type(scanner, table, depth);
        scan_expect(scanner, '\n');
        VEC_PUSH(&found, variable);
    }
    VariableList list = {arena_copy(scanner->arena, found.at, found.count * sizeof *found.at),
                         (uint32_t)found.count};
    VEC_FREE(&found);
    return list;
}

/* tags = count "\n" {name ":" span ("\n" | size "\n" variables)} */
static void read_tags(Scanner *scanner, TypeTable table, int depth, SymbolType *pick)
{
    VEC(SymbolType) tags = {0};
    for (uint32_t left = scan_count(scanner); left > 0 && !scanner->failed; left--) {
        /* A tag that gives no fields has those of the one before. */
        SymbolType tag = tags.count > 0 ? VEC_LAST(&tags) : (SymbolType){.kind = SYMBOL_ADT};
        tag.name = scan_name(scanner, ':');
        scan_span(scanner);
        if (!scan_accept(scanner, '\n')) {
            tag.size = scan_number(scanner);
            scan_expect(scanner, '\n');
            tag.fields = variables(scanner, table, depth);
        }
        VEC_PUSH(&tags, tag);
    }
    pick->tags = arena_copy(scanner->arena, tags.at, tags.count * sizeof *tags.at);
    pick->tag_count = (uint32_t)tags.count;
    VEC_FREE(&tags);
}

static void read_parts(Scanner *scanner, TypeTable table, int depth, SymbolType *result)
{
    switch (result->kind) {
    case SYMBOL_ADT:
    case SYMBOL_PICK:
        result->name = scan_name(scanner, ' ');
        scan_span(scanner);
        result->size = scan_number(scanner);
        scan_expect(scanner, '\n');
        result->fields = variables(scanner, table, depth);
        if (result->kind == SYMBOL_PICK)
            read_tags(scanner, table, depth, result);
        break;
    case SYMBOL_TUPLE:
        result->size = scan_number(scanner);
        scan_expect(scanner, '.');
        result->fields = variables(scanner, table, depth);
        break;
    case SYMBOL_MODULE:
        result->name = scan_name(scanner, '\n');
        scan_span(scanner);
        variables(scanner, table, depth);
        break;
    case SYMBOL_FUNCTION:
        variables(scanner, table, depth);
        type(scanner, table, depth);
        break;
    case SYMBOL_ARRAY:
    case SYMBOL_CHANNEL:
    case SYMBOL_LIST:
    case SYMBOL_REF:
        result->element = type(scanner, table, depth);
        break;
    case SYMBOL_BIG:
    case SYMBOL_REAL:
        result->size = 8;
        break;
    case SYMBOL_BYTE:
        result->size = 1;
        break;
    case SYMBOL_NONE:
    case SYMBOL_NIL:
    case SYMBOL_INT:
    case SYMBOL_STRING:
    case SYMBOL_POLYMORPHIC:
        break;
    default:
        scan_refuse(scanner, "damaged symbol file: unknown kind of type");
    }
}

static const SymbolType *type(Scanner *scanner, TypeTable table, int depth)
{
    if (depth >= MAX_TYPE_DEPTH || scanner->at == scanner->end) {
        scan_refuse(scanner, "damaged symbol file: types are nested too deeply");
        return &no_type;
    }
    if (scan_accept(scanner, '@')) {
        uint32_t index = scan_number(scanner);
        scan_expect(scanner, '\n');
        return index < table.count ? &table.at[index] : &no_type;
    }
    SymbolType *result = ARENA_NEW(scanner->arena, SymbolType);
    *result = (SymbolType){.kind = (SymbolKind)(uint8_t)*scanner->at++, .size = 4};
    read_parts(scanner, table, depth + 1, result);
    return result;
}

TypeTable scan_type_table(Scanner *scanner)
{
    uint32_t count = scan_count(scanner);
    SymbolType *types = ARENA_ARRAY(scanner->arena, SymbolType, count);
    TypeTable table = {types, count};
    for (uint32_t i = 0; i < count && !scanner->failed; i++)
        types[i] = *type(scanner, table, 0);
    return table;
}

VariableList scan_variables(Scanner *scanner, TypeTable types)
{
    return variables(scanner, types, 0);
}

FrameVariables scan_frame(Scanner *scanner, TypeTable types)
{
    FrameVariables frame = {.arguments = scan_variables(scanner, types)};
    frame.locals = scan_variables(scanner, types);
    type(scanner, types, 0);
    return frame;
}

/* A position may leave out its line, so the texts are read in their order in the file. */
static Scanner *turn_to(Scanner *scanner, const char *text)
{
    scanner->start = scanner->at = text ? text : "";
    scanner->end = scanner->start + strlen(scanner->start);
    scanner->failed = false;
    return scanner;
}

ModuleVariables module_variables(const Module *module, Arena *arena)
{
    const Symbols *symbols = module->symbols;
    if (!symbols)
        return (ModuleVariables){0};
    Error unused;
    Scanner scanner = {
        .name = module->name, .arena = arena, .file_count = symbols->file_count, .error = &unused};
    TypeTable types = scan_type_table(turn_to(&scanner, symbols->type_table));
    FrameVariables *frames = ARENA_ARRAY(arena, FrameVariables, symbols->function_count);
    for (uint32_t i = 0; i < symbols->function_count; i++)
        frames[i] = scan_frame(turn_to(&scanner, symbols->functions[i].variables), types);
    return (ModuleVariables){scan_variables(turn_to(&scanner, symbols->data_table), types), frames};
}

const SymbolVariable *variable_at(VariableList variables, uint32_t offset)
{
    for (uint32_t i = 0; i < variables.count; i++)
        if (variable_covers(&variables.at[i], offset))
            return &variables.at[i];
    return NULL;
}
