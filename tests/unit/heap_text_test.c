/* Strings against arrays of runes, and numbers against the C library. */
#include "base/number.h"
#include "base/random.h"
#include "heap/text.h"
#include "tests/unit/heap_fixture.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { VARIABLES = 4, RUNES_MAX = 3000 };

typedef struct Variable {
    Ptr string;
    uint32_t length;
    Rune runes[RUNES_MAX];
} Variable;

static Rune some_rune(Random *random)
{
    static const Rune rare[] = {0, 0xE9, 0xFF, 0x100, 0x4E16, RUNE_MAX};
    return random_below(random, 12) ? 'a' + random_below(random, 2)
                                    : rare[random_below(random, COUNT_OF(rare))];
}

static int order_of(const Variable *a, const Variable *b)
{
    for (uint32_t i = 0; i < a->length && i < b->length; i++)
        if (a->runes[i] != b->runes[i])
            return a->runes[i] < b->runes[i] ? -1 : 1;
    return COMPARE(a->length, b->length);
}

static void through_utf8(Heap *heap, Variable *to, const Variable *from)
{
    Buffer text = {0};
    Ptr bytes = NIL;
    string_to_utf8(heap, from->string, &text);
    assert_true(string_to_bytes(heap, &bytes, from->string));
    assert_int_equal(array_at(heap, bytes)->length, text.length);
    assert_memory_equal(slots_of(heap, bytes), buffer_text(&text), text.length);
    assert_true(string_from_utf8(heap, &to->string, buffer_text(&text), text.length));
    heap_release(heap, bytes);
    buffer_free(&text);
}

static void change(Heap *heap, Random *random, Variable *to, const Variable *a, const Variable *b)
{
    Variable result = *a;
    uint32_t choice = random_below(random, 10);
    if (choice < 2 && a->length + b->length < RUNES_MAX) {
        memcpy(result.runes + a->length, b->runes, b->length * sizeof(Rune));
        result.length += b->length;
        assert_true(string_join(heap, &to->string, a->string, b->string));
    } else if (choice < 4) {
        uint32_t start = random_below(random, 2) ? random_below(random, a->length + 1) : 0;
        result.length = random_below(random, a->length - start + 1);
        memcpy(result.runes, a->runes + start, result.length * sizeof(Rune));
        assert_true(string_slice(heap, &to->string, a->string, start, start + result.length));
    } else if (choice < 5 || to->length + 1 >= RUNES_MAX) {
        through_utf8(heap, to, a);
    } else {
        result = *to;
        uint32_t index = choice < 9 ? to->length : random_below(random, to->length + 1);
        result.runes[index] = some_rune(random);
        result.length += index == to->length;
        assert_true(string_set_character(heap, &to->string, index, result.runes[index]));
    }
    result.string = to->string;
    *to = result;
}

TEST(strings_agree_with_the_model)
{
    Heap *heap = fixture_open("policy=off", 0, false);
    Variable *variables = NEW_ARRAY(Variable, VARIABLES);
    Random random = {7};
    for (int turn = 0; turn < 30000; turn++) {
        Variable *to = &variables[random_below(&random, VARIABLES)];
        const Variable *other = &variables[random_below(&random, VARIABLES)];
        change(heap, &random, to, &variables[random_below(&random, VARIABLES)], other);
        for (const Variable *each = variables; each < variables + VARIABLES; each++) {
            const String *string = string_at(heap, each->string);
            assert_int_equal(string->length, each->length);
            for (uint32_t i = 0; i < each->length; i++)
                assert_int_equal(string_character(string, i), each->runes[i]);
            int order = string_compare(heap, to->string, each->string);
            assert_int_equal(COMPARE(order, 0), order_of(to, each));
            assert_int_equal(string_equal(heap, to->string, each->string), order == 0);
        }
    }
    for (size_t i = 0; i < VARIABLES; i++)
        heap_release(heap, variables[i].string);
    assert_int_equal(live_bytes(heap), 0);
    free(variables);
    heap_close(heap);
}

