#include "bench/ops/cases.h"

#include <stdio.h>
#include <string.h>

const AddressMode case_modes[CASE_MODES] = {ADDRESS_FP, ADDRESS_IMMEDIATE, ADDRESS_MP,
                                            ADDRESS_FP_INDIRECT, ADDRESS_MP_INDIRECT};

const char *case_mode_name(AddressMode mode)
{
    static const char *const names[] = {
        [ADDRESS_NONE] = "", [ADDRESS_IMMEDIATE] = "imm",     [ADDRESS_FP] = "fp",
        [ADDRESS_MP] = "mp", [ADDRESS_FP_INDIRECT] = "n(fp)", [ADDRESS_MP_INDIRECT] = "n(mp)"};
    return names[mode];
}

/* An instruction, or a few that only make sense together. Unused places hold nops. */
typedef struct Recipe {
    const char *name;
    Instruction body[CASE_INSTRUCTIONS], setup[CASE_SETUP];
} Recipe;

// clang-format off
#define NO {ADDRESS_NONE, 0, 0}
#define AT(offset) {ADDRESS_FP, FRAME_AREA + (offset), 0}
#define IMM(value) {ADDRESS_IMMEDIATE, (value), 0}
#define NEW_FRAME {ADDRESS_FP, FRAME_ARGUMENTS, 0}
#define ARRAY_OF(type) {{OP_NEWAZ, IMM(16), IMM(type), AT(OBJECT)}}
#define INDEX(op, type) {{op, AT(OBJECT), AT(SCALAR_D), AT(WORD_S)}}, ARRAY_OF(type)
#define CONS(op, from, size) {{op, AT(from), size, AT(POINTER_D)}, {OP_TAIL, AT(POINTER_D), NO, AT(POINTER_D)}}, {{0}}
#define HEAD(op, cons, from, size, to) {{op, AT(OBJECT), size, AT(to)}}, {{cons, AT(from), size, AT(OBJECT)}}
#define LIST {{OP_CONSW, AT(WORD_S), NO, AT(OBJECT)}, {OP_CONSW, AT(WORD_S), NO, AT(OBJECT)}}
#define ALONE(op, s, m, d) {{op, s, m, d}}, {{0}}
#define LOADED {{OP_LOAD, AT(STRING_S), IMM(0), AT(OBJECT)}}

