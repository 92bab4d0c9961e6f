/* The modules that the compiler makes: their code, lines and links; and its limits. */
#include <stdint.h>

#include "limbo/compiler.h"
#include "module/symbols.h"
#include "tests/limbo/compiling.h"
#include "tests/unit.h"

#define HEAD "implement M; include \"sys.m\"; include \"draw.m\"; sys: Sys;"
#define INIT HEAD "M: module { init: fn(); };"

static Module *compile(const char *text)
{
    Buffer diagnostics = {0};
    Module *module = compile_text(text, strlen(text), false, &diagnostics);
    assert_string_equal(buffer_text(&diagnostics), "");
    Error error;
    const char *fault = module_fault(module, &error);
    if (fault)
        fail_msg("%s", fault);
    return module;
}

/* `expected` has each line's number, and then the opcodes of that line. */
static void expect_code(const char *text, const char *expected)
{
    Module *module = compile(text);
    Buffer listing = {0};
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        if (pc == 0 || symbols_line_at(module, pc) != symbols_line_at(module, pc - 1))
            buffer_printf(&listing, "%s%u:", pc ? " " : "", symbols_line_at(module, pc));
        buffer_printf(&listing, " %s", opcode_table[module->code[pc].op].name);
    }
    assert_string_equal(buffer_text(&listing), expected);
    buffer_free(&listing);
    module_free(module);
}

TEST(calls_have_the_usual_shape)
{
    expect_code(INIT "init() {\n"
                     "n := twice(2);\n"
                     "sys->sleep(n);\n"
                     "sys->print(\"%d\",\n"
                     "    n + 1);\n"
                     "}\n"
                     "twice(n: int): int { return n * 2; }",
                "2: frame movw lea call 3: mframe movw lea mcall 4: frame movp 5: addw "
                "4: lea mcall 6: ret 7: mulw ret");
}

TEST(values_are_made_where_they_are_wanted)
{
    expect_code(HEAD "M: module { f: fn(a: array of int, s: string, l: list of int); };"
                     "P: adt { x: int; next: ref P; };"
                     "f(a: array of int, s: string, l: list of int) {\n"
                     "for (i := 0; i < len a; i++)\n"
                     "    a[i] = a[i] + 2 * 3;\n"
                     "s = s + \"a\" + s[1:];\n"
                     "s = s + \"a\" + \"b\";\n"
                     "l = 1 :: l;\n"
                     "p := ref P(1, nil);\n"
                     "}",
                "2: movw lena blew 3: indw indw addw 2: addw jmp "
                "4: addc lenc movp slicec addc movp movp 5: addc addc 6: consw 7: new movw 8: ret");
}

TEST(functions_hold_no_dead_code)
{
    expect_code(INIT "Debug: con 0; unused() {} traced() {} init() {\n"
                     "if (Debug && sys != nil) traced();\n"
                     "while (sys == nil) {\n"
                     "    if (sys != nil) break;\n"
                     "    return; traced();\n"
                     "}\n"
                     "exit; }",
                "1: ret ret 3: bnew 4: bnew 5: ret 7: exit");
}

TEST(unused_functions_are_kept_unseen)
{
    Module *module = compile(INIT "table := array[1 << 28] of int; init() {}\n"
                                  "unended(): int { table[0] = len string table[1] + len \"s\"; }\n"
                                  "refers() { f: ref fn() = refers; sys->print(\"text\"); }");
    assert_int_equal(module->symbols->function_count, 3);
    assert_int_equal(symbols_line_at(module, module->code_count - 1), 3);
    assert_int_equal(module->export_count, 1);
    assert_int_equal(module->data_count, 0);
    module_free(module);
}

TEST(unused_functions_go_if_they_pass_a_limit)
{
    Buffer text = {0};
    buffer_add_text(&text, INIT "init() {} unused() { { exit; } exception {");
    for (int i = 0; i < 9000; i++)
        buffer_printf(&text, "\"%d\" => ;", i);
    buffer_add_text(&text, "} }");
    expect_code(buffer_text(&text), "1: ret");
    buffer_free(&text);
}

/* Otherwise a profile would show a line as run when it was not. */
TEST(a_skipped_line_has_no_instruction_outside_it)
{
    expect_code(
        INIT "init() { i := 0;\n"
             "if (i) {\n"
             "    if (i > 1)\n"
             "        j := 2;\n"
             "    i = j;\n"
             "    if (i > 2)\n"
             "        i++;\n"
             "} else\n"
             "    i--;\n"
             "exit; }",
        "1: movw 2: beqw 3: movw bgew 4: movw 5: movw 6: bgew 7: addw jmp 9: subw 10: exit");
}

