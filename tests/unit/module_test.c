#include "base/random.h"
#include "module/format.h"
#include "module/print.h"
#include "module/symbols.h"
#include "module/verify.h"
#include "tests/unit.h"

#include <string.h>

// clang-format off
#define NO ((Operand){ADDRESS_NONE, 0, 0})
#define IMM(n) ((Operand){ADDRESS_IMMEDIATE, n, 0})
#define FP(n) ((Operand){ADDRESS_FP, n, 0})
#define MP(n) ((Operand){ADDRESS_MP, n, 0})
#define VIA(field, n) ((Operand){ADDRESS_FP_INDIRECT, n, field})
// clang-format on

#define COPY(module, array) arena_copy(&(module)->arena, array, sizeof(array))

enum { TYPE_DATA, TYPE_INIT, TYPE_CALLEE, TYPE_TINY };

/* init calls a function, and has a case and a handler. Nothing calls the last function. */
static Module *sample(void)
{
    const Instruction code[] = {
        {OP_FRAME, IMM(TYPE_CALLEE), NO, FP(40)},
        {OP_MOVW, IMM(-70000), NO, VIA(32, 40)},
        {OP_CALL, FP(40), NO, IMM(7)},
        {OP_CASE, FP(40), NO, MP(8)},
        {OP_LOAD, MP(0), IMM(0), FP(44)},
        {OP_RET, NO, NO, NO},
        {OP_RET, NO, NO, NO},
        {OP_ADDW, IMM(1), FP(32), VIA(0, 16)},
        {OP_RET, NO, NO, NO},
        {OP_EXIT, NO, NO, NO},
    };
    static const uint8_t data_map[] = {0xC0};
    static const uint8_t init_map[] = {0x00, 0xD0};
    const TypeDescriptor types[] = {
        {48, 1, data_map}, {48, 2, init_map}, {40, 0, NULL}, {4, 0, NULL}};
    static const int32_t table[] = {1, 0, 10, 4, 5};
    static const double half = 0.5;
    static const int64_t large = INT64_MIN;
    const DataItem data[] = {
        {DATA_STRING, 0, 5, .bytes = (const uint8_t *)"$Sys\n"},
        {DATA_WORDS, 8, COUNT_OF(table), .words = table},
        {DATA_ARRAY, 4, 1, .array = {TYPE_TINY, 2}},
        {DATA_ENTER, 4, 1, .index = 1},
        {DATA_BYTES, 0, 2, .bytes = (const uint8_t *)"\1\2"},
        {DATA_LEAVE, 0, 1, .index = 0},
        {DATA_REALS, 32, 1, .reals = &half},
        {DATA_BIGS, 40, 1, .bigs = &large},
    };
    static const Import print = {"print", 0xAC849033, NULL};
    static const HandlerCase failure = {"fail:*", 6};
    const Export exports[] = {{"init", 0x4244B354, 0, TYPE_INIT}, {".mp", 1, -1, -1}};
    const ImportTable imports[] = {{&print, 1}};
    const ExceptionHandler handlers[] = {{44, 0, 3, -1, 0, 1, &failure, 5}};

    Module *module = module_new();
    module->name = "Sample";
    module->data_size = 48;
    module->entry_pc = 0;
    module->entry_type = TYPE_INIT;
    module->code = COPY(module, code);
    module->code_count = COUNT_OF(code);
    module->types = COPY(module, types);
    module->type_count = COUNT_OF(types);
    module->data = COPY(module, data);
    module->data_count = COUNT_OF(data);
    module->exports = COPY(module, exports);
    module->export_count = COUNT_OF(exports);
    module->imports = COPY(module, imports);
    module->import_count = COUNT_OF(imports);
    module->handlers = COPY(module, handlers);
    module->handler_count = COUNT_OF(handlers);
    return module;
}

static Buffer bytes_of(Module *module)
{
    Buffer bytes = {0};
    Error error;
    assert_true(module_write(module, &bytes, &error));
    module_free(module);
    return bytes;
}