/* Those whose operands cannot be told from the opcode table alone. */
static const Recipe recipes[] = {
    {"jmp", ALONE(OP_JMP, NO, NO, IMM(TO_NEXT_COPY))},
    {"goto", ALONE(OP_GOTO, AT(WORD_S), NO, NO)},
    {"case", ALONE(OP_CASE, AT(WORD_S), NO, NO)},
    {"casel", ALONE(OP_CASEL, AT(BIG_S), NO, NO)},
    {"frame+call+ret", {{OP_FRAME, IMM(OPS_TYPE_CALLEE), NO, NEW_FRAME}, {OP_CALL, NEW_FRAME, NO, IMM(TO_CALLEE)}}, {{0}}},
    {"mframe+mcall+ret", {{OP_MFRAME, AT(OBJECT), IMM(0), NEW_FRAME}, {OP_MCALL, NEW_FRAME, IMM(0), AT(OBJECT)}}, LOADED},
    {"load", ALONE(OP_LOAD, AT(STRING_S), IMM(0), AT(POINTER_D))},
    {"self", ALONE(OP_SELF, NO, NO, AT(POINTER_D))},
    {"movpc", ALONE(OP_MOVPC, IMM(0), NO, AT(SCALAR_D))},
    {"lea", ALONE(OP_LEA, AT(WORD_S), NO, AT(SCALAR_D))},
    {"movw, by destination", ALONE(OP_MOVW, IMM(1), NO, AT(SCALAR_D))},
    {"addw, in place", ALONE(OP_ADDW, IMM(1), NO, AT(SCALAR_D))},
    {"addw+mulw, chained", {{OP_ADDW, AT(WORD_S), AT(WORD_M), AT(SCALAR_D)}, {OP_MULW, AT(WORD_S), AT(SCALAR_D), AT(BLOCK_D)}}, {{0}}},
    {"mulf+addf, chained", {{OP_MULF, AT(REAL_S), AT(REAL_M), AT(SCALAR_D)}, {OP_ADDF, AT(REAL_S), AT(SCALAR_D), AT(BLOCK_D)}}, {{0}}},
    {"addw+bltw, chained", {{OP_ADDW, AT(WORD_S), AT(WORD_M), AT(SCALAR_D)}, {OP_BLTW, AT(SCALAR_D), AT(WORD_S), IMM(TO_END)}}, {{0}}},
    {"movp", ALONE(OP_MOVP, AT(STRING_S), NO, AT(POINTER_D))},
    {"movm", ALONE(OP_MOVM, AT(BIG_S), IMM(16), AT(BLOCK_D))},
    {"movmp", ALONE(OP_MOVMP, AT(POINTER_PAIR), IMM(OPS_TYPE_PAIR), AT(POINTER_PAIR_D))},
    {"tcmp", ALONE(OP_TCMP, AT(STRING_S), NO, AT(STRING_M))},
    {"cvtxx", ALONE(OP_CVTXX, AT(WORD_S), IMM(4), AT(SCALAR_D))},
    {"cvtxx0", ALONE(OP_CVTXX0, AT(WORD_S), IMM(4), AT(SCALAR_D))},
    {"cvtxx1", ALONE(OP_CVTXX1, AT(WORD_S), IMM(4), AT(SCALAR_D))},

    {"new", ALONE(OP_NEW, IMM(OPS_TYPE_PAIR), NO, AT(POINTER_D))},
    {"newz", ALONE(OP_NEWZ, IMM(OPS_TYPE_PAIR), NO, AT(POINTER_D))},
    {"newa", ALONE(OP_NEWA, AT(WORD_S), IMM(OPS_TYPE_WORD), AT(POINTER_D))},
    {"newaz", ALONE(OP_NEWAZ, AT(WORD_S), IMM(OPS_TYPE_WORD), AT(POINTER_D))},
    {"newcb", ALONE(OP_NEWCB, NO, NO, AT(POINTER_D))},
    {"newcw", ALONE(OP_NEWCW, NO, NO, AT(POINTER_D))},
    {"newcl", ALONE(OP_NEWCL, NO, NO, AT(POINTER_D))},
    {"newcf", ALONE(OP_NEWCF, NO, NO, AT(POINTER_D))},
    {"newcp", ALONE(OP_NEWCP, NO, NO, AT(POINTER_D))},
    {"newcm", ALONE(OP_NEWCM, IMM(16), NO, AT(POINTER_D))},
    {"newcmp", ALONE(OP_NEWCMP, IMM(OPS_TYPE_PAIR), NO, AT(POINTER_D))},
    {"send+recv", {{OP_SEND, AT(WORD_S), NO, AT(OBJECT)}, {OP_RECV, AT(OBJECT), NO, AT(SCALAR_D)}}, {{OP_NEWCW, NO, IMM(1), AT(OBJECT)}}},

    {"indb", INDEX(OP_INDB, OPS_TYPE_BYTE)},
    {"indw", INDEX(OP_INDW, OPS_TYPE_WORD)},
    {"indl", INDEX(OP_INDL, OPS_TYPE_LONG)},
    {"indf", INDEX(OP_INDF, OPS_TYPE_LONG)},
    {"indx", INDEX(OP_INDX, OPS_TYPE_PAIR)},
    {"indw+movw", {{OP_INDW, AT(OBJECT), AT(SCALAR_D), AT(WORD_S)}, {OP_MOVW, {ADDRESS_FP_INDIRECT, FRAME_AREA + SCALAR_D, 0}, NO, AT(BLOCK_D)}}, ARRAY_OF(OPS_TYPE_WORD)},
    {"lena", {{OP_LENA, AT(OBJECT), NO, AT(SCALAR_D)}}, ARRAY_OF(OPS_TYPE_BYTE)},
    {"movp+slicea", {{OP_MOVP, AT(OBJECT), NO, AT(POINTER_D)}, {OP_SLICEA, IMM(1), IMM(4), AT(POINTER_D)}}, ARRAY_OF(OPS_TYPE_BYTE)},
    {"slicela", {{OP_SLICELA, AT(POINTER_D), IMM(1), AT(OBJECT)}}, {{OP_NEWAZ, IMM(16), IMM(OPS_TYPE_BYTE), AT(OBJECT)}, {OP_CVTCA, AT(STRING_S), NO, AT(POINTER_D)}}},

    {"consb+tail", CONS(OP_CONSB, WORD_S, NO)},
    {"consw+tail", CONS(OP_CONSW, WORD_S, NO)},
    {"consl+tail", CONS(OP_CONSL, BIG_S, NO)},
    {"consf+tail", CONS(OP_CONSF, REAL_S, NO)},
    {"consp+tail", CONS(OP_CONSP, STRING_S, NO)},
    {"consm+tail", CONS(OP_CONSM, BIG_S, IMM(16))},
    {"consmp+tail", CONS(OP_CONSMP, POINTER_PAIR, IMM(OPS_TYPE_PAIR))},
    {"headb", HEAD(OP_HEADB, OP_CONSB, WORD_S, NO, SCALAR_D)},
    {"headw", HEAD(OP_HEADW, OP_CONSW, WORD_S, NO, SCALAR_D)},
    {"headl", HEAD(OP_HEADL, OP_CONSL, BIG_S, NO, SCALAR_D)},
    {"headf", HEAD(OP_HEADF, OP_CONSF, REAL_S, NO, SCALAR_D)},
    {"headp", HEAD(OP_HEADP, OP_CONSP, STRING_S, NO, POINTER_D)},
    {"headm", HEAD(OP_HEADM, OP_CONSM, BIG_S, IMM(16), BLOCK_D)},
    {"headmp", HEAD(OP_HEADMP, OP_CONSMP, POINTER_PAIR, IMM(OPS_TYPE_PAIR), POINTER_PAIR_D)},
    {"tail", {{OP_TAIL, AT(OBJECT), NO, AT(POINTER_D)}}, LIST},
    {"lenl", {{OP_LENL, AT(OBJECT), NO, AT(SCALAR_D)}}, LIST},

    {"lenc", ALONE(OP_LENC, AT(STRING_S), NO, AT(SCALAR_D))},
    {"indc", ALONE(OP_INDC, AT(STRING_S), AT(WORD_S), AT(SCALAR_D))},
    {"insc", {{OP_INSC, AT(WORD_S), IMM(1), AT(OBJECT)}}, {{OP_CVTWC, AT(WORD_M), NO, AT(OBJECT)}}},
    {"addc", ALONE(OP_ADDC, AT(STRING_S), AT(STRING_M), AT(POINTER_D))},
    {"movp+slicec", {{OP_MOVP, AT(STRING_S), NO, AT(POINTER_D)}, {OP_SLICEC, IMM(1), IMM(4), AT(POINTER_D)}}, {{0}}},
    {"cvtca", ALONE(OP_CVTCA, AT(STRING_S), NO, AT(POINTER_D))},
    {"cvtac", {{OP_CVTAC, AT(OBJECT), NO, AT(POINTER_D)}}, {{OP_CVTCA, AT(STRING_S), NO, AT(OBJECT)}}},
    {"cvtcw", ALONE(OP_CVTCW, AT(STRING_S), NO, AT(SCALAR_D))},
    {"cvtcl", ALONE(OP_CVTCL, AT(STRING_S), NO, AT(SCALAR_D))},
    {"cvtcf", ALONE(OP_CVTCF, AT(STRING_S), NO, AT(SCALAR_D))},
    {"cvtwc", ALONE(OP_CVTWC, AT(WORD_M), NO, AT(POINTER_D))},
    {"cvtlc", ALONE(OP_CVTLC, AT(BIG_M), NO, AT(POINTER_D))},
    {"cvtfc", ALONE(OP_CVTFC, AT(REAL_M), NO, AT(POINTER_D))},
};
// clang-format on

