/* What the compiler refuses, where it points, and what it says. */
#include <stdint.h>

#include "tests/limbo/compiling.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

/* The first error must point at the character after the "¦". */
typedef struct Refusal {
    const char *source, *message;
} Refusal;

static const char mark[] = "¦";

static const char declarations[] =
    "implement M; include \"sys.m\"; sys: Sys; M: module { init: fn(); };"
    "A: adt { n: int; s: string; f: fn(a: self A); }; A.f(nil: self A) {}"
    "P: adt { pick { X => x: int; Y => y: string; } }; E: exception(int); none() {}"
    "G: adt[T] { v: T; g: fn(); }; G[T].g() {} D: module { d: int; B: adt { b: fn(); }; };"
    "sized[T](nil: T) for { T => size: fn(t: self T): int; } {}\n";

// clang-format off
static const Refusal statements[] = {
    {"x := ¦99999999999999999999;", "does not fit in 64 bits"},
    {"x := 8r1¦9;", "9 is not a digit in radix 8"},
    {"x := ¦40r1;", "radix must be from 2 to 36"},
    {"x := 16r¦;", "expected digits after the radix"},
    {"x := 1e¦;", "expected digits in the exponent"},
    {"x := \"é¦\\q\";", "unknown escape"},
    {"x := \"¦\\u12\";", "four hexadecimal digits"},
    {"x := \"caf¦\xE9\";", "byte 0xE9 is not UTF-8"},
    {"x := ¦'ab';", "one character"},
    {"x := ¦`raw", "no closing `"},
    {"x := 1 ¦$ 2;", "unexpected character U+0024"},
    {"x := ¦;", "expected an expression before ';'"},
    {"x := 1¦\ny := 2;", "expected ';' before y"},
    {"x: ¦5;", "expected a type before a number"},
    {"x := i.¦;", "expected a name"},
    {"¦N: adt {};", "cannot be declared in a function"},
    {"count := 1; ¦cuont++;", "cuont is not declared; did you mean count?"},
    {"sys->¦pritn(\"\");", "Sys has no member pritn; did you mean print?"},
    {"x: ¦i;", "i is not a type"},
    {"x := ¦A;", "A is a type, not a value"},
    {"x: ¦P;", "only by ref"},
    {"x: ¦fn();", "data needs ref fn"},
    {"x: ¦ref int;", "ref needs an adt"},
    {"x := ¦ref 1;", "ref needs an adt"},
    {"x := ¦ref P;", "one of its tags must be named"},
    {"x: ref ¦P.Z;", "P has no tag Z"},
    {"x: ¦i->T;", "int is not a module"},
    {"x: ¦A[string];", "A takes 0 type arguments, not 1"},
    {"x: G[¦int];", "must be a reference type"},
    {"x: ¦fixed(0.0);", "needs a scale"},
    {"x: ¦fixed(1e-9, 1e9);", "do not fit in an int"},
    {"x: fixed(¦real i);", "must be a constant"},
    {"x: ref fn(a: int, ¦b: self A);", "only the first parameter"},
    {"x: ref ¦fn(*);", "must follow a string"},
    {"x: ref fn() raises ¦i;", "i is not an exception"},
    {"x: con ¦i;", "must be a constant"},
    {"x: con ¦nil;", "nil cannot be a constant"},
    {"x: import ¦i;", "import needs the name of a module"},
    {"x := ¦1 / 0;", "divides by zero"},
    {"x := ¦0 ** -1;", "divides by zero"},
    {"x := ¦none();", "gives no value"},
    {"¦none;", "named but not called"},
    {"¦i();", "int cannot be called"},
    {"x := ¦-s;", "'-' does not apply to string"},
    {"¦s++;", "'++' does not apply to string"},
    {"x := ¦i + big 1;", "int and big; one of them needs a cast"},
    {"x := ¦a == a;", "does not apply to A and A"},
    {"x := ¦int a;", "A cannot be converted to int"},
    {"x := ¦tagof a;", "tagof needs"},
    {"x := ¦i[0];", "can be indexed, not int"},
    {"x := ¦i[0:];", "can be sliced, not int"},
    {"x := s[0, ¦1];", "only one index"},
    {"x := s[¦s];", "an index must be int, not string"},
    {"¦i <-= 1;", "cannot send on int"},
    {"x := load ¦A \"a\";", "load needs a module type"},
    {"x := ¦i->f;", "'->' needs a module"},
    {"x := sys->¦a.n;", "not a member of Sys"},
    {"¦sys.print(\"\");", "use '->'"},
    {"x := ¦(1, 2).t2;", "(int, int) has no member t2"},
    {"x := ¦A.n;", "needs a value"},
    {"¦A.f(a);", "a value must come before the dot"},
    {"x := ¦p.X;", "must follow the name of its adt"},
    {"x := p.¦y;", "y belongs to P.Y"},
    {"x := ¦D->d;", "needs a module that is loaded"},
    {"b: D->B; ¦b.b();", "import B from a variable of type D"},
    {"sys->¦a.f();", "f is not a function of Sys"},
    {"x := ¦G.g;", "polymorphic adt"},
    {"¦sized(s);", "string needs a function size"},
    {"¦sized(1);", "T must be a reference type"},
    {"x := ¦A(1);", "A takes 2 values, not 1"},
    {"x := A(1, ¦2);", "value 2 of A must be string, not int"},
    {"I: type int; x := ¦I(1, 2);", "takes one value"},
    {"x := 1 :: ¦2;", "must be a list"},
    {"x := array[] of {1, ¦\"a\"};", "must be int, not string"},
    {"x := ¦array[] of {nil};", "cannot be told from nil"},
    {"x := array[1] of {1, ¦2};", "outside the array"},
    {"x := array[2] of {* => 1, ¦* => 2};", "only one label *"},
    {"¦i + 1 = 2;", "not a variable"},
    {"¦\"a\"[0] = 1;", "not a variable"},
    {"x := array[2] of int; ¦x[0:1] = x;", "no upper bound"},
    {"¦a.n := 1;", "only names can be declared"},
    {"¦(x, y, z) := a;", "3 places cannot take"},
    {"¦x := (nil, 1);", "cannot be told from (nil, int)"},
    {"case ¦1.0 { * => ; }", "case needs an int"},
    {"case i { ¦3 to 1 => ; }", "range is empty"},
    {"case i { 1 to 5 => ; ¦3 => ; }", "overlaps"},
    {"pick q := ¦a { * => ; }", "pick needs a ref"},
    {"pick q := p { ¦Z => ; }", "expected a tag of P"},
    {"pick q := p { X or ¦Y => ; }", "must have the same fields"},
    {"alt { ¦i++ => ; }", "must send or receive"},
    {"alt { ¦1 to 2 => ; }", "cannot stand here"},
    {"alt { <-(¦c := chan of int) => ; }", "cannot be declared within"},
    {"{} exception { ¦s => ; }", "expected a constant string or an exception"},
    {"{} exception { ¦\"a\\0\" => ; }", "cannot hold a NUL"},
    {"{} exception e { E or \"a\" => s = ¦e; }", "can only be raised"},
    {"¦raise;", "outside a handler"},
    {"raise ¦E;", "E takes 1 values, not 0"},
    {"raise ¦1;", "must be string"},
    {"l: for (;;) l: ¦for (;;) ;", "already in use"},
    {"case i { * => ¦continue; }", "continue is not inside a loop"},
    {"for (;;) ¦break out;", "labelled out"},
    {"return ¦1;", "returns no value"},
    {"spawn ¦sys->millisec();", "spawn needs"},
    {"sys->print(¦s);", "format must be a constant"},
    {"sys->print(¦\"%y\");", "no conversion %y"},
    {"sys->print(¦\"%*d\");", "no argument for %*"},
    {"sys->print(\"%bd\", ¦1);", "%bd takes big, not int"},
    {"sys->print(\"%H\", ¦1);", "takes a reference"},
    {"sys->print(\"\", ¦1);", "no place for this argument"},
};

