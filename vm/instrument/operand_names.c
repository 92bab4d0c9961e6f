#include "instrument/operand_names.h"

#include "base/map.h"
#include "base/text.h"
#include "module/print.h"
#include "module/variables.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_NESTED_FIELDS = 8,
    MOST_STATEMENT_LINES = 40,
    MOST_SHARERS = 64,
    LONGEST_CONSTANT = 16
};

/* Finds variables by offset. Those that share a word form a list, the last declared first. */
typedef struct VariableIndex {
    Map first; /* by word */
    VEC(struct {
        const SymbolVariable *variable;
        uint32_t next;
        bool is_local;
    })
    entries;
} VariableIndex;

struct OperandNames {
    const Module *module;
    Arena arena;
    ModuleVariables variables;
    TextLines *files;
    VariableIndex globals, frame;
    Map constants; /* the data item at each offset */
    const FunctionSymbol *function;
    /* The instructions in a row that are of one statement, and its lines. */
    uint32_t first_pc, end_pc, first_line, last_line;
};

static void index_variables(VariableIndex *index, VariableList variables, bool is_local)
{
    enum { MOST_WORDS = 256 };
    for (uint32_t i = 0; i < variables.count; i++) {
        const SymbolVariable *variable = &variables.at[i];
        uint32_t words = LEAST((variable->type->size + 3) / 4, (uint32_t)MOST_WORDS);
        for (uint32_t word = variable->offset / 4; words-- > 0; word++) {
            VEC_RESERVE(&index->entries, index->entries.count + 1);
            index->entries.at[index->entries.count].variable = variable;
            index->entries.at[index->entries.count].next = map_get(&index->first, word);
            index->entries.at[index->entries.count].is_local = is_local;
            map_put(&index->first, word, (uint32_t)index->entries.count++);
        }
    }
}

static void free_index(VariableIndex *index)
{
    map_free(&index->first);
    VEC_FREE(&index->entries);
}

OperandNames *operand_names_open(const Module *module)
{
    OperandNames *names = NEW(OperandNames);
    names->module = module;
    names->variables = module_variables(module, &names->arena);
    index_variables(&names->globals, names->variables.globals, false);
    uint32_t depth = 0;
    for (uint32_t i = 0; i < module->data_count; i++) {
        const DataItem *item = &module->data[i];
        depth += (item->kind == DATA_ENTER) - (item->kind == DATA_LEAVE);
        if (depth == 0 && item->kind == DATA_STRING)
            map_put(&names->constants, item->offset, i);
        for (uint32_t j = 0; depth == 0 && item->kind == DATA_REALS && j < item->count; j++)
            map_put(&names->constants, item->offset + j * sizeof(double), i);
    }
    const Symbols *symbols = module->symbols;
    names->files = NEW_ARRAY(TextLines, symbols ? symbols->file_count : 0);
    for (uint32_t i = 0; symbols && i < symbols->file_count; i++)
        if (symbols->files[i].text)
            names->files[i] = text_split_lines(symbols->files[i].text, symbols->files[i].length);
    return names;
}

void operand_names_close(OperandNames *names)
{
    for (uint32_t i = 0; names->module->symbols && i < names->module->symbols->file_count; i++)
        VEC_FREE(&names->files[i]);
    free(names->files);
    free_index(&names->globals);
    free_index(&names->frame);
    map_free(&names->constants);
    arena_free(&names->arena);
    free(names);
}

