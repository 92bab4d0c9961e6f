/*
 * Programs are expanded from templates, in which a sign and a letter stand for a random piece:
 *
 *     $i  an expression of the type with that letter     @i  a place that can be assigned to
 *     ?i  a variable                                     !i  a new one, in scope after its template
 *     $S  a statement        $K  a block                 ##  the last variable chosen, again
 *     $#  a small number     $N  a number that is different for each template
 *
 * Expressions have no effects and cannot fail, so their order of evaluation cannot matter. Arrays
 * have four elements, and references are never nil. A function calls only those of lower levels,
 * and only those of the highest level change the heap or print.
 */
#include "tests/limbo/generator.h"

#include "base/random.h"
#include "base/vec.h"

#include <stdbool.h>
#include <string.h>

enum { EXPRESSION_DEPTH = 3, STATEMENT_DEPTH = 3, FUNCTIONS_PER_LEVEL = 2, TOP_LEVEL = 2 };

typedef struct Choices {
    const char *const *at;
    size_t count;
} Choices;

#define CHOICES(...)                                                                               \
    {                                                                                              \
        (const char *const[]){__VA_ARGS__},                                                        \
            sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *)                            \
    }

typedef struct Kind {
    char letter;
    const char *type;
    Choices leaves, branches, local_places, heap_places;
} Kind;