TEST(plain_memory_is_let_go_after_a_loop_and_a_file_at_once)
{
    expect_code(INIT "P: adt { x: int; }; points: list of ref P; files: list of ref Sys->FD;"
                     "init() {\n"
                     "while (sys == nil)\n"
                     "    (hd points).x++;\n"
                     "while (sys == nil)\n"
                     "    (hd files).fd++;\n"
                     "exit; }",
                "2: bnew 3: headp addw jmp 2: movp 4: bnew 5: headp addw movp jmp 6: exit");
}

TEST(the_way_a_file_is_saved_changes_nothing)
{
    static const char expected[] = "2: movp 4: addc 5: ret";
    expect_code(INIT "init() { # café\ns := `a\nb`;\ns += s;\n}\n", expected);
    const char *saved = "\xEF\xBB\xBF" INIT "init() { # caf\xE9\r\ns := `a\r\nb`;\r\ns += s;\r\n}";
    expect_code(saved, expected);
    Module *module = compile(saved);
    assert_int_equal(module->data[0].count, 3);
    assert_memory_equal(module->data[0].bytes, "a\nb", 3);
    module_free(module);
}

static void expect_signature(const char *declarations, const char *function, const char *text)
{
    char *source = xsprintf(INIT "N: module { %s f: %s; }; init() { n := load N nil; r := n->f; }",
                            declarations, function);
    Module *module = compile(source);
    assert_string_equal(module->imports[0].functions[0].type_text, text);
    module_free(module);
    free(source);
}

TEST(signatures_are_those_of_inferno)
{
    Module *module =
        compile(HEAD "M: module { init: fn(c: ref Draw->Context, a: list of string); };"
                     "init(nil: ref Draw->Context, nil: list of string) {}");
    assert_int_equal(module->exports[0].signature, 0x4244b354);
    module_free(module);

    expect_signature("", "fn(s: string, *): big", "f*(s)B");
    expect_signature("", "fn(a, b: (real, byte)): chan of fixed(0.5)", "f(t(r,b),@1)Cx.5");
    expect_signature("A: adt { n: cyclic ref A; }; B: adt { n: cyclic ref B; };", "fn(a: A, b: B)",
                     "f(a(n:yR@1),@1)n");
    expect_signature("P: adt { pick { X or Y => x: int; Z => } };", "fn(p: ref P)",
                     "f(Ra(,X=>p(x:i)@1,Y=>@2,Z=>p()@1))n");
    expect_signature("G: adt[T] { v: array of T; };", "fn[T](g: G[string], t: T)",
                     "f()(a()(v:As),P)n");
    expect_signature("E: exception;", "fn() raises E", "f()(E)n");
    expect_signature("z: int;", "fn(n: N)", "z:i;");
}

TEST(only_what_is_used_is_imported)
{
    static const char text[] = HEAD "N: module { c, b, a: fn(); }; M: module { init: fn(%s); };"
                                    "init(%s) { n := load N nil; n->c(); n->b(); }";
    for (int shared = 0; shared <= 1; shared++) {
        const char *parameter = shared ? "nil: N" : "";
        char *source = xsprintf(text, parameter, parameter);
        Module *module = compile(source);
        assert_int_equal(module->imports[0].count, shared ? 3 : 2);
        assert_string_equal(module->imports[0].functions[0].name, shared ? "a" : "b");
        module_free(module);
        free(source);
    }
}

/* In `opening` and `closing`, which are repeated, "@" stands for a count and "^" for one more. */
typedef struct Repeated {
    const char *before, *opening, *middle, *closing, *after;
    size_t count;
    const char *refusal; /* or NULL if it must compile */
} Repeated;

static void add_repeats(Buffer *text, const char *piece, size_t count)
{
    for (size_t i = 0; i < count && *piece; i++) {
        for (const char *at = piece; *at; at++) {
            if (*at == '@' || *at == '^')
                buffer_printf(text, "%zu", i + (*at == '^'));
            else
                buffer_add_byte(text, (uint8_t)*at);
        }
    }
}