static const Refusal globals[] = {
    {"¦}", "closes nothing"},
    {"¦if", "expected a declaration"},
    {"¦(x, y);", "expected a declaration"},
    {"f() {¦", "expected '}' before the end of the file"},
    {"include ¦\"absent.m\";", "cannot find"},
    {"N: adt { a: int; ¦a: int; };", "already declared"},
    {"N: adt { a: int; pick { T => ¦a: int; } };", "already declared"},
    {"N: adt { pick { T => } ¦pick { U => } };", "only one pick"},
    {"N: adt { ¦T: type int; };", "cannot stand in an adt"},
    {"N: module { a: int = ¦1; };", "cannot have an initial value"},
    {"¦N: adt { n: (int, N); };", "N contains itself"},
    {"¦x: con y; y: con x;", "defined in terms of itself"},
    {"¦T: type list of T;", "defined in terms of itself"},
    {"x := ¦sys;", "must be a constant"},
    {"x := 1; ¦x = 2;", "already has an initial value"},
    {"x: A; (¦x.n, nil) = (1, 2);", "only a global variable"},
    {"x := (¦y := 1) + 1;", "cannot be declared here"},
    {"f[T]() for { ¦U => g: fn(); } {}", "U is not a type parameter"},
    {"f[T]() for { T => ¦g: int; } {}", "must be a function"},
    {"N: adt { pick { T => } ¦a: int; };", "before its pick"},
    {"f(¦a: self A) {}", "only a function of an adt"},
    {"N: adt { f: fn(¦a: self A); };", "self must be N"},
    {"f: fn(); ¦f() raises E {}", "raises other exceptions"},
    {"¦none() {}", "already defined"},
    {"¦sys() {}", "not as a function"},
    {"¦Sys.f() {}", "Sys is not an adt"},
    {"N: adt[T] { f: fn(); }; ¦N[U].f() {}", "type parameters differ"},
    {"N: adt { ¦f: fn(); }; n: N;", "N.f is declared but never defined"},
    {"¦f(s: string, *) {}", "cannot be defined in Limbo"},
    {"f: fn(a: int); ¦f(a: big) {}", "defined as fn(big), but declared as fn(int)"},
};
// clang-format on