// clang-format off
static const Kind kinds[] = {
    {'i', "int",
     CHOICES("$#", "$#", "-$#", "40000", "16r7fffffff", "(-2147483647 - 1)", "600000000", "Second"),
     CHOICES("($i + $i)", "($i - $i)", "($i * $i)", "($i / ($i | 1))", "($i % (($i & 15) + 1))",
             "($i & $i)", "($i | $i)", "($i ^ $i)", "($i << ($i & 31))", "($i >> ($i & 31))",
             "($i ** ($i & 3))", "($i << $i)", "(-($i))", "(~$i)", "($i + 0)", "$c", "(int $b)", "(int $B)",
             "(int ($r / 1e3))", "(int string $i)", "(int string $B)", "(len $s)", "(len $l)", "(hd ($i :: $l))",
             "$a[$i & 3]", "$a[$a[1] & 3]", "($s + \"λ\")[0]", "$p.x", "$n.value", "$n.next.at.x",
             "$t.t0", "$f($i)", "(tagof $v)", "area($v)", "(int $x)", "points[$i & 3].x",
             "$n.sum($i)", "(hd ($p :: nil)).x", "(len $a[$i & 3:])"),
     CHOICES("?i", "?i", "?p.x", "?t.t0"),
     CHOICES("gi", "?a[$i & 3]", "$n.value", "?n.at.x", "points[$i & 3].x", "gp.x")},
    {'c', NULL,
     CHOICES("(?i < ?i)", "(?i != 0)"),
     CHOICES("($i < $i)", "($i == $i)", "($i >= $i)", "($b > $b)", "($B <= $B)", "($r < $r)",
             "($r >= $r)", "($r != $r)", "($s < $s)", "($s == $s)", "($l == nil)", "(?n != $n)",
             "($x > $x)", "($c && $c)", "($c || $c)", "($i && $c)", "(!$i)", "(!$c)"),
     {0}, {0}},
    {'b', "byte",
     CHOICES("(byte $#)", "(byte 200)", "(byte 255)"),
     CHOICES("($b + $b)", "($b - $b)", "($b * $b)", "($b / ($b | byte 1))", "($b ^ $b)",
             "($b << ($i & 7))", "($b >> ($i & 7))", "(~$b)", "($b << $i)", "(byte $i)", "(byte $B)", "$p.mark",
             "(array of byte ($s + \"z\"))[0]"),
     CHOICES("?b", "?p.mark"), CHOICES("gb", "$n.at.mark")},
    {'B', "big",
     CHOICES("(big $#)", "5000000000", "16r7fffffffffffffff", "(big -1)"),
     CHOICES("($B + $B)", "($B - $B)", "($B * $B)", "($B / ($B | big 1))", "($B % big 1000)",
             "($B & $B)", "($B << ($i & 63))", "($B >> ($i & 63))", "($B ** 2)", "(-$B)",
             "(big $i)", "(big $r)", "($B >> $i)", "(big $b)", "(big string $B)", "(hd ($B :: nil))"),
     CHOICES("?B"), CHOICES("gB")},
    {'r', "real",
     CHOICES("$#.5", "0.1", "1e3", "0.0", "-2.25"),
     CHOICES("($r + $r)", "($r - $r)", "($r * 0.375)", "($r / (1.0 + $r ** 2))", "(-($r))",
             "(real ($i % 999))", "(real $b)", "(real string $r)", "$p.weight", "(real $x)"),
     CHOICES("?r", "?p.weight"), CHOICES("gr", "points[$i & 3].weight")},
    {'x', "Fine",
     CHOICES("Fine($#.25)", "Fine(-1.5)"),
     CHOICES("($x + $x)", "($x - $x)", "($x * Fine(0.5))", "(-$x)", "Fine(real ($i % 99) / 8.0)"),
     CHOICES("?x"), CHOICES("gx")},
    {'s', "string",
     CHOICES("\"\"", "\"a\"", "\"né$#\"", "Greeting"),
     CHOICES("($s + $s)", "($s + $s + $s)", "(string $i)", "(string $B)", "(string $b)",
             "($s + \"xyz\")[1:]", "($s + \"xy\")[$i & 1:2]", "$p.name", "$t.t1", "$n.at.name",
             "(string array of byte $s)", "(hd ($s :: $s :: nil))", "sys->sprint(\"%d%s\", $i, $s)",
             "(array[] of {$s, $s})[$i & 1]"),
     CHOICES("?s"), CHOICES("gs")},
    {'l', "list of int",
     CHOICES("($# :: nil)", "(list of {1, 2, $#})"),
     CHOICES("($i :: $l)", "($i :: $i :: $l)", "(tl ($i :: $l))", "(list of {$i, $i})", "$n.items"),
     CHOICES("?l"), CHOICES("gl", "$n.items")},
    {'a', "array of int",
     CHOICES("(array[4] of {* => $#})"),
     CHOICES("(array[] of {$i, $i, $i, $i})", "(array[4] of {1 to 2 => $i, * => $i})",
             "(array[6] of {0 or 3 => $i, * => 0})[2:]", "$a[0:]"),
     CHOICES("?a"), CHOICES("ga")},
    {'p', "Point",
     CHOICES("Origin", "Point($#, byte 1, \"p\", 2.0)"),
     CHOICES("Point($i, $b, cut($s), $r)", "$n.at", "points[$i & 3]", "$p.moved($i)", "(*ref $p)"),
     CHOICES("?p"), CHOICES("gp", "$n.at", "points[$i & 3]")},
    {'t', "(int, string)",
     CHOICES("($#, \"t\")"),
     CHOICES("($i, cut($s))", "($t.t0 + 1, $t.t1)", "(hd ($t :: nil))"),
     CHOICES("?t"), CHOICES("gt")},
    {'n', "ref Node",
     CHOICES("gn"),
     CHOICES("(ref Node($i, $p, $l, $n))", "$n.next", "(ref *$n)", "same($n)"),
     CHOICES("?n"), CHOICES("$n.next")},
    {'v', "ref Shape",
     CHOICES("shape(ref Shape.Dot(1))"),
     CHOICES("shape(ref Shape.Box($i, $i, $B))", "shape(ref Shape.Label($i, cut($s)))", "(ref *$v)"),
     CHOICES("?v"), CHOICES("gv")},
    {'f', "ref fn(n: int): int",
     CHOICES("choose(0)"), CHOICES("choose($i)"), CHOICES("?f"), CHOICES("gf")},
};

static const Choices simple_statements = CHOICES(
    "@i = $i;", "@i = $i;", "@i += $i;", "@i ^= $i;", "@i++;", "--@i;", "@b = $b;", "@b *= $b;",
    "@B = $B;", "@B -= $B;", "@r = $r;", "@r += $r;", "@x = $x;", "@l = $l;", "?l = $i :: ##;",
    "@a = $a;", "@p = $p;", "@t = $t;", "@n = $n;", "@v = $v;", "@f = $f;", "@s = cut($s);",
    "{ ?s += $s; ## = cut(##); }", "{ s$N := ?s; ## = ## + $s + $s; ## = cut(##); gone(s$N); }",
    "{ t$N := $s; t$N = $s + t$N; t$N[len t$N] = 'q'; t$N[0]++; ?s = cut(t$N); }",
    "(?i, ?s) = $t;", "(?i, ?l) = ($i, $l);", "(nil, ?b, ?s, ?r) = $p;", "?i = ?t.t0 = $i;",
    "{ c$N := chan[1] of Point; c$N <-= $p; ?p = <-c$N; }");

