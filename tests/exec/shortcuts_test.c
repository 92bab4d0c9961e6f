/* What the loader concludes about code must not change what the code does. */
#include "tests/exec/assembler.h"

#include "base/random.h"
#include "exec/slot.h"
#include "heap/statistics.h"

#define THROUGH(base, field) ((Operand){ADDRESS_FP_INDIRECT, base, field})

enum { PROGRAMS = 3000, LENGTH = 60, ELEMENTS = 8 };
enum { ARRAY = POINTERS, VARIABLES = NUMBERS, REALS = VARIABLES + 16, TEMPORARIES = REALS + 16 };
enum { TEMPORARY_BYTES = 24, CURSOR = TEMPORARIES + TEMPORARY_BYTES, INDEX = CURSOR + 4 };
enum { ELEMENT = INDEX + 4, RESULTS = 128, TURNS = RESULTS - 4, MOST_TURNS = 6 };

static Operand one_of(Random *random, int32_t first, uint32_t count, int32_t bytes)
{
    return FP(first + bytes * (int32_t)random_below(random, count));
}

static Operand temporary(Random *random)
{
    return one_of(random, TEMPORARIES, 4, 4);
}

/* Now and then it is a temporary, whose value must then have been kept. */
static Operand word(Random *random)
{
    uint32_t choice = random_below(random, 40);
    return choice == 0  ? temporary(random)
           : choice < 8 ? IMM((int32_t)random_below(random, 200000) - 100000)
                        : one_of(random, VARIABLES, 4, 4);
}

static void emit_statement(Module *module, Random *random)
{
    static const Opcode sums[] = {OP_ADDW, OP_SUBW, OP_MULW};
    Operand t = temporary(random), variable = one_of(random, VARIABLES, 4, 4);
    Operand real = one_of(random, REALS, 2, 8), real_temporary = FP(TEMPORARIES + 16);
    int32_t later = (int32_t)(module->code_count + 2 + random_below(random, 5));
    switch (random_below(random, 14)) {
    case 0:
        emit(module, OP_ANDW, IMM(ELEMENTS - 1), variable, FP(INDEX));
        emit(module, OP_INDW, FP(ARRAY), FP(ELEMENT), FP(INDEX));
        emit(module, OP_MOVW, word(random), NONE, THROUGH(ELEMENT, 0));
        if (random_below(random, 4) == 0)
            emit(module, OP_ADDW, THROUGH(ELEMENT, 0), NONE, variable);
        break;
    case 1:
        emit(module, OP_MULF, real, FP(REALS), real_temporary);
        emit(module, OP_SUBF, real_temporary, FP(REALS + 8), real);
        emit(module, OP_CVTWF, word(random), NONE, FP(REALS));
        break;
    case 2:
        emit(module, OP_BLTW, word(random), word(random), IMM(LEAST(later, LENGTH)));
        break;
    case 3:
        if (random_below(random, 8) == 0)
            emit(module, OP_MOVM, FP(TEMPORARIES + 4), IMM(8), FP(VARIABLES));
        else if (random_below(random, 8) == 0)
            emit(module, OP_ADDL, FP(TEMPORARIES + 8), NONE, FP(VARIABLES + 8));
        else if (random_below(random, 8) == 0)
            emit(module, OP_LEA, t, NONE, FP(CURSOR));
        else
            emit(module, OP_ADDW, THROUGH(CURSOR, 0), NONE, variable);
        break;
    case 4:
        emit(module, OP_ADDW, IMM(1), NONE, MP(TURNS));
        emit(module, OP_BLTW, MP(TURNS), IMM(MOST_TURNS),
             IMM(later - 8 - (int32_t)random_below(random, 6)));
        break;
    default:
        emit(module, sums[random_below(random, 3)], word(random), word(random), t);
        emit(module, sums[random_below(random, 3)], random_below(random, 9) ? word(random) : t, t,
             random_below(random, 4) ? variable : t);
    }
}

/* A jump may land inside a statement, so every word begins with a value that is fit for its use. */
static Module *random_program(uint64_t seed)
{
    Random random = {seed};
    Module *module = assembler_begin();
    emit(module, OP_NEWA, IMM(ELEMENTS), IMM(WORD_TYPE), FP(ARRAY));
    for (int32_t at = VARIABLES; at < CURSOR; at += 4)
        emit(module, OP_MOVW, IMM(at >= REALS && at < TEMPORARIES ? 0 : at % 7), NONE, FP(at));
    emit(module, OP_LEA, MP(NUMBERS), NONE, FP(CURSOR));
    emit(module, OP_MOVW, IMM(0), NONE, FP(INDEX));
    emit(module, OP_INDW, FP(ARRAY), FP(ELEMENT), IMM(0));
    while (module->code_count < LENGTH)
        emit_statement(module, &random);
    /* Each turn of a loop must be counted, so nothing jumps past that to the loop's test. */
    for (Instruction *branch = module->code; branch < module->code + module->code_count; branch++)
        if (branch->op == OP_BLTW &&
            module->code[branch->destination.value].source.mode == ADDRESS_MP &&
            module->code[branch->destination.value].op == OP_BLTW)
            branch->destination.value--;
    emit(module, OP_MOVM, FP(VARIABLES), IMM(TEMPORARIES - VARIABLES), MP(RESULTS));
    emit(module, OP_RET, NONE, NONE, NONE);
    return module;
}