static void turn_to(OperandNames *names, uint32_t pc)
{
    const Symbols *symbols = names->module->symbols;
    const FunctionSymbol *function = symbols_function_at(names->module, pc);
    if (function != names->function) {
        free_index(&names->frame);
        const FrameVariables *frame = &names->variables.frames[function - symbols->functions];
        index_variables(&names->frame, frame->arguments, false);
        index_variables(&names->frame, frame->locals, true);
        names->function = function;
    }
    if (pc >= names->first_pc && pc < names->end_pc)
        return;
    names->first_pc = names->end_pc = pc;
    names->first_line = names->last_line = symbols->spans[pc].start.line;
    for (; names->end_pc < names->module->code_count &&
           symbols->spans[names->end_pc].statement == symbols->spans[pc].statement;
         names->end_pc++) {
        uint32_t line = symbols->spans[names->end_pc].start.line;
        names->first_line = LEAST(names->first_line, line);
        names->last_line = line > names->last_line ? line : names->last_line;
    }
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static bool line_has_name(TextLine line, const char *name)
{
    enum { LONGEST_LINE = 1000 };
    size_t length = strlen(name);
    const char *end = line.start + LEAST(line.length, (size_t)LONGEST_LINE);
    for (const char *at = line.start;
         length > 0 && (at = memmem(at, (size_t)(end - at), name, length)); at++)
        if ((at == line.start || !is_name_byte(at[-1])) &&
            (at + length == end || !is_name_byte(at[length])))
            return true;
    return false;
}

/*
 * The symbols do not say where a local's scope ends, and after that temporaries take its place. So
 * a local is named only in a statement that mentions it.
 */
static bool is_in_use(const OperandNames *names, const SymbolVariable *local)
{
    SourcePoint here = names->module->symbols->spans[names->first_pc].start;
    const TextLines *lines = &names->files[here.file];
    if (local->declared.line > names->last_line || names->first_line == 0)
        return false;
    uint32_t last = LEAST(names->last_line, names->first_line + MOST_STATEMENT_LINES);
    for (uint32_t line = names->first_line; line <= last && line <= lines->count; line++)
        if (line_has_name(lines->at[line - 1], local->name))
            return true;
    return false;
}

static const SymbolVariable *find_variable(const OperandNames *names, const Operand *operand)
{
    const VariableIndex *index = operand_is_in_frame(operand) ? &names->frame : &names->globals;
    uint32_t at = map_get(&index->first, (uint32_t)operand->value / 4);
    for (int i = 0; at != MAP_ABSENT && i < MOST_SHARERS; at = index->entries.at[at].next, i++) {
        const SymbolVariable *variable = index->entries.at[at].variable;
        if (variable_covers(variable, (uint32_t)operand->value) &&
            (!index->entries.at[at].is_local || is_in_use(names, variable)))
            return variable;
    }
    return NULL;
}

/* Appends ".field" down to what lies at `offset`, and gives its type. `whole` stops at an adt's
 * start. */
static const SymbolType *print_fields(const SymbolType *type, uint32_t offset, bool whole,
                                      Buffer *out)
{
    for (int depth = 0; depth < MOST_NESTED_FIELDS && !(whole && offset == 0); depth++) {
        const SymbolVariable *field = variable_at(type->fields, offset);
        if (!field)
            break;
        buffer_printf(out, ".%s", field->name);
        offset -= field->offset;
        type = field->type;
    }
    return offset == 0 ? type : NULL;
}

static bool print_variable(const OperandNames *names, const Operand *operand, bool whole,
                           Buffer *out)
{
    const SymbolVariable *variable = find_variable(names, operand);
    if (!variable)
        return false;
    bool indirect = operand_is_indirect(operand);
    Buffer path = {0};
    buffer_add_text(&path, variable->name);
    const SymbolType *type = print_fields(
        variable->type, (uint32_t)operand->value - variable->offset, whole && !indirect, &path);
    size_t length = path.length;
    if (indirect && type && type->kind == SYMBOL_REF)
        type = print_fields(type->element, (uint32_t)operand->field, whole, &path);
    if (!indirect || (type && path.length > length))
        buffer_add_text(out, buffer_text(&path));
    else
        buffer_printf(out, "%d(%.*s)", operand->field, (int)length, path.bytes);
    buffer_free(&path);
    return true;
}

static bool print_constant(const OperandNames *names, const Operand *operand, Buffer *out)
{
    uint32_t index = map_get(&names->constants, (uint32_t)operand->value);
    if (operand->mode != ADDRESS_MP || index == MAP_ABSENT)
        return false;
    const DataItem *item = &names->module->data[index];
    if (item->kind == DATA_REALS) {
        buffer_printf(out, "$%.10g",
                      item->reals[((uint32_t)operand->value - item->offset) / sizeof(double)]);
        return true;
    }
    size_t length = 0;
    while (length < item->count && length < LONGEST_CONSTANT && isprint(item->bytes[length]))
        length++;
    buffer_printf(out, "\"%.*s%s\"", (int)length, (const char *)item->bytes,
                  length < item->count ? "..." : "");
    return true;
}

void operand_names_print(OperandNames *names, uint32_t pc, Buffer *out)
{
    const Instruction *instruction = &names->module->code[pc];
    const OpcodeInfo *info = &opcode_table[instruction->op];
    if (!symbols_function_at(names->module, pc)) {
        instruction_print_operands(instruction, out);
        return;
    }
    turn_to(names, pc);
    const Operand *operands[] = {&instruction->source, &instruction->middle,
                                 &instruction->destination};
    const OperandKind kinds[] = {info->source, info->middle, info->destination};
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        const Operand *operand = operands[i];
        if (operand->mode == ADDRESS_NONE)
            continue;
        buffer_add_text(out, separator);
        separator = ", ";
        if (operand->mode == ADDRESS_IMMEDIATE ||
            !(print_variable(names, operand, kinds[i] == OPERAND_MEMORY, out) ||
              print_constant(names, operand, out)))
            operand_print(operand, out);
    }
}
