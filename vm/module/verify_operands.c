/* Each operand has a mode that suits its kind, and lies inside the frame or the module's data. */
#include "module/verifier.h"

typedef struct Context {
    const Module *module;
    const Instruction *instruction;
    uint32_t frame_size;
} Context;

typedef struct Access {
    uint32_t size, alignment;
    bool may_be_immediate;
} Access;

/* As much of a MEMORY operand as is known before the instruction runs. */
static Access memory_access(const Context *context)
{
    const Instruction *instruction = context->instruction;
    const OpcodeInfo *info = &opcode_table[instruction->op];
    int32_t middle = instruction->middle.value;
    if (info->middle == OPERAND_TYPE && verify_is_type(context->module, middle))
        return (Access){context->module->types[middle].size, 1, false};
    if (info->middle == OPERAND_SIZE && instruction->middle.mode == ADDRESS_IMMEDIATE)
        return (Access){(uint32_t)middle, 1, false};
    if (info->flow == FLOW_TABLE)
        return (Access){4, 4, false};
    if (instruction->op == OP_ALT || instruction->op == OP_NBALT)
        return (Access){8, 4, false};
    /* To send a constant in an alt, Inferno's compiler takes the address of an immediate. */
    return (Access){0, 1, instruction->op == OP_SEND || instruction->op == OP_LEA};
}

static Access access_of(const Context *context, OperandKind kind)
{
    static const Access fixed[] = {
        [OPERAND_BYTE] = {1, 1, true},      [OPERAND_SHORT] = {2, 2, true},
        [OPERAND_WORD] = {4, 4, true},      [OPERAND_BIG] = {8, 4, false},
        [OPERAND_REAL] = {8, 4, false},     [OPERAND_PTR] = {4, 4, false},
        [OPERAND_OUT_BYTE] = {1, 1, false}, [OPERAND_OUT_SHORT] = {2, 2, false},
        [OPERAND_OUT_WORD] = {4, 4, false}, [OPERAND_OUT_BIG] = {8, 4, false},
        [OPERAND_OUT_REAL] = {8, 4, false}, [OPERAND_OUT_PTR] = {4, 4, false},
        [OPERAND_SIZE] = {4, 4, true},      [OPERAND_OPTIONAL] = {4, 4, true},
    };
    return kind == OPERAND_MEMORY ? memory_access(context) : fixed[kind];
}

/* Each of these returns what is wrong, or NULL. */
static const char *check_place(const Context *context, const Operand *operand, Access access)
{
    if (operand_is_indirect(operand)) {
        if ((uint32_t)operand->value > UINT16_MAX || (uint32_t)operand->field > UINT16_MAX)
            return "the offsets of an indirect operand must fit in 16 bits";
        access = (Access){4, 4, false};
    }
    int64_t end = (int64_t)operand->value + access.size;
    if (operand_is_in_frame(operand)) {
        if (operand->value < FRAME_RESULT || end > context->frame_size)
            return "an operand lies outside the frame";
    } else if (operand->value < 0 || end > context->module->data_size) {
        return "an operand lies outside the module's data";
    }
    return (uint32_t)operand->value % access.alignment ? "an operand is not aligned" : NULL;
}

static const char *check_index(const Operand *operand, uint32_t count, const char *out_of_range)
{
    if (operand->mode != ADDRESS_IMMEDIATE)
        return "an operand must be immediate";
    return (uint32_t)operand->value < count ? NULL : out_of_range;
}

static const char *check_operand(const Context *context, const Operand *operand, OperandKind kind)
{
    const Module *module = context->module;
    if (operand->mode == ADDRESS_NONE)
        return kind == OPERAND_NONE || kind == OPERAND_OPTIONAL ? NULL : "an operand is missing";
    switch (kind) {
    case OPERAND_NONE:
        return "it has an operand too many";
    case OPERAND_TYPE:
        return check_index(operand, module->type_count, "there is no such type");
    case OPERAND_IMPORTS:
        return check_index(operand, module->import_count, "there is no such import table");
    case OPERAND_PC:
        return check_index(operand, module->code_count, "the target lies outside the code");
    default:
        break;
    }
    Access access = access_of(context, kind);
    if (operand->mode != ADDRESS_IMMEDIATE)
        return check_place(context, operand, access);
    if (kind == OPERAND_SIZE && (uint32_t)operand->value > VERIFY_MAX_TYPE_BYTES)
        return "the size is out of range";
    return access.may_be_immediate ? NULL : "an operand cannot be immediate";
}

static const char *check_middle(const Context *context)
{
    const Instruction *instruction = context->instruction;
    const OpcodeInfo *info = &opcode_table[instruction->op];
    const Operand *middle = &instruction->middle;
    if (operand_is_indirect(middle))
        return "a middle operand cannot be indirect";
    bool is_value = info->middle >= OPERAND_BYTE && info->middle <= OPERAND_OUT_PTR;
    if (middle->mode == ADDRESS_NONE && is_value && info->destination != OPERAND_PC)
        middle = &instruction->destination;
    return check_operand(context, middle, info->middle);
}

static const char *check_calling(const Context *context)
{
    const Instruction *instruction = context->instruction;
    Opcode op = instruction->op;
    if (op == OP_FRAME && !verify_is_frame_type(context->module, instruction->source.value))
        return "the type has no room for a frame's header";
    bool is_local = op == OP_CALL || op == OP_SPAWN;
    bool is_linked = op == OP_MCALL || op == OP_MSPAWN;
    if ((is_local || is_linked) && instruction->source.mode == ADDRESS_IMMEDIATE)
        return "a frame cannot be immediate";
    if ((is_linked || op == OP_MFRAME) && instruction->middle.value < 0)
        return "the function's number is negative";
    return NULL;
}

bool verify_operands(const Module *module, uint32_t pc, uint32_t frame_size, Error *error)
{
    const Instruction *instruction = &module->code[pc];
    const OpcodeInfo *info = &opcode_table[instruction->op];
    Context context = {module, instruction, frame_size};
    const char *fault = check_middle(&context);
    if (!fault)
        fault = check_operand(&context, &instruction->source, info->source);
    if (!fault)
        fault = check_operand(&context, &instruction->destination, info->destination);
    if (!fault)
        fault = check_calling(&context);
    return !fault || verify_refuse(module, pc, error, fault);
}