TEST(a_temporary_is_stored_if_anything_later_reads_it)
{
    Ending fused;
    Ending unfused;
    assembler_open(&fused, false);
    assembler_open(&unfused, true);
    uint32_t short_lived = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        assembler_run(random_program(seed), &fused);
        assembler_run(random_program(seed), &unfused);
        assert_string_equal(fused.exception.text, "");
        if (memcmp(fused.data, unfused.data, BLOCK_BYTES) != 0)
            fail_msg("seed %lu", (unsigned long)seed);
        const Code *code = VEC_LAST(&fused.vm->codes);
        for (uint32_t pc = 0; pc < code->module->code_count; pc++)
            short_lived += (code->notes[pc].marks & MARK_SHORT_LIVED) != 0;
    }
    assert_true(short_lived > PROGRAMS);
    vm_close(fused.vm);
    vm_close(unfused.vm);
}

static uint32_t result_of_run(Module *module, Ending *ending)
{
    assembler_run(module, ending);
    assert_string_equal(ending->exception.text, "");
    return UNSIGNED(ending->data + RESULTS);
}

/* The sum is at once used, and is then read again by a way that no jump shows. */
TEST(a_variable_is_stored_for_a_handler_and_for_a_callee_that_gives_no_result)
{
    Ending ending;
    assembler_open(&ending, false);
    for (int is_handled = 0; is_handled < 2; is_handled++) {
        Module *module = assembler_begin();
        emit(module, OP_MOVW, IMM(0), NONE, FP(TEMPORARIES));
        emit(module, OP_MOVW, IMM(20), NONE, FP(VARIABLES));
        emit(module, OP_ADDW, IMM(1), FP(VARIABLES), FP(TEMPORARIES));
        emit(module, OP_MULW, IMM(3), FP(TEMPORARIES), FP(VARIABLES));
        emit(module, OP_FRAME, IMM(NUMBERS_TYPE), NONE, FP(CURSOR));
        emit(module, OP_LEA, FP(TEMPORARIES), NONE, THROUGH(CURSOR, FRAME_RESULT));
        emit(module, OP_CALL, FP(CURSOR), NONE, IMM(11));
        emit(module, is_handled ? OP_RET : OP_JMP, NONE, NONE, is_handled ? NONE : IMM(9));
        emit(module, OP_RET, NONE, NONE, NONE);
        emit(module, OP_MOVW, FP(TEMPORARIES), NONE, MP(RESULTS));
        emit(module, OP_RET, NONE, NONE, NONE);
        emit(module, OP_DIVW, IMM(!is_handled), IMM(1), FP(NUMBERS));
        emit(module, OP_RET, NONE, NONE, NONE);
        ExceptionHandler handler = {.exception_offset = POINTERS,
                                    .first_pc = 0,
                                    .end_pc = 8,
                                    .clear_type = -1,
                                    .default_pc = 9};
        module->handlers = ARENA_ARRAY(&module->arena, ExceptionHandler, 1);
        module->handlers[0] = handler;
        module->handler_count = is_handled;
        assert_int_equal(result_of_run(module, &ending), 21);
    }
    vm_close(ending.vm);
}

/* An earlier call leaves ones where the frame will lie, and the callee reads its pointers. */
TEST(a_new_frame_has_nil_in_its_pointers_however_far_apart)
{
    enum { SPAN_BYTES = 200 };
    Ending ending;
    assembler_open(&ending, false);
    for (int32_t last = POINTERS; last < POINTERS + SPAN_BYTES; last += 4) {
        Module *module = assembler_begin();
        uint8_t *map = ARENA_ARRAY(&module->arena, uint8_t, BLOCK_BYTES / 32);
        for (int32_t at = POINTERS; at <= last; at += 4)
            map[at / 32] |= 0x80 >> at / 4 % 8;
        module->types[WORD_TYPE] = (TypeDescriptor){BLOCK_BYTES, BLOCK_BYTES / 32, map};
        emit(module, OP_FRAME, IMM(NUMBERS_TYPE), NONE, FP(CURSOR));
        emit(module, OP_CALL, FP(CURSOR), NONE, IMM(5));
        emit(module, OP_FRAME, IMM(WORD_TYPE), NONE, FP(CURSOR));
        emit(module, OP_CALL, FP(CURSOR), NONE, IMM(6 + SPAN_BYTES / 4));
        emit(module, OP_RET, NONE, NONE, NONE);
        for (int32_t at = POINTERS; at < POINTERS + SPAN_BYTES; at += 4)
            emit(module, OP_MOVW, IMM(-1), NONE, FP(at));
        emit(module, OP_RET, NONE, NONE, NONE);
        emit(module, OP_MOVW, IMM(1), NONE, MP(RESULTS));
        for (int32_t at = POINTERS; at <= last; at += 4)
            emit(module, OP_ORW, FP(at), NONE, MP(RESULTS));
        emit(module, OP_RET, NONE, NONE, NONE);
        assert_int_equal(result_of_run(module, &ending), 1);
    }
    vm_close(ending.vm);
}

