/*
 * Random Dis code gives the same result fused and unfused. It has very few variables, so that one
 * instruction's result is often the next one's operand, or the pointer that it goes through.
 */
#include "tests/exec/assembler.h"

#include "base/random.h"

enum { PROGRAMS = 2000, LENGTH = 120, AREA_BYTES = 32 };

/* The frame, the data and what the cursors point at all have their numbers at NUMBERS. */
enum { ARRAY = POINTERS, CURSORS = NUMBERS + AREA_BYTES, CURSOR_COUNT = 2, RESULTS = 128 };

static const Opcode opcodes[] = {
    OP_MOVW,  OP_MOVW,  OP_MOVW, OP_MOVB, OP_MOVL, OP_MOVF, OP_ADDW,  OP_ADDW,  OP_ADDW,  OP_SUBW,
    OP_MULW,  OP_ANDW,  OP_ORW,  OP_XORW, OP_SHLW, OP_SHRW, OP_ADDL,  OP_SUBL,  OP_MULL,  OP_XORL,
    OP_ANDB,  OP_XORB,  OP_ADDF, OP_SUBF, OP_MULF, OP_NEGF, OP_CVTBW, OP_CVTWB, OP_CVTWL, OP_CVTLW,
    OP_CVTWF, OP_CVTFW, OP_BEQW, OP_BNEW, OP_BLTW, OP_BLEW, OP_BGTW,  OP_BGEW,  OP_BEQB,  OP_BLTL,
    OP_BGEF,  OP_BLTF,  OP_JMP,  OP_MODW, OP_DIVW, OP_INDW, OP_INDW,  OP_LEA,
};

static Operand cursor(Random *random)
{
    return FP(CURSORS + 4 * (int32_t)random_below(random, CURSOR_COUNT));
}

/* Reals keep to their own places, so that no NaN's bits can differ; the integers overlap. */
static Operand random_operand(Random *random, OperandKind kind, bool middle)
{
    bool real = kind == OPERAND_REAL || kind == OPERAND_OUT_REAL;
    bool wide = real || kind == OPERAND_BIG || kind == OPERAND_OUT_BIG;
    int32_t offset = (real ? 16 : 0) + (int32_t)random_below(random, wide ? 2 : 3) * (wide ? 8 : 4);
    uint32_t choice = random_below(random, 10);
    if (choice < 2 && (kind == OPERAND_WORD || kind == OPERAND_BYTE))
        return IMM((int32_t)random_below(random, 9) - 2);
    if (choice >= 7 && !middle)
        return (Operand){ADDRESS_FP_INDIRECT, cursor(random).value, offset};
    return choice == 6 ? MP(NUMBERS + offset) : FP(NUMBERS + offset);
}

static void emit_random(Module *module, Random *random, uint32_t end)
{
    Opcode op = opcodes[random_below(random, COUNT_OF(opcodes))];
    const OpcodeInfo *info = &opcode_table[op];
    if (op == OP_LEA) {
        emit(module, op, random_below(random, 2) ? MP(NUMBERS) : FP(NUMBERS), NONE, cursor(random));
    } else if (op == OP_INDW) {
        /* One of two areas, a multiple of 8 words apart. */
        emit(module, op, FP(ARRAY), cursor(random),
             FP(CURSORS + 8 + 4 * (int32_t)random_below(random, 2)));
    } else {
        bool jumps = info->destination == OPERAND_PC;
        bool has_middle = info->middle != OPERAND_NONE && (jumps || random_below(random, 3));
        uint32_t target = module->code_count + 1 + random_below(random, 4);
        Operand s = op == OP_MODW || op == OP_DIVW ? IMM(1 + (int32_t)random_below(random, 9))
                    : op == OP_JMP                 ? NONE
                                                   : random_operand(random, info->source, false);
        Operand m = has_middle ? random_operand(random, info->middle, true) : NONE;
        Operand d = jumps ? IMM((int32_t)(target < end ? target : end))
                          : random_operand(random, info->destination, false);
        emit(module, op, s, m, d);
    }
}

static Module *random_program(uint64_t seed)
{
    Random random = {seed};
    Module *module = assembler_begin();
    emit(module, OP_NEWA, IMM(16), IMM(WORD_TYPE), FP(ARRAY));
    emit(module, OP_MOVW, IMM(8), NONE, FP(CURSORS + 12));
    emit(module, OP_LEA, MP(NUMBERS), NONE, FP(CURSORS));
    emit(module, OP_INDW, FP(ARRAY), FP(CURSORS + 4), IMM(0));
    for (int32_t at = NUMBERS; at < NUMBERS + 16; at += 4)
        emit(module, OP_MOVW, IMM((int32_t)random_below(&random, 50)), NONE, FP(at));
    emit(module, OP_CVTWF, IMM(3), NONE, FP(NUMBERS + 16));
    while (module->code_count < LENGTH)
        emit_random(module, &random, LENGTH);
    emit(module, OP_MOVM, FP(NUMBERS), IMM(AREA_BYTES), MP(RESULTS));
    emit(module, OP_INDW, FP(ARRAY), FP(CURSORS), IMM(0));
    emit(module, OP_MOVM, (Operand){ADDRESS_FP_INDIRECT, CURSORS, 0}, IMM(2 * AREA_BYTES),
         MP(RESULTS + AREA_BYTES));
    emit(module, OP_RET, NONE, NONE, NONE);
    return module;
}

TEST(fused_code_means_the_same)
{
    Ending fused;
    Ending unfused;
    assembler_open(&fused, false);
    assembler_open(&unfused, true);
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        assembler_run(random_program(seed), &fused);
        assembler_run(random_program(seed), &unfused);
        assert_string_equal(fused.exception.text, "");
        assert_int_equal(fused.executed, unfused.executed);
        if (memcmp(fused.data, unfused.data, BLOCK_BYTES) != 0)
            fail_msg("seed %lu", (unsigned long)seed);
    }
    vm_close(fused.vm);
    vm_close(unfused.vm);
}

/* The width of the moves depends on the size, and on whether the module has reals. */
TEST(a_block_moves_as_by_memmove)
{
    enum { FROM = RESULTS + 40, MOST = 40 };
    Ending ending;
    assembler_open(&ending, false);
    for (int32_t trial = 0; trial < 2 * MOST * 21; trial++) {
        int32_t size = 1 + trial / 2 % MOST, to = RESULTS + trial / (2 * MOST) * 4;
        uint8_t wanted[BLOCK_BYTES] = {0};
        Module *module = assembler_begin();
        for (int32_t at = FROM; at < FROM + MOST; at++)
            emit(module, OP_MOVB, IMM(wanted[at] = (uint8_t)at), NONE, MP(at));
        if (trial % 2)
            emit(module, OP_CVTWF, IMM(3), NONE, FP(NUMBERS));
        emit(module, OP_MOVM, MP(FROM), IMM(size), MP(to));
        emit(module, OP_RET, NONE, NONE, NONE);
        assembler_run(module, &ending);
        memmove(wanted + to, wanted + FROM, (size_t)size);
        assert_string_equal(ending.exception.text, "");
        assert_memory_equal(ending.data, wanted, BLOCK_BYTES);
    }
    vm_close(ending.vm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fused_code_means_the_same),
                                       cmocka_unit_test(a_block_moves_as_by_memmove)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
