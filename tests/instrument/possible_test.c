/* Generated programs with threads, exceptions and recursion give no impossible row. */
#include "tests/instrument/script.h"

#include <stdlib.h>

enum { USUAL_SEEDS = 60, FUNCTIONS = 5, MOST_DEPTH = 3 };

typedef struct Generator {
    Random random;
    Buffer text;
    uint32_t function; /* it calls only later ones, and itself with a smaller n */
} Generator;

static uint32_t below(Generator *generator, uint32_t bound)
{
    return random_below(&generator->random, bound);
}

/* Line breaks fall anywhere, so statements share lines and are split over them. */
static void put(Generator *generator, const char *format, uint32_t number)
{
    char *text = xsprintf(format, number);
    for (const char *at = text; *at; at++)
        buffer_add_byte(&generator->text, *at == ' ' && below(generator, 6) == 0 ? '\n' : *at);
    free(text);
}

static void put_statements(Generator *generator, int depth);

static void put_block(Generator *generator, const char *before, uint32_t number, const char *after,
                      int depth)
{
    put(generator, before, number);
    put_statements(generator, depth + 1);
    put(generator, after, 0);
}

static void put_statement(Generator *generator, int depth)
{
    static const char *const simple[] = {
        "x = x * 3 + %u; ",
        "t->spin( %u ); ",
        "t->work( (turn++ %% 97 == 0) * %u ); ",
        "if(turn++ %% 211 == 0) t->wait( %u ); ",
        "t->away( (turn++ %% 499 == 0) * %u ); ",
        "kept = array[ %u ] of { * => x } :: nil; ",
        "if(turn++ %% 7 == 0) raise \"dies\"; x += %u; ",
        "jobs <-= %u; x += <-results; ",
        "alt { jobs <-= %u => x += <-results; * => x++; } ",
    };
    uint32_t later = FUNCTIONS - 1 - generator->function;
    uint32_t kind = below(generator, COUNT_OF(simple) + (depth < MOST_DEPTH ? 7 : 0));
    if (kind < COUNT_OF(simple))
        put(generator, simple[kind], 1 + below(generator, kind == 5 ? 50 : 3000));
    else if ((kind -= COUNT_OF(simple)) == 0)
        put_block(generator, "{ for(i := 0; i < %u; i++) { ", below(generator, 8), "} } ", depth);
    else if (kind == 1)
        put_block(generator, "if(turn++ %% %u) { ", 1 + below(generator, 4), "} else x--; ", depth);
    else if (kind == 2)
        put_block(generator, "{ x += %u; ", 1, "} exception { * => x ^= 5; } ", depth);
    else if (kind == 3)
        put_block(generator, "case turn++ %% 3 { 0 => x += %u; 1 => ", 2, "} ", depth);
    else if (kind == 4 && depth == 0)
        put(generator, "if(n > 0) f%u( n - 1 ); ", generator->function);
    else if (later > 0)
        put(generator, kind == 5 ? "if(spawned++ < 50) spawn f%u( 2 ); " : "f%u( 1 ); ",
            generator->function + 1 + below(generator, later));
}

static void put_statements(Generator *generator, int depth)
{
    for (uint32_t left = 1 + below(generator, 4); left > 0; left--)
        put_statement(generator, depth);
}

static char *generate(uint64_t seed)
{
    Generator generator = {.random = {seed}};
    put(&generator,
        "turn, spawned: int; kept: list of array of int; jobs, results: chan of int;\n"
        "serve() { for(;;) alt { n := <-jobs => t->spin(n); results <-= n; } }\n",
        0);
    for (; generator.function < FUNCTIONS; generator.function++)
        put_block(&generator, "f%u(n: int) { x := n; ", generator.function, "}\n", 0);
    put(&generator,
        "main() { jobs = chan of int; results = chan of int; spawn serve();\n"
        "for(i := 0; i < %u && turn < 100000; i++) { f0(i %% 3); } exception { * => ; } }",
        1 + below(&generator, 600));
    return generator.text.bytes;
}

TEST(no_row_is_impossible)
{
    const InstrumentOptions modes[] = {
        {.memory = false}, {.recorder.exact = true}, {.recorder.raw = true}, {.recorder.hz = 100}};
    const char *wanted = getenv("SEEDS");
    uint64_t seeds = wanted ? strtoull(wanted, NULL, 10) : USUAL_SEEDS;
    uint64_t executed = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        char *source = generate(seed);
        print_message("seed %llu\n", (unsigned long long)seed);
        /* Running it checks every row. */
        executed += script_profile(source, modes[seed % COUNT_OF(modes)])->executed;
        script_end();
        free(source);
    }
    assert_true(executed > 1000 * seeds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_row_is_impossible)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