static const Choices declarations = CHOICES(
    "!i := $i;", "!s := cut($s);", "!p := $p;", "!n := $n;", "!l := $l;", "!a := $a;",
    "!r: real = $r;", "(!i, !s) := $t;", "(!B, !v) := ($B, $v);", "(!i, nil, nil, !r) := $p;");

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long templates take two lines
static const Choices compound_statements = CHOICES(
    "if ($c) $K", "if ($c) $K else $K", "if ($c) $K else if ($c) $K else $K",
    "for (k$N := 0; k$N < 3; k$N++) { $S if ($c) continue; $K if ($c) break; $S }",
    "{ k$N := 2; do $K while (--k$N > 0 && $c); }",
    "o$N: for (k$N := 0; k$N < 2; k$N++) for (m$N := $l; m$N != nil; m$N = nil) "
    "{ w$N := $s; $S if ($c) continue o$N; if (w$N > $s) break o$N; $S }",
    "case $i & 7 { 0 => $K 1 or 3 => $K 2 => $S if ($c) break; $S 4 => ; * => $K }",
    "case $i { -9 to -1 => $K 7 or 40000 => $K }", "case $B { big 0 to big 9 => $K * => $K }",
    "case $s { \"\" => $K \"a\" to \"m\" => $K * => $K }",
    "pick q$N := $v { Box => ?i = q$N.width; $K Label => ?s = q$N.text; * => $K }",
    "{ $K if ($c) raise \"x\" + string $c; $K } exception e$N { \"x1\" => $K \"x*\" => ?s = e$N; }",
    "{ w$N := $n; if ($c) raise Odd($i, cut($s)); $K } exception e$N { Odd => (?i, ?s) = e$N; $K }",
    "{ c$N := chan[1] of int; d$N := chan of string; if ($c) c$N <-= $i; "
    "alt { y$N := <-c$N => ?i = y$N; $K d$N <-= $s => ; * => $K } }");
// NOLINTEND(bugprone-suspicious-missing-comma)

static const Choices top_statements = CHOICES(
    "show($i, $B, $r, $s, $p);", "show(int $b, big len $l, real $x, $t.t1, $n.at);",
    "?a[1:] = $a[0:2];", "(ga[0], ga[1]) = (ga[1], $i);",
    "{ c$N := chan of (int, string); spawn echo(c$N, $t); ?t = <-c$N; }");

static const char preamble[] =
    "implement Main;\n"
    "include \"sys.m\"; sys: Sys;\n"
    "include \"draw.m\";\n"
    "Main: module { init: fn(nil: ref Draw->Context, nil: list of string); };\n"
    "Fine: type fixed(2.0 ** -8);\n"
    "Point: adt { x: int; mark: byte; name: string; weight: real;\n"
    "    moved: fn(p: self Point, by: int): Point; };\n"
    "Node: adt { value: int; at: Point; items: list of int; next: cyclic ref Node;\n"
    "    sum: fn(n: self ref Node, more: int): int; };\n"
    "Shape: adt { id: int; pick { Dot => Box => width: int; height: big; Label => text: string; } };\n"
    "Odd: exception(int, string);\n"
    "First, Second: con 3 << iota;\n"
    "Greeting: con \"hel\" + \"lo\";\n"
    "Origin: con Point(0, byte 7, \"origin\", 0.5);\n"
    "gi := 5; gb := byte 9; gB := big 1 << 40; gr := 1.5; gx: Fine; gs := \"g\"; gl: list of int;\n"
    "ga := array[] of {1, 2, 3, 4}; gp := Origin; gt := (1, \"one\");\n"
    "gn: ref Node; gv: ref Shape; gf: ref fn(n: int): int;\n"
    "points := array[4] of {* => Point(2, byte 3, \"q\", 4.0)};\n"
    "Point.moved(p: self Point, by: int): Point { p.x += by; return p; }\n"
    "Node.sum(n: self ref Node, more: int): int { return n.value + n.next.value + more; }\n"
    "cut(s: string): string { if (len s > 12) s = s[len s - 12:]; return s; }\n"
    "gone(nil: string) {}\n"
    "same[T](x: T): T { return x; }\n"
    "shape(v: ref Shape): ref Shape { return v; }\n"
    "area(v: ref Shape): int { pick s := v { Box => return s.width * int s.height; } return v.id; }\n"
    "twice(n: int): int { return 2 * n; }\n"
    "negated(n: int): int { return -n; }\n"
    "choose(n: int): ref fn(n: int): int { if (n & 1) return twice; return negated; }\n"
    "echo(c: chan of (int, string), t: (int, string)) { c <-= t; }\n"
    "show(i: int, b: big, r: real, s: string, p: Point)\n"
    "{ sys->print(\"%d %bd %g %s %d %d %s %g\\n\", i, b, r, s, p.x, int p.mark, p.name, p.weight); }\n";
