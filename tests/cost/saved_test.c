/* A saved profile reads back the same, and a damaged one is refused by name. */
#include "base/random.h"
#include "profile/saved.h"
#include "tests/cost/fixture.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

TEST(every_format_is_the_same_after_loading)
{
    static const Format formats[] = {FORMAT_TEXT,   FORMAT_HTML,      FORMAT_CSV,
                                     FORMAT_FOLDED, FORMAT_CALLGRIND, FORMAT_LCOV};
    const ViewOptions all = {.listing = true,
                             .callers = true,
                             .threads = true,
                             .memory = true,
                             .coverage = true,
                             .percentiles = true};
    Profile *profile = fixture_demo();
    profile->partial = "interrupted";
    VEC_PUSH(&profile->notes, "A note.");
    char *saved = fixture_render(profile, NULL, FORMAT_JSON);
    Error error;
    Profile *loaded = profile_parse("p.json", saved, strlen(saved), &error);
    assert_non_null(loaded);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        char *before = fixture_render(profile, &all, formats[i]);
        char *after = fixture_render(loaded, &all, formats[i]);
        assert_string_equal(before, after);
        free(before);
        free(after);
    }
    free(saved);
    profile_free(loaded);
    profile_free(profile);
}

TEST(damage_is_refused_with_its_place)
{
    static const struct {
        const char *find, *put, *message;
    } cases[] = {
        {"\"version\": 2", "\"version\": 3", "newer"},
        {"devbench-cost", "devbench-noise", "devbench-noise"},
        {"\"exact\": false", "\"exact\": 0", "p.json: exact must be true or false"},
        {"\"sampled\"", "\"guessed\"", "shares has an unknown value"},
        {"\"lines\":", "\"rows\":", "lines is missing"},
        {"\"threads\": [", "\"threads\": [7,", "threads[0] must be an object"},
        {"{\"count\": 600", "{\"count\": 0.5", "collector.count must be a whole number"},
        {"\"calls\": 1000", "\"calls\": -1", "functions[1].calls is out of range"},
        {"\"name\": \"fib\"", "\"name\": 1", "functions[1].name must be a string"},
        {"\"pc\": 3", "\"pc\": 4", "instructions[3].pc is out of order"},
        {"\"function_index\": 2", "\"function_index\": 0", "function_index is out of order"},
        {"\"function_index\": 3", "\"function_index\": 2", "functions[3] has no instructions"},
        {"\"line_index\": null", "\"line_index\": 0", "a line of another module"},
        {"\"callee_index\": 1", "\"callee_index\": 5", "calls[1].callee_index refers to nothing"},
        {"\"parent_index\": 1", "\"parent_index\": 2", "frames[2].parent_index refers to nothing"},
        {"\"mean_ns\": 2.5", "\"mean_ns\": -2.5", "instructions[5].mean_ns is out of range"},
        {"\"mean_ns\": 2.5", "\"mean_ns\": [2.5]", "instructions[5].mean_ns must be a number"},
        {"\"pc\": 3", "\"pc\": 3, \"pc\": 3", "instructions[3].pc stands twice"},
        {"\"calls\": [", "\"calls\": [], \"calls\": [", "calls stands twice"},
        {"\"pc\": 3, ", "", "instructions[3].pc is missing"},
        {"\"bytes\": 3200, ", "", "modules[0].bytes is missing"},
        {"\"runs\": 1", "\"runs\": 0", "runs is out of range"},
        {"\"version\": 2,", "\"modules\": 7, \"version\": 3,", "newer"},
        {"\"version\": 2,", "\"version\": 2", "p.json:4:3: not valid JSON: expected , or }"},
        {"[0, 10, 900]", "[0, 10]", "histogram must have three numbers"},
        {"[0, 10, 900]", "[15, 18, 900]", "histogram is not in rising order"},
        {"\"thread_index\": 0, \"waiting_ns\": 2", "\"thread_index\": 0, \"waiting_ns\": 3",
         "frames do not add up"},
    };
    Profile *profile = fixture_demo();
    char *saved = fixture_render(profile, NULL, FORMAT_JSON);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(saved, cases[i].find);
        const char *place = strstr(saved, cases[i].find);
        char *damaged = xsprintf("%.*s%s%s", (int)(place - saved), saved, cases[i].put,
                                 place + strlen(cases[i].find));
        Error error = {"accepted"};
        Profile *loaded = profile_parse("p.json", damaged, strlen(damaged), &error);
        assert_contains(error.text, cases[i].message);
        assert_null(loaded);
        free(damaged);
    }
    free(saved);
    profile_free(profile);
}

