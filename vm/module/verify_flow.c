/*
 * An object file does not list its functions, so they are found here. The code is cut wherever
 * control cannot cross: after an instruction that does not go on, with no jump, table or handler
 * spanning the gap. Each piece is a function. The entry, the exports and the calls must all name
 * the start of a piece, and they give it its frame type.
 */
#include "base/vec.h"
#include "module/jump_table.h"
#include "module/verifier.h"

#include <string.h>

typedef struct Flow {
    const Module *module;
    uint32_t *reach;      /* for each pc, the last pc that must be in the same function */
    int32_t *frame_types; /* for each pc that something calls; else -1 */
    JumpTables tables;
    size_t entries_left; /* bounds the work when tables overlap */
    Error *error;
} Flow;

static bool join(Flow *flow, uint32_t pc, int32_t other)
{
    if ((uint32_t)other >= flow->module->code_count)
        return false;
    uint32_t low = pc < (uint32_t)other ? pc : (uint32_t)other;
    uint32_t high = pc < (uint32_t)other ? (uint32_t)other : pc;
    if (flow->reach[low] < high)
        flow->reach[low] = high;
    return true;
}

static size_t most_table_entries(const Module *module)
{
    size_t most = module->code_count;
    for (const DataItem *item = module->data; item < module->data + module->data_count; item++)
        most += item->kind == DATA_WORDS ? 16 * (size_t)item->count : 0;
    return most;
}

static const char *join_table(Flow *flow, uint32_t pc)
{
    JumpTable table;
    const char *fault = jump_tables_find(&flow->tables, pc, &table);
    if (fault)
        return fault;
    if (table.count > flow->entries_left)
        return "its table does not fit in the module's data";
    flow->entries_left -= table.count;
    int32_t otherwise = jump_table_target(&table, table.count);
    bool inside = otherwise == NO_DEFAULT || join(flow, pc, otherwise);
    for (uint32_t i = 0; inside && i < table.count; i++)
        inside = join(flow, pc, jump_table_target(&table, i));
    return inside ? NULL : "a target in its table lies outside the code";
}

static bool join_instructions(Flow *flow)
{
    const Module *module = flow->module;
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        ControlFlow kind = opcode_table[module->code[pc].op].flow;
        const char *fault = kind == FLOW_TABLE ? join_table(flow, pc) : NULL;
        if (flow_jumps(kind))
            join(flow, pc, module->code[pc].destination.value);
        if (flow_goes_on(kind) && !join(flow, pc, (int32_t)pc + 1))
            fault = "it runs off the end of the code";
        if (fault)
            return verify_refuse(module, pc, flow->error, fault);
    }
    return true;
}

static bool join_handler(Flow *flow, const ExceptionHandler *handler)
{
    uint32_t first = (uint32_t)handler->first_pc;
    bool sound = first < flow->module->code_count && handler->end_pc >= handler->first_pc &&
                 handler->declared_count <= handler->case_count;
    if (sound && handler->end_pc > handler->first_pc)
        sound = join(flow, first, handler->end_pc - 1);
    if (sound && handler->default_pc != -1)
        sound = join(flow, first, handler->default_pc);
    for (uint32_t i = 0; sound && i < handler->case_count; i++)
        sound = join(flow, first, handler->cases[i].pc);
    return sound;
}

static bool join_handlers(Flow *flow)
{
    for (uint32_t i = 0; i < flow->module->handler_count; i++)
        if (!join_handler(flow, &flow->module->handlers[i]))
            return error_set(flow->error, "handler %u reaches outside the code", i);
    return true;
}

static const char *mark_start(Flow *flow, int32_t pc, int32_t type)
{
    if ((uint32_t)pc >= flow->module->code_count)
        return "it lies outside the code";
    if (!verify_is_frame_type(flow->module, type))
        return "its type is not that of a frame";
    if (flow->frame_types[pc] >= 0 && flow->frame_types[pc] != type)
        return "the function is also entered with a frame of another type";
    flow->frame_types[pc] = type;
    return NULL;
}

