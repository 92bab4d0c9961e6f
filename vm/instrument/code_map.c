#include "instrument/code_map.h"

#include "instrument/operand_names.h"
#include "module/jump_table.h"
#include "module/print.h"
#include "module/symbols.h"

#include <string.h>

static bool is_simple(Opcode op)
{
    const OpcodeInfo *info = &opcode_table[op];
    switch (op) {
    case OP_LEA:
    case OP_CASE:
    case OP_GOTO:
    case OP_INDX:
    case OP_INDB:
    case OP_INDW:
    case OP_INDL:
    case OP_INDF:
    case OP_INDC:
    case OP_LENA:
    case OP_LENC:
    case OP_HEADB:
    case OP_HEADW:
    case OP_HEADL:
    case OP_HEADF:
        return true;
    case OP_SPAWN:
        return false;
    default:
        break;
    }
    const OperandKind kinds[] = {info->source, info->middle, info->destination};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i] == OPERAND_PTR || kinds[i] == OPERAND_OUT_PTR || kinds[i] == OPERAND_MEMORY)
            return false;
    return info->flow != FLOW_STOP;
}

/* A module's files and lines, as they are first met. Only the files that gave code are listed. */
typedef struct SourceIndex {
    Profile *profile;
    const Symbols *symbols;
    Map files, lines;
} SourceIndex;

static uint32_t file_of(SourceIndex *sources, uint32_t number)
{
    Profile *profile = sources->profile;
    if (map_get(&sources->files, number) == MAP_ABSENT) {
        map_put(&sources->files, number, (uint32_t)profile->files.count);
        VEC_PUSH(&profile->files,
                 (ProfileFile){
                     .module = (uint32_t)profile->modules.count - 1,
                     .name = arena_strdup(&profile->arena, sources->symbols->files[number].name),
                     .state = SOURCE_MISSING});
    }
    return map_get(&sources->files, number);
}

static uint32_t line_at(SourceIndex *sources, uint32_t pc)
{
    if (!sources->symbols || sources->symbols->spans[pc].start.line == 0)
        return NO_INDEX;
    SourcePoint point = sources->symbols->spans[pc].start;
    uint32_t line = map_get(&sources->lines, map_pair(point.file, point.line));
    if (line == MAP_ABSENT) {
        line = (uint32_t)sources->profile->lines.count;
        map_put(&sources->lines, map_pair(point.file, point.line), line);
        VEC_PUSH(&sources->profile->lines,
                 (ProfileLine){.file = file_of(sources, point.file), .number = point.line});
    }
    return line;
}

static void add_function(CodeMap *map, SourceIndex *sources, const Code *code,
                         const FunctionExtent *extent)
{
    Profile *profile = map->profile;
    Buffer name = {0};
    code_function_name(code, extent, &name);
    VEC_PUSH(&profile->functions,
             (ProfileFunction){.module = (uint32_t)profile->modules.count - 1,
                               .name = arena_strdup(&profile->arena, buffer_text(&name)),
                               .first_instruction = (uint32_t)profile->instructions.count});
    buffer_free(&name);
    for (uint32_t pc = extent->first_pc; pc < extent->end_pc; pc++) {
        Opcode op = code->module->code[pc].op;
        VEC_PUSH(&profile->instructions,
                 (ProfileInstruction){.function = (uint32_t)profile->functions.count - 1,
                                      .line = line_at(sources, pc),
                                      .pc = pc,
                                      .op = profile_opcode(profile, opcode_table[op].name)});
        VEC_PUSH(&map->sites, (Site){op, is_simple(op), false, NO_INDEX, NO_INDEX, NO_INDEX});
    }
}

static void find_targets(CodeMap *map, const Module *module, uint32_t first)
{
    JumpTables tables = {.module = module};
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        const Instruction *instruction = &module->code[pc];
        if (flow_goes_on(opcode_table[instruction->op].flow))
            map->sites.at[first + pc].next = first + pc + 1;
        else if (instruction->op == OP_JMP)
            map->sites.at[first + pc].next = first + (uint32_t)instruction->destination.value;
        if (instruction->op == OP_CALL)
            map->sites.at[first + pc].callee =
                map->profile->instructions.at[first + (uint32_t)instruction->destination.value]
                    .function;
        if (opcode_table[instruction->op].flow != FLOW_TABLE)
            continue;
        JumpTable table;
        jump_tables_find(&tables, pc, &table);
        for (uint32_t i = 0; i < table.count; i++)
            map->sites.at[first + (uint32_t)jump_table_target(&table, i)].table = first + pc;
        /* Without an arm for it, the default is whatever follows the statement. */
        int32_t otherwise = jump_table_target(&table, table.count);
        if (otherwise > 0 && !flow_goes_on(opcode_table[module->code[otherwise - 1].op].flow))
            map->sites.at[first + (uint32_t)otherwise].table = first + pc;
    }
    jump_tables_free(&tables);
}