TEST(functions_are_found)
{
    Module *module = sample();
    Verified verified;
    Error error;
    assert_true(module_verify(module, &verified, &error));
    const FunctionExtent expected[] = {{0, 7, TYPE_INIT}, {7, 9, TYPE_CALLEE}, {9, 10, -1}};
    assert_int_equal(verified.function_count, COUNT_OF(expected));
    assert_memory_equal(verified.functions, expected, sizeof expected);
    assert_ptr_equal(verified_function_at(&verified, 8), &verified.functions[1]);
    assert_null(verified_function_at(&verified, 10));
    module_free(module);
}

static void assert_refused(Module *module, const char *cause)
{
    Verified verified;
    Error error;
    assert_false(module_verify(module, &verified, &error));
    assert_contains(error.text, cause);
    module_free(module);
}

#define REFUSED(cause, ...) (m = sample(), __VA_ARGS__, assert_refused(m, cause))

TEST(bad_code_is_refused)
{
    Module *m = NULL;
    REFUSED("unknown opcode", m->code[1].op = OPCODE_COUNT);
    REFUSED("outside the frame", m->code[7].middle = FP(40));
    REFUSED("outside the frame", m->code[7].middle = FP(8));
    REFUSED("outside the module's data", m->code[4].source = MP(48));
    REFUSED("outside the module's data", m->code[4].source = MP(-4));
    REFUSED("outside the frame", m->code[1] = (Instruction){OP_MOVM, FP(32), IMM(20), MP(0)});
    REFUSED("not aligned", m->code[7].middle = FP(33));
    REFUSED("16 bits", m->code[1].destination.field = 1 << 16);
    REFUSED("cannot be immediate", m->code[1].destination = IMM(0));
    REFUSED("cannot be indirect", m->code[7].middle = VIA(0, 32));
    REFUSED("is missing", m->code[1].source = NO);
    REFUSED("too many", m->code[5].source = FP(32));
    REFUSED("must be immediate", m->code[0].source = FP(32));
    REFUSED("no such type", m->code[0].source = IMM(4));
    REFUSED("no such import table", m->code[4].middle = IMM(1));
    REFUSED("frame's header", m->code[0].source = IMM(TYPE_TINY));
    REFUSED("outside the code", m->code[2].destination = IMM(10));
    REFUSED("runs or jumps past", m->code[2].destination = IMM(8));
    REFUSED("runs or jumps past", m->code[6] = (Instruction){OP_JMP, NO, NO, IMM(8)});
    REFUSED("runs or jumps past", m->code[6].op = OP_NOP);
    REFUSED("runs off the end", m->code[9].op = OP_NOP);
    REFUSED("another type", m->code[2].destination = IMM(0));
    REFUSED("no frame was made", m->code[2].source = FP(36));
    REFUSED("does not fit", m->code[3].destination = MP(16));
    REFUSED("must be in the module's data", m->code[3].destination = FP(32));
}

TEST(bad_tables_are_refused)
{
    Module *m = NULL;
    static const int32_t wild[] = {1, 0, 10, 99, 5};
    REFUSED("target in its table", m->data[1].words = wild);
    REFUSED("longer than the type", m->types[TYPE_INIT].size = 44);
    REFUSED("the limit is", m->types[TYPE_TINY].size = 1 << 29);
    REFUSED("does not describe", m->data_size = 52);
    REFUSED("entry point", m->entry_type = 9);
    REFUSED("exported function init", m->exports[0].pc = 10);
    REFUSED("outside the code", m->handlers[0].default_pc = 10);
    REFUSED("outside its frame", m->handlers[0].exception_offset = 48);
    REFUSED("does not fit", m->data[7].offset = 44);
    REFUSED("does not fit", m->data[4].offset = 3);
    REFUSED("number where a pointer", m->data[6].offset = 0);
    REFUSED("pointer where a number", m->data[0].offset = 8);
    REFUSED("no such type", m->data[2].array.type = 4);
    REFUSED("length is out of range", m->data[2].array.length = INT32_MAX);
    REFUSED("index is out of range", m->data[3].index = 3);
    REFUSED("does not follow its array", m->data[3].offset = 0);
    REFUSED("was not entered", m->data[0].kind = DATA_LEAVE);
}