static void expect_refusal(const char *before, const Refusal *refusal, const char *after)
{
    const char *at = strstr(refusal->source, mark);
    int length = (int)(at - refusal->source);
    char *text = xsprintf("%s%s\n%.*s%s%s", declarations, before, length, refusal->source,
                          at + strlen(mark), after);
    int column = 1;
    for (int i = 0; i < length; i++)
        column += (refusal->source[i] & 0xC0) != 0x80;
    char *place = xsprintf("t.b:3:%d: error: ", column);

    Buffer diagnostics = {0};
    assert_null(compile_text(text, strlen(text), false, &diagnostics));
    *strchr(diagnostics.bytes, '\n') = '\0';
    if (strncmp(diagnostics.bytes, place, strlen(place)) != 0 ||
        !strstr(diagnostics.bytes, refusal->message))
        fail_msg("%s\ngives %s", refusal->source, diagnostics.bytes);
    buffer_free(&diagnostics);
    free(place);
    free(text);
}

TEST(bad_statements_are_refused)
{
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        expect_refusal("init() { i := 0; s := \"\"; a: A; p: ref P;", &statements[i], "\n}");
}

TEST(bad_declarations_are_refused)
{
    for (size_t i = 0; i < COUNT_OF(globals); i++)
        expect_refusal("init() {}", &globals[i], "");
    expect_refusal("init() { f(); }",
                   &(Refusal){"f(): int { if (sys == nil) return 1; ¦}", "without returning"}, "");
}

static void expect_diagnostics(const char *text, const char *expected)
{
    Buffer diagnostics = {0};
    assert_null(compile_text(text, strlen(text), false, &diagnostics));
    assert_string_equal(buffer_text(&diagnostics), expected);
    buffer_free(&diagnostics);
}

TEST(each_mistake_is_reported_once)
{
    expect_diagnostics("implement M; M: module { init: fn(); };\n"
                       "init() {\n"
                       "\tvalue := absent + 1;\n"
                       "\tvalue += absent;\n"
                       "\tif (\"é\") break;\n"
                       "}\n",
                       "t.b:3:11: error: absent is not declared\n"
                       "\tvalue := absent + 1;\n"
                       "\t         ^\n"
                       "t.b:5:6: error: a condition must be int, not string\n"
                       "\tif (\"é\") break;\n"
                       "\t    ^\n"
                       "t.b:5:11: error: break is not inside a loop, case, pick or alt\n"
                       "\tif (\"é\") break;\n"
                       "\t         ^\n");
}

TEST(parsing_goes_on_after_an_error)
{
    expect_diagnostics("implement M;\n"
                       "f() {\n"
                       "for (i := 0; i < ; i++) { g(); }\n"
                       "x := (1;\n"
                       "}\n"
                       "g() { y := 2 }\n",
                       "t.b:3:18: error: expected an expression before ';'\n"
                       "for (i := 0; i < ; i++) { g(); }\n"
                       "                 ^\n"
                       "t.b:4:8: error: expected ')' before ';'\n"
                       "x := (1;\n"
                       "       ^\n"
                       "t.b:6:13: error: expected ';' before '}'\n"
                       "g() { y := 2 }\n"
                       "            ^\n");
}

TEST(source_text_cannot_drive_the_terminal)
{
    expect_diagnostics("implement M;\r\nx := \"\033[2J\" y;\r\n",
                       "t.b:2:12: error: expected ';' before y\n"
                       "x := \"\\x1b[2J\" y;\n"
                       "              ^\n");
}

TEST(the_module_must_be_declared)
{
    expect_diagnostics("implement M;",
                       "t.b:1:11: error: no module M is declared\nimplement M;\n          ^\n");
    expect_diagnostics(
        "", "t.b:1:1: error: a program must begin with 'implement' and its module's name\n\n^\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_statements_are_refused),
        cmocka_unit_test(bad_declarations_are_refused),
        cmocka_unit_test(each_mistake_is_reported_once),
        cmocka_unit_test(parsing_goes_on_after_an_error),
        cmocka_unit_test(source_text_cannot_drive_the_terminal),
        cmocka_unit_test(the_module_must_be_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