/* The only loops that the author did not write are those that fill a new array. */
static void find_inner_loops(CodeMap *map, const Module *module, uint32_t first)
{
    const SourceSpan *spans = module->symbols ? module->symbols->spans : NULL;
    for (uint32_t pc = 0, start = 0; spans && pc < module->code_count; pc++) {
        const Instruction *instruction = &module->code[pc];
        if (spans[pc].statement != spans[start].statement)
            start = pc;
        uint32_t head = (uint32_t)instruction->destination.value;
        if (!flow_jumps(opcode_table[instruction->op].flow) || head <= start || head > pc)
            continue;
        bool makes_array = false;
        for (uint32_t at = head; at-- > start && !makes_array;)
            makes_array = module->code[at].op == OP_NEWA || module->code[at].op == OP_NEWAZ;
        for (uint32_t at = head; makes_array && at <= pc; at++)
            map->sites.at[first + at].is_inner = true;
    }
}

static void add_module(CodeMap *map, const Code *code)
{
    Profile *profile = map->profile;
    MappedModule mapped = {(uint32_t)profile->instructions.count, (uint32_t)profile->files.count,
                           0};
    VEC_PUSH(&profile->modules,
             (ProfileModule){.name = arena_strdup(&profile->arena, code->module->name),
                             .path = arena_strdup(&profile->arena, code->path),
                             .has_symbols = code->module->symbols != NULL});
    SourceIndex sources = {.profile = profile, .symbols = code->module->symbols};
    for (uint32_t i = 0; i < code->verified.function_count; i++)
        add_function(map, &sources, code, &code->verified.functions[i]);
    map_free(&sources.files);
    map_free(&sources.lines);
    find_targets(map, code->module, mapped.first_instruction);
    find_inner_loops(map, code->module, mapped.first_instruction);
    mapped.file_count = (uint32_t)profile->files.count - mapped.first_file;
    VEC_PUSH(&map->modules, mapped);
}

static uint64_t mix(uint64_t digest, const void *bytes, size_t length)
{
    return digest * 31 + map_text_key(bytes, length);
}

/* Of all that a profile shows of a module. */
static uint64_t digest_of(const Code *code)
{
    const Module *module = code->module;
    uint64_t digest = mix(0, code->path, strlen(code->path));
    digest = mix(digest, module->name, strlen(module->name));
    digest = mix(digest, module->code, module->code_count * sizeof *module->code);
    if (!module->symbols)
        return digest;
    for (uint32_t i = 0; i < module->symbols->file_count; i++) {
        const SourceFile *file = &module->symbols->files[i];
        digest = file->text ? mix(digest, file->text, file->length) : digest + file->digest;
    }
    return mix(digest, module->symbols->spans, module->code_count * sizeof(SourceSpan));
}

void code_map_add(CodeMap *map, const Code *code)
{
    uint64_t digest = digest_of(code);
    uint32_t index = map_get(&map->module_index, digest);
    if (index == MAP_ABSENT) {
        map_put(&map->module_index, digest, index = (uint32_t)map->modules.count);
        add_module(map, code);
    }
    uint32_t count = code->module->code_count;
    while (map->instructions.count <= code->first + count)
        VEC_PUSH(&map->instructions, NO_INDEX);
    for (uint32_t pc = 0; pc < count; pc++)
        map->instructions.at[code->first + pc] = map->modules.at[index].first_instruction + pc;
    map->instructions.at[code->first + count] = NO_INDEX;
}

static void describe_file(Profile *profile, ProfileFile *file, const Symbols *symbols)
{
    const SourceFile *source = symbols->files;
    while (strcmp(source->name, file->name) != 0 &&
           source < symbols->files + symbols->file_count - 1)
        source++;
    if (file->state != SOURCE_MISSING)
        return;
    file->path = source->path ? arena_strdup(&profile->arena, source->path) : NULL;
    file->state = source->stale ? SOURCE_STALE : source->text ? SOURCE_PRESENT : SOURCE_MISSING;
    if (file->state == SOURCE_PRESENT) {
        file->text = arena_strndup(&profile->arena, source->text, source->length);
        file->length = source->length;
    }
}

void code_map_describe(CodeMap *map, const Code *code)
{
    Profile *profile = map->profile;
    ProfileInstruction *rows = &profile->instructions.at[code_map_instruction(map, code->first)];
    const MappedModule *mapped = &map->modules.at[profile->functions.at[rows->function].module];
    for (uint32_t i = 0; i < mapped->file_count; i++)
        describe_file(profile, &profile->files.at[mapped->first_file + i], code->module->symbols);
    if (rows->operands)
        return;
    Buffer text = {0};
    OperandNames *names = operand_names_open(code->module);
    for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
        buffer_clear(&text);
        instruction_print_operands(&code->module->code[pc], &text);
        rows[pc].operands = arena_strdup(&profile->arena, buffer_text(&text));
        buffer_clear(&text);
        operand_names_print(names, pc, &text);
        if (strcmp(buffer_text(&text), rows[pc].operands) != 0)
            rows[pc].names = arena_strdup(&profile->arena, buffer_text(&text));
    }
    operand_names_close(names);
    buffer_free(&text);
}

void code_map_free(CodeMap *map)
{
    counts_clear(map);
    VEC_FREE(&map->instructions);
    VEC_FREE(&map->sites);
    VEC_FREE(&map->modules);
    map_free(&map->module_index);
}