TEST(appending_is_linear_and_fails_cleanly)
{
    Heap *heap = fixture_open("policy=off", 1 << 20, false);
    Ptr text = NIL, piece = NIL;
    assert_true(string_from_utf8(heap, &piece, "abc", 3));
    uint32_t length = 0;
    while (string_join(heap, &text, text, piece))
        length += 3;
    assert_int_equal(string_at(heap, text)->length, length);
    assert_in_range(length, 1 << 18, 1 << 20);
    assert_in_range(heap_statistics(heap).allocations, 10, 50);
    assert_false(string_set_character(heap, &text, 0, 0x100));
    assert_int_equal(string_character(string_at(heap, text), 0), 'a');
    heap_close(heap);
}

TEST(reals_are_written_as_limbo_writes_them)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {0, "0"},
        {-0.0, "-0"},
        {0.5, ".5"},
        {-12.25, "-12.25"},
        {0.1 + 0.2, ".30000000000000004"},
        {1e5, "100000"},
        {1e6, "1e+06"},
        {1200000, "1200000"},
        {1e-4, ".0001"},
        {1.5e-5, "1.5e-05"},
        {1e23, "1e+23"},
        {0x1p-44, "5.684341886080802e-14"},
        {0x1p-1074, "5e-324"},
        {DBL_MAX, "1.7976931348623157e+308"},
        {-INFINITY, "-Infinity"},
        {NAN, "NaN"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[NUMBER_TEXT_MAX];
        assert_int_equal(number_format_real(text, cases[i].value, 'e'), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
}

TEST(numbers_survive_a_round_trip)
{
    Heap *heap = fixture_open("policy=off", 0, false);
    Random random = {3};
    Ptr text = NIL;
    for (int turn = 0; turn < 20000; turn++) {
        int64_t integer = turn ? (int64_t)random_next(&random) >> (turn / 2 % 64) : INT64_MIN;
        assert_true(string_from_integer(heap, &text, integer));
        assert_int_equal(string_to_integer(heap, text), integer);
        double real = (double)integer / pow(10, random_below(&random, 25));
        if (turn % 2)
            memcpy(&real, &integer, sizeof real);
        if (!isfinite(real))
            continue;
        assert_true(string_from_real(heap, &text, real));
        assert_true(string_to_real(heap, text) == real);
        int count = number_shortest_digits(real).count;
        char shorter[2 * NUMBER_TEXT_MAX];
        snprintf(shorter, sizeof shorter, "%.*e", count - 2, real);
        assert_true(count == 1 || strtod(shorter, NULL) != real);
    }
    heap_close(heap);
}

TEST(reading_stops_where_the_number_does)
{
    static const struct {
        const char *text;
        int64_t integer;
        double real;
    } cases[] = {
        {"", 0, 0},
        {" \t\n+42x", 42, 42},
        {"-1.5e2é世", -1, -150},
        {" 7 8世", 7, 7},
        {"0x10", 0, 0},
        {"1e", 1, 1},
        {"1.2.3", 1, 1.2},
        {"--1", 0, 0},
        {"-INF", 0, -INFINITY},
        {"1e99999999999999999999", 1, INFINITY},
        {"99999999999999999999", INT64_MAX, 1e20},
        {"-99999999999999999999", INT64_MIN, -1e20},
    };
    Heap *heap = fixture_open("policy=off", 0, false);
    Ptr text = NIL;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(string_from_utf8(heap, &text, cases[i].text, strlen(cases[i].text)));
        assert_int_equal(string_to_integer(heap, text), cases[i].integer);
        assert_true(string_to_real(heap, text) == cases[i].real);
    }
    /* Half way between two doubles, until a digit a thousand places on breaks the tie. */
    char *tie = xsprintf("9007199254740993.%01000d", 1);
    assert_true(string_from_utf8(heap, &text, tie, strlen(tie)));
    assert_true(string_to_real(heap, text) == 9007199254740994.0);
    free(tie);
    assert_true(string_from_utf8(heap, &text, "NaN", 3));
    assert_true(isnan(string_to_real(heap, text)));
    heap_close(heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_agree_with_the_model),
        cmocka_unit_test(appending_is_linear_and_fails_cleanly),
        cmocka_unit_test(reals_are_written_as_limbo_writes_them),
        cmocka_unit_test(numbers_survive_a_round_trip),
        cmocka_unit_test(reading_stops_where_the_number_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