static Operand at(int32_t offset)
{
    return (Operand)AT(offset);
}

static bool is_in_area(const Operand *operand)
{
    return operand->mode == ADDRESS_FP && operand->value >= FRAME_AREA;
}

/* False if the operand cannot have that mode. */
static bool change_mode(Operand *operand, OperandKind kind, AddressMode mode)
{
    int32_t offset = operand->value - FRAME_AREA;
    if (mode == ADDRESS_IMMEDIATE) {
        int32_t value = offset == WORD_S ? WORD_S_VALUE : WORD_M_VALUE;
        *operand = (Operand)IMM(kind == OPERAND_BYTE ? value & 0xFF : value);
        return kind == OPERAND_WORD || kind == OPERAND_BYTE;
    }
    if (mode == ADDRESS_MP)
        *operand = (Operand){mode, offset, 0};
    else if (mode != ADDRESS_FP)
        *operand = (Operand){mode, mode == ADDRESS_FP_INDIRECT ? FRAME_RECORD : AREA_BYTES, offset};
    return true;
}

static void add_in_each_mode(OpCases *cases, OpCase plain)
{
    const OpcodeInfo *info = &opcode_table[plain.body[0].op];
    bool by_source = is_in_area(&plain.body[0].source);
    if (!by_source && !is_in_area(&plain.body[0].destination)) {
        VEC_PUSH(cases, plain);
        return;
    }
    for (size_t i = 0; i < CASE_MODES; i++) {
        OpCase each = plain;
        each.mode = case_modes[i];
        if (change_mode(by_source ? &each.body[0].source : &each.body[0].destination,
                        by_source ? info->source : info->destination, each.mode))
            VEC_PUSH(cases, each);
    }
}