TEST(writing_and_reading_changes_nothing)
{
    Random random = {1};
    for (int round = 0; round < 200; round++) {
        Module *module = sample();
        module->code[1].source.value = (int32_t)random_next(&random) >> (2 + round % 30);
        Buffer before = {0};
        Buffer after = {0};
        module_print(module, &before);
        Buffer bytes = bytes_of(module);
        Error error;
        module = module_read("x.dis", bytes.bytes, bytes.length, &error);
        assert_non_null(module);
        module_print(module, &after);
        assert_string_equal(before.bytes, after.bytes);
        assert_contains(after.bytes, "addw    $1, 32(fp), 0(16(fp))\n");
        assert_contains(after.bytes, "data 40: big -9223372036854775808\n");
        module_free(module);
        buffer_free(&bytes);
        buffer_free(&before);
        buffer_free(&after);
    }
}

static void assert_unreadable(Buffer bytes, const char *cause)
{
    Error error;
    assert_null(module_read("x.dis", bytes.bytes, bytes.length, &error));
    assert_contains(error.text, cause);
    buffer_free(&bytes);
}

TEST(bad_files_are_named)
{
    Buffer whole = bytes_of(sample());
    for (size_t length = 0; length < whole.length; length++) {
        Buffer part = {0};
        buffer_add(&part, whole.bytes, length);
        assert_unreadable(part, "x.dis: truncated");
    }
    whole.bytes[1] ^= 1;
    assert_unreadable(whole, "not a Dis module");

    Module *module = sample();
    module->flags = MODULE_OLD_IMPORTS;
    assert_unreadable(bytes_of(module), "obsolete");

    module = sample();
    module->code[0].destination = FP(80);
    module->code[1].destination = VIA(64, 80);
    module->code[2].source = FP(80);
    module->code_count = 3;
    assert_unreadable(bytes_of(module), "64-bit fork");

    module = sample();
    module->code[1].source = IMM(1 << 29);
    Buffer bytes = {0};
    Error error;
    assert_false(module_write(module, &bytes, &error));
    buffer_free(&bytes);
    module_free(module);
}

static const char symbol_text[] = "limbo .sbl 2.1\nSample\n2\nsample.b\nmore.b\n10\n"
                                  "2.1,4 0\n1,4 0\n1,4 0\n3.0,4.2 1\n0,2 1\n0,2 1\n0,2 1\n"
                                  "1:7.0,3 2\n0,3 2\n0,3 3\n"
                                  "0\n2\n0:init\n1\n32:argv:0:1.5,9 Ls\n0\nn7:Pair.sum\n0\n0\ni0\n";

TEST(symbols_give_lines_and_functions)
{
    Module *module = sample();
    Error error;
    for (size_t length = 0; length + 1 < strlen(symbol_text); length++)
        assert_false(symbols_read(module, "x.sbl", symbol_text, length, &error));
    assert_string_equal(module_function_name(module, 0), "init");
    assert_null(module_function_name(module, 7));

    assert_true(symbols_read(module, "x.sbl", symbol_text, strlen(symbol_text), &error));
    assert_int_equal(symbols_line_at(module, 3), 3);
    assert_int_equal(symbols_line_at(module, 4), 4);
    assert_string_equal(symbols_file_at(module, 7)->name, "more.b");
    assert_string_equal(symbols_function_at(module, 6)->name, "init");
    assert_string_equal(module_function_name(module, 7), "Pair.sum");
    Buffer again = {0};
    symbols_write(module, &again);
    assert_string_equal(again.bytes, symbol_text);
    buffer_free(&again);

    static const char source[] = "init(argv)\n f();\ncase\n{}\n";
    static const char moved[] = "# new\ninit(argv)\n f();\ncase\n{}\n";
    assert_true(symbols_fit_source(module, 0, source, strlen(source)));
    assert_false(symbols_fit_source(module, 0, moved, strlen(moved)));
    assert_false(symbols_fit_source(module, 0, source, strlen("init(argv)\n")));

    module->code_count--;
    assert_false(symbols_read(module, "x.sbl", symbol_text, strlen(symbol_text), &error));
    assert_contains(error.text, "number of instructions differs");
    assert_false(symbols_read(module, "x.sbl", "limbo .sbl 1.1\n", 15, &error));
    assert_contains(error.text, "version 1.1");
    module_free(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_found),
        cmocka_unit_test(bad_code_is_refused),
        cmocka_unit_test(bad_tables_are_refused),
        cmocka_unit_test(writing_and_reading_changes_nothing),
        cmocka_unit_test(bad_files_are_named),
        cmocka_unit_test(symbols_give_lines_and_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