static bool mark_exports(Flow *flow)
{
    const Module *module = flow->module;
    const char *fault =
        module->entry_pc == -1 ? NULL : mark_start(flow, module->entry_pc, module->entry_type);
    if (fault)
        return error_set(flow->error, "the entry point: %s", fault);
    for (uint32_t i = 0; i < module->export_count; i++) {
        const Export *export = &module->exports[i];
        if (export->pc == -1 && export->type == -1 && strcmp(export->name, ".mp") == 0)
            continue;
        fault = mark_start(flow, export->pc, export->type);
        if (fault)
            return error_set(flow->error, "exported function %s: %s", export->name, fault);
    }
    return true;
}

static bool makes_frame(const Instruction *instruction)
{
    return (instruction->op == OP_FRAME || instruction->op == OP_MFRAME) &&
           instruction->destination.mode == ADDRESS_FP;
}

/* A call's frame is the one last made, in its own function, in the word that the call names. */
static bool mark_calls(Flow *flow, const FunctionExtent *function, uint32_t *made_before)
{
    const Instruction *code = flow->module->code;
    for (uint32_t pc = function->first_pc; pc < function->end_pc; pc++) {
        if (makes_frame(&code[pc]))
            made_before[code[pc].destination.value / 4] = pc + 1;
        if (code[pc].op != OP_CALL && code[pc].op != OP_SPAWN)
            continue;
        const Operand *frame = &code[pc].source;
        uint32_t after = frame->mode == ADDRESS_FP ? made_before[frame->value / 4] : 0;
        const char *fault =
            after > function->first_pc && code[after - 1].op == OP_FRAME
                ? mark_start(flow, code[pc].destination.value, code[after - 1].source.value)
                : "no frame was made for it";
        if (fault)
            return verify_refuse(flow->module, pc, flow->error, fault);
    }
    return true;
}

static size_t frame_words_used(const Module *module)
{
    int32_t most = 0;
    for (const Instruction *at = module->code; at < module->code + module->code_count; at++) {
        if (at->source.mode == ADDRESS_FP && at->source.value > most)
            most = at->source.value;
        if (makes_frame(at) && at->destination.value > most)
            most = at->destination.value;
    }
    return (size_t)most / 4 + 1;
}

static bool assign_types(Flow *flow, FunctionExtent *functions, uint32_t count)
{
    uint32_t *made_before = NEW_ARRAY(uint32_t, frame_words_used(flow->module));
    bool sound = mark_exports(flow);
    for (uint32_t i = 0; sound && i < count; i++)
        sound = mark_calls(flow, &functions[i], made_before);
    free(made_before);
    for (uint32_t i = 0; sound && i < count; i++) {
        functions[i].frame_type = flow->frame_types[functions[i].first_pc];
        for (uint32_t pc = functions[i].first_pc + 1; sound && pc < functions[i].end_pc; pc++)
            if (flow->frame_types[pc] >= 0)
                sound = verify_refuse(flow->module, pc, flow->error,
                                      "a function starts here, but other code runs or jumps past");
    }
    return sound;
}

static FunctionExtent *cut(const Flow *flow, Arena *arena, uint32_t *count)
{
    VEC(FunctionExtent) pieces = {0};
    uint32_t first = 0;
    uint32_t last = 0;
    for (uint32_t pc = 0; pc < flow->module->code_count; pc++) {
        if (last < flow->reach[pc])
            last = flow->reach[pc];
        if (last <= pc) {
            VEC_PUSH(&pieces, (FunctionExtent){first, pc + 1, -1});
            first = pc + 1;
        }
    }
    FunctionExtent *functions = arena_copy(arena, pieces.at, pieces.count * sizeof *pieces.at);
    *count = (uint32_t)pieces.count;
    VEC_FREE(&pieces);
    return functions;
}

bool verify_flow(Module *module, Verified *verified, Error *error)
{
    Flow flow = {.module = module,
                 .reach = NEW_ARRAY(uint32_t, module->code_count),
                 .frame_types = NEW_ARRAY(int32_t, module->code_count),
                 .tables = {.module = module},
                 .entries_left = most_table_entries(module),
                 .error = error};
    memset(flow.frame_types, 0xFF, module->code_count * sizeof(int32_t));
    bool sound = join_instructions(&flow) && join_handlers(&flow);
    if (sound) {
        FunctionExtent *functions = cut(&flow, &module->arena, &verified->function_count);
        verified->functions = functions;
        sound = assign_types(&flow, functions, verified->function_count);
    }
    free(flow.reach);
    free(flow.frame_types);
    jump_tables_free(&flow.tables);
    return sound;
}