static char *saved_without_date(const Profile *profile)
{
    char *saved = fixture_render(profile, NULL, FORMAT_JSON);
    memset(strstr(saved, "\"date\": \"") + 9, '0', 20);
    return saved;
}

static Profile *parsed(const char *text)
{
    Error error = {""};
    Profile *profile = profile_parse("p.json", text, strlen(text), &error);
    assert_string_equal(error.text, "");
    return profile;
}

/* Another library writes it again, and spaces then put each part across the end of a read. */
TEST(a_rewritten_file_gives_the_same_profile)
{
    enum { READ_BYTES = 64 << 10, STRIDE = 37 };
    Profile *profile = fixture_demo();
    VEC_PUSH(&profile->notes, "\"\\ \x01 \xE2\x82\xAC \xF0\x9F\x98\x80 /");
    char *saved = saved_without_date(profile);
    json_t *document = json_loads(saved, 0, NULL);
    assert_non_null(document);
    json_object_set_new(document, "added", json_pack("{s:[n,{s:b}]}", "calls", "version", 1));
    json_object_set_new(document, "samples", json_real((double)profile->samples));
    char *rewritten = json_dumps(document, JSON_SORT_KEYS | JSON_INDENT(1) | JSON_ENSURE_ASCII |
                                               JSON_ESCAPE_SLASH | JSON_REAL_PRECISION(17));
    assert_contains(rewritten, "\\uD83D\\uDE00");
    for (int first = 0; first < (int)strlen(rewritten); first += STRIDE) {
        char *padded = xsprintf("%*s%s", READ_BYTES - first, "", rewritten);
        Profile *loaded = parsed(padded);
        char *again = saved_without_date(loaded);
        assert_string_equal(again, saved);
        free(again);
        profile_free(loaded);
        free(padded);
    }
    free(rewritten);
    json_decref(document);
    free(saved);
    profile_free(profile);
}

TEST(a_source_of_any_length_and_bytes_reads_back)
{
    enum { LENGTH = 300000 };
    Profile *profile = fixture_demo();
    char *text = arena_alloc(&profile->arena, LENGTH);
    Random random = {1};
    for (size_t i = 0; i < LENGTH; i++)
        text[i] = (char)(random_next(&random) % 128);
    profile->files.at[0].text = text;
    profile->files.at[0].length = LENGTH;
    char *saved = fixture_render(profile, NULL, FORMAT_JSON);
    Profile *loaded = parsed(saved);
    assert_int_equal(loaded->files.at[0].length, LENGTH);
    assert_memory_equal(loaded->files.at[0].text, text, LENGTH);
    profile_free(loaded);
    free(saved);
    profile_free(profile);
}

TEST(a_file_cut_anywhere_is_refused)
{
    Profile *profile = fixture_demo();
    char *saved = fixture_render(profile, NULL, FORMAT_JSON);
    for (size_t length = 1; length < strlen(saved) - 1; length += 7) {
        Error error;
        assert_null(profile_parse("p.json", saved, length, &error));
        assert_contains(error.text, "not valid JSON");
    }
    free(saved);
    profile_free(profile);
}

TEST(numbers_keep_fifteen_digits)
{
    Profile *profile = fixture_demo();
    Random random = {1};
    for (int i = 0; i < 200; i++) {
        double ns = ldexp((double)(random_next(&random) >> 11), i % 70 - 64);
        profile->elapsed_ns = ns;
        profile->run_scatter = ns * ns;
        char *saved = fixture_render(profile, NULL, FORMAT_JSON);
        Profile *loaded = parsed(saved);
        assert_true(fabs(loaded->elapsed_ns - ns) <= 1e-14 * fmax(ns, 1));
        assert_true(fabs(loaded->run_scatter - ns * ns) <= 1e-14 * fmax(ns * ns, 1));
        profile_free(loaded);
        free(saved);
    }
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_the_same_after_loading),
        cmocka_unit_test(damage_is_refused_with_its_place),
        cmocka_unit_test(a_rewritten_file_gives_the_same_profile),
        cmocka_unit_test(a_source_of_any_length_and_bytes_reads_back),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(numbers_keep_fifteen_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