/* Each way stores the array in a new object's field, which a movp then overwrites. */
TEST(a_store_into_a_new_object_releases_what_another_left_there)
{
    enum { OBJECT = POINTERS + 4, ALIAS = POINTERS + 8, WAYS = 5 };
    Ending ending;
    assembler_open(&ending, false);
    uint64_t live_bytes = heap_statistics(&ending.vm->heap).live_bytes;
    for (int way = 0; way < WAYS; way++) {
        Module *module = assembler_begin();
        emit(module, OP_NEWA, IMM(ELEMENTS), IMM(WORD_TYPE), FP(ARRAY));
        emit(module, OP_NEW, IMM(DATA_TYPE), NONE, FP(OBJECT));
        if (way == 0) {
            emit(module, OP_MOVP, FP(ARRAY), NONE, THROUGH(OBJECT, POINTERS));
        } else if (way == 1) {
            emit(module, OP_MOVP, FP(OBJECT), NONE, FP(ALIAS));
            emit(module, OP_MOVP, FP(ARRAY), NONE, THROUGH(ALIAS, POINTERS));
        } else if (way == 2) {
            emit(module, OP_LEA, THROUGH(OBJECT, 0), NONE, FP(CURSOR));
            emit(module, OP_MOVP, FP(ARRAY), NONE, THROUGH(CURSOR, POINTERS));
        } else if (way == 3) {
            emit(module, OP_MOVP, FP(ARRAY), NONE, MP(POINTERS));
            emit(module, OP_MOVMP, MP(0), IMM(DATA_TYPE), THROUGH(OBJECT, 0));
        }
        uint32_t store = module->code_count;
        emit(module, OP_MOVP, FP(ARRAY), NONE, THROUGH(OBJECT, POINTERS));
        if (way == 4) {
            emit(module, OP_ADDW, IMM(1), NONE, MP(NUMBERS));
            emit(module, OP_BLTW, MP(NUMBERS), IMM(2), IMM((int32_t)store));
        }
        emit(module, OP_RET, NONE, NONE, NONE);
        assembler_run(module, &ending);
        assert_string_equal(ending.exception.text, "");
        assert_int_equal(heap_statistics(&ending.vm->heap).live_bytes, live_bytes);
    }
    vm_close(ending.vm);
}

TEST(operands_that_do_not_fit_in_a_slots_word_are_whole)
{
    enum { FAR = 0x10000 + NUMBERS, LARGE = 0x12345 };
    Ending ending;
    assembler_open(&ending, false);
    Module *module = assembler_begin();
    module->types[FRAME_TYPE].size = FAR + 8;
    emit(module, OP_LEA, MP(RESULTS), NONE, FP(CURSOR));
    emit(module, OP_MOVW, IMM(1), NONE, FP(NUMBERS));
    emit(module, OP_MOVW, IMM(2), NONE, FP(FAR));
    emit(module, OP_SUBW, FP(NUMBERS), IMM(LARGE), THROUGH(CURSOR, 0));
    emit(module, OP_SUBW, FP(NUMBERS), IMM(-5), THROUGH(CURSOR, 4));
    emit(module, OP_ADDW, IMM(LARGE), FP(NUMBERS), THROUGH(CURSOR, 8));
    emit(module, OP_MOVW, FP(FAR), NONE, THROUGH(CURSOR, 12));
    emit(module, OP_RET, NONE, NONE, NONE);
    assembler_run(module, &ending);
    assert_string_equal(ending.exception.text, "");
    const int32_t wanted[] = {LARGE - 1, -6, LARGE + 1, 2};
    assert_memory_equal(ending.data + RESULTS, wanted, sizeof wanted);
    vm_close(ending.vm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_temporary_is_stored_if_anything_later_reads_it),
        cmocka_unit_test(a_variable_is_stored_for_a_handler_and_for_a_callee_that_gives_no_result),
        cmocka_unit_test(a_new_frame_has_nil_in_its_pointers_however_far_apart),
        cmocka_unit_test(a_store_into_a_new_object_releases_what_another_left_there),
        cmocka_unit_test(operands_that_do_not_fit_in_a_slots_word_are_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
