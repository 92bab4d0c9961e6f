#include "cost/collect/atlas.h"

#include "base/map.h"
#include "module/jump_table.h"
#include "module/symbols.h"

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

static uint32_t line_at(Atlas *atlas, Map *known, const Code *code, uint32_t pc)
{
    const Symbols *symbols = code->module->symbols;
    if (!symbols || symbols->spans[pc].start.line == 0)
        return NO_INDEX;
    SourcePoint point = symbols->spans[pc].start;
    uint32_t line = map_get(known, map_pair(point.file, point.line));
    if (line == MAP_ABSENT) {
        line = (uint32_t)atlas->lines.count;
        VEC_PUSH(&atlas->lines, (AtlasLine){code->index, point.file, point.line});
        map_put(known, map_pair(point.file, point.line), line);
    }
    return line;
}

static void add_function(Atlas *atlas, Map *lines, Code *code, const FunctionExtent *extent)
{
    for (uint32_t pc = extent->first_pc; pc < extent->end_pc; pc++) {
        const Instruction *instruction = &code->module->code[pc];
        const OpcodeInfo *info = &opcode_table[instruction->op];
        Site site = {.instruction = atlas->instruction_count++,
                     .line = line_at(atlas, lines, code, pc),
                     .function = (uint32_t)atlas->functions.count,
                     .op = instruction->op,
                     .flow = info->flow,
                     .begins_line = true,
                     .is_simple = is_simple(instruction->op)};
        if (info->destination == OPERAND_PC)
            site.target = code->first + (uint32_t)instruction->destination.value;
        VEC_PUSH(&atlas->sites, site);
    }
    VEC_PUSH(&atlas->functions, (AtlasFunction){code, extent, code->first + extent->first_pc});
}

/*
 * Each turn of a loop that lies wholly on one line is an execution of that line. `run_start` is the
 * first of the instructions in a row that share the line of `from`.
 */
static bool stays_in_line(const Site *sites, CodeAddress run_start, CodeAddress from,
                          CodeAddress to)
{
    bool loops = to <= from && to >= run_start;
    return sites[from].line != NO_INDEX && sites[to].line == sites[from].line && !loops;
}

/* Arrivals are counted at the target, so they go on with its line only if every table's do. */
static void join_table(Site *sites, const Code *code, const JumpTable *table, CodeAddress run_start,
                       CodeAddress at, bool *entered)
{
    for (uint32_t i = 0; i <= table->count; i++) {
        int32_t pc = jump_table_target(table, i);
        if (pc == NO_DEFAULT)
            continue;
        CodeAddress target = code->first + (uint32_t)pc;
        entered[pc] |= !stays_in_line(sites, run_start, at, target);
        sites[target].picked_in_line = !entered[pc];
        sites[target].begins_line &= entered[pc];
    }
}

static void join_lines(Site *sites, const Code *code)
{
    JumpTables tables = {.module = code->module};
    bool *entered = NEW_ARRAY(bool, code->module->code_count);
    CodeAddress run_start = code->first, end = code->first + code->module->code_count;
    for (CodeAddress at = code->first; at < end; at++) {
        Site *site = &sites[at];
        if (site->line != sites[run_start].line)
            run_start = at;
        if (flow_goes_on(site->flow) && stays_in_line(sites, run_start, at, at + 1)) {
            site->falls_in_line = true;
            sites[at + 1].begins_line = false;
        }
        if (flow_jumps(site->flow) && stays_in_line(sites, run_start, at, site->target)) {
            site->jumps_in_line = true;
            sites[site->target].begins_line = false;
        }
        if (site->flow == FLOW_TABLE) {
            JumpTable table;
            jump_tables_find(&tables, at - code->first, &table);
            join_table(sites, code, &table, run_start, at, entered);
        }
    }
    free(entered);
    jump_tables_free(&tables);
}

void atlas_add(Atlas *atlas, Code *code)
{
    while (atlas->sites.count < code->first)
        VEC_PUSH(&atlas->sites,
                 (Site){.instruction = NO_INDEX, .line = NO_INDEX, .function = NO_INDEX});
    Map lines = {0};
    for (uint32_t i = 0; i < code->verified.function_count; i++)
        add_function(atlas, &lines, code, &code->verified.functions[i]);
    map_free(&lines);
    join_lines(atlas->sites.at, code);
}

void atlas_free(Atlas *atlas)
{
    VEC_FREE(&atlas->sites);
    VEC_FREE(&atlas->lines);
    VEC_FREE(&atlas->functions);
}

static int64_t between(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* What came to a function's first instruction, and not by a jump or a table, was a call. */
static void count_calls(const Atlas *atlas, const Flows *flows, const int64_t *arrived,
                        int64_t *calls)
{
    for (size_t i = 0; i < atlas->functions.count; i++) {
        CodeAddress entry = atlas->functions.at[i].entry;
        calls[i] = between(flows->reached[entry] - arrived[entry], 0, flows->counts[entry]);
    }
}

void atlas_count_entries(const Atlas *atlas, const Flows *flows, int64_t *line_entries,
                         int64_t *function_calls)
{
    const int64_t *counts = flows->counts, *taken = flows->taken, *reached = flows->reached;
    int64_t *arrived = NEW_ARRAY(int64_t, atlas->sites.count);
    for (CodeAddress at = 0; at < atlas->sites.count; at++) {
        arrived[at] += flows->picked[at];
        if (flow_jumps(atlas->sites.at[at].flow))
            arrived[atlas->sites.at[at].target] += taken[at];
    }
    for (CodeAddress at = 0; at < atlas->sites.count; at++) {
        const Site *site = &atlas->sites.at[at];
        if (site->line == NO_INDEX)
            continue;
        int64_t jumps = flow_jumps(site->flow) ? taken[at] : 0;
        line_entries[site->line] += site->begins_line ? counts[at] : reached[at];
        if (site->picked_in_line)
            line_entries[site->line] -= flows->picked[at];
        if (site->jumps_in_line)
            line_entries[site->line] -= jumps;
        if (site->falls_in_line)
            line_entries[site->line] -=
                between(reached[at + 1] - arrived[at + 1], 0, counts[at] - jumps);
    }
    count_calls(atlas, flows, arrived, function_calls);
    free(arrived);
}