// clang-format on

typedef struct Variable {
    char letter;
    unsigned number;
} Variable;

typedef struct Writer {
    Buffer *out;
    Random random;
    VEC(Variable) variables;
    unsigned next_number, level;
    bool only_constants;
} Writer;

static void expand(Writer *writer, const char *template, int expressions, int statements);

static bool one_in(Writer *writer, uint32_t n)
{
    return random_below(&writer->random, n) == 0;
}

static const char *choose(Writer *writer, Choices choices)
{
    return choices.at[random_below(&writer->random, (uint32_t)choices.count)];
}

static const Kind *kind_of(char letter)
{
    const Kind *kind = kinds;
    while (kind->letter != letter)
        kind++;
    return kind;
}

static void write_variable(Writer *writer, Variable variable)
{
    buffer_printf(writer->out, "%c_%u", variable.letter, variable.number);
}

/* Every function has a variable of each type. */
static Variable choose_variable(Writer *writer, char letter)
{
    for (;;) {
        uint32_t at = random_below(&writer->random, (uint32_t)writer->variables.count);
        if (writer->variables.at[at].letter == letter)
            return writer->variables.at[at];
    }
}

static void write_expression(Writer *writer, const Kind *kind, int depth)
{
    bool was_constant = writer->only_constants;
    writer->only_constants |= one_in(writer, 10);
    bool may_vary = !writer->only_constants && kind->type;
    if (may_vary && writer->level > 0 && depth > 0 && strchr("isp", kind->letter) &&
        one_in(writer, 9)) {
        buffer_printf(writer->out, "%c%u_%u", kind->letter,
                      random_below(&writer->random, writer->level),
                      random_below(&writer->random, FUNCTIONS_PER_LEVEL));
        expand(writer, "($i, $p, $n)", depth - 1, 0);
    } else if (depth > 0 && !one_in(writer, 4)) {
        expand(writer, choose(writer, kind->branches), depth - 1, 0);
    } else if (may_vary && one_in(writer, 6)) {
        buffer_printf(writer->out, "g%c", kind->letter);
    } else if (may_vary && !one_in(writer, 4)) {
        write_variable(writer, choose_variable(writer, kind->letter));
    } else {
        expand(writer, choose(writer, kind->leaves), 0, 0);
    }
    writer->only_constants = was_constant;
}

static void write_statement(Writer *writer, int depth)
{
    Choices choices = depth > 0 && one_in(writer, 3)                    ? compound_statements
                      : writer->level == TOP_LEVEL && one_in(writer, 3) ? top_statements
                                                                        : simple_statements;
    expand(writer, choose(writer, choices), EXPRESSION_DEPTH, depth - 1);
    buffer_add_byte(writer->out, '\n');
}

static void write_statements(Writer *writer, uint32_t count, int depth)
{
    for (uint32_t i = 0; i < count; i++) {
        if (one_in(writer, 3))
            expand(writer, choose(writer, declarations), EXPRESSION_DEPTH, 0);
        write_statement(writer, depth);
    }
}