static OpCase case_of(const char *name, const char *suffix, Instruction instruction)
{
    OpCase op_case = {.body = {instruction}, .body_count = 1, .executed = 1, .length = USUAL_LOOP};
    snprintf(op_case.name, sizeof op_case.name, "%s%s", name, suffix);
    return op_case;
}

static void add_recipe(OpCases *cases, const Recipe *recipe)
{
    OpCase op_case = case_of(recipe->name, "", recipe->body[0]);
    memcpy(op_case.body, recipe->body, sizeof op_case.body);
    memcpy(op_case.setup, recipe->setup, sizeof op_case.setup);
    op_case.body_count += recipe->body[1].op != OP_NOP;
    op_case.setup_count = (recipe->setup[0].op != OP_NOP) + (recipe->setup[1].op != OP_NOP);
    op_case.executed = op_case.body_count + (opcode_table[recipe->body[1].op].flow == FLOW_CALL);
    /* A jump over nothing would be no jump. */
    op_case.body_count += recipe->body[0].op == OP_JMP;
    add_in_each_mode(cases, op_case);
}

/* The lesser or the greater value of a kind; false if it is not a plain value. */
static bool operand_for(OperandKind kind, bool greater, Operand *operand)
{
    *operand = (Operand)NO;
    if (kind == OPERAND_BYTE || kind == OPERAND_SHORT || kind == OPERAND_WORD)
        *operand = at(greater ? WORD_M : WORD_S);
    else if (kind == OPERAND_BIG)
        *operand = at(greater ? BIG_M : BIG_S);
    else if (kind == OPERAND_REAL)
        *operand = at(greater ? REAL_M : REAL_S);
    else if (kind == OPERAND_PTR)
        *operand = at(greater ? STRING_M : STRING_S);
    else if (kind >= OPERAND_OUT_BYTE && kind <= OPERAND_OUT_REAL)
        *operand = at(SCALAR_D);
    return operand->mode != ADDRESS_NONE || kind == OPERAND_NONE;
}

/* A branch that is taken jumps over a nop, and the other goes nowhere near: counts prove both. */
static void add_branch(OpCases *cases, Opcode op, bool taken)
{
    const OpcodeInfo *info = &opcode_table[op];
    char first = info->name[1]; /* of eq, ne, lt, le, gt or ge */
    bool holds_if_less = first == 'n' || first == 'l',
         tests_equality = first == 'e' || first == 'n';
    bool is_less = taken == holds_if_less;
    Instruction branch = {op, .destination = IMM(taken ? TO_NEXT_COPY : TO_END)};
    operand_for(info->source, !is_less && !tests_equality, &branch.source);
    operand_for(info->middle, is_less, &branch.middle);
    OpCase op_case = case_of(info->name, taken ? " taken" : " not taken", branch);
    op_case.body_count += taken;
    add_in_each_mode(cases, op_case);
}

static bool has_recipe(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (strcmp(recipes[i].name, name) == 0)
            return true;
    return false;
}

static void add_from_table(OpCases *cases, Opcode op)
{
    const OpcodeInfo *info = &opcode_table[op];
    Instruction instruction = {.op = op};
    if (info->flow == FLOW_BRANCH) {
        add_branch(cases, op, true);
        add_branch(cases, op, false);
    } else if (info->flow == FLOW_NEXT && !has_recipe(info->name) && info->source != OPERAND_PTR &&
               info->destination != OPERAND_PTR &&
               operand_for(info->source, false, &instruction.source) &&
               operand_for(info->middle, true, &instruction.middle) &&
               operand_for(info->destination, false, &instruction.destination))
        add_in_each_mode(cases, case_of(info->name, "", instruction));
}

/* Translated, these take from a few kilobytes to more than most processors' last cache. */
static void add_long_loops(OpCases *cases)
{
    static const uint32_t lengths[] = {512, 8192, 131072, 1572864};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        OpCase op_case =
            case_of("addw", "", (Instruction){OP_ADDW, AT(WORD_S), AT(WORD_M), AT(SCALAR_D)});
        op_case.mode = ADDRESS_FP;
        op_case.length = lengths[i];
        VEC_PUSH(cases, op_case);
    }
}

OpCases cases_make(void)
{
    OpCases cases = {0};
    for (Opcode op = 0; op < OPCODE_COUNT; op++)
        add_from_table(&cases, op);
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        add_recipe(&cases, &recipes[i]);
    add_long_loops(&cases);
    return cases;
}

bool case_measures(const OpCase *op_case, const char *opcode)
{
    size_t end = strcspn(op_case->name, " ,");
    for (size_t start = 0, length; start < end; start += length + 1) {
        length = strcspn(op_case->name + start, "+ ,");
        if (length == strlen(opcode) && strncmp(op_case->name + start, opcode, length) == 0)
            return true;
    }
    return false;
}