static void try_repeated(const Repeated *repeated)
{
    Buffer text = {0}, diagnostics = {0};
    buffer_printf(&text, INIT "%s", repeated->before);
    add_repeats(&text, repeated->opening, repeated->count);
    buffer_add_text(&text, repeated->middle);
    add_repeats(&text, repeated->closing, repeated->count);
    buffer_add_text(&text, repeated->after);
    if (!repeated->refusal)
        module_free(compile(text.bytes));
    else if (compile_text(text.bytes, text.length, false, &diagnostics) ||
             !strstr(diagnostics.bytes, repeated->refusal) || diagnostics.length > 30000)
        fail_msg("%s... gives %.300s", repeated->opening, buffer_text(&diagnostics));
    buffer_free(&text);
    buffer_free(&diagnostics);
}

TEST(nesting_has_a_limit)
{
    static const char *const shapes[][5] = {
        {"init() { x := ", "(", "1", ")", "; }"},
        {"init() { x := 1; x = x", " + x", "", "", "; }"},
        {"init() { x := 1; if (x", " && x", "", "", ") exit; }"},
        {"init() { x := 1; x = ", "- ", "x", "", "; }"},
        {"init() { x := 1; ", "x = ", "1", "", "; }"},
        {"f(n: int): int { return n; } init() { ", "f(", "1", ")", "; }"},
        {"N: adt { n: ref N; }; init() { x: ref N; x = x", ".n", "", "", "; }"},
        {"init() ", "{", "", "}", ""},
        {"init() { ", "while (sys == nil) ", ";", "", "}"},
        {"init() { x: ", "list of ", "int", "", "; }"},
        {"init() { x0 := 1;", "x^ := x@ :: nil;", "", "", "}"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const char *const *s = shapes[i];
        try_repeated(&(Repeated){s[0], s[1], s[2], s[3], s[4], LIMIT_NESTING - 10, NULL});
        try_repeated(&(Repeated){s[0], s[1], s[2], s[3], s[4], (size_t)20 * LIMIT_NESTING, "deep"});
    }
}

TEST(size_has_limits)
{
    static const Repeated cases[] = {
        {"init() { x := 1;", "if (x == @) x++; else ", ";", "", "}", 20000, NULL},
        {"init() { l := ", "@ :: ", "nil", "", "; }", 20000, NULL},
        {"", "c@: con c^ + 1;", "", "", "init() {}", 20000, "deep"},
        {"include \"self.m\";", "", "", "", "", 0, "includes are nested more than 32 deep"},
        {"init() {", "a@++;\n", "", "", "}", 1000, "too many errors"},
        {"init() { x0 := 1;", "x^ := (x@, x@);", "", "", "}", 60, "larger than 60000 bytes"},
        {"c0: con \"ab\";", "c^: con c@ + c@;", "", "", "init() {}", 60, "strings take more than"},
        {"c0: con (1, 1);", "c^: con (c@, c@);", "", "", "init() {}", 60,
         "without a practical end"},
        {"init() { sys->print(\"", "%d", "\"", ", 1", "); }", 5000, "arguments take more than"},
        {"init() {}", "                                ", "", "", "", 1 << 19, "larger than 16 MB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        try_repeated(&cases[i]);
}

TEST(other_encodings_are_named)
{
    static const char *const cases[][2] = {
        {"\xFF\xFEi\0m\0p\0", "UTF-16"}, {"i\0m\0p\0l\0", "NUL bytes"}, {"# a\rb\rc\r", "bare CR"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer diagnostics = {0};
        assert_null(compile_text(cases[i][0], 8, false, &diagnostics));
        assert_non_null(strstr(diagnostics.bytes, cases[i][1]));
        buffer_free(&diagnostics);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_have_the_usual_shape),
        cmocka_unit_test(values_are_made_where_they_are_wanted),
        cmocka_unit_test(functions_hold_no_dead_code),
        cmocka_unit_test(unused_functions_are_kept_unseen),
        cmocka_unit_test(unused_functions_go_if_they_pass_a_limit),
        cmocka_unit_test(a_skipped_line_has_no_instruction_outside_it),
        cmocka_unit_test(plain_memory_is_let_go_after_a_loop_and_a_file_at_once),
        cmocka_unit_test(the_way_a_file_is_saved_changes_nothing),
        cmocka_unit_test(signatures_are_those_of_inferno),
        cmocka_unit_test(only_what_is_used_is_imported),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(size_has_limits),
        cmocka_unit_test(other_encodings_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