static void write_block(Writer *writer, int depth)
{
    size_t outer = writer->variables.count;
    buffer_add_text(writer->out, "{\n");
    write_statements(writer, 1 + random_below(&writer->random, 2), depth);
    buffer_add_byte(writer->out, '}');
    writer->variables.count = outer;
}

static void write_piece(Writer *writer, char letter, unsigned number, int expressions,
                        int statements)
{
    if (letter == 'S')
        write_statement(writer, statements);
    else if (letter == 'K')
        write_block(writer, statements);
    else if (letter == 'N' || letter == '#')
        buffer_printf(writer->out, "%u",
                      letter == 'N' ? number : random_below(&writer->random, 10));
    else
        write_expression(writer, kind_of(letter), expressions);
}

static void write_place(Writer *writer, const Kind *kind)
{
    bool on_heap = writer->level == TOP_LEVEL && one_in(writer, 2);
    expand(writer, choose(writer, on_heap ? kind->heap_places : kind->local_places), 1, 0);
}

static void expand(Writer *writer, const char *template, int expressions, int statements)
{
    unsigned number = writer->next_number++;
    Variable last = {0}, declared[4];
    size_t declared_count = 0;
    for (const char *at = template; *at; at++) {
        if (*at == '$') {
            write_piece(writer, *++at, number, expressions, statements);
        } else if (*at == '@') {
            write_place(writer, kind_of(*++at));
        } else if (*at == '?') {
            write_variable(writer, last = choose_variable(writer, *++at));
        } else if (*at == '#') {
            write_variable(writer, last);
            at++;
        } else if (*at == '!' && at[1] != '=' && at[1] != '$') {
            declared[declared_count] = (Variable){*++at, writer->next_number++};
            write_variable(writer, declared[declared_count++]);
        } else {
            buffer_add_byte(writer->out, (uint8_t)*at);
        }
    }
    for (size_t i = 0; i < declared_count; i++)
        VEC_PUSH(&writer->variables, declared[i]);
}

/* `result` is NULL for a function of the highest level. */
static void write_function(Writer *writer, const Kind *result, unsigned index)
{
    writer->variables.count = 0;
    buffer_printf(writer->out, "%c%u_%u", result ? result->letter : 'z', writer->level, index);
    expand(writer, "(!i: int, !p: Point, !n: ref Node)", 0, 0);
    buffer_printf(writer->out, "%s%s\n{\n", result ? ": " : "", result ? result->type : "");
    for (const Kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        char declaration[] = {'!', kind->letter, ':', '=', 'g', kind->letter, ';', '\0'};
        if (kind->type)
            expand(writer, declaration, 0, 0);
    }
    write_statements(writer, result ? 2 : 10, result ? 1 : STATEMENT_DEPTH);
    char ending[] = {'r', 'e', 't', 'u', 'r', 'n', ' ', '$', result ? result->letter : 'i',
                     ';', '\0'};
    if (result && result->letter == 's')
        expand(writer, "return cut($s);", EXPRESSION_DEPTH, 0);
    else
        expand(writer, result ? ending : "show(?i + gi, ?B, ?r, ?s + gs, ?p);", EXPRESSION_DEPTH,
               0);
    buffer_add_text(writer->out, "\n}\n");
}

void generate_program(uint64_t seed, Buffer *out)
{
    Writer writer = {.out = out, .random = {seed}};
    buffer_add_text(out, preamble);
    for (; writer.level < TOP_LEVEL; writer.level++)
        for (const char *letter = "isp"; *letter; letter++)
            for (unsigned i = 0; i < FUNCTIONS_PER_LEVEL; i++)
                write_function(&writer, kind_of(*letter), i);
    write_function(&writer, NULL, 0);
    buffer_add_text(out, "init(nil: ref Draw->Context, nil: list of string)\n{\n"
                         "sys = load Sys Sys->PATH;\n"
                         "gn = ref Node(1, Origin, nil, nil); gn.next = gn;\n"
                         "gv = ref Shape.Dot(2); gf = twice;\n"
                         "for (i := 0; i < 3; i++) z2_0(i, gp, gn);\n}\n");
    VEC_FREE(&writer.variables);
}
